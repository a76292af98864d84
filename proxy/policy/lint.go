package policy

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/seatbelt/seatbelt/proxy/policy/internal/paths"
	"github.com/seatbelt/seatbelt/schema"
	"github.com/seatbelt/seatbelt/schema/jsontree"
)

// Lint reports rules that can never apply, or not as they are written. It reports only what is certain.
func (p *Policy) Lint() []schema.Problem {
	var l linter
	var marks []string
	for _, r := range p.written() {
		if r.Action != schema.Deny {
			marks = append(marks, r.Marks...)
		}
	}
	for _, layer := range p.layers[base:] {
		for i, r := range layer.rules {
			l.shadowed(r, layer.rules[:i])
			l.impossible(r)
			for _, mark := range r.After {
				if !slices.Contains(marks, mark) {
					l.report(r.Pos, r, fmt.Sprintf("waits for the mark %q, which no rule here sets on a forwarded call%s", mark, schema.DidYouMean(mark, marks)))
				}
			}
		}
	}
	return l.problems
}

type linter struct{ problems []schema.Problem }

func (l *linter) report(pos schema.Pos, r *Rule, what string) {
	problem := schema.Problem{Pos: pos, Message: fmt.Sprintf("rule %q %s", r.Label, what)}
	if !slices.Contains(l.problems, problem) {
		l.problems = append(l.problems, problem)
	}
}

// shadowed reports r if, for each name that it matches, an earlier rule applies whenever it would.
func (l *linter) shadowed(r *Rule, earlier []*Rule) {
	var by []string
	for _, name := range r.Match {
		i := slices.IndexFunc(earlier, func(e *Rule) bool { return covers(e.Match, name) && e.appliesWhenever(r) })
		if i < 0 {
			return
		}
		if place := fmt.Sprintf("%q (line %d)", earlier[i].Label, earlier[i].Pos.Line); !slices.Contains(by, place) {
			by = append(by, place)
		}
	}
	if by != nil {
		l.report(r.Pos, r, fmt.Sprintf("is shadowed by %s, and the first rule that applies wins; move it up or remove it", strings.Join(by, " and ")))
	}
}

// covers reports whether one of the patterns matches every name that another does.
func covers(patterns []string, other string) bool {
	return slices.ContainsFunc(patterns, func(pattern string) bool {
		// Taken as a name, the other's * can be matched only by a * here, or wrongly by a ?.
		return pattern == other || wildcard(pattern, other) && (!strings.Contains(pattern, "?") || !strings.Contains(other, "*"))
	})
}

// appliesWhenever reports whether, names aside, r applies to every call that a later rule applies to.
func (r *Rule) appliesWhenever(later *Rule) bool {
	implied := func(want, given *bool) bool { return want == nil || given != nil && *want == *given }
	servers := later.Server
	if servers == nil {
		servers = []string{"*"}
	}
	return subset(later.Kinds, r.Kinds) && subset(r.After, later.After) &&
		(r.Server == nil || all(servers, func(s string) bool { return covers(r.Server, s) })) &&
		implied(r.Hints.ReadOnly, later.Hints.ReadOnly) && implied(r.Hints.Destructive, later.Hints.Destructive) &&
		implied(r.Hints.OpenWorld, later.Hints.OpenWorld) &&
		all(r.when, func(want condition) bool {
			return slices.ContainsFunc(later.when, func(given condition) bool {
				// On **, a later rule still counts where both only may apply, so it is shadowed only if it is no stricter.
				return given.selector == want.selector && (!want.deep || later.Action <= r.Action) && given.implies(want.test)
			})
		})
}

// implies reports whether every value that satisfies t satisfies another test.
func (t *test) implies(other *test) bool {
	inside := func(path string) bool {
		return !strings.Contains(path, "..") && slices.ContainsFunc(other.under.Paths, func(folder string) bool {
			return strings.HasPrefix(path+"/", strings.TrimSuffix(folder, "/")+"/")
		})
	}
	among := func(want *valueSet) bool {
		return slices.ContainsFunc(t.values, func(given *valueSet) bool {
			return given.byProject == nil && all(slices.Collect(maps.Keys(given.canonical)), func(v string) bool { return want.canonical[v] })
		})
	}
	return all(other.values, among) &&
		(other.pattern == nil || t.pattern != nil && t.pattern.Text == other.pattern.Text) &&
		(other.globs == nil || t.globs != nil && subset(t.globs, other.globs)) &&
		(other.under == nil || t.under != nil && all(t.under.Paths, inside)) &&
		(other.hosts == nil || t.hosts != nil && other.hosts.Covers(t.hosts)) &&
		(other.min == nil || t.min != nil && *t.min >= *other.min) &&
		(other.max == nil || t.max != nil && *t.max <= *other.max) &&
		(other.secrets == nil || t.secrets != nil && *t.secrets&^*other.secrets == 0) &&
		(other.exists == nil || t.exists != nil && *t.exists == *other.exists || *other.exists && t.needsValue()) &&
		(other.not == nil || t.not != nil && other.not.implies(t.not))
}

func all[T comparable](items []T, holds func(T) bool) bool {
	return !slices.ContainsFunc(items, func(item T) bool { return !holds(item) })
}

func subset[T comparable](some, others []T) bool {
	return all(some, func(item T) bool { return slices.Contains(others, item) })
}

func (l *linter) impossible(r *Rule) {
	is := func(hint *bool) bool { return hint != nil && *hint }
	switch {
	case len(r.Match) == 0 || r.Server != nil && len(r.Server) == 0:
		l.report(r.Pos, r, "can never apply: its list of names is empty")
	case is(r.Hints.ReadOnly) && is(r.Hints.Destructive):
		l.report(r.Pos, r, "can never apply: a read-only tool is never destructive")
	case r.Hide && r.Action != schema.Deny:
		l.report(r.Pos, r, "hides nothing: hide needs action: deny")
	case r.Hide && (len(r.when) > 0 || len(r.After) > 0):
		l.report(r.Pos, r, "hides nothing: a tool is hidden only if it is always denied, so hide cannot go with when or after")
	case r.Hide && !slices.Contains(r.Kinds, schema.Tool):
		l.report(r.Pos, r, "hides nothing: only tools can be hidden")
	case r.Action == schema.Deny && (r.Limit != nil || len(r.Marks) > 0):
		l.report(r.Pos, r, "forwards no call, so its limit or mark has no effect")
	}
	for i, c := range r.when {
		why := c.contradiction()
		if onlyResources := slices.Equal(r.Kinds, []schema.Kind{schema.Resource}); onlyResources && c.Text != "uri" && c.Text != "**" && c.exists == nil {
			why = "a resource's only argument is uri"
		}
		if why != "" {
			l.report(r.When[i].Pos, r, fmt.Sprintf("has a condition on %s that can never hold: %s", c.Text, why))
		}
	}
}

// contradiction says why no value can satisfy c, or returns "".
func (c condition) contradiction() string {
	numeric, textual := c.min != nil || c.max != nil, c.under != nil || c.globs != nil || c.hosts != nil
	switch {
	case c.min != nil && c.max != nil && *c.min > *c.max:
		return "min is above max"
	case c.exists != nil && !*c.exists && c.needsValue():
		return "exists: false rules out the other operators"
	case numeric && (textual || c.deep):
		return "min and max need a number, and it is a string"
	case slices.ContainsFunc(c.values, func(s *valueSet) bool { return s.kinds == 0 }),
		c.under != nil && len(c.under.Paths) == 0, c.globs != nil && len(c.globs) == 0,
		c.hosts != nil && len(c.hosts) == 0, c.secrets != nil && *c.secrets == 0:
		return "its list is empty"
	case slices.ContainsFunc(c.globs, func(g paths.Glob) bool { return g.Tangled }):
		return "a glob has too many {a,b} groups to be tried"
	case c.not != nil && c.not.exists != nil && *c.not.exists && c.exists == nil && c.values == nil && (&test{exists: c.not.exists}).implies(c.not):
		return "a missing value fails every not; write exists: false"
	case c.not != nil && c.implies(c.not):
		return "what stands under not rules out the rest"
	}
	for _, set := range c.values {
		if numeric && !set.kinds.has(jsontree.Number) && !set.kinds.has(jsontree.Array) ||
			(textual || c.deep) && !set.kinds.has(jsontree.String) && !set.kinds.has(jsontree.Array) {
			return "its operators need different types"
		}
	}
	return ""
}
