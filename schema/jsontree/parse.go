// Package jsontree indexes a JSON text once, so that framing, rules and
// redaction can all read it without parsing it again or re-encoding it.
//
// Start with [Parse]. A [Value] points into the original bytes, and an [Edit]
// changes one part of them while every other byte stays as it was.
package jsontree

import (
	"fmt"
	"math"
	"unicode/utf8"
)

// MaxDepth is how deeply objects and arrays may nest.
const MaxDepth = 256

// Rigor says which texts with more than one reading a parse refuses. A lone
// surrogate escape is always accepted, and reads as U+FFFD.
type Rigor bool

const (
	// Strict refuses duplicate keys and invalid UTF-8.
	Strict Rigor = true
	// Lenient accepts both, as JavaScript does.
	Lenient Rigor = false
)

// A SyntaxError says why a text was refused. It never quotes the text.
type SyntaxError struct {
	Offset int
	Cause  string
}

func (e *SyntaxError) Error() string { return fmt.Sprintf("%s at byte %d", e.Cause, e.Offset) }

// A Doc holds the index of one text. The zero Doc is ready to use, and using
// one again saves its allocations. It is for one goroutine at a time.
type Doc struct {
	raw   []byte
	nodes []node
	texts map[int32][]byte // long strings with escapes, decoded once
}

// A node is a value or a key. Nodes are in text order, so the children of
// nodes[i] are nodes[i+1:nodes[i].next]; an object's alternate key and value.
type node struct {
	start, end, next int32
	kind             Kind
	escaped, key     bool // of a string
}

// Parse indexes raw strictly. The result aliases raw.
func Parse(raw []byte) (Value, error) { return new(Doc).Parse(raw, Strict) }

// Parse indexes raw, which the result aliases, and invalidates every Value
// that d gave out before. An error is a [*SyntaxError].
func (d *Doc) Parse(raw []byte, rigor Rigor) (Value, error) {
	d.raw, d.nodes, d.texts = raw, d.nodes[:0], nil
	if cap(d.nodes) == 0 {
		d.nodes = make([]node, 0, 24) // enough for most calls
	}
	if len(raw) > math.MaxInt32 {
		return Value{}, &SyntaxError{math.MaxInt32, "too much text"}
	}
	if rigor == Strict && !utf8.Valid(raw) {
		return Value{}, &SyntaxError{invalidUTF8At(raw), "invalid UTF-8"}
	}
	if err := d.scan(rigor); err != nil {
		return Value{}, err
	}
	return Value{d, 0}, nil
}

// Move points d at a copy of the text that it indexed, so that the original
// can be overwritten. Its Values stay valid.
func (d *Doc) Move(copied []byte) { d.raw = copied }

func invalidUTF8At(raw []byte) int {
	for i := 0; ; {
		r, size := utf8.DecodeRune(raw[i:])
		if r == utf8.RuneError && size <= 1 {
			return i
		}
		i += size
	}
}
