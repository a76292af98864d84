package redact

import (
	"math/bits"
	"slices"
	"strings"
	"sync"
)

// A clue is a short run of bytes that every secret of some family has in or
// beside it. The detectors run only where there is one.
type clue uint8

const (
	longRun clue = iota // the end of a token, or of a stretch of base64
	keyword             // part of a name such as password, or of PRIVATE KEY
	atSign              // an email address, or a password in a URL
	digits              // a card, an SSN or a phone number
	escape              // \u00XX or \/\/ that decoding has left
)

const (
	shortestRun = 19
	stride      = 4 // bytes a step
)

// A sieve finds all clues in one pass, as a bit-parallel automaton (shift-and).
// Each clue has a lane of bits in one word, a bit for each of its bytes, and
// the bit is set while the text read so far ends in the clue's bytes up to that
// one. Three more bits that any byte passes let a step take four bytes.
type sieve struct {
	tables [stride][256]uint64 // by a byte's place in the step: the bits that it lets through
	starts uint64              // the bits that a step can reach from nothing
	ends   [escape + 1]uint64  // by clue: the bits that mean a whole one
	lanes  [64]struct {        // by such a bit
		clue clue
		back int // from the end of the step to the clue's first byte
	}
}

var theSieve = sync.OnceValue(func() *sieve {
	s, bit := new(sieve), 0
	var passes [256]uint64
	var firsts uint64
	lane := func(c clue, steps ...func(byte) bool) {
		firsts |= 1 << bit
		for i := range len(steps) + stride - 1 {
			for b := range passes {
				if i >= len(steps) || steps[i](byte(b)) {
					passes[b] |= 1 << bit
				}
			}
			if i >= len(steps)-1 {
				s.ends[c] |= 1 << bit
				s.lanes[bit].clue, s.lanes[bit].back = c, i+1
			}
			bit++
		}
	}
	of := func(choices string) func(byte) bool {
		return func(b byte) bool { return strings.IndexByte(choices, b) >= 0 }
	}
	inRun := func(b byte) bool { return urlSafe.has(b) || b == '+' }
	lane(longRun, append(slices.Repeat([]func(byte) bool{inRun}, shortestRun), func(b byte) bool { return !inRun(b) })...)
	lane(keyword, of("pP"), of("aAwW"), of("sSdD"))                         // pass, pwd
	lane(keyword, of("kK"), of("eE"), of("yYnN"))                           // key, token
	lane(keyword, of("cCaA"), of("rRuUoO"), of("eEtToO"), of("tTdDhHrRkK")) // secret, credential, auth, bearer, cookie
	lane(atSign, of("@"))
	lane(digits, digit.has, digit.has, digit.has)
	lane(escape, of(`\`), of("u/"), of(`0\`), of("0/"))

	s.starts = firsts * (1<<stride - 1)
	for place := range s.tables {
		later := stride - 1 - place
		for b, passed := range passes {
			s.tables[place][b] = passed<<later | firsts*(1<<later-1)
		}
	}
	return s
})

// advance steps from i until one of the wanted end bits is set or the text is
// used up. The last step reads zeros past the text's end.
func (s *sieve) advance(text []byte, i int, state, wanted uint64) (int, uint64) {
	starts := s.starts
	for ; i+stride <= len(text); i += stride {
		b := text[i : i+stride : i+stride]
		state = (state<<stride | starts) & (s.tables[0][b[0]] & s.tables[1][b[1]] & s.tables[2][b[2]] & s.tables[3][b[3]])
		if state&wanted != 0 {
			return i + stride, state
		}
	}
	state = state<<stride | starts
	for place := range stride {
		state &= s.tables[place][at(text, i+place)]
	}
	return i + stride, state
}

// first returns the clue of the highest bit in hits, how far before the end of
// the step it starts, and the other hits. Within a lane that is the earliest.
func (s *sieve) first(hits uint64) (c clue, back int, rest uint64) {
	bit := (bits.Len64(hits) - 1) & 63
	return s.lanes[bit].clue, s.lanes[bit].back, hits &^ (1 << bit)
}
