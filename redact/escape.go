package redact

import (
	"bytes"
	"encoding/binary"
	"math/bits"
	"slices"
	"sync"
	"unicode/utf16"
	"unicode/utf8"
)

// buffers holds *[]byte for decoded text that is only searched.
var buffers = sync.Pool{New: func() any { return new([]byte) }}

var shortEscapes = [256]byte{'"': '"', '\\': '\\', '/': '/', 'b': '\b', 'f': '\f', 'n': '\n', 'r': '\r', 't': '\t'}

// unescape decodes JSON's escapes into buffer. Unlike a JSON decoder it takes
// any text and keeps every other byte, so that an [origin] can lead back.
func unescape(buffer, text []byte) []byte {
	out := slices.Grow(buffer[:0], len(text))[:len(text)]
	read, written := 0, 0
	for {
		if at(text, read+1) != '\\' { // else perhaps a space in a run of \u
			read, written = unescapeBlocks(out, text, read, written)
		}
		plain := bytes.IndexByte(text[read:], '\\')
		if plain < 0 {
			return append(out[:written], text[read:]...)
		}
		written += copy(out[written:], text[read:read+plain])
		for read += plain; at(text, read) == '\\'; {
			r, width := readEscape(text[read:])
			read, written = read+width, written+utf8.EncodeRune(out[written:], r)
		}
	}
}

const block = 64

// unescapeBlocks decodes until it meets a \u or nears the end. Source text has
// an escape every dozen bytes, so it finds a block's backslashes at once and
// copies whole blocks, which leaves the processor few branches to guess.
func unescapeBlocks(out, text []byte, read, written int) (int, int) {
	for read+2*block+2 <= len(text) {
		from, to := (*[2*block + 2]byte)(text[read:]), (*[2*block + 2]byte)(out[written:])
		copyBlock((*[block]byte)(to[:]), (*[block]byte)(from[:]))
		marks := backslashes(from[0:]) | backslashes(from[8:])<<8 | backslashes(from[16:])<<16 | backslashes(from[24:])<<24 |
			backslashes(from[32:])<<32 | backslashes(from[40:])<<40 | backslashes(from[48:])<<48 | backslashes(from[56:])<<56
		next, saved := 0, 0
		for marks != 0 {
			i := bits.TrailingZeros64(marks) & (block - 1)
			o, c := (i-saved)&(block-1), shortEscapes[from[i+1]]
			if c == 0 {
				return read + i, written + o
			}
			to[o] = c
			copyBlock((*[block]byte)(to[o+1:]), (*[block]byte)(from[i+2:]))
			marks &^= 3 << i
			next, saved = i+2, saved+1
		}
		next = max(next, block)
		read, written = read+next, written+next-saved
	}
	return read, written
}

// copyBlock copies in pieces that the compiler moves without a call.
func copyBlock(to, from *[block]byte) {
	*(*[16]byte)(to[0:]) = [16]byte(from[0:])
	*(*[16]byte)(to[16:]) = [16]byte(from[16:])
	*(*[16]byte)(to[32:]) = [16]byte(from[32:])
	*(*[16]byte)(to[48:]) = [16]byte(from[48:])
}

// backslashes returns a bit for each backslash in the first eight bytes of text.
func backslashes(text []byte) uint64 {
	const ones, low = 0x0101010101010101, 0x7f7f7f7f7f7f7f7f
	w := binary.LittleEndian.Uint64(text) ^ ones*'\\'
	return ^(w&low + low | w | low) * 0x0002040810204081 >> 56
}

// readEscape reads the escape that text starts with. A backslash that starts
// none stands for itself.
func readEscape(text []byte) (r rune, width int) {
	if c := shortEscapes[at(text, 1)]; c != 0 {
		return rune(c), 2
	}
	r, ok := readCodeUnit(text)
	if !ok {
		return '\\', 1
	}
	if !utf16.IsSurrogate(r) {
		return r, 6
	}
	low, _ := readCodeUnit(text[6:])
	if r = utf16.DecodeRune(r, low); r == utf8.RuneError {
		return r, 6
	}
	return r, 12
}

func readCodeUnit(text []byte) (rune, bool) {
	if len(text) < 6 || text[0] != '\\' || text[1] != 'u' {
		return 0, false
	}
	var unit rune
	valid := true
	for _, c := range text[2:6] {
		unit, valid = unit<<4|rune(c&0xf+c>>6*9), valid && hexDigit.has(c)
	}
	return unit, valid
}

// An origin leads from offsets in unescaped text, given in rising order, back
// to the escaped text.
type origin struct {
	escaped      []byte
	read, output int
}

func (o *origin) of(offset int) int {
	for o.output < offset {
		plain := bytes.IndexByte(o.escaped[o.read:o.read+offset-o.output], '\\')
		if plain < 0 {
			o.read, o.output = o.read+offset-o.output, offset
			break
		}
		r, width := readEscape(o.escaped[o.read+plain:])
		o.read, o.output = o.read+plain+width, o.output+plain+utf8.RuneLen(r)
	}
	return o.read
}
