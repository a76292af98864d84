package policy

import (
	"fmt"
	"slices"

	"github.com/seatbelt/seatbelt/schema"
)

// Judge gives a call the strictest verdict of self-protection, the base policy and the project's.
func (p *Policy) Judge(c *Call) Decision {
	h := p.open(c)
	defer h.close()
	h.hear()
	h.addDefaults()
	return h.decide()
}

// reach is how surely the rules of a layer leave the call to whatever follows them.
func reach(hits []hit) finding {
	f := holds
	for _, hit := range hits {
		f = f.and(hit.not())
	}
	return f
}

// addDefaults ends each layer that no rule has decided with its default.
func (h *hearing) addDefaults() {
	p := h.policy
	add := func(layer int, r *Rule, f finding) {
		if r != nil && f.most != No && reach(h.hits[layer]).now != No {
			h.hits[layer] = append(h.hits[layer], hit{Rule: r, finding: f})
		}
	}
	if h.call.Kind != schema.Tool {
		add(base, p.unmatched, holds)
		return
	}
	add(project, p.layers[project].fallback, holds)
	if p.trusted {
		add(base, p.layers[base].fallback, reach(h.hits[project]))
	} else {
		add(base, p.layers[base].fallback, holds)
	}
}

// bounds returns the laxest and strictest verdict that a layer could give if every fact were known.
func bounds(hits []hit) (least, most schema.Verdict) {
	least = schema.Deny
	floor := schema.Undecided // what holds whatever the facts
	for _, hit := range hits {
		most = max(most, hit.Action)
		if hit.most == Yes {
			least = min(least, max(floor, hit.Action))
		}
		if hit.least != No {
			floor = max(floor, hit.Action)
		}
		if hit.now == Yes && hit.least != Yes { // the rules after it were not tried
			return min(least, floor), schema.Deny
		}
	}
	if reach(hits).most != No {
		least = min(least, floor)
	}
	return least, most
}

func (h *hearing) decide() (d Decision) {
	var decider hit
	var from int
	var least, most schema.Verdict
	var onHints, remembers bool
	for layer, hits := range h.hits {
		if len(hits) == 0 {
			continue
		}
		lax, strict := bounds(hits)
		least, most = max(least, lax), max(most, strict)
		for _, hit := range hits {
			if onHints = onHints || hit.onHints; hit.now == No {
				continue
			}
			if d.Applied == nil {
				d.Applied = hit.alone
			} else {
				d.Applied = append(d.Applied, hit.Rule)
			}
			remembers = remembers || hit.Limit != nil || len(hit.Marks) > 0
			if decider.Rule == nil || hit.outranks(decider) {
				decider, from = hit, layer
			}
			if hit.Guard {
				d.Guard, d.GuardVerdict = true, max(d.GuardVerdict, hit.Action)
				d.NeedsHints = d.NeedsHints || hit.onHints // in observe mode a guard decides alone
			}
		}
	}
	d.Verdict, d.Rule, d.Reasons = decider.Action, decider.Rule, decider.reasons
	d.Uncertain = max(least, schema.Allow) != most
	d.NeedsHints = d.NeedsHints || onHints && least != schema.Deny && (most != schema.Allow || remembers)
	if d.Verdict != schema.Allow {
		d.Reasons = slices.Clip(h.appendTrust(h.appendDoubts(d.Reasons, decider, from), d.Verdict))
	}
	return d
}

// outranks reports whether h rather than an earlier hit should be named as the one that decided.
func (h hit) outranks(earlier hit) bool {
	if h.Action != earlier.Action {
		return h.Action > earlier.Action
	}
	if h.Action == schema.Allow && earlier.now != Yes {
		return h.now == Yes
	}
	return earlier.fallback && !h.fallback
}

// appendDoubts says what was unclear, wherever a clear answer could have made the verdict laxer.
func (h *hearing) appendDoubts(reasons []string, decider hit, layer int) []string {
	const mostDoubts = 3
	// That one string among many is enough is just what a rule on ** means.
	if decider.now == Unclear && !decider.fallback && (decider.cause != onlySome || decider.at == nil || !decider.at.deep) {
		reasons = append(reasons, "The rule counts because it may apply: "+decider.why()+".")
	}
	var lax []hit
	for _, hit := range h.hits[layer] {
		if hit.Rule == decider.Rule {
			break
		}
		lax = append(lax, hit)
	}
	if h.policy.trusted && decider.Rule == h.policy.layers[base].fallback {
		lax = append(lax, h.hits[project]...)
	}
	lax = slices.DeleteFunc(lax, func(hit hit) bool { return hit.now != Unclear || hit.Action >= decider.Action })
	for _, hit := range lax[:min(len(lax), mostDoubts)] {
		reasons = append(reasons, `Rule "`+hit.Label+`" says `+hit.Action.String()+", but may not apply: "+hit.why()+".")
	}
	return reasons
}

// appendTrust says so if the verdict would be laxer in a trusted project.
func (h *hearing) appendTrust(reasons []string, verdict schema.Verdict) []string {
	if h.policy.trusted || verdict < schema.Ask || reach(h.hits[project]).now != No {
		return reasons
	}
	trusted := schema.Allow
	for _, hits := range h.hits {
		for _, hit := range hits {
			if hit.now != No && hit.Rule != h.policy.layers[base].fallback {
				trusted = max(trusted, hit.Action)
			}
		}
	}
	if trusted == verdict {
		return reasons
	}
	return append(reasons, fmt.Sprintf("The project's policy says %s, which holds once the user runs `seatbelt trust` in the project.", trusted))
}

// A Step tells what became of one rule.
type Step struct {
	Rule    *Rule
	Applies Truth
	Why     string // a clause that quotes no argument; "" for a rule that applies
}

// Explain tells for each rule why it did or did not apply. Guards and defaults
// appear only where they count.
func (p *Policy) Explain(c *Call) (steps []Step) {
	h := p.open(c)
	defer h.close()
	h.hear()
	h.addDefaults()
	for layer, hits := range h.hits {
		decided := false
		for _, r := range p.layers[layer].rules {
			step := Step{Rule: r}
			switch key := r.mismatch(subject{c.Kind, c.Server, c.Name}); {
			case key != "":
				step.Why = fmt.Sprintf("its %s does not fit", key)
			case decided:
				step.Why = "an earlier rule applies"
			default:
				found := h.hitOf(r, hits)
				if step.Applies, decided = found.now, found.now == Yes; !decided {
					step.Why = found.why()
				}
			}
			if !r.Guard || step.Applies != No {
				steps = append(steps, step)
			}
		}
		if last := len(hits) - 1; last >= 0 && hits[last].fallback && hits[last].now != No {
			steps = append(steps, Step{Rule: hits[last].Rule, Applies: Yes})
		}
	}
	return steps
}

// hitOf returns what the judgement found of a rule. One that it passed over is tried now, for the cause.
func (h *hearing) hitOf(r *Rule, hits []hit) hit {
	if i := slices.IndexFunc(hits, func(hit hit) bool { return hit.Rule == r }); i >= 0 {
		return hits[i]
	}
	return h.try(r)
}
