package redact

import "bytes"

// name looks at the word around the keyword at i, and at what it is assigned.
func (s *scanner) name(i int) {
	text := s.text
	end := skip(text, i, urlSafe)
	s.nameMark = end
	if text[i] == 'K' {
		s.armoredKey(i)
	}
	if at(text, end) == ' ' && hasFoldAt(text, end-len("bearer"), "bearer") {
		s.bearer(end + 1)
		return
	}
	afterName := pastQuote(text, end)
	if afterName > end && at(text, afterName) == ']' {
		afterName++
	}
	sign := skip(text, afterName, blank)
	switch c := at(text, sign); {
	case c == ':' && hasFoldAt(text, end-len("cookie"), "cookie"):
		s.cookies(skip(text, sign+1, blank))
		return
	case c == ':' || c == '=' || c == '>':
	case sign == end && c != '\n' && c != '\r' && (c != ',' || afterName == end):
		return
	}

	start := pastEscape(text, skipBack(text, i-longestName, i, dotted))
	if start > i {
		return
	}
	name := nameOf(text[start:end])
	if before := at(text, start-1); before == '/' || hasAt(text, start-len(placeholderStart), placeholderStart) {
		return
	} else if (before == '?' || before == '&') && string(text[start:end]) == "key" {
		name = secretName{kind: apiKey, word: "key"}
	} else if string(text[start:end]) == "requirepass" && startsLine(text, start) { // Redis
		s.value(nameOf([]byte("password")), sign, data, data)
	}
	if name.exists() {
		s.assignment(name, start, end, afterName, sign)
	}
}

// assignment reads on from the name between start and end. Its closing quote
// ends at afterName, and sign is the next byte that is not blank.
func (s *scanner) assignment(name secretName, start, end, afterName, sign int) {
	text := s.text
	quotedName := afterName > end
	if value := pairedValue(text, afterName); value > 0 {
		s.value(name, value, data, lineEnd)
		return
	}
	switch c, next := at(text, sign), at(text, sign+1); {
	case c == ':' && sign == end && hasAt(text, start-len("${"), "${"):
		s.fallback(name, sign+1)
	case c == '>' && sign == end && at(text, start-1) == '<':
		if length := bytes.IndexByte(text[sign:], '<'); length > 0 && at(text, sign+length+1) == '/' {
			s.namedValue(name, sign+1, sign+length, data)
		}
	case c == '=' && sign == end && startsLine(text, start) && !blank.has(next) && !blank.has(at(text, sign+2)):
		s.afterEquals(name, start, end)
	case c == '=' && next == '=', c == ':' && next == ':':
	case c == '=' && next == '>', c == ':' && next == '=':
		s.value(name, skip(text, sign+2, blank), inCode, unsure)
	case c == '=' && sign == end && !blank.has(next):
		s.afterEquals(name, start, end)
	case c == '=':
		s.value(name, skip(text, sign+1, blank), inCode, unsure)
	case c == ':' && quotedName:
		name.sure = name.sure && at(text, start-1) != ' ' // a phrase is a label, often with its translation
		if !hasAt(text, start-len(`? "`), "? ") {         // not a choice between two strings
			s.value(name, skip(text, sign+1, blank), inTable, unsure)
		}
	case c == ':':
		s.afterColon(name, start, sign)
	case quotedName:
		switch value := skip(text, sign+1, space); {
		case c != ',' || pastQuote(text, value) == value:
		case hasAt(text, start, "--"):
			s.value(flagName(string(text[start:end])), value, data, unsure)
		case classesIn(text[start:end])&(lower|underscore) == underscore && at(text, skipBack(text, start-3, start-1, blank)-1) == '(':
			s.value(name, value, inCode, unsure) // as in define('DB_PASSWORD', '...')
		}
	case hasAt(text, start-len("ENV "), "ENV ") && startsLine(text, start-len("ENV ")): // a Dockerfile
		s.value(name, sign, data, data)
	case hasAt(text, start, "--") && c != '-':
		s.value(flagName(string(text[start:end])), sign, inCode, unsure)
	case c == '\'' && string(text[start:end]) == "PASSWORD": // SQL
		s.value(name, sign, inCode, unsure)
	case string(text[start:end]) == "password" && inNetrc(text, start):
		s.value(name, sign, data, data)
	}
}

// afterEquals reads the value of NAME=value, which is data in the environment, a
// URL, a flag or a connection string, and otherwise may be a keyword argument.
func (s *scanner) afterEquals(name secretName, start, end int) {
	before := at(s.text, start-1)
	switch {
	case before == '?' || before == '&' || before == '#' && name.word == "token" || before == ';' && upper.has(s.text[start]):
		s.value(name, end+1, inCode, inList)
	case classesIn(s.text[start:end])&lower == 0:
		s.value(name, end+1, data, data)
	case startsLine(s.text, start) || s.text[start] == '-' || s.text[start] == '_' && before == ':':
		s.value(name, end+1, inCode, data)
	default:
		s.value(name, end+1, inCode, unsure)
	}
}

// fallback reads the value in a shell's ${NAME:-value} or Spring's ${NAME:value}, where i follows the colon.
func (s *scanner) fallback(name secretName, i int) {
	if c := at(s.text, i); c == '-' || c == '=' {
		i++
	} else if !letter.has(c) { // an offset, a message or a format
		return
	}
	if quote.has(at(s.text, i)) {
		s.value(name, i, data, data)
	} else if length := bytes.IndexByte(s.text[i:min(i+judged, len(s.text))], '}'); length > 0 {
		s.namedValue(name, i, i+length, data)
	}
}

// afterColon reads the value of a header, of a line of YAML, or of a field or
// a typed variable in code.
func (s *scanner) afterColon(name secretName, start, colon int) {
	value := skip(s.text, colon+1, blank)
	for _, typed := range [...]string{"str = ", "string = ", "String = ", "&str = "} {
		if hasAt(s.text, value, typed) {
			s.value(name, value+len(typed), inCode, unsure)
			return
		}
	}
	indent := skipBack(s.text, start-longestName, start, blank|hyphen)
	if value > colon+1 && (startsLine(s.text, indent) || startsLine(s.text, indent+1)) {
		if c, header := at(s.text, value), skip(s.text, value+1, hyphen); (c == '|' || c == '>') && lineBreak(s.text, header) > header {
			value = lineBreak(s.text, header) // a block scalar
		}
		s.value(name, value, inCode, lineEnd)
		return
	}
	if value == colon+1 && pastQuote(s.text, value) == value {
		name.sure = false // as in user:password:uid
	}
	s.value(name, value, inCode, unsure)
}

// startsLine reports whether a line starts at i, perhaps after a byte order
// mark, a diff's plus, or the number that cat -n or grep -n gives it.
func startsLine(text []byte, i int) bool {
	switch before := at(text, i-1); before {
	case 0, '\n', '\r':
		return true
	case '+':
		return at(text, i-2) == '\n'
	case '\t', ':':
		return digit.has(at(text, i-2))
	}
	return hasAt(text, i-2, `\n`) || hasAt(text, i-3, "\ufeff")
}

// pairedValue returns where the value starts in `name: X, value: Y`, as YAML,
// JSON or XML write it, if X ends at i; or else 0.
func pairedValue(text []byte, i int) int {
	key := i
	if at(text, key) == ',' {
		key++
	}
	key = skip(text, lineBreak(text, key), blank)
	word := pastQuote(text, key)
	if key == i || !hasFoldAt(text, word, "value") {
		return 0
	}
	sign := pastQuote(text, word+len("value"))
	if c := at(text, sign); c != ':' && c != '=' || word == key && at(text, i) == ',' {
		return 0
	}
	return skip(text, sign+1, blank)
}

// inNetrc reports whether `machine HOST login NAME` comes before i.
func inNetrc(text []byte, i int) bool {
	floor := i - 2*longestName
	for _, keyword := range [...]string{"login", "machine"} {
		i = skipBack(text, floor, skipBack(text, floor, i, space), dotted)
		if at(text, i-1) == '@' {
			i = skipBack(text, floor, i-1, dotted)
		}
		if i = skipBack(text, floor, i, space) - len(keyword); !hasAt(text, i, keyword) {
			return false
		}
	}
	return true
}

// pastQuote returns the end of the quote at i, escaped or not, or i if there is none.
func pastQuote(text []byte, i int) int {
	const mostBackslashes = 7
	end := i
	for at(text, end) == '\\' && end-i < mostBackslashes {
		end++
	}
	if quote.has(at(text, end)) {
		return end + 1
	}
	return i
}

// value reads the value at i, which has one setting if it is quoted and another if not.
func (s *scanner) value(name secretName, i int, ifQuoted, ifBare setting) {
	if start := pastQuote(s.text, i); start > i {
		if end := closingQuote(s.text, start, start-1-i); end > start {
			s.namedValue(name, start, end, ifQuoted)
		}
		return
	}
	if name.word == "authorization" {
		s.authorization(i, ifBare)
		return
	}
	// A value may be a URL with a secret of its own, so only a query's values hide the names in them.
	mark := &s.bareMark
	if ifBare == inList {
		mark = &s.nameMark
	}
	if i < *mark {
		return
	}
	end := bareEnd(s.text, i, ifBare)
	*mark = end
	if next := skip(s.text, end, blank); ifBare == lineEnd && next < len(s.text) && lineBreak(s.text, next) == next && s.text[next] != '#' {
		ifBare = unsure
	}
	if ifBare != unsure || !operand(s.text, i, end) {
		s.namedValue(name, i, end, ifBare)
	}
}

// operand reports whether the punctuation after a word shows it to be code.
func operand(text []byte, start, end int) bool {
	switch after := at(text, skip(text, end, blank)); after {
	case '(', '[', '{', '<':
		return after == text[end]
	case ',', ';', ')', '}':
		return (after != ',' || at(text, end+1) != ' ') && !digit.has(at(text, start)) && only(text[start:end], alnum|underscore) && !random(text[start:end])
	}
	return false
}

// closingQuote returns the end of the string that starts at i, after a quote
// with so many backslashes before it; or 0 if it does not end on its line.
func closingQuote(text []byte, i, escapes int) int {
	mark, backslashes := text[i-1], 0
	for ; i < len(text) && text[i] != '\n'; i++ {
		switch {
		case text[i] == '\\':
			backslashes++
			continue
		case text[i] != mark:
		case backslashes < escapes, alnum.has(at(text, i+1)) && backslashes == escapes:
			return 0 // the first quote closed a string
		case backslashes%(2*escapes+2) == escapes:
			return i - escapes
		}
		backslashes = 0
	}
	return 0
}

// bareEnd returns the end of the unquoted value at i.
func bareEnd(text []byte, i int, in setting) int {
	for ; i < len(text); i++ {
		c, next := text[i], at(text, i+1)
		switch {
		case alnum.has(c):
			continue
		case c <= ' ', quote.has(c) && (in >= unsure || !alnum.has(next)):
		case c == '\\' && (next == 'n' || next == 'r' || next == 't' || next == '\\' || quote.has(next) || next <= ' '):
		case c == '<' && next == '/':
		case c == ',' || c == ';' || c == ')':
			if in != unsure && in != inList && next > ' ' && !quote.has(next) && next != '\\' {
				continue
			}
		case c == '&' && in == unsure && at(text, skip(text, i+1, urlSafe)) == '=':
		case in == inList && (c == '&' || c == '#' || c == '>'):
		case in == unsure && (c == '(' || c == '[' || c == '{' || c == '<' || c == '}' || c == ']' || c == '.' && next <= ' '):
		default:
			continue
		}
		break
	}
	return i
}
