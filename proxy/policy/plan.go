package policy

import (
	"maps"
	"slices"
	"strings"
	"sync"
	"unicode/utf8"

	"github.com/seatbelt/seatbelt/proxy/policy/internal/hosts"
	"github.com/seatbelt/seatbelt/proxy/policy/internal/paths"
	"github.com/seatbelt/seatbelt/schema"
	"github.com/seatbelt/seatbelt/schema/jsontree"
)

const (
	mostPlans   = 1 << 12
	longestName = 1 << 10 // that a plan is kept for
	fanOut      = 8
)

// A subject is a call without its arguments.
type subject struct {
	kind         schema.Kind
	server, name string
}

// A plan holds, for each layer, the rules that name a subject.
type plan [layers][]block

// A block is one rule, or a run of blocks that can be passed over together.
type block struct {
	rule   *Rule
	blocks []block
	// Each rule in the run has a condition that fails if all of these do.
	screens []condition
}

type planCache struct {
	mu    sync.RWMutex
	plans map[subject]*plan
}

func (p *Policy) plan(s subject) *plan {
	cache := &p.plans
	cache.mu.RLock()
	found := cache.plans[s]
	cache.mu.RUnlock()
	if found != nil {
		return found
	}
	found = new(plan)
	keep := s.kind != schema.Resource && len(s.name) <= longestName // a URI seldom comes twice
	for i, l := range p.layers {
		for _, r := range l.rules {
			if r.mismatch(s) == "" {
				found[i] = append(found[i], block{rule: r})
			}
		}
		if keep && len(found[i]) > fanOut {
			found[i] = screened(found[i])
		}
	}
	if keep {
		cache.mu.Lock()
		defer cache.mu.Unlock()
		if cache.plans == nil || len(cache.plans) == mostPlans {
			cache.plans = map[subject]*plan{}
		}
		cache.plans[subject{s.kind, strings.Clone(s.server), strings.Clone(s.name)}] = found
	}
	return found
}

// mismatch returns the key by which r does not name s, or "".
func (r *Rule) mismatch(s subject) string {
	switch {
	case !slices.Contains(r.Kinds, s.kind):
		return "kind"
	case r.Server != nil && !anyWildcard(r.Server, s.server):
		return "server"
	case !anyWildcard(r.Match, s.name):
		return "match"
	}
	return ""
}

func anyWildcard(patterns []string, name string) bool {
	return slices.ContainsFunc(patterns, func(pattern string) bool { return wildcard(pattern, name) })
}

// wildcard matches a whole name, where * is any text and ? any character.
func wildcard(pattern, name string) bool {
	var afterStar, retry string
	for starred := false; name != ""; {
		_, size := utf8.DecodeRuneInString(name)
		switch {
		case pattern == "*":
			return true
		case strings.HasPrefix(pattern, "*"):
			pattern = pattern[1:]
			starred, afterStar, retry = true, pattern, name
		case strings.HasPrefix(pattern, "?"):
			pattern, name = pattern[1:], name[size:]
		case strings.HasPrefix(pattern, name[:size]):
			pattern, name = pattern[size:], name[size:]
		case starred:
			_, size = utf8.DecodeRuneInString(retry)
			retry = retry[size:]
			pattern, name = afterStar, retry
		default:
			return false
		}
	}
	return strings.Trim(pattern, "*") == ""
}

func isLiteral(pattern string) bool { return !strings.ContainsAny(pattern, "*?") }

// screened gathers runs of rules into trees. Values, folders and hosts are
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
		kinds        kindSet // a value of another type is unclear, so only sets of the same types can be joined
		under, hosts bool
	}
	unions := map[shape]*test{}
	for _, r := range rules {
		c, _ := r.rule.screen()
		key := shape{selector: c.selector, under: c.under != nil, hosts: c.hosts != nil}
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
		case c.under != nil && !r.Guard:
			return condition{c.selector, &test{under: c.under}}, true
		}
	}
	return condition{}, false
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
	default:
		if t.under == nil {
			t.under = &paths.Folders{}
		}
		t.under.Paths = append(t.under.Paths, screen.under.Paths...)
	}
}
