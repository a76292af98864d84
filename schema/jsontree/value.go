package jsontree

import (
	"iter"
	"strconv"

	"github.com/go-json-experiment/json/jsontext"
)

// A Kind is a JSON type.
type Kind byte

// The kinds. A Value that is not there is Missing.
const (
	Missing Kind = iota
	Null
	Bool
	Number
	String
	Array
	Object
)

func (k Kind) String() string {
	return [...]string{"nothing", "null", "boolean", "number", "string", "array", "object"}[k]
}

// A Value is a JSON value, or an object's key, in a [Doc]. The zero Value is
// missing, and every method accepts it, so that lookups chain.
type Value struct {
	doc *Doc
	at  int32
}

// Exists reports whether v is there at all. A null is.
func (v Value) Exists() bool { return v.doc != nil }

// Kind returns v's type.
func (v Value) Kind() Kind {
	if v.doc == nil {
		return Missing
	}
	return v.doc.nodes[v.at].kind
}

// Span returns where v stands in its document's text.
func (v Value) Span() (start, end int) {
	if v.doc == nil {
		return 0, 0
	}
	n := v.doc.nodes[v.at]
	return int(n.start), int(n.end)
}

// Raw returns v's JSON text as it was written. The caller must not change it.
func (v Value) Raw() []byte {
	if v.doc == nil {
		return nil
	}
	start, end := v.Span()
	return v.doc.raw[start:end:end]
}

// Bytes returns a string's decoded content, and nil for any other kind. It
// copies only if there are escapes. The caller must not change it.
func (v Value) Bytes() []byte {
	if v.Kind() != String {
		return nil
	}
	if n := &v.doc.nodes[v.at]; !n.escaped {
		return v.doc.raw[n.start+1 : n.end-1 : n.end-1]
	}
	return v.unescape()
}

func (v Value) unescape() []byte {
	raw := v.Raw()
	text, ok := v.doc.texts[v.at]
	if ok {
		return text
	}
	// The one possible error is a lone surrogate, which is decoded all the same.
	text, _ = jsontext.AppendUnquote(make([]byte, 0, len(raw)), raw)
	const worthKeeping = 1 << 10
	if len(text) >= worthKeeping {
		if v.doc.texts == nil {
			v.doc.texts = map[int32][]byte{}
		}
		v.doc.texts[v.at] = text
	}
	return text
}

// Text returns a copy of a string's decoded content, and "" for any other kind.
func (v Value) Text() string { return string(v.Bytes()) }

// Is reports whether v is the string s.
func (v Value) Is(s string) bool { return v.Kind() == String && string(v.Bytes()) == s }

// True reports whether v is the literal true.
func (v Value) True() bool { return string(v.Raw()) == "true" }

// Float returns the nearest float64 to a number, or false if v is no number or out of range.
func (v Value) Float() (float64, bool) {
	if v.Kind() != Number {
		return 0, false
	}
	f, err := strconv.ParseFloat(string(v.Raw()), 64)
	return f, err == nil
}

// Get returns the member of an object with exactly this key. Of duplicates,
// which only a lenient parse admits, it returns the last, as JavaScript does.
func (v Value) Get(key string) (found Value) {
	if v.Kind() != Object {
		return found
	}
	raw, nodes := v.doc.raw, v.doc.nodes
	for i := v.at + 1; i < nodes[v.at].next; i = nodes[i+1].next {
		if k := &nodes[i]; string(raw[k.start+1:k.end-1]) == key && !k.escaped || k.escaped && (Value{v.doc, i}).Is(key) {
			found = Value{v.doc, i + 1}
		}
	}
	return found
}

// Members yields an object's keys and values in order.
func (v Value) Members() iter.Seq2[Value, Value] {
	return func(yield func(key, value Value) bool) {
		if v.Kind() != Object {
			return
		}
		nodes := v.doc.nodes
		for i := v.at + 1; i < nodes[v.at].next; i = nodes[i+1].next {
			if !yield(Value{v.doc, i}, Value{v.doc, i + 1}) {
				return
			}
		}
	}
}

// Items yields an array's items in order.
func (v Value) Items() iter.Seq[Value] {
	return func(yield func(Value) bool) {
		if v.Kind() != Array {
			return
		}
		nodes := v.doc.nodes
		for i := v.at + 1; i < nodes[v.at].next; i = nodes[i].next {
			if !yield(Value{v.doc, i}) {
				return
			}
		}
	}
}

// All yields v and everything inside it, keys included, in text order.
func (v Value) All() iter.Seq[Value] {
	return func(yield func(Value) bool) {
		if v.doc == nil {
			return
		}
		for i := v.at; i < v.doc.nodes[v.at].next; i++ {
			if !yield(Value{v.doc, i}) {
				return
			}
		}
	}
}

// IsKey reports whether v is an object's key.
func (v Value) IsKey() bool { return v.doc != nil && v.doc.nodes[v.at].key }

// Empty reports whether v holds no other value: it is missing, a scalar, {} or [].
func (v Value) Empty() bool { return v.doc == nil || v.doc.nodes[v.at].next == v.at+1 }

// Contains reports whether inner is v or lies inside it.
func (v Value) Contains(inner Value) bool {
	return v.doc != nil && v.doc == inner.doc && v.at <= inner.at && inner.at < v.doc.nodes[v.at].next
}
