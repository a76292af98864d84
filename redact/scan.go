package redact

import (
	"bytes"
	"cmp"
	"slices"
)

// deepest is how many layers of base64 and further escapes a search looks under.
const deepest = 3

// A search is one look for some types of secret, through any number of texts.
type search struct {
	redactor *Redactor
	want     Set
	clues    uint64 // the sieve's bits for those that bear on want
	tags     []tag  // of the placeholders met on the way
	keyword  bool   // set when one is met
}

func (r *Redactor) searchFor(want Set) search {
	ends := &theSieve().ends
	clues := ends[longRun] | ends[escape]
	if want&credentials != 0 {
		clues |= ends[keyword] | ends[atSign]
	}
	if want&pii != 0 {
		clues |= ends[digits] | ends[atSign]
	}
	return search{redactor: r, want: want, clues: clues}
}

// A match is a secret in a text, or a blob that holds secrets.
type match struct {
	start, end int
	kind       kind
	types      Set // kind, and the types of all that it overlaps or holds
	blob       *blob
}

func eachSecret(matches []match, do func(kind)) {
	for _, m := range matches {
		if m.blob == nil {
			do(m.kind)
		} else {
			eachSecret(m.blob.matches, do)
		}
	}
}

// A scanner is a search's pass over one text. Each detector keeps a mark of how
// far it has read and ignores clues before it, which keeps the pass linear.
type scanner struct {
	search
	text    []byte
	depth   int
	matches []match

	settled                                                                         int // no clue before this needs a look
	runMark, tokenMark, nameMark, bareMark, cookieMark, pemMark, atMark, numberMark int

	tokenEnd int  // of the last key, in which no blob is looked for
	escaped  bool // the text hides bytes behind escapes
}

// text returns the secrets in text, in order and without overlaps. The text is
// the value of name, if that exists.
func (s *search) text(text []byte, name secretName, depth int) []match {
	sieve := theSieve()
	i, state := sieve.advance(text, 0, 0, s.clues)
	if state&s.clues == 0 && !name.exists() && len(s.redactor.patterns) == 0 {
		return nil
	}
	scan := scanner{search: *s, text: text, depth: depth}
	scan.followClues(sieve, i, state)
	if name.exists() {
		scan.namedValue(name, 0, len(text), member)
	}
	for _, p := range s.redactor.patterns {
		scan.userPattern(p)
	}
	if scan.escaped && depth < deepest {
		scan.underEscapes()
	}
	*s = scan.search
	return merge(scan.matches)
}

// followClues goes on from the step that ended at i to the end of the text.
func (s *scanner) followClues(sieve *sieve, i int, state uint64) {
	for {
		for hits := state & s.clues; hits != 0; {
			c, back, rest := sieve.first(hits)
			s.follow(c, i-back)
			hits = rest
		}
		if s.settled > i {
			i, state = s.settled, 0
		}
		if i > len(s.text) {
			return
		}
		i, state = sieve.advance(s.text, i, state, s.clues)
	}
}

func (s *scanner) follow(c clue, i int) {
	switch {
	case c == longRun && i >= s.runMark:
		s.run(i)
	case c == keyword && i >= s.nameMark:
		s.keyword = true
		s.name(i)
	case c == digits && i >= s.numberMark:
		s.number(i)
	case c == atSign && i >= s.atMark:
		s.address(i)
	case c == escape && !s.escaped:
		r, _ := readEscape(s.text[i:])
		s.escaped = r < 0x80 && (base64Any|dot|equals|quote).has(byte(r)) || r == '@' || r == ':'
	}
}

// add records a secret, unless its type is not wanted or the user exempts it.
func (s *scanner) add(k kind, start, end int) {
	if s.want&k.set() != 0 && start < end && !s.redactor.allowed[string(s.text[start:end])] {
		s.matches = append(s.matches, match{start: start, end: end, kind: k, types: k.set()})
	}
}

// userPattern adds each match of p, or its group named secret if it has one.
func (s *scanner) userPattern(p pattern) {
	if s.want&p.kind.set() == 0 {
		return
	}
	group := 2 * max(0, p.re.SubexpIndex("secret"))
	found := p.re.FindAllSubmatchIndex(s.text, -1)
	var taken [][]int
	if len(found) > 0 && bytes.Contains(s.text, []byte(placeholderStart)) {
		taken = placeholders().FindAllIndex(s.text, -1)
	}
	for _, m := range found {
		start, end := m[group], m[group+1]
		for len(taken) > 0 && taken[0][1] < end {
			taken = taken[1:]
		}
		if len(taken) == 0 || start < taken[0][0] {
			s.add(p.kind, start, end)
		}
	}
}

// underEscapes searches the text again with one more layer of escapes decoded,
// as JSON inside a string needs.
func (s *scanner) underEscapes() {
	buffer := buffers.Get().(*[]byte)
	defer buffers.Put(buffer)
	*buffer = unescape(*buffer, s.text)
	source := origin{escaped: s.text}
	for _, m := range s.search.text(*buffer, secretName{}, s.depth+1) {
		m.start, m.end = source.of(m.start), source.of(m.end)
		if m.blob != nil {
			m.blob.width = 0 // its line breaks would need escaping
		}
		s.matches = append(s.matches, m)
	}
}

// merge sorts matches and joins those that overlap.
func merge(matches []match) []match {
	if len(matches) < 2 {
		return matches
	}
	slices.SortStableFunc(matches, func(a, b match) int { return cmp.Or(a.start-b.start, b.end-a.end) })
	merged := matches[:1]
	for _, m := range matches[1:] {
		last := &merged[len(merged)-1]
		if m.start >= last.end {
			merged = append(merged, m)
			continue
		}
		if m.blob == nil || m.end > last.end {
			last.blob = nil
		}
		last.end, last.kind, last.types = max(last.end, m.end), min(last.kind, m.kind), last.types|m.types
	}
	return merged
}
