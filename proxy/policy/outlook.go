package policy

import (
	"slices"

	"github.com/seatbelt/seatbelt/schema"
)

// An Outlook is what can happen to a tool's calls, whatever their arguments. It leaves out self-protection.
type Outlook struct {
	Hidden bool    // every call is denied, and a rule asks to leave the tool out of lists
	Rules  []*Rule // each that could apply, defaults too, the base's before the project's
	// Verdicts are those that a call could get, from lax to strict.
	Verdicts []schema.Verdict
}

// May reports whether a rule with this action could apply to a call that is not denied anyway.
func (o Outlook) May(action schema.Verdict) bool {
	return slices.ContainsFunc(o.Rules, func(r *Rule) bool { return r.Action == action }) &&
		(action == schema.Deny || o.Verdicts[0] != schema.Deny)
}

// Outlook judges a tool without arguments. Its hints may be nil.
func (p *Policy) Outlook(server, tool string, hints *schema.Hints) (o Outlook) {
	h := p.open(&Call{Kind: schema.Tool, Hints: hints})
	defer h.close()
	for layer := base; layer < layers; layer++ {
		for _, r := range p.layers[layer].rules {
			if r.mismatch(subject{schema.Tool, server, tool}) != "" {
				continue
			}
			f := h.hints(r.Hints)
			if len(r.when) > 0 || len(r.After) > 0 {
				f = f.and(unknown(absent))
			}
			if f.now != No {
				h.hits[layer] = append(h.hits[layer], hit{Rule: r, finding: f})
			}
			if f.now == Yes {
				o.Hidden = o.Hidden || r.Hide
				break
			}
		}
	}
	h.addDefaults()
	least := schema.Allow
	for _, hits := range h.hits {
		lax, _ := bounds(hits)
		least = max(least, lax)
	}
	for _, hit := range slices.Concat(h.hits[:]...) {
		o.Rules = append(o.Rules, hit.Rule)
		o.Verdicts = append(o.Verdicts, max(least, hit.Action))
	}
	slices.Sort(o.Verdicts)
	o.Verdicts = slices.Compact(o.Verdicts)
	o.Hidden = o.Hidden && least == schema.Deny
	return o
}

// Denied returns the tools of a server that deny rules name without a wildcard, sorted.
func (p *Policy) Denied(server string) (tools []string) {
	for _, r := range p.written() {
		for _, name := range r.Match {
			if r.Action == schema.Deny && isLiteral(name) && r.mismatch(subject{schema.Tool, server, name}) == "" {
				tools = append(tools, name)
			}
		}
	}
	slices.Sort(tools)
	return slices.Compact(tools)
}
