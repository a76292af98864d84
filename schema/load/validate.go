package load

import (
	"fmt"
	"slices"
	"strings"

	"cuelang.org/go/cue"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/seatbelt/seatbelt/schema"
	"github.com/seatbelt/seatbelt/schema/jsontree"
)

const tooDeep = "this is nested too deeply"

// refuseDuplicates reports each key that its map already has.
func (r *report) refuseDuplicates(root *node) {
	root.walk(func(n *node) {
		if !n.is(jsontree.Object) {
			return
		}
		first := make(map[string]int, len(n.children))
		n.children = slices.DeleteFunc(n.children, func(member *node) bool {
			line, twice := first[member.key.text]
			if !twice {
				first[member.key.text] = member.key.line
			} else if member.key.text != "//" { // the usual stand-in for a comment in JSON
				r.refuse(member.key, fmt.Sprintf("duplicate key%s; it is already given on line %d", quoted(member.key.text), line))
			}
			return twice
		})
	})
}

// validate reports where n departs from s, and whether n can be used at all.
// It leaves n in one form: invalid parts taken out, defaults filled in, and a
// single value turned into a list where either may be given. what names n.
func (r *report) validate(n *node, s *shape, what string) bool {
	if n.block && s.kinds&cue.NumberKind == 0 { // its last line break is no part of a name or a pattern
		n.text = strings.TrimRight(n.text, "\n")
	}
	if n.is(jsontree.Number) && s.kinds&cue.NumberKind == cue.IntKind { // 5000.0 is a whole number too
		if whole, fraction, _ := strings.Cut(n.text, "."); strings.Trim(fraction, "0") == "" {
			n.text = whole
		}
	}
	switch {
	case r.overwhelmed():
		return false
	case s.kinds == cue.TopKind:
		return r.validateFreeForm(n)
	case n.is(jsontree.Null) && s.kinds&cue.NullKind != 0:
		return true
	case n.is(jsontree.Object) && s.kinds&cue.StructKind != 0:
		r.validateMap(n, s.mapShape(), what)
		return true
	case n.is(jsontree.Array) && s.kinds&cue.ListKind != 0:
		return r.validateList(n, s.listShape(), what)
	case n.is(jsontree.Number) && s.kinds&cue.NumberKind != 0 && s.kinds&cue.StringKind != 0:
		n.kind = jsontree.String // a word, taken as it was typed
		return true
	case n.is(jsontree.Number) && s.kinds&cue.NumberKind != 0 && !r.validateNumber(n):
		return false
	case s.kinds&scalarKinds(n.kind) != 0 && (s.admits(n) || n.respell(s.choices())):
		s.enlist(n)
		return true
	}
	r.refuse(n, what+" must be "+s.wants()+advice(n, s))
	return false
}

// scalarKinds returns CUE's kinds for a string, number or boolean, and otherwise none.
func scalarKinds(kind jsontree.Kind) cue.Kind {
	switch kind {
	case jsontree.String:
		return cue.StringKind
	case jsontree.Number:
		return cue.NumberKind
	case jsontree.Bool:
		return cue.BoolKind
	}
	return cue.BottomKind
}

// respell makes n the keyword that it is but for letter case or spaces around
// it, and reports whether there is just one such.
func (n *node) respell(keywords []string) bool {
	keywords = slices.DeleteFunc(slices.Clone(keywords), func(k string) bool { return !strings.EqualFold(k, strings.TrimSpace(n.text)) })
	if keywords = slices.Compact(keywords); len(keywords) != 1 {
		return false
	}
	n.text = keywords[0]
	return true
}

// enlist turns a single value into a list of one, if a list may stand in its place.
func (s *shape) enlist(n *node) {
	if s.kinds&cue.ListKind != 0 {
		item := *n
		n.kind, n.children = jsontree.Array, []*node{&item}
	}
}

// advice returns the end of a message about a value that does not fit.
func advice(n *node, s *shape) string {
	takesText := s.kinds&cue.StringKind != 0
	switch choices := s.choices(); {
	case n.is(jsontree.Null) && n.text == "~":
		return `; YAML reads a bare ~ as nothing, so write "~"`
	case n.is(jsontree.Null) && n.text == "":
		return ", but is empty; give it a value or remove it, and check the indentation below"
	case n.is(jsontree.String) && len(choices) > 0 && takesText:
		return schema.DidYouMean(n.text, choices)
	case n.is(jsontree.String) && !takesText && !n.bare && s.kinds&(cue.NumberKind|cue.BoolKind) != 0:
		return ", without quotes"
	case (n.is(jsontree.Number) || n.is(jsontree.Bool)) && takesText && s.admits(&node{kind: jsontree.String, text: n.text}):
		return "; put it in quotes"
	case n.is(jsontree.String) && !takesText && s.kinds&cue.StructKind != 0 && s.mapShape().field("equals") != nil:
		return "; name an operator, as in {equals: VALUE}"
	case n.is(jsontree.Object) && s.kinds&cue.ListKind != 0 && !takesText:
		return `; start each item with "- " in YAML`
	}
	return ""
}

func (r *report) validateMap(n *node, m *mapShape, what string) {
	given := make([]string, 0, 16)
	n.prune(func(member *node) bool {
		key := member.key.text
		if m.others != nil {
			return r.validate(member, m.others, "a value under "+what)
		}
		if f := m.field(key); f != nil {
			given = append(given, key)
			return r.validate(member, f.shape, key)
		}
		if !r.overwhelmed() && !m.value.Allows(cue.Str(key)) { // the schema allows keys for comments and anchors
			given = append(given, r.refuseKey(member.key, m))
		}
		return false
	})
	for _, f := range m.fields {
		switch {
		case slices.Contains(given, f.name) && (f.fallback == nil || n.member(f.name) != nil):
		case f.required:
			r.refuse(n, fmt.Sprintf("%s lacks %q", what, f.name))
		case f.fallback != nil:
			member := &node{kind: f.fallback.kind, text: f.fallback.text, key: &node{kind: jsontree.String, text: f.name}}
			f.enlist(member)
			n.children = append(n.children, member)
		}
	}
}

// refuseKey reports an unknown key, and returns the one that was likely meant.
func (r *report) refuseKey(key *node, m *mapShape) (meant string) {
	known := m.names()
	message := "unknown key" + quoted(key.text)
	if before, _, glued := strings.Cut(key.text, ":"); glued && m.field(before) != nil {
		r.refuse(key, fmt.Sprintf("put a space after %q", before+":"))
		return before
	}
	if suggestion := schema.DidYouMean(key.text, known); suggestion != "" {
		message += suggestion
	} else {
		message += "; here you can use " + either(known)
	}
	r.refuse(key, message)
	return schema.Nearest(key.text, known)
}

func (r *report) validateList(n *node, list *listShape, what string) bool {
	if list.needsItem && len(n.children) == 0 {
		r.refuse(n, what+" is an empty list; give it at least one item")
		return false
	}
	what = "an item of " + what
	n.prune(func(item *node) bool { return r.validate(item, list.items, what) })
	return true
}

func (n *node) prune(keep func(child *node) bool) {
	before := len(n.children)
	n.children = slices.DeleteFunc(n.children, func(child *node) bool { return !keep(child) })
	n.pruned = len(n.children) < before
}

// validateFreeForm checks a value that may be of any type, where the schema
// cannot tell what YAML's bare words were meant to be.
func (r *report) validateFreeForm(root *node) bool {
	before := len(r.problems)
	root.walk(func(n *node) {
		switch {
		case !n.bare:
		case n.is(jsontree.Null) && !strings.EqualFold(n.text, "null"):
			r.refuse(n, `YAML reads this as nothing; write null if you mean that, or else "" or "~" in quotes`)
		case n.is(jsontree.String) && slices.Contains([]string{"yes", "no", "on", "off"}, strings.ToLower(n.text)):
			r.note(n, "this is read as text, not as true or false; put it in quotes if text is meant")
		case n.is(jsontree.Number) && r.validateNumber(n) && (strings.ContainsAny(n.text, "eE") || strings.Contains(n.text, ".") && strings.HasSuffix(n.text, "0")):
			r.note(n, "this is read as a number, not as the text typed; put it in quotes if text is meant")
		}
	})
	return len(r.problems) == before
}

// validateNumber refuses notations such as 010, whose value YAML's versions disagree on.
func (r *report) validateNumber(n *node) bool {
	valid := jsontext.Value(n.text).IsValid()
	if !valid {
		r.refuse(n, "write this number in plain decimal, such as 10 or 0.5, or put it in quotes if it is text")
	}
	return valid
}
