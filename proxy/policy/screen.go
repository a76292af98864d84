package policy

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/seatbelt/seatbelt/proxy/policy/internal/hosts"
	"github.com/seatbelt/seatbelt/proxy/policy/internal/literals"
	"github.com/seatbelt/seatbelt/proxy/policy/internal/paths"
	"github.com/seatbelt/seatbelt/schema"
	"github.com/seatbelt/seatbelt/schema/jsontree"
)

// A screen is a part of a rule that can be joined with others of its kind: one
// operator, or without a test the match of a rule on resources.
type screen struct {
	rule *Rule
	condition
	clues [][]string // for each glob or URI pattern, things that all its matches have; the rarest first
}

func (s screen) exists() bool { return s.test != nil || s.clues != nil }

// screened gathers runs of rules into trees. Values, folders, hosts and the clues
// of patterns are looked up in sets, so one test of their union rules out a whole run.
func screened(rules []block, kind schema.Kind) (blocks []block) {
	screens := make([]screen, len(rules))
	uses := map[string]int{}
	for i, b := range rules {
		screens[i] = b.rule.screen(kind)
		for _, clue := range slices.Concat(screens[i].clues...) {
			uses[clue]++
		}
	}
	for _, s := range screens {
		for _, clues := range s.clues {
			slices.SortFunc(clues, func(a, b string) int { return cmp.Or(uses[a]-uses[b], len(b)-len(a)) })
		}
	}
	for len(screens) > 0 {
		run := slices.IndexFunc(screens, func(s screen) bool { return !s.exists() })
		if run < 0 {
			run = len(screens)
		}
		run = max(run, 1)
		blocks, screens = append(blocks, gather(screens[:run])), screens[run:]
	}
	return blocks
}

func gather(screens []screen) (b block) {
	if len(screens) == 1 {
		return block{rule: screens[0].rule}
	}
	type shape struct {
		*selector
		kinds                        kindSet // a value of another type is unclear, so only sets of the same types can be joined
		under, hosts, pattern, globs bool
	}
	unions := map[shape]*test{}
	for _, s := range screens {
		if s.test == nil {
			b.uris = cmp.Or(b.uris, &literals.Set{})
			for _, clues := range s.clues {
				b.uris.Add(clues[0], false)
			}
			continue
		}
		key := shape{selector: s.selector, under: s.under != nil, hosts: s.hosts != nil, pattern: s.pattern != nil, globs: s.globs != nil}
		if s.values != nil {
			key.kinds = s.values[0].kinds
		}
		if unions[key] == nil {
			unions[key] = &test{}
			b.screens = append(b.screens, condition{s.selector, unions[key]})
		}
		unions[key].widen(s)
	}
	for part := range slices.Chunk(screens, (len(screens)+fanOut-1)/fanOut) {
		b.blocks = append(b.blocks, gather(part))
	}
	return b
}

func (r *Rule) screen(kind schema.Kind) screen {
	for _, c := range r.when {
		only := func(t test) condition { return condition{c.selector, &t} }
		switch {
		case c.values != nil && !c.values[0].kinds.has(jsontree.Array):
			return screen{r, only(test{values: c.values[:1]}), nil}
		case c.hosts != nil:
			return screen{r, only(test{hosts: c.hosts}), nil}
		case c.under != nil:
			return screen{r, only(test{under: c.under}), nil}
		case c.seeksSecrets(): // a screen must try every key and number that the condition does
		case c.pattern != nil && hasLiteral(c.pattern) && (!c.deep || !c.seeksPaths()):
			return screen{r, only(test{pattern: c.pattern}), nil}
		default:
			if clues := cluesOf(c.globs, paths.Glob.Clues); clues != nil {
				return screen{r, only(test{globs: c.globs}), clues}
			}
		}
	}
	if kind != schema.Resource {
		return screen{rule: r}
	}
	return screen{rule: r, clues: cluesOf(r.Match, func(pattern string) []string {
		return strings.FieldsFunc(pattern, func(r rune) bool { return r == '*' || r == '?' })
	})}
}

// cluesOf returns the clues of each pattern, or nil if one has none.
func cluesOf[T paths.Glob | string](patterns []T, of func(T) []string) (all [][]string) {
	for _, pattern := range patterns {
		clues := of(pattern)
		if len(clues) == 0 {
			return nil
		}
		all = append(all, clues)
	}
	return all
}

func hasLiteral(p *schema.Pattern) bool {
	text, _ := p.Literal()
	return text != ""
}

// widen makes t also take what a screen takes.
func (t *test) widen(s screen) {
	switch {
	case s.values != nil:
		if t.values == nil {
			t.values = []*valueSet{{canonical: map[string]bool{}, kinds: s.values[0].kinds}}
		}
		maps.Copy(t.values[0].canonical, s.values[0].canonical)
		t.values[0].byProject = append(t.values[0].byProject, s.values[0].byProject...)
	case s.hosts != nil:
		if t.hosts == nil {
			t.hosts = hosts.Set{}
		}
		maps.Copy(t.hosts, s.hosts)
	case s.pattern != nil:
		t.literals = cmp.Or(t.literals, &literals.Set{})
		t.literals.Add(s.pattern.Literal())
	case s.globs != nil:
		t.globScreen = cmp.Or(t.globScreen, &paths.Screen{})
		for i, glob := range s.globs {
			t.globScreen.Add(glob, s.clues[i][0])
		}
	default:
		t.under = cmp.Or(t.under, &paths.Folders{})
		t.under.Paths = append(t.under.Paths, s.under.Paths...)
	}
}
