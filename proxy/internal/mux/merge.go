package mux

import (
	"cmp"
	"slices"

	"github.com/seatbelt/seatbelt/schema/jsontree"
)

// constant indexes JSON text of the hub's own making.
func constant(text string) jsontree.Value {
	v, _ := jsontree.Parse([]byte(text))
	return v
}

// appendMerged appends the union of one or more values: every key of objects,
// every item of arrays, and true if any is. Otherwise the first counts. A member
// that is null, or not of the kind that shape gives it, is left out: a strict
// client would refuse all servers for it.
func appendMerged(dst []byte, values []jsontree.Value, shape jsontree.Value) []byte {
	switch values[0].Kind() {
	case jsontree.Object:
		var keys []string
		members := map[string][]jsontree.Value{}
		example := func(key string) jsontree.Value { return cmp.Or(shape.Get(key), shape.Get("*")) }
		for _, v := range values {
			for key, member := range v.Members() {
				if want := example(key.Text()); member.Kind() == jsontree.Null || want.Exists() && member.Kind() != want.Kind() {
					continue
				}
				if members[key.Text()] == nil {
					keys = append(keys, key.Text())
				}
				members[key.Text()] = append(members[key.Text()], member)
			}
		}
		dst = append(dst, '{')
		for _, key := range keys {
			dst = appendMerged(append(jsontree.AppendQuote(separate(dst), key), ':'), members[key], example(key))
		}
		return append(dst, '}')
	case jsontree.Array:
		seen := map[string]bool{}
		dst = append(dst, '[')
		for _, v := range values {
			for item := range v.Items() {
				if !seen[string(item.Raw())] {
					seen[string(item.Raw())] = true
					dst = append(separate(dst), item.Raw()...)
				}
			}
		}
		return append(dst, ']')
	default:
		return append(dst, values[max(0, slices.IndexFunc(values, jsontree.Value.True))].Raw()...)
	}
}

// separate adds a comma to an open object or array, unless it is empty.
func separate(text []byte) []byte {
	if last := text[len(text)-1]; last == '{' || last == '[' {
		return text
	}
	return append(text, ',')
}
