// Package jsontree indexes a JSON text once, so that framing, rules and
// redaction can all read it without parsing it again or re-encoding it.
//
// Start with [Parse]. A [Value] points into the original bytes, and an [Edit]
// changes one part of them while every other byte stays as it was.
package jsontree

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"math"
	"sync"
	"unicode/utf8"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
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
type node struct{ start, end, next int32 }

// Parse indexes raw strictly. The result aliases raw.
func Parse(raw []byte) (Value, error) { return new(Doc).Parse(raw, Strict) }

// Parse indexes raw, which the result aliases, and invalidates every Value
// that d gave out before. An error is a [*SyntaxError].
func (d *Doc) Parse(raw []byte, rigor Rigor) (Value, error) {
	d.raw, d.nodes, d.texts = raw, d.nodes[:0], nil
	if len(raw) > math.MaxInt32 {
		return Value{}, &SyntaxError{math.MaxInt32, "too much text"}
	}
	if rigor == Strict && !utf8.Valid(raw) {
		return Value{}, &SyntaxError{invalidUTF8At(raw), "invalid UTF-8"}
	}
	s := scanners.Get().(*scanner)
	defer s.release()
	s.input = *bytes.NewBuffer(raw) // the decoder reads a bytes.Buffer in place
	s.Reset(&s.input, options[rigor])
	if err := d.index(&s.Decoder); err != nil {
		return Value{}, err
	}
	return Value{d, 0}, nil
}

func (d *Doc) index(dec *jsontext.Decoder) error {
	open := int32(-1) // the innermost unclosed node; until it closes, its next is its parent
	for end := 0; ; {
		token, err := dec.ReadToken()
		if err != nil {
			return explain(err, end)
		}
		start := skipSeparators(d.raw, end)
		end = int(dec.InputOffset())
		at := int32(len(d.nodes))
		switch token.Kind() {
		case '{', '[':
			if dec.StackDepth() > MaxDepth {
				return &SyntaxError{start, fmt.Sprintf("more than %d levels of nesting", MaxDepth)}
			}
			d.nodes = append(d.nodes, node{start: int32(start), next: open})
			open = at
		case '}', ']':
			closed := &d.nodes[open]
			open, closed.end, closed.next = closed.next, int32(end), at
		default:
			d.nodes = append(d.nodes, node{int32(start), int32(end), at + 1})
		}
		if open >= 0 {
			continue
		}
		if len(bytes.TrimLeft(d.raw[end:], " \t\r\n")) > 0 {
			return &SyntaxError{end, "more text after the JSON value"}
		}
		return nil
	}
}

// Move points d at a copy of the text that it indexed, so that the original
// can be overwritten. Its Values stay valid.
func (d *Doc) Move(copied []byte) { d.raw = copied }

// skipSeparators finds the start of a token that the decoder has just read.
func skipSeparators(raw []byte, i int) int {
	for raw[i] <= ' ' || raw[i] == ',' || raw[i] == ':' {
		i++
	}
	return i
}

func explain(err error, offset int) error {
	if syntax, ok := errors.AsType[*jsontext.SyntacticError](err); ok {
		offset = int(syntax.ByteOffset)
	}
	switch {
	case errors.Is(err, jsontext.ErrDuplicateName):
		return &SyntaxError{offset, "a duplicate key"}
	case errors.Is(err, io.EOF), errors.Is(err, io.ErrUnexpectedEOF):
		return &SyntaxError{offset, "unfinished JSON"}
	}
	return &SyntaxError{offset, "invalid JSON"}
}

func invalidUTF8At(raw []byte) int {
	for i := 0; ; {
		r, size := utf8.DecodeRune(raw[i:])
		if r == utf8.RuneError && size <= 1 {
			return i
		}
		i += size
	}
}

type scanner struct {
	jsontext.Decoder
	input bytes.Buffer
}

// release returns s to the pool without pinning the text that it last read.
func (s *scanner) release() {
	s.input = bytes.Buffer{}
	s.Reset(&s.input)
	scanners.Put(s)
}

var scanners = sync.Pool{New: func() any { return new(scanner) }}

// AllowInvalidUTF8 is what admits lone surrogate escapes. A strict parse checks
// the encoding itself.
var options = map[Rigor]jsontext.Options{
	Strict:  jsontext.AllowInvalidUTF8(true),
	Lenient: json.JoinOptions(jsontext.AllowInvalidUTF8(true), jsontext.AllowDuplicateNames(true)),
}
