package jsontree

import (
	"cmp"
	"slices"
	"unicode/utf8"

	"github.com/go-json-experiment/json/jsontext"
)

// An Edit puts Text in place of the bytes from Start to End of a document.
type Edit struct {
	Start, End int
	Text       []byte
}

// Replace returns the edit that puts the JSON text raw in place of v.
func (v Value) Replace(raw []byte) Edit {
	start, end := v.Span()
	return Edit{start, end, raw}
}

// Prepend returns the edit that puts raw first in v: an item for an array, or
// `"key":value` for an object.
func (v Value) Prepend(raw []byte) Edit {
	start, _ := v.Span()
	if !v.Empty() {
		raw = append(slices.Clip(raw), ',')
	}
	return Edit{start + 1, start + 1, raw}
}

// Append returns the edit that puts raw last in v, as Prepend puts it first.
func (v Value) Append(raw []byte) Edit {
	_, end := v.Span()
	if !v.Empty() {
		raw = append([]byte{','}, raw...)
	}
	return Edit{end - 1, end - 1, raw}
}

// Set returns the edit that gives the object v a member, in place of any with that key.
func (v Value) Set(key string, raw []byte) Edit {
	if old := v.Get(key); old.Exists() {
		return old.Replace(raw)
	}
	return v.Prepend(slices.Concat(Quote(key), []byte(":"), raw))
}

// Remove returns the edits that take out of an array the items, or out of an
// object the members with the keys, for which drop holds.
func (v Value) Remove(drop func(itemOrKey Value) bool) (edits []Edit) {
	if v.Empty() {
		return nil
	}
	nodes, object := v.doc.nodes, v.Kind() == Object
	kept, previousEnd := false, 0
	for i := v.at + 1; i < nodes[v.at].next; {
		last := nodes[i]
		if object {
			last = nodes[i+1]
		}
		start, end := int(nodes[i].start), int(last.end)
		switch {
		case !drop(Value{v.doc, i}):
			kept = true
		case kept: // take the comma before it
			edits = append(edits, Edit{Start: previousEnd, End: end})
		case last.next < nodes[v.at].next: // take the comma after it
			edits = append(edits, Edit{Start: start, End: int(nodes[last.next].start)})
		default:
			edits = append(edits, Edit{Start: start, End: end})
		}
		i, previousEnd = last.next, end
	}
	return edits
}

// AppendEdited appends v's text with the edits made, which it sorts. They must
// lie within v. One that starts inside the bytes that another replaces is moot.
func (v Value) AppendEdited(dst []byte, edits ...Edit) []byte {
	if v.doc == nil {
		return dst
	}
	slices.SortStableFunc(edits, func(a, b Edit) int {
		// At one place insertions come first, then the widest replacement.
		return cmp.Or(a.Start-b.Start, min(a.End-a.Start, 1)-min(b.End-b.Start, 1), b.End-a.End)
	})
	at, end := v.Span()
	dst = slices.Grow(dst, end-at)
	for _, e := range edits {
		if e.Start >= at {
			dst = append(append(dst, v.doc.raw[at:e.Start]...), e.Text...)
			at = e.End
		}
	}
	return append(dst, v.doc.raw[at:end]...)
}

// Quote returns text as a JSON string.
func Quote(text string) []byte { return AppendQuote(nil, text) }

// AppendQuote appends text as a JSON string, escaped as JSON.stringify would.
// Invalid UTF-8 becomes U+FFFD.
func AppendQuote[Text ~string | ~[]byte](dst []byte, text Text) []byte {
	for i := range len(text) {
		if c := text[i]; c < ' ' || c == '"' || c == '\\' || c >= utf8.RuneSelf {
			dst, _ = jsontext.AppendQuote(dst, text)
			return dst
		}
	}
	return append(append(append(dst, '"'), text...), '"')
}

// Swap makes d a copy of old's whole text with raw in place of old, and returns
// its root and its text. Both old and raw must be scalars: then nothing needs
// parsing again.
func (d *Doc) Swap(old Value, raw []byte) (root Value, text []byte) {
	start, end := old.Span()
	*d = Doc{raw: slices.Concat(old.doc.raw[:start], raw, old.doc.raw[end:]), nodes: slices.Clone(old.doc.nodes)}
	growth := int32(len(raw) - (end - start))
	for i := range d.nodes {
		n := &d.nodes[i]
		if int(n.start) >= end {
			n.start += growth
		}
		if int(n.end) >= end {
			n.end += growth
		}
	}
	swapped := &d.nodes[old.at]
	swapped.kind, swapped.escaped = kinds[raw[0]], slices.Contains(raw, '\\')
	return Value{d, 0}, d.raw
}
