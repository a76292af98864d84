package redact

import (
	"bytes"
	"encoding/base64"
	"slices"
	"unicode/utf8"
)

const (
	shortestBlob = 24
	// A run of one base64 alphabet that is this long is data, not a path or a name.
	surelyData = 512
)

// A blob is base64 that decodes to text with secrets in it.
type blob struct {
	text      []byte
	matches   []match
	encoding  *base64.Encoding
	width     int // of its lines, or 0 if it has one
	lineBreak string
}

func (b *blob) appendEncoded(dst, text []byte) []byte {
	encoded := b.encoding.AppendEncode(nil, text)
	for b.width > 0 && len(encoded) > b.width {
		dst = append(append(dst, encoded[:b.width]...), b.lineBreak...)
		encoded = encoded[b.width:]
	}
	return append(dst, encoded...)
}

// run looks at the long run of token characters around i.
func (s *scanner) run(i int) {
	floor := s.runMark
	start, end := skipBack(s.text, floor, i, base64Any), skip(s.text, i+shortestRun, base64Any)
	s.runMark = end
	s.noteTag(end)
	last := end
	if end-start >= surelyData && oneAlphabet(s.text[start:end]) {
		last, s.settled = start+3, max(s.settled, end) // a token can only be the whole run
	}
	if s.want&credentials != 0 {
		s.tokens(skipBack(s.text, floor, start, dotted), last)
	}
	if start = pastEscape(s.text, start); end-start >= shortestBlob && s.tokenEnd <= start {
		s.base64(start, end)
	}
}

func oneAlphabet(run []byte) bool {
	has := func(c byte) bool { return bytes.IndexByte(run, c) >= 0 }
	return !has('-') && !has('_') || !has('/') && !has('+')
}

// base64 looks inside the run from start to end and the lines that continue it,
// if their first bytes decode to text or to a private key.
func (s *scanner) base64(start, end int) {
	var room [shortestBlob / 4 * 3]byte
	head := decodeHead(room[:3], s.text[start:]) // most identifiers fail on these
	putty := followsPuTTYHeader(s.text, start)
	if head[0] != derSequence && !startsText(head) && !putty {
		return
	}
	head = decodeHead(room[:], s.text[start:])
	key := end-start >= shortestKeyLine && (putty || startsPrivateKey(head))
	if !key && (s.depth >= deepest || !startsText(head)) {
		return
	}
	b := blob{}
	if next := lineBreak(s.text, end); next > end && slices.Contains([]int{60, 64, 70, 72, 76}, end-start) {
		b.width, b.lineBreak = end-start, string(s.text[end:next])
		end = s.wrappedEnd(end, b.width, b.lineBreak)
	}
	padded := skip(s.text[:min(end+2, len(s.text))], end, equals)
	s.runMark = end
	if key {
		s.add(privateKey, start, padded)
		return
	}

	encoded := s.text[start:end]
	if b.width > 0 {
		encoded = bytes.ReplaceAll(encoded, []byte(b.lineBreak), nil)
	}
	bare, padding := base64.RawStdEncoding, base64.StdEncoding
	if bytes.IndexByte(encoded, '-') >= 0 || bytes.IndexByte(encoded, '_') >= 0 {
		bare, padding = base64.RawURLEncoding, base64.URLEncoding
	}
	if b.encoding = bare; padded > end || len(encoded)%4 == 0 {
		b.encoding = padding
	}
	buffer := buffers.Get().(*[]byte)
	defer buffers.Put(buffer)
	*buffer, _ = bare.AppendDecode((*buffer)[:0], encoded) // of a damaged blob, what comes before the damage
	if b.matches = s.search.text(*buffer, secretName{}, s.depth+1); len(b.matches) == 0 {
		return
	}
	found := b
	found.text = bytes.Clone(*buffer)
	m := match{start: start, end: padded, kind: b.matches[0].kind, blob: &found}
	for _, inner := range b.matches {
		m.types |= inner.types
	}
	if !s.redactor.allowed[string(s.text[start:padded])] {
		s.matches = append(s.matches, m)
	}
}

// wrappedEnd returns the end of a blob whose first full line ends at end.
func (s *scanner) wrappedEnd(end, width int, lineBreak string) int {
	for hasAt(s.text, end, lineBreak) {
		start := end + len(lineBreak)
		lineEnd := skip(s.text[:min(start+width+1, len(s.text))], start, base64Std)
		padded := skip(s.text[:min(lineEnd+2, len(s.text))], lineEnd, equals)
		if lineEnd == start || padded-start > width || (padded-start)%4 != 0 && padded-start != width || (dotted | blank).has(at(s.text, padded)) {
			break
		}
		if end = lineEnd; lineEnd-start < width {
			break
		}
	}
	return end
}

// decodeHead fills head from a run of digits of either base64 alphabet.
func decodeHead(head, run []byte) []byte {
	for i, o := 0, 0; o < len(head); i, o = i+4, o+3 {
		group := digitValues[run[i]]<<18 | digitValues[run[i+1]]<<12 | digitValues[run[i+2]]<<6 | digitValues[run[i+3]]
		head[o], head[o+1], head[o+2] = byte(group>>16), byte(group>>8), byte(group)
	}
	return head
}

var digitValues = func() (values [256]uint32) {
	for value, c := range "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/" {
		values[c] = uint32(value)
	}
	values['-'], values['_'] = values['+'], values['/']
	return values
}()

func startsText(head []byte) bool {
	for utf8.FullRune(head) {
		r, size := utf8.DecodeRune(head)
		if r == utf8.RuneError || r < ' ' && !space.has(byte(r)) && r != 0x1b {
			return false
		}
		head = head[size:]
	}
	return true
}
