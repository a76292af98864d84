package redact

import "bytes"

const (
	shortestKeyLine = 40
	// How much other text may stand between the lines of a key: quotes, line
	// numbers or a file's name; before the first, headers; after the last, a short line.
	keyLineGap, keyEdgeGap = 100, 240
	derSequence            = 0x30
	armor                  = "-----"
)

// armoredKey looks for a PEM or PGP private key whose marker has KEY at i.
// Either marker may have been cut off, but markers alone are no secret.
func (s *scanner) armoredKey(i int) {
	if i < s.pemMark || !hasAt(s.text, i-len("PRIVATE "), "PRIVATE KEY") {
		return
	}
	label := skipBack(s.text, i-40, i, upper|digit|blank)
	start, end := skipBack(s.text, label-len(armor), label, hyphen), markerEnd(s.text, i)
	switch words := bytes.TrimLeft(s.text[label:i], " "); {
	case bytes.HasPrefix(words, []byte("BEGIN ")):
		body := s.keyLinesAfter(end)
		if body == end {
			return
		}
		end = s.keyEnd(body)
	case bytes.HasPrefix(words, []byte("END ")):
		body := s.keyLinesBefore(start)
		if body == start {
			return
		}
		start = body
	default:
		return
	}
	s.add(privateKey, start, end)
	s.pemMark = end
	if s.want&privateKey.set() != 0 {
		s.settled = max(s.settled, end)
	}
}

// markerEnd returns the end of the marker whose label goes on at i.
func markerEnd(text []byte, i int) int {
	label := skip(text[:min(i+40, len(text))], i, upper|digit|blank)
	return skip(text[:min(label+len(armor), len(text))], label, hyphen)
}

// keyLine reports whether a run of base64 digits is a line of a key. One that
// ends the text may have been cut short.
func (s *scanner) keyLine(start, end int) bool {
	long := end-start >= shortestKeyLine || end-start >= shortestToken && (start == 0 || end == len(s.text) || at(s.text, end) == '.')
	seen := classesIn(s.text[start:end])
	return long && seen&upper != 0 && seen&lower != 0 && (random(s.text[start:end]) || hasAt(s.text, start, "MI") || bytes.Contains(s.text[start:end], []byte("AAAA")))
}

// keyLinesAfter returns the end of the last line of a key that follows i.
func (s *scanner) keyLinesAfter(i int) (end int) {
	end = i
	for limit := i + keyEdgeGap; i < min(limit, len(s.text)) && !hasAt(s.text, i, armor); {
		next := skip(s.text, i, base64Std)
		if s.keyLine(i, next) {
			end, limit = skip(s.text, next, equals), next+keyLineGap
		}
		i = max(next, i+1)
	}
	return end
}

// keyLinesBefore returns the start of the first line of a key that comes before i.
func (s *scanner) keyLinesBefore(i int) (start int) {
	start = i
	for limit := i - keyEdgeGap; i > max(limit, s.pemMark) && !hasAt(s.text, i-len(armor), armor); {
		previous := skipBack(s.text, s.pemMark, i, base64Std)
		if s.keyLine(previous, i) || previous == 0 && start > i && lineBreak(s.text, i) >= start {
			start, limit = pastEscape(s.text, previous), previous-keyLineGap
		}
		i = min(previous, i-1)
	}
	return start
}

// keyEnd returns the end of a key whose last full line ends at i: that of its
// closing marker, or else of a short last line.
func (s *scanner) keyEnd(i int) int {
	near := s.text[i:min(i+keyEdgeGap, len(s.text))]
	if marker := bytes.Index(near, []byte("--END ")); marker >= 0 {
		return markerEnd(s.text, i+marker+len("--"))
	}
	line := lineBreak(s.text, i)
	if end := skip(s.text, line, base64Std|equals); end > line && !blank.has(at(s.text, end)) {
		return end
	}
	return i
}

// startsPrivateKey reports whether head starts a private key without armor:
// OpenSSH's, or a DER sequence in the form of PKCS #1, PKCS #8 or SEC 1.
func startsPrivateKey(head []byte) bool {
	if head[0] != derSequence {
		return hasAt(head, 0, "openssh-key-v1\x00")
	}
	version := 2
	if head[1] > 0x80 {
		version += int(head[1] & 0x7f)
	}
	return hasAt(head, version, "\x02\x01\x00\x02\x82") || hasAt(head, version, "\x02\x01\x00\x02\x81") ||
		hasAt(head, version, "\x02\x01\x00\x30") && at(head, version+5) == 0x06 ||
		hasAt(head, version, "\x02\x01\x01\x04") && at(head, version+4) >= 28
}

// followsPuTTYHeader reports whether the private half of a PuTTY key starts at i.
func followsPuTTYHeader(text []byte, i int) bool {
	const header = "Private-Lines: "
	count := skipBack(text, i-len("\r\n"), i, newline)
	return count < i && hasAt(text, skipBack(text, count-3, count, digit)-len(header), header)
}
