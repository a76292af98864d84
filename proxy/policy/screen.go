package policy

import (
	"maps"
	"slices"

	"github.com/seatbelt/seatbelt/proxy/policy/internal/hosts"
	"github.com/seatbelt/seatbelt/proxy/policy/internal/paths"
	"github.com/seatbelt/seatbelt/schema"
	"github.com/seatbelt/seatbelt/schema/jsontree"
)

// screened gathers runs of rules into trees. Values, folders, hosts and the literals of patterns are
// looked up in sets, so one test of their union rules out a whole run.
func screened(rules []block) (blocks []block) {
	for len(rules) > 0 {
		run := slices.IndexFunc(rules, func(b block) bool { _, ok := b.rule.screen(); return !ok })
		if run < 0 {
			run = len(rules)
		}
		run = max(run, 1)
		blocks, rules = append(blocks, gather(rules[:run])), rules[run:]
	}
	return blocks
}

func gather(rules []block) (b block) {
	if len(rules) == 1 {
		return rules[0]
	}
	type shape struct {
		*selector
		kinds                 kindSet // a value of another type is unclear, so only sets of the same types can be joined
		under, hosts, pattern bool
	}
	unions := map[shape]*test{}
	for _, r := range rules {
		c, _ := r.rule.screen()
		key := shape{selector: c.selector, under: c.under != nil, hosts: c.hosts != nil, pattern: c.pattern != nil}
		if c.values != nil {
			key.kinds = c.values[0].kinds
		}
		if unions[key] == nil {
			unions[key] = &test{}
			b.screens = append(b.screens, condition{c.selector, unions[key]})
		}
		unions[key].widen(c.test)
	}
	for part := range slices.Chunk(rules, (len(rules)+fanOut-1)/fanOut) {
		b.blocks = append(b.blocks, gather(part))
	}
	return b
}

// screen returns one operator of r that can be joined with others of its kind.
func (r *Rule) screen() (condition, bool) {
	for _, c := range r.when {
		switch {
		case c.values != nil && !c.values[0].kinds.has(jsontree.Array):
			return condition{c.selector, &test{values: c.values[:1]}}, true
		case c.hosts != nil:
			return condition{c.selector, &test{hosts: c.hosts}}, true
		case c.under != nil:
			return condition{c.selector, &test{under: c.under}}, true
		case c.pattern != nil && c.secrets == nil && hasLiteral(c.pattern):
			return condition{c.selector, &test{pattern: c.pattern}}, true
		}
	}
	return condition{}, false
}

func hasLiteral(p *schema.Pattern) bool {
	text, _ := p.Literal()
	return text != ""
}

// widen makes t also take what a screen takes.
func (t *test) widen(screen *test) {
	switch {
	case screen.values != nil:
		if t.values == nil {
			t.values = []*valueSet{{canonical: map[string]bool{}, kinds: screen.values[0].kinds}}
		}
		maps.Copy(t.values[0].canonical, screen.values[0].canonical)
		t.values[0].byProject = append(t.values[0].byProject, screen.values[0].byProject...)
	case screen.hosts != nil:
		if t.hosts == nil {
			t.hosts = hosts.Set{}
		}
		maps.Copy(t.hosts, screen.hosts)
	case screen.pattern != nil:
		if t.literals == nil {
			t.literals = &literalSet{all: map[literal]bool{}}
		}
		text, anchored := screen.pattern.Literal()
		t.literals.add(literal{text, anchored})
	default:
		if t.under == nil {
			t.under = &paths.Folders{}
		}
		t.under.Paths = append(t.under.Paths, screen.under.Paths...)
	}
}

// A literal is a text that every match of a pattern holds.
type literal struct {
	text     string
	anchored bool // at the start
}

// A literalSet tells whether a text holds any of many literals, in a time that does not grow with their number.
type literalSet struct {
	all               map[literal]bool
	anchored, lengths []int // the distinct lengths of those that are anchored, and of the others
}

func (s *literalSet) add(l literal) {
	s.all[l] = true
	lengths := &s.lengths
	if l.anchored {
		lengths = &s.anchored
	}
	if !slices.Contains(*lengths, len(l.text)) {
		*lengths = append(*lengths, len(l.text))
	}
}

// mayMatch is false only if no pattern with one of the literals matches v.
func (s *literalSet) mayMatch(v jsontree.Value) bool {
	const longestTried = 256 // past it, each pattern's own search is faster
	text := v.Bytes()
	if v.Kind() != jsontree.String || len(text) > longestTried && s.lengths != nil {
		return true
	}
	for _, n := range s.anchored {
		if n <= len(text) && s.all[literal{string(text[:n]), true}] {
			return true
		}
	}
	for _, n := range s.lengths {
		for i := 0; i+n <= len(text); i++ {
			if s.all[literal{string(text[i : i+n]), false}] {
				return true
			}
		}
	}
	return false
}
