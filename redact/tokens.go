package redact

import (
	"bytes"
	"encoding/base64"
)

// tokens looks for keys that start at a word between from and to.
func (s *scanner) tokens(from, to int) {
	text, index := s.text, theShapes()
	for i := max(pastEscape(text, from), s.tokenMark); i < to; i = skip(text[:to], i, alnum) + 1 {
		if candidates := index.startingWith(text[i], at(text, i+1)); len(candidates) > 0 {
			i = s.token(i, candidates)
			s.tokenMark = i
		}
	}
}

// token adds the key at i if it has one of the shapes. It returns where the
// next key may start, which is i if nothing here comes close.
func (s *scanner) token(i int, candidates []shape) (next int) {
	next = i
	for _, sh := range candidates {
		if !hasAt(s.text, i, sh.prefix) {
			continue
		}
		body := i + len(sh.prefix)
		end := skipBack(s.text, body, skip(s.text, body, sh.body), dot)
		if end-body < sh.length || sh.form == telegram && at(s.text, i-1) != ':' {
			continue
		}
		next = end
		if k, start, end := sh.extent(s.text, i, end); start < end {
			s.add(k, start, end)
			s.tokenEnd = end
			return end
		}
	}
	return next
}

// extent returns the secret whose prefix is at i and whose body ends at end,
// or an empty span if it is none.
func (sh shape) extent(text []byte, i, end int) (k kind, from, to int) {
	body := text[i+len(sh.prefix) : end]
	if sh.form == webToken {
		return jwt, i, webTokenEnd(text, i, end)
	}
	if standIn(body) || sh.body&lowerRest == 0 && alnum.has(at(text, end)) {
		return apiKey, i, i
	}
	switch sh.form {
	case vague:
		if !random(body) {
			return apiKey, i, i
		}
	case webhook:
		i += len(sh.prefix)
	case terraform:
		if at(text, i-1) == '.' {
			i = pastEscape(text, skipBack(text, i-32, i-len("."), alnum))
		}
	case telegram:
		bot := pastEscape(text, skipBack(text, i-16, i-len(":"), digit))
		if i-bot <= 8 {
			return apiKey, i, i
		}
		i = bot
	}
	return apiKey, max(i, 0), end
}

// standIn reports whether a key's body is one that documentation uses.
func standIn(body []byte) bool {
	body = body[:min(len(body), judged)]
	return bytes.Contains(body, []byte("xxxxxxxx")) || bytes.Contains(body, []byte("XXXXXXXX")) || !random(body) && mentions(body, "your", "here", "placeholder")
}

// webTokenEnd returns the end of the JWT, signed or encrypted, whose header
// runs from start to firstDot; or start if that is no such header.
func webTokenEnd(text []byte, start, firstDot int) int {
	if at(text, firstDot) != '.' {
		return start
	}
	header, _ := base64.RawURLEncoding.AppendDecode(make([]byte, 0, 256), text[start:firstDot]) // judged by what does decode
	if !bytes.Contains(header, []byte(`"alg"`)) {
		return start
	}
	if end := skipBack(text, firstDot, skip(text, firstDot, dotted), dot); end-firstDot > len(".e30.") {
		return end
	}
	return start
}
