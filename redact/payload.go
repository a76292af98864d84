package redact

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"unicode/utf8"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/seatbelt/seatbelt/schema"
	"github.com/seatbelt/seatbelt/schema/jsontree"
)

const (
	longestLogged = 4 << 10
	cutNoteRoom   = 128 // so that a cut string is short enough to be logged again as it is
)

// AppendPayload appends the arguments as an evaluator gets them. Missing or
// null arguments are {}.
func (f Findings) AppendPayload(dst []byte, mode schema.PayloadMode) []byte {
	if mode == schema.Full && f.root.Kind() > jsontree.Null {
		return append(dst, f.root.Raw()...)
	}
	return f.render(dst, renderer{hashLeaves: mode == schema.MetadataOnly})
}

// AppendLogged appends the arguments as the log and screens get them: one line
// of strict JSON, redacted in every mode, with each string over 4 KiB kept as
// its start, length and digest. Missing or null arguments are {}.
func (f Findings) AppendLogged(dst []byte, mode schema.PayloadMode) []byte {
	return f.render(dst, renderer{hashLeaves: mode == schema.MetadataOnly, logged: true})
}

func (f Findings) render(dst []byte, r renderer) []byte {
	if f.root.Kind() <= jsontree.Null {
		return append(dst, "{}"...)
	}
	if f.want != All {
		f = f.redactor.Find(f.root, All)
	}
	r.redactor, r.leaves, r.cuts = f.redactor, f.leaves, f.cuts
	return r.appendValue(dst, f.root)
}

// A renderer writes a value compactly and without its secrets. It takes
// digests only of redacted text, since a card's or a password's can be guessed.
type renderer struct {
	redactor   *Redactor
	leaves     []leaf // those not yet written
	cuts       map[jsontree.Value][]byte
	hashLeaves bool
	logged     bool
}

func (r *renderer) appendValue(dst []byte, v jsontree.Value) []byte {
	switch v.Kind() {
	case jsontree.Array:
		dst = append(dst, '[')
		for item := range v.Items() {
			dst = append(r.appendValue(dst, item), ',')
		}
		return append(bytes.TrimSuffix(dst, []byte(",")), ']')
	case jsontree.Object:
		dst = append(dst, '{')
		var keys keySet
		for key, member := range v.Members() {
			start := len(dst)
			dst = keys.makeUnique(r.appendLeaf(dst, key, r.logged), start)
			dst = append(r.appendValue(append(dst, ':'), member), ',')
		}
		return append(bytes.TrimSuffix(dst, []byte(",")), '}')
	}
	if !r.hashLeaves {
		return r.appendLeaf(dst, v, r.logged)
	}
	start := len(dst)
	dst = r.appendLeaf(dst, v, false)
	if v.Kind() == jsontree.Number && dst[start] != '"' {
		dst = appendJavaScriptNumber(dst[:start], v)
	}
	sum := sha256.Sum256(dst[start:])
	return append(hex.AppendEncode(append(dst[:start], `"sha256:`...), sum[:8]), '"')
}

func (r *renderer) appendLeaf(dst []byte, v jsontree.Value, cutLong bool) []byte {
	var text []byte
	switch {
	case len(r.leaves) > 0 && r.leaves[0].value == v:
		w := writer{Redactor: r.redactor, dropBlobs: r.logged}
		text = w.rewrite(r.leaves[0].content(), r.leaves[0].matches)
		r.leaves = r.leaves[1:]
	case cutLong && r.cuts[v] != nil:
		text = r.cuts[v]
	case v.Kind() == jsontree.String && len(v.Raw()) > longestLogged:
		buffer := buffers.Get().(*[]byte)
		defer buffers.Put(buffer)
		*buffer = unescape(*buffer, written(v))
		text = *buffer
	case v.Kind() == jsontree.String:
		text = v.Bytes()
	default:
		return append(dst, v.Raw()...)
	}
	if cutLong && len(text) > longestLogged {
		text = cut(text)
	}
	return jsontree.AppendQuote(dst, text)
}

func cut(text []byte) []byte {
	end := longestLogged - cutNoteRoom
	for range utf8.UTFMax - 1 {
		if !utf8.RuneStart(text[end]) {
			end--
		}
	}
	return fmt.Appendf(nil, "%s[CUT:%d bytes:sha256:%x]", text[:end], len(text), sha256.Sum256(text))
}

// appendJavaScriptNumber appends what JSON.stringify makes of a parsed number.
func appendJavaScriptNumber(dst []byte, v jsontree.Value) []byte {
	switch number, finite := v.Float(); {
	case !finite:
		return append(dst, "null"...)
	case number == 0:
		return append(dst, '0')
	default:
		return jsontext.AppendFloat(dst, number, 64)
	}
}

// A keySet holds the keys written so far for one object.
type keySet struct {
	few     [8][]byte // spares most objects the map
	count   int
	many    map[string]bool
	repeats int
}

// makeUnique numbers the quoted key at dst[start:] if the object has it already.
func (s *keySet) makeUnique(dst []byte, start int) []byte {
	for quote := len(dst) - 1; s.has(dst[start:]); {
		s.repeats++
		dst = fmt.Appendf(dst[:quote], `#%d"`, s.repeats+1)
	}
	if s.count < len(s.few) {
		s.few[s.count] = dst[start:]
		s.count++
		return dst
	}
	if s.many == nil {
		s.many = map[string]bool{}
	}
	s.many[string(dst[start:])] = true
	return dst
}

func (s *keySet) has(key []byte) bool {
	for _, known := range s.few[:s.count] {
		if bytes.Equal(known, key) {
			return true
		}
	}
	return s.many[string(key)]
}
