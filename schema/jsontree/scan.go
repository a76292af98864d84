package jsontree

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"math/bits"
	"slices"
)

// kinds gives a value's kind by its first byte.
var kinds = [256]Kind{
	'{': Object, '[': Array, '"': String, 't': Bool, 'f': Bool, 'n': Null, '-': Number,
	'0': Number, '1': Number, '2': Number, '3': Number, '4': Number, '5': Number, '6': Number, '7': Number, '8': Number, '9': Number,
}

// scan checks d.raw against RFC 8259, and indexes it in the same pass. It is on
// the path of every message, and several times faster than reading tokens from
// jsontext, which the tests hold it to.
func (d *Doc) scan(rigor Rigor) error {
	raw := d.raw
	open, depth := int32(-1), 0 // the innermost unclosed node; until it closes, its next is its parent
	wantKey := false
	for i := skipSpace(raw, 0); ; {
		if i == len(raw) || kinds[raw[i]] == Missing || wantKey && raw[i] != '"' {
			return d.invalid(i)
		}
		at := int32(len(d.nodes))
		n := node{start: int32(i), next: at + 1, kind: kinds[raw[i]], key: wantKey}
		end, ok := i+1, true
		switch n.kind {
		case String:
			end, n.escaped, ok = scanString(raw, i+1)
		case Number:
			end, ok = scanNumber(raw, i)
		case Bool, Null:
			end, ok = scanLiteral(raw, i)
		default:
			if depth++; depth > MaxDepth {
				return &SyntaxError{i, fmt.Sprintf("more than %d levels of nesting", MaxDepth)}
			}
			n.next, open = open, at
		}
		if !ok {
			return d.invalid(end)
		}
		n.end = int32(end)
		if len(d.nodes) == cap(d.nodes) { // append would copy a long index five times over
			d.nodes = slices.Grow(d.nodes, len(d.nodes))
		}
		d.nodes = append(d.nodes, n)
		i = skipSpace(raw, end)

		// In ASCII a closing bracket stands two after its opening one.
		for !wantKey && open >= 0 && i < len(raw) && raw[i] == raw[d.nodes[open].start]+2 {
			closed := &d.nodes[open]
			v := Value{d, open}
			end, depth, at = i+1, depth-1, -2
			open, closed.end, closed.next = closed.next, int32(end), int32(len(d.nodes))
			if rigor == Strict && closed.kind == Object {
				if twice := v.repeatedKey(); twice >= 0 {
					return &SyntaxError{twice, "a duplicate key"}
				}
			}
			i = skipSpace(raw, end)
		}
		switch {
		case open < 0 && i < len(raw):
			return &SyntaxError{end, "more text after the JSON value"}
		case open < 0:
			return nil
		case open == at: // its first member follows
			wantKey = n.kind == Object
		case i < len(raw) && (wantKey && raw[i] == ':' || !wantKey && raw[i] == ','):
			i, wantKey = skipSpace(raw, i+1), !wantKey && d.nodes[open].kind == Object
		default:
			return d.invalid(i)
		}
	}
}

func (d *Doc) invalid(at int) error {
	if at >= len(d.raw) {
		return &SyntaxError{len(d.raw), "unfinished JSON"}
	}
	return &SyntaxError{at, "invalid JSON"}
}

// repeatedKey returns where an object has a key for the second time, or -1.
func (v Value) repeatedKey() int {
	const few = 12 // beyond which a map is quicker than comparing
	var first [few][]byte
	var rest map[string]bool
	nodes := v.doc.nodes
	for n, i := 0, v.at+1; i < nodes[v.at].next; n, i = n+1, nodes[i+1].next {
		key := Value{v.doc, i}.Bytes()
		for _, earlier := range first[:min(n, few)] {
			if bytes.Equal(key, earlier) {
				return int(nodes[i].start)
			}
		}
		switch {
		case n < few:
			first[n] = key
		case rest[string(key)]:
			return int(nodes[i].start)
		case rest == nil:
			rest = map[string]bool{string(key): true}
		default:
			rest[string(key)] = true
		}
	}
	return -1
}

func skipSpace(raw []byte, i int) int {
	for i < len(raw) && raw[i] <= ' ' && (raw[i] == ' ' || raw[i] == '\n' || raw[i] == '\t' || raw[i] == '\r') {
		i++
	}
	return i
}

// Each scan function returns where its token ends, or where it goes wrong.

func scanString(raw []byte, i int) (end int, escaped, ok bool) {
	const ones, highs = 0x0101010101010101, 0x8080808080808080
	for i < len(raw) {
		// Eight bytes at a time: the lowest high bit that is set marks the first
		// control character, quote or backslash.
		if i+8 <= len(raw) {
			word := binary.LittleEndian.Uint64(raw[i:])
			special := ((word - ones*' ') | ((word ^ ones*'"') - ones) | ((word ^ ones*'\\') - ones)) &^ word & highs
			if special == 0 {
				i += 8
				continue
			}
			i += bits.TrailingZeros64(special) / 8
		}
		switch c := raw[i]; {
		case c == '"':
			return i + 1, escaped, true
		case c < ' ':
			return i, escaped, false
		case c != '\\':
			i++
		case i+1 < len(raw) && shortEscapes[raw[i+1]]:
			i, escaped = i+2, true
		case i+5 < len(raw) && raw[i+1] == 'u' && isHex(raw[i+2]) && isHex(raw[i+3]) && isHex(raw[i+4]) && isHex(raw[i+5]):
			i, escaped = i+6, true
		default:
			return i, escaped, false
		}
	}
	return i, escaped, false
}

var shortEscapes = [256]bool{'"': true, '\\': true, '/': true, 'b': true, 'f': true, 'n': true, 'r': true, 't': true}

func isHex(c byte) bool { return '0' <= c && c <= '9' || 'a' <= c|0x20 && c|0x20 <= 'f' }

func scanNumber(raw []byte, i int) (end int, ok bool) {
	take := func(a, b byte) bool {
		taken := i < len(raw) && (raw[i] == a || raw[i] == b)
		if taken {
			i++
		}
		return taken
	}
	digits := func() bool {
		start := i
		i = skipDigits(raw, i)
		return i > start
	}
	take('-', '-')
	ok = take('0', '0') || digits()
	if ok && take('.', '.') {
		ok = digits()
	}
	if ok && take('e', 'E') {
		take('+', '-')
		ok = digits()
	}
	return i, ok
}

func skipDigits(raw []byte, i int) int {
	for i < len(raw) && '0' <= raw[i] && raw[i] <= '9' {
		i++
	}
	return i
}

func scanLiteral(raw []byte, i int) (end int, ok bool) {
	for _, literal := range [...]string{"true", "false", "null"} {
		if end = i + len(literal); end <= len(raw) && string(raw[i:end]) == literal {
			return end, true
		}
	}
	return i, false
}
