package policy

import (
	"bytes"
	"slices"

	"github.com/seatbelt/seatbelt/proxy/policy/internal/hosts"
	"github.com/seatbelt/seatbelt/proxy/policy/internal/paths"
	"github.com/seatbelt/seatbelt/redact"
	"github.com/seatbelt/seatbelt/schema"
	"github.com/seatbelt/seatbelt/schema/jsontree"
)

// A selector is shared by all the conditions with the same key, so that a call's values are picked and read once.
type selector struct {
	schema.Selector
	id   int
	deep bool // it ends in **
}

func (p *Policy) selector(source schema.Selector) *selector {
	s := p.selectors[source.Text]
	if s == nil {
		s = &selector{source, len(p.selectors), source.Steps[len(source.Steps)-1].Kind == schema.EveryString}
		p.selectors[source.Text] = s
	}
	return s
}

// A selection is what a selector picks from one call.
type selection struct {
	call  *Call // nil until the selection is made
	picks []pick
	doubt cause // keyCase or wrongShape, if servers could pick other values
}

// A pick is one selected value, which may be missing, and what has been read from it.
type pick struct {
	value jsontree.Value
	list  jsontree.Value // the selected list that it is an item of, if any
	// An aside is a key or a number that ** passes. It is not one of the
	// strings, but it can carry a path or a secret all the same.
	aside bool

	running bool // it is known to be text that can be no path
	path    *paths.Path
	url     *hosts.URL
}

func (h *hearing) selection(s *selector) *selection {
	sel := &h.selections[s.id]
	if sel.call != nil {
		return sel
	}
	sel.call, h.made = &h.call, append(h.made, sel)
	args := h.call.Args
	if s.deep || s.Text == s.Steps[0].Key {
		sel.descend(args, s.Steps)
		return sel
	}
	// A top-level argument may have the whole selector for its name.
	whole := sel.member(args, s.Text)
	if whole.Exists() {
		sel.add(whole)
	}
	if first := sel.member(args, s.Steps[0].Key); first.Exists() || !whole.Exists() {
		sel.descend(first, s.Steps[1:])
	}
	return sel
}

func (s *selection) descend(v jsontree.Value, steps []schema.Step) {
	if len(steps) == 0 {
		s.add(v)
		return
	}
	step, kind := steps[0], v.Kind()
	switch {
	case step.Kind == schema.EveryString:
		s.addStrings(v)
	case kind == jsontree.Missing || kind == jsontree.Null || kind == jsontree.Array && v.Empty():
		s.add(jsontree.Value{})
	case kind == jsontree.Object && step.Kind == schema.Member:
		s.descend(s.member(v, step.Key), steps[1:])
	case kind != jsontree.Array:
		s.doubt = wrongShape
	case step.Kind == schema.Item:
		s.descend(itemAt(v, step.Index), steps[1:])
	default:
		if step.Kind == schema.EveryItem { // otherwise the list stands for its items
			steps = steps[1:]
		}
		for item := range v.Items() {
			s.descend(item, steps)
		}
	}
}

// addStrings adds the strings at and below v, and as asides the keys and numbers that may matter.
func (s *selection) addStrings(v jsontree.Value) {
	for inner := range v.All() {
		kind := inner.Kind()
		aside := kind == jsontree.Number || inner.IsKey()
		if kind == jsontree.String && !aside || aside && s.carries(inner) {
			if len(s.picks) == cap(s.picks) { // append would copy a long list five times over
				s.picks = slices.Grow(s.picks, len(s.picks))
			}
			s.picks = append(s.picks, pick{value: inner, aside: aside})
		}
	}
}

// carries reports whether a key or number may be a path or hold a secret.
func (s *selection) carries(v jsontree.Value) bool {
	return couldBePath(v.Bytes()) || s.call.Secrets.In(v) != 0 || s.call.Logged && redact.Lossy(v)
}

func itemAt(list jsontree.Value, index int) jsontree.Value {
	for item := range list.Items() {
		if index--; index < 0 {
			return item
		}
	}
	return jsontree.Value{}
}

// member returns an object's member. Some servers would take one whose key is in another case instead.
func (s *selection) member(object jsontree.Value, key string) (found jsontree.Value) {
	for k, v := range object.Members() {
		if name := k.Bytes(); string(name) == key {
			found = v
		} else if bytes.EqualFold(name, []byte(key)) {
			s.doubt = keyCase
		}
	}
	return found
}

func (s *selection) add(v jsontree.Value) {
	if v.Kind() == jsontree.Array {
		s.addItems(v, v)
	} else {
		s.picks = append(s.picks, pick{value: v})
	}
}

func (s *selection) addItems(v, list jsontree.Value) {
	switch {
	case v.Kind() != jsontree.Array:
		s.picks = append(s.picks, pick{value: v, list: list})
	case v.Empty():
		s.picks = append(s.picks, pick{list: list})
	default:
		for item := range v.Items() {
			s.addItems(item, list)
		}
	}
}
