package redact

import "bytes"

// address looks at the @ at i: it may end a URL's password or join an email address.
func (s *scanner) address(i int) {
	if !s.urlPassword(i) && s.want&email.set() != 0 {
		s.email(i)
	}
}

// urlPassword reports whether the @ at i ends the user part of a URL, and adds
// the password or token in it.
func (s *scanner) urlPassword(i int) bool {
	start, colon := i, -1
	for ; start > s.atMark; start-- {
		c := s.text[start-1]
		if c == '/' || c <= ' ' || c == '"' {
			break
		}
		if c == ':' {
			colon = start - 1
		}
	}
	s.atMark = i
	if !hasAt(s.text, start-len("://"), "://") {
		return false
	}
	// A user or a password may hold an @ of its own: the host follows the last one.
	for next, first := i+1, colon; ; next++ {
		c := at(s.text, next)
		if c == ':' && first < 0 {
			first = next
			continue
		}
		if c == '@' {
			i, colon = next, first
		} else if !dotted.has(c) && bytes.IndexByte([]byte("!$%*+=^~"), c) < 0 {
			break
		}
	}
	s.atMark = i + 1
	if colon >= 0 && !hasAt(s.text, i, "@sha256:") && !bytes.ContainsAny(s.text[start:colon], "?#[") && literal(s.text[colon+1:i]) && !sampleURLPassword(s.text[colon+1:i]) {
		s.add(password, colon+1, i)
	} else if colon < 0 && tokenAsUser(s.text[start:i]) {
		s.add(apiKey, start, i)
	}
	return true
}

// tokenAsUser reports whether a URL's user is a token, as Git hosts take it.
func tokenAsUser(user []byte) bool {
	const shortest, sentryKey = 20, 32 // which is public
	return len(user) >= shortest && only(user, alnum) && random(user) && (len(user) != sentryKey || !only(user, hexDigit))
}

func sampleURLPassword(value []byte) bool {
	return len(value) < 2 || wordIn(value, "password", "pass", "passwd", "pwd", "pw", "token", "port")
}

func (s *scanner) email(i int) {
	const longestLocal = 64
	start := i
	for start > i-longestLocal && (dotted.has(at(s.text, start-1)) || at(s.text, start-1) == '+') {
		start--
	}
	start = skip(s.text[:i], pastEscape(s.text[:i], start), dot|hyphen|plusOrSlash)
	end := skipBack(s.text, i, skip(s.text, i+1, alnum|hyphen|dot), dot|hyphen)
	domain := s.text[i+1 : max(end, i+1)]
	last := bytes.LastIndexByte(domain, '.')
	if start == i || last < 1 || !alnum.has(domain[0]) {
		return
	}
	top, first := domain[last+1:], domain[:bytes.IndexByte(domain, '.')]
	switch after := at(s.text, end); {
	case len(top) < 2 || !only(top, lower) && !only(top, upper):
	case wordIn(top, "png", "jpg", "jpeg", "gif", "svg", "webp", "avif", "ico", "js", "mjs", "ts", "css", "json", "html", "txt", "go", "tgz", "gz", "zip", "patch", "service", "socket", "target"):
	case only(bytes.TrimPrefix(first, []byte("v")), digit) && digit.has(domain[len(first)+1]): // pkg@1.0.0-beta.rc
	case string(s.text[start:i]) == "git" || after == ':' && (dotted.has(at(s.text, end+1)) || at(s.text, end+1) == '/' || at(s.text, end+1) == '~'): // git@host:path
	case after == '(' || after == '_' || string(s.text[start:i]) == "this": // code: a@b.dot(c), this@Outer.field
	case wordIn(domain[:last], "openssh", "libssh"): // the names of SSH's algorithms
	default:
		s.add(email, start, end)
	}
}
