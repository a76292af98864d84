package policy

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/seatbelt/seatbelt/schema"
	"github.com/seatbelt/seatbelt/schema/jsontree"
)

// LintTools holds the rules against servers' real tool definitions, given by
// server label. It reports names, arguments and types that no tool has, and
// denials that a call could avoid by leaving out an optional argument.
//
// Rules for servers that are not given are passed over, and so are wildcards that match nothing.
func (p *Policy) LintTools(servers map[string][]jsontree.Value) []schema.Problem {
	var l linter
	labels := slices.Sorted(maps.Keys(servers))
	for _, r := range p.written() {
		if !slices.Contains(r.Kinds, schema.Tool) {
			continue
		}
		var names []string
		var matched []realTool
		for _, label := range labels {
			for _, definition := range servers[label] {
				name := definition.Get("name").Text()
				if r.Server == nil || AnyWildcard(r.Server, label) {
					names = append(names, name)
				}
				if r.mismatch(subject{schema.Tool, label, name}) == "" {
					matched = append(matched, realTool{label, name, definition})
				}
			}
		}
		for _, label := range r.Server {
			if near := schema.DidYouMean(label, labels); isLiteral(label) && names == nil && near != "" {
				l.report(r.Pos, r, fmt.Sprintf("names the server %q, which is not among those connected%s", label, near))
			}
		}
		for _, name := range r.Match {
			if names != nil && len(r.Kinds) == 1 && isLiteral(name) && !slices.Contains(names, name) {
				l.report(r.Pos, r, fmt.Sprintf("names the tool %q, which no connected server has%s", name, schema.DidYouMean(name, names)))
			}
		}
		for i, c := range r.when {
			if c.Text != "**" && len(matched) > 0 {
				l.argument(r, c, r.When[i].Pos, matched)
				l.omission(p, r, c, r.When[i].Pos, matched)
			}
		}
	}
	return l.problems
}

type realTool struct {
	server, name string
	definition   jsontree.Value
}

// A field is what a tool's input schema says of the value that a selector picks.
type field struct {
	open     bool // the schema does not say
	found    bool
	optional bool
	kinds    kindSet  // 0 if it names no type
	missing  string   // the key that is not there
	keys     []string // those that are
}

func (t realTool) field(s *selector) field {
	input := t.definition.Get("inputSchema")
	steps := s.Steps
	if input.Get("properties").Get(s.Text).Exists() {
		steps = []schema.Step{{Key: s.Text}}
	}
	f, at := field{}, input
	for _, step := range steps {
		at = itemsOf(at)
		if step.Kind != schema.Member {
			continue
		}
		properties := at.Get("properties")
		next := properties.Get(step.Key)
		if !next.Exists() {
			extra := at.Get("additionalProperties")
			f.open = !properties.Exists() || extra.Exists() && string(extra.Raw()) != "false" ||
				slices.ContainsFunc([]string{"patternProperties", "allOf", "anyOf", "oneOf", "$ref"}, func(key string) bool { return at.Get(key).Exists() })
			f.missing = step.Key
			for key := range properties.Members() {
				f.keys = append(f.keys, key.Text())
			}
			return f
		}
		f.optional = f.optional || !slices.ContainsFunc(slices.Collect(at.Get("required").Items()), func(key jsontree.Value) bool { return key.Is(step.Key) })
		at = next
	}
	f.found, f.kinds = true, kindsOf(itemsOf(at))
	return f
}

// itemsOf returns the schema of a list's items, which the list stands for, and any other schema as it is.
func itemsOf(s jsontree.Value) jsontree.Value {
	for s.Get("type").Is("array") {
		s = s.Get("items")
	}
	return s
}

func kindsOf(s jsontree.Value) (kinds kindSet) {
	for name := range s.Get("type").All() {
		for kind := jsontree.Null; kind <= jsontree.Object; kind++ {
			if name.Is(kind.String()) || kind == jsontree.Number && name.Is("integer") {
				kinds |= 1 << kind
			}
		}
	}
	return kinds
}

// argument reports a condition that fits none of the tools that its rule matches.
func (l *linter) argument(r *Rule, c condition, pos schema.Pos, tools []realTool) {
	var keys []string
	var missing string
	var kinds kindSet
	for _, tool := range tools {
		f := tool.field(c.selector)
		if f.open || f.found && (f.kinds == 0 || f.kinds.has(jsontree.Array) || c.deep || c.accepts(f.kinds)) {
			return
		}
		keys, missing, kinds = append(keys, f.keys...), f.missing, kinds|f.kinds
	}
	switch {
	case kinds != 0:
		var names []string
		for kind := jsontree.Null; kind <= jsontree.Object; kind++ {
			if kinds.has(kind) {
				names = append(names, kind.String())
			}
		}
		l.report(pos, r, fmt.Sprintf("tests %s for another type than it has in %s, which is %s", c.Text, describe(tools), strings.Join(names, " or ")))
	case schema.DidYouMean(missing, keys) != "" || slices.ContainsFunc(r.Match, isLiteral) || r.Server != nil: // else it may be meant for another server
		l.report(pos, r, fmt.Sprintf("tests %s, which is no argument of %s%s", c.Text, describe(tools), schema.DidYouMean(missing, keys)))
	}
}

// accepts reports whether each operator of t can take one of these types.
func (t *test) accepts(kinds kindSet) bool {
	return (t.min == nil && t.max == nil || kinds.has(jsontree.Number)) &&
		(t.under == nil && t.globs == nil && t.hosts == nil || kinds.has(jsontree.String)) &&
		all(t.values, func(s *valueSet) bool {
			return s.kinds&kinds != 0 || s.kinds.has(jsontree.Array) || s.kinds == 1<<jsontree.Null
		}) &&
		(t.not == nil || t.not.accepts(kinds))
}

// omission reports a deny rule that a call gets past by leaving an argument to the server's default.
func (l *linter) omission(p *Policy, r *Rule, c condition, pos schema.Pos, tools []realTool) {
	// To deny an argument that is given at all, or a flag that is switched on, is to want it left out.
	if r.Action != schema.Deny || c.exists != nil {
		return
	}
	var slipping []realTool
	for _, tool := range tools {
		fallback := tool.definition.Get("inputSchema").Get("properties").Get(c.Text).Get("default")
		if f := tool.field(c.selector); !f.found || !f.optional || p.harmless(c, fallback) {
			continue
		}
		hints := schema.ReadHints(tool.definition.Get("annotations"))
		outlook := p.Outlook(tool.server, tool.name, &hints)
		deniesAbsence := func(other *Rule) bool {
			return other.Action == schema.Deny && slices.ContainsFunc(other.when, func(o condition) bool {
				return o.selector == c.selector && o.exists != nil && !*o.exists
			})
		}
		needsArgument := func(other *Rule) bool {
			return other.Action == schema.Deny || slices.ContainsFunc(other.when, func(o condition) bool { return o.selector == c.selector && o.exists == nil })
		}
		if !slices.ContainsFunc(outlook.Rules, deniesAbsence) && !all(outlook.Rules, needsArgument) && outlook.Verdicts[0] != schema.Deny {
			slipping = append(slipping, tool)
		}
	}
	if slipping != nil {
		l.report(pos, r, fmt.Sprintf("does not stop a call to %s that leaves out the optional %s; add a rule with exists: false", describe(slipping), c.Text))
	}
}

// harmless reports whether an argument's declared default fails the condition.
// With none declared, a flag is taken to be off.
func (p *Policy) harmless(c condition, fallback jsontree.Value) bool {
	if !fallback.Exists() {
		return len(c.values) == 1 && len(c.values[0].canonical) == 1 && c.values[0].canonical["true"]
	}
	h := p.open(&Call{Kind: schema.Tool})
	defer h.close()
	return fallback.Kind() != jsontree.Null && h.test(c.test, &pick{value: fallback}, false).now == No
}

func describe(tools []realTool) string {
	if len(tools) > 1 {
		return fmt.Sprintf("%q and %d more", tools[0].name, len(tools)-1)
	}
	return fmt.Sprintf("%q", tools[0].name)
}
