package redact

// authorization adds the credentials of the Authorization header whose value is at i.
func (s *scanner) authorization(i int, in setting) {
	start, scheme := i, skip(s.text, i, alnum|hyphen)
	if at(s.text, scheme) == ' ' && wordIn(s.text[i:scheme], "bearer", "basic", "token", "bot", "apikey", "key", "ssws", "negotiate", "ntlm", "oauth", "dpop", "aws4-hmac-sha256") {
		start = skip(s.text, scheme, blank)
	}
	end := s.credentialEnd(start)
	value := s.text[start:min(end, start+judged)]
	if len(value) < shortestWord || !literal(value) || start == i && in >= lineEnd && expression(value, in) {
		return
	}
	if generated(value) || start > i && (in == member || credentialAfterScheme(value)) {
		s.add(bearerToken, start, end)
	}
}

// credentialAfterScheme tells `Bearer abc123` from `Bearer authentication`.
func credentialAfterScheme(value []byte) bool {
	padded := value[len(value)-1] == '=' && len(value)%4 == 0
	if padded || classesIn(value)&digit != 0 || random(value) || mentions(value, "secret") {
		return true
	}
	return len(value) >= 12 && only(value, dotted) && !mentions(value, "token", "key", "authentication", "authorization", "credential")
}

// bearer adds the token at i, which follows the word Bearer.
func (s *scanner) bearer(i int) {
	end := s.credentialEnd(i)
	if value := s.text[i:end]; generated(value) && literal(value) {
		s.add(bearerToken, i, end)
	}
}

func (s *scanner) credentialEnd(i int) int {
	end := i
	for {
		end = skip(s.text, end, base64Any|dot|equals)
		if c := at(s.text, end); end == i || c != '~' && c != '|' && c != '%' && c != ':' || !alnum.has(at(s.text, end+1)) {
			break
		}
		end++
	}
	s.nameMark = max(s.nameMark, end)
	return skipBack(s.text, i, end, dot)
}
