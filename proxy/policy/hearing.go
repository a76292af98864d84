package policy

import (
	"time"

	"github.com/seatbelt/seatbelt/proxy/policy/internal/literals"
	"github.com/seatbelt/seatbelt/proxy/policy/internal/paths"
	"github.com/seatbelt/seatbelt/schema"
	"github.com/seatbelt/seatbelt/schema/jsontree"
)

// A hearing is the working state of one call's judgement. It is reused, so that a small call allocates nothing.
type hearing struct {
	policy *Policy
	call   Call
	view   *paths.View // nil until a path is read

	selections  []selection  // by selector
	made        []*selection // those in use
	hits        [layers][]hit
	backtracked time.Duration // spent on patterns that backtrack

	canonicalOf jsontree.Value
	canonical   []byte
	lastList    comparedList
}

// A hit is a rule with what was found of it.
type hit struct {
	*Rule
	finding
	at *selector // of the condition that the cause belongs to, if it is one's
}

func (p *Policy) open(c *Call) *hearing {
	h, ok := p.hearings.Get().(*hearing)
	if !ok {
		h = &hearing{policy: p, selections: make([]selection, len(p.selectors))}
	}
	h.call = *c
	return h
}

func (h *hearing) close() {
	if h.view != nil {
		h.view.Close()
	}
	const mostKept = 1 << 12
	small := cap(h.canonical) <= mostKept
	for _, sel := range h.made {
		clear(sel.picks)
		*sel = selection{picks: sel.picks[:0]}
		small = small && cap(sel.picks) <= mostKept
	}
	for i := range h.hits {
		h.hits[i] = h.hits[i][:0]
	}
	*h = hearing{policy: h.policy, selections: h.selections, made: h.made[:0], hits: h.hits, canonical: h.canonical}
	if small {
		h.policy.hearings.Put(h)
	}
}

// hear finds, in each layer, the rules that may apply, up to the first that does.
func (h *hearing) hear() {
	for layer, blocks := range h.policy.plan(subject{h.call.Kind, h.call.Server, h.call.Name}) {
		h.scan(layer, blocks)
	}
}

func (h *hearing) scan(layer int, blocks []block) (decided bool) {
	for i := range blocks {
		b := &blocks[i]
		switch {
		case b.rule == nil:
			decided = h.mayApply(b) && h.scan(layer, b.blocks)
		case h.call.Kind != schema.Resource || AnyWildcard(b.rule.Match, h.call.Name):
			if found := h.try(b.rule); found.most != No {
				h.hits[layer], decided = append(h.hits[layer], found), found.now == Yes
			}
		}
		if decided {
			return true
		}
	}
	return false
}

func (h *hearing) mayApply(b *block) bool {
	for _, c := range b.screens {
		if h.condition(c).most != No {
			return true
		}
	}
	return b.uris != nil && literals.MayHold(h.call.Name, b.uris)
}

// try tests everything of a rule but its names.
func (h *hearing) try(r *Rule) hit {
	found := hit{Rule: r, finding: h.hints(r.Hints)}
	for _, c := range r.when {
		if found.most == No {
			return found
		}
		f := h.condition(c)
		if f.now < found.now {
			found.at = c.selector
		}
		found.finding = found.and(f)
	}
	for _, mark := range r.After {
		if found.most == No {
			return found
		}
		f := h.marked(mark)
		if f.now < found.now {
			found.at = nil
		}
		found.finding = found.and(f)
	}
	return found
}

func (h *hearing) hints(want schema.HintTests) finding {
	have := h.call.Hints
	switch {
	case want == schema.HintTests{}:
		return holds
	case h.call.Kind != schema.Tool:
		have = &schema.Hints{ReadOnly: true, OpenWorld: true} // to get a resource or prompt changes nothing
	case have == nil:
		return unknown(noHints)
	}
	is := func(want *bool, have bool) bool { return want == nil || *want == have }
	return sure(is(want.ReadOnly, have.ReadOnly) && is(want.Destructive, have.Destructive) && is(want.OpenWorld, have.OpenWorld), failsHints)
}

func (h *hearing) marked(mark string) finding {
	if h.call.Marked == nil {
		return sure(false, unmarked)
	}
	set, known := h.call.Marked(mark)
	if !known {
		return unknown(noMarks)
	}
	return sure(set, unmarked)
}

// why says in a clause why the rule does not surely apply.
func (h hit) why() string {
	switch {
	case h.at == nil:
		return h.cause.String()
	case h.at.Text == "**" && h.cause == onlySome:
		return "only some strings in the arguments satisfy the condition"
	case h.at.Text == "**" && h.now == No:
		return "no string in the arguments satisfies the condition"
	case h.at.Text == "**":
		return "a string in the arguments " + h.cause.String()
	}
	return h.at.Text + " " + h.cause.String()
}
