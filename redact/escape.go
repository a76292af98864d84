package redact

import (
	"bytes"
	"encoding/binary"
	"encoding/hex"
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
	const word, ones = 8, 0x0101010101010101
	out := slices.Grow(buffer[:0], len(text))[:len(text)]
	i, o := 0, 0
	for i < len(text) {
		if i+word < len(text) { // copy a word, and keep what lies before its first backslash
			w := binary.LittleEndian.Uint64(text[i : i+word])
			binary.LittleEndian.PutUint64(out[o:o+word], w)
			w ^= ones * '\\'
			backslashes := (w - ones) &^ w & (ones << 7)
			if backslashes == 0 {
				i, o = i+word, o+word
				continue
			}
			plain := bits.TrailingZeros64(backslashes) / 8
			i, o = i+plain, o+plain
			if c := shortEscapes[text[i+1]]; c != 0 {
				out[o] = c
				i, o = i+2, o+1
				continue
			}
		} else if text[i] != '\\' {
			out[o] = text[i]
			i, o = i+1, o+1
			continue
		}
		r, width := readEscape(text[i:])
		i, o = i+width, o+utf8.EncodeRune(out[o:], r)
	}
	return out[:o]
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
	var unit [2]byte
	_, err := hex.Decode(unit[:], text[2:6])
	return rune(unit[0])<<8 | rune(unit[1]), err == nil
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
