package redact

// shortestToken is the length below which a word is hardly a generated secret.
const shortestToken = 16

// A class is a set of bytes.
type class uint16

const (
	digit class = 1 << iota
	upperHex
	upperRest
	lowerHex
	lowerRest
	underscore
	hyphen
	dot
	plusOrSlash
	equals
	blank
	newline
	quote
	nonASCII

	upper     = upperHex | upperRest
	lower     = lowerHex | lowerRest
	letter    = upper | lower
	hexDigit  = digit | upperHex | lowerHex
	alnum     = letter | digit
	urlSafe   = alnum | underscore | hyphen
	dotted    = urlSafe | dot
	base64Std = alnum | plusOrSlash
	base64Any = urlSafe | plusOrSlash
	space     = blank | newline
)

var classes = func() (table [256]class) {
	for c, members := range map[class]string{
		digit: "0123456789", upperHex: "ABCDEF", upperRest: "GHIJKLMNOPQRSTUVWXYZ", lowerHex: "abcdef", lowerRest: "ghijklmnopqrstuvwxyz",
		underscore: "_", hyphen: "-", dot: ".", plusOrSlash: "+/", equals: "=", blank: " \t", newline: "\r\n", quote: "\"'`",
	} {
		for _, b := range []byte(members) {
			table[b] = c
		}
	}
	for b := 0x80; b < len(table); b++ {
		table[b] = nonASCII
	}
	return table
}()

func (c class) has(b byte) bool { return classes[b]&c != 0 }

// at returns text[i], or 0 outside text.
func at(text []byte, i int) byte {
	if uint(i) < uint(len(text)) {
		return text[i]
	}
	return 0
}

// skip returns the end of the run of c that starts at i.
func skip(text []byte, i int, c class) int {
	for uint(i) < uint(len(text)) && c.has(text[i]) {
		i++
	}
	return i
}

// skipBack returns the start, no lower than floor, of the run of c that ends at i.
func skipBack(text []byte, floor, i int, c class) int {
	for i > max(floor, 0) && c.has(text[i-1]) {
		i--
	}
	return i
}

// classesIn returns the classes that text's bytes belong to.
func classesIn(text []byte) (seen class) {
	for _, b := range text {
		seen |= classes[b]
	}
	return seen
}

// only reports whether all of text is of class c.
func only(text []byte, c class) bool { return skip(text, 0, c) == len(text) }

// hasAt reports whether word stands at i.
func hasAt(text []byte, i int, word string) bool {
	return i >= 0 && i+len(word) <= len(text) && string(text[i:i+len(word)]) == word
}

// hasFoldAt reports whether word, which is all lower-case letters, stands at i in any case.
func hasFoldAt(text []byte, i int, word string) bool {
	if i < 0 || i+len(word) > len(text) {
		return false
	}
	for j := range len(word) {
		if text[i+j]|0x20 != word[j] {
			return false
		}
	}
	return true
}

// pastEscape returns where a word that seems to start at i really does: its
// first bytes may be the tail of a literal \n, of %3D or of a colour code.
func pastEscape(text []byte, i int) int {
	switch c := at(text, i); at(text, i-1) {
	case '\\':
		if c == 'n' || c == 'r' || c == 't' {
			return i + 1
		}
	case '%':
		if '0' <= c && c <= '3' && hexDigit.has(at(text, i+1)) {
			return i + 2
		}
	case '[', ';':
		if end := skip(text[:min(i+3, len(text))], i, digit); at(text, end) == 'm' && (end > i || at(text, i-2) == 0x1b) {
			return end + 1
		}
	}
	return i
}

// lineBreak returns the end of the line break at i, real or written as \n, with
// the next line's indentation; or i if there is none.
func lineBreak(text []byte, i int) int {
	for _, mark := range [...]string{"\n", "\r\n", `\n`, `\r\n`} {
		if hasAt(text, i, mark) {
			return skip(text, i+len(mark), blank)
		}
	}
	return i
}

// random reports whether text looks drawn at random rather than made of words:
// its start often changes between digits, capitals and small letters.
func random(text []byte) bool {
	text = text[:min(len(text), 64)]
	changes, length := 0, 0
	for i, b := range text {
		if !alnum.has(b) {
			continue
		}
		length++
		switch previous := at(text, i-1); {
		case digit.has(b) && letter.has(previous), letter.has(b) && digit.has(previous):
			changes += 2
		case upper.has(b) && lower.has(previous) && (!lower.has(at(text, i+1)) || !lower.has(at(text, i+2))):
			changes += 2 // a capital that starts no word
		}
	}
	return changes >= 4 && changes*4 >= length
}
