package redact

import "bytes"

// cookies adds the session cookies of the Cookie or Set-Cookie header whose value is at i.
func (s *scanner) cookies(i int) {
	if i < s.cookieMark {
		return
	}
	for i = pastQuote(s.text, i); ; {
		sign := skip(s.text, i, dotted)
		if s.cookieMark = sign; at(s.text, sign) != '=' {
			return
		}
		end := sign + 1
		for c := at(s.text, end); c > ' ' && c != ';' && c != '\\' && !quote.has(c); c = at(s.text, end) {
			end++
		}
		if value := s.text[sign+1 : end]; len(value) >= shortestToken && generated(value) && literal(value) && namesSession(s.text[i:sign]) {
			s.add(bearerToken, sign+1, end)
		}
		if s.cookieMark = end; at(s.text, end) != ';' {
			return
		}
		i = skip(s.text, end+1, blank)
	}
}

// namesSession tells PHPSESSID and connect.sid from the cookies that only count visits.
func namesSession(name []byte) bool {
	name = bytes.ToLower(name)
	return bytes.Contains(name, []byte("sess")) || bytes.HasSuffix(name, []byte("sid"))
}
