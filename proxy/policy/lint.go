package policy

import (
	"fmt"
	"slices"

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
		shadows := shadowsIn(layer.rules)
		for i, r := range layer.rules {
			if shadows[i] != "" {
				l.report(r.Pos, r, "is shadowed by "+shadows[i]+", and the first rule that applies wins; move it up or remove it")
			}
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

type linter struct {
	problems []schema.Problem
	reported map[schema.Problem]bool
}

func (l *linter) report(pos schema.Pos, r *Rule, what string) {
	problem := schema.Problem{Pos: pos, Message: fmt.Sprintf("rule %q %s", r.Label, what)}
	if l.reported == nil {
		l.reported = map[schema.Problem]bool{}
	}
	if !l.reported[problem] {
		l.problems, l.reported[problem] = append(l.problems, problem), true
	}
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
