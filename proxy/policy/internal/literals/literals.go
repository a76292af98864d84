// Package literals rules out many patterns at once, by texts that their matches must hold.
package literals

import "slices"

// A Set tells whether a text holds any of many literals, in a time that does
// not grow with their number. The zero Set is empty.
type Set struct {
	all               map[literal]bool
	anchored, lengths []int // the distinct lengths of those that are anchored, and of the others
	starts            [256]bool
}

type literal struct {
	text     string
	anchored bool
}

// Add adds a text that is not empty. An anchored one counts only at the start.
func (s *Set) Add(text string, anchored bool) {
	if s.all == nil {
		s.all = map[literal]bool{}
	}
	s.all[literal{text, anchored}], s.starts[text[0]] = true, true
	lengths := &s.lengths
	if anchored {
		lengths = &s.anchored
	}
	if !slices.Contains(*lengths, len(text)) {
		*lengths = append(*lengths, len(text))
	}
}

// MayHold is false only if text holds none of the literals.
func MayHold[T string | []byte](text T, s *Set) bool {
	const longestTried = 1 << 10 // past it, each pattern's own search is faster
	if len(text) > longestTried && s.lengths != nil {
		return true
	}
	for _, n := range s.anchored {
		if n <= len(text) && s.all[literal{string(text[:n]), true}] {
			return true
		}
	}
	for _, n := range s.lengths {
		for i := 0; i+n <= len(text); i++ {
			if s.starts[text[i]] && s.all[literal{string(text[i : i+n]), false}] {
				return true
			}
		}
	}
	return false
}
