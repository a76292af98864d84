package load

import (
	"slices"
	"strings"

	"cuelang.org/go/cue"
	"cuelang.org/go/cue/ast"
	"cuelang.org/go/cue/cuecontext"

	"github.com/seatbelt/seatbelt/schema"
	"github.com/seatbelt/seatbelt/schema/jsontree"
)

// definitions evaluates the schema. Nothing is kept between loads, so that a
// running proxy holds none of CUE's memory.
func definitions() cue.Value {
	return cuecontext.New().CompileString(schema.Definition)
}

// A shape is one part of the schema, and remembers what CUE said about it.
// Unifying a whole file would cost CUE far more for each rule than these
// questions cost once, and would stop short of the file's later mistakes.
type shape struct {
	value cue.Value
	kinds cue.Kind

	asMap    *mapShape
	asList   *listShape
	admitted map[scalar]bool
}

type scalar struct {
	kind  jsontree.Kind
	text  string
	every bool // stands for all strings
}

type mapShape struct {
	value  cue.Value
	fields []*field
	others *shape // governs every key; nil if the map has a fixed set
}

type field struct {
	name     string
	required bool
	fallback *node // the default, if there is one
	*shape
}

type listShape struct {
	items     *shape
	needsItem bool
}

func newShape(value cue.Value) *shape { return &shape{value: value, kinds: value.IncompleteKind()} }

// alternatives returns the branches of a disjunction, through references.
func alternatives(value cue.Value) []cue.Value {
	op, branches := cue.Dereference(value).Expr()
	switch {
	case op == cue.OrOp:
		var all []cue.Value
		for _, branch := range branches {
			all = append(all, alternatives(branch)...)
		}
		return all
	case op == cue.NoOp && len(branches) == 1 && isReference(branches[0]): // what is left of *default | #Reference
		return alternatives(branches[0])
	}
	return []cue.Value{cue.Dereference(value)}
}

func isReference(value cue.Value) bool {
	root, _ := value.ReferencePath()
	return root.Exists()
}

// branch returns the alternative of one kind.
func (s *shape) branch(kind cue.Kind) cue.Value {
	if s.kinds == kind {
		return s.value
	}
	all := alternatives(s.value)
	return all[slices.IndexFunc(all, func(v cue.Value) bool { return v.IncompleteKind() == kind })]
}

func (s *shape) mapShape() *mapShape {
	if s.asMap != nil {
		return s.asMap
	}
	m := &mapShape{value: s.branch(cue.StructKind)}
	for fields, _ := m.value.Fields(cue.Optional(true)); fields.Next(); { // a struct always has fields to list
		selector, value := fields.Selector(), fields.Value()
		f := &field{name: selector.Unquoted(), required: selector.ConstraintType() == cue.RequiredConstraint, shape: newShape(value)}
		if f.kinds == cue.BottomKind { // CUE reports a field that refers to its own struct as a cycle
			f.shape = s
		}
		if selector.ConstraintType() == 0 {
			f.fallback = new(report).convertCUE(value, 0)
		}
		m.fields = append(m.fields, f)
	}
	if len(m.fields) == 0 {
		m.others = newShape(m.value.LookupPath(cue.MakePath(cue.AnyString)))
	}
	s.asMap = m
	return m
}

func (m *mapShape) field(name string) *field {
	for _, f := range m.fields {
		if f.name == name {
			return f
		}
	}
	return nil
}

// names returns the keys that are worth offering.
func (m *mapShape) names() (names []string) {
	for _, f := range m.fields {
		if f.name != "_comment" && f.name != "$schema" {
			names = append(names, f.name)
		}
	}
	return names
}

func (s *shape) listShape() *listShape {
	if s.asList == nil {
		list := s.branch(cue.ListKind)
		s.asList = &listShape{
			items:     newShape(list.LookupPath(cue.MakePath(cue.AnyIndex))),
			needsItem: list.LookupPath(cue.MakePath(cue.Index(0))).Exists(),
		}
	}
	return s.asList
}

// admits reports whether a string, number or boolean meets the constraints.
func (s *shape) admits(n *node) bool {
	if s.admitted == nil {
		s.admitted = map[scalar]bool{}
	}
	// Names and paths seldom repeat, so ask first whether any text would do.
	if n.kind == jsontree.String && s.unifies(scalar{kind: jsontree.String, every: true}) {
		return true
	}
	return s.unifies(scalar{kind: n.kind, text: n.text})
}

func (s *shape) unifies(value scalar) bool {
	admitted, asked := s.admitted[value]
	if asked {
		return admitted
	}
	context := cuecontext.New()
	build := context.BuildExpr
	switch {
	case value.every:
		admitted = s.value.Subsume(build(ast.NewIdent("string")), cue.Raw()) == nil
	case value.kind == jsontree.String:
		admitted = s.value.Unify(build(ast.NewString(value.text))).Err() == nil
	default:
		admitted = s.value.Unify(context.CompileString(strings.ToLower(value.text))).Err() == nil
	}
	s.admitted[value] = admitted
	return admitted
}

// choices returns the literal values that the shape lists, as a user types them.
func (s *shape) choices() (choices []string) {
	for _, branch := range alternatives(s.value) {
		if kind := branch.Kind(); kind == cue.StringKind || kind == cue.IntKind {
			if text := new(report).convertCUE(branch, 0).text; !slices.Contains(choices, text) {
				choices = append(choices, text)
			}
		}
	}
	return choices
}

// wants says in plain words what a value of this shape must be.
func (s *shape) wants() string {
	for _, branch := range append(alternatives(s.value), s.value) {
		attribute := branch.Attribute("want")
		if want, err := attribute.String(0); err == nil {
			return want
		}
	}
	var forms []string
	switch choices := s.choices(); {
	case len(choices) > 0:
		forms = choices
	case s.kinds&cue.StringKind != 0:
		forms = []string{"text"}
	case s.kinds&cue.NumberKind != 0:
		forms = []string{"a number"}
	case s.kinds&cue.BoolKind != 0:
		forms = []string{"true", "false"}
	case s.kinds&cue.StructKind != 0:
		forms = []string{"a map of keys and values"}
	}
	if s.kinds&cue.ListKind != 0 {
		forms = append(forms, "a list")
	}
	return either(forms)
}
