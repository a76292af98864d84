package redact

import "bytes"

// A setting is where a value stands, which says how likely it is to be code.
type setting int

const (
	member  setting = iota // of a message itself, or a command's argument
	data                   // in text: a JSON member, an element, a variable of the environment
	inList                 // unquoted in a URL's query or a connection string
	inCode                 // quoted, after a bare name
	lineEnd                // unquoted and alone after `name:`, as in YAML
	unsure                 // unquoted, where code has an expression
)

// judged is how much of a value decides whether it is a secret.
const judged = 200

// namedValue adds the value of name, if it is a secret and not a word about one.
func (s *scanner) namedValue(name secretName, start, end int, in setting) {
	if name.word == "authorization" {
		s.authorization(start, end)
	} else if value := s.text[start:min(end, start+judged)]; len(value) >= 3 && name.fits(value, in) && literal(value) {
		s.add(name.kind, start, end)
	}
}

// fits reports whether value is likely to be the secret that n names.
func (n secretName) fits(value []byte, in setting) bool {
	seen := classesIn(value)
	mixed := seen&digit != 0 && seen&letter != 0
	switch {
	case seen&newline != 0:
		return false
	case seen&blank != 0:
		return n.sure && n.kind == password && !prose(value)
	case in >= lineEnd && expression(value, in):
		return false
	case !n.sure && n.kind == password:
		return mixed && len(value) >= 6 && seen&(dot|plusOrSlash) == 0 || generated(value)
	case !n.sure:
		short := n.word == "auth" || n.word == "token" && in != inList // not a badge's
		return generated(value) && (short || len(value) >= shortestToken)
	case n.kind != password && len(value) < 6, seen&letter == 0 && (len(value) < 4 || seen&digit == 0):
		return false
	case generated(value):
		return true
	case seen&digit != 0:
		return n.kind == password || in < unsure
	}

	// What is left is words, which may name a secret rather than be one.
	echo := mentions(value, n.word, "password", "pass")
	switch {
	case only(value, upper|underscore) && seen&underscore != 0, seen&nonASCII != 0 && only(value, letter|nonASCII|hyphen):
		return false
	case in == member:
		return !echo || only(value, lower|hyphen|underscore) && !wordIn(value, n.word)
	case mentions(value, "test", "mock"):
		return false
	case in <= inList: // people choose such passwords and secrets, but not such tokens
		return !echo || n.word != "token" && only(value, lower|hyphen) && len(value) > len(n.word)+len("api-")
	case in == unsure:
		return n.kind == password && !only(value, dotted) && !echo
	}
	return !echo && (n.kind == password || in == inCode && len(value) >= 8 && only(value, lower))
}

// generated reports whether value looks like a token that a program made.
func generated(value []byte) bool {
	value = value[:min(len(value), judged)]
	digits := 0
	for _, c := range value {
		if digit.has(c) {
			digits++
		} else if c <= ' ' || c == '(' || c == '\\' || c == ',' || nonASCII.has(c) {
			return false
		}
	}
	return len(value) >= 8 && (random(value) || len(value) >= 12 && digits >= 5 && classesIn(value)&letter != 0)
}

// expression reports whether an unquoted value reads as code: a variable, a
// field, a type, or YAML's reference to one.
func expression(value []byte, in setting) bool {
	seen := classesIn(value)
	switch {
	case bytes.IndexByte([]byte("&*!@(-:|>/^~?=+"), value[0]) >= 0 || bytes.ContainsAny(value, "([{<|"):
		return !random(value) || !only(value, base64Any|equals)
	case random(value) && len(value) >= shortestToken:
		return false
	case seen&dot != 0 && only(value, dotted), seen&equals != 0 && value[len(value)-1] != '=':
		return true
	case only(value, alnum|underscore) && mentions(value, "password", "passwd", "pass", "pwd", "pw", "passphrase", "secret", "token", "key", "int", "uint", "utf"):
		return in == unsure && !only(value, lower|digit) || seen&digit == 0
	}
	return seen&(digit|hyphen) == 0 && only(value, letter|underscore) && !only(value, lower) && !random(value)
}

// prose reports whether a value with spaces is a sentence rather than a passphrase.
func prose(value []byte) bool {
	return !alnum.has(value[0]) || !alnum.has(value[len(value)-1]) || !only(value, lower|digit|blank|hyphen) ||
		mentions(value, "password", "passphrase", "the", "a", "is", "to", "be", "for", "of", "or", "not", "no", "must", "your", "too", "string", "required")
}

var (
	plainValues  = []string{"null", "nil", "none", "undefined", "true", "false", "yes", "off", "string", "str", "text", "bytes", "bool", "boolean", "int", "number", "any", "object", "unknown", "never", "required", "optional", "empty", "unset", "hidden", "masked", "value", "changeme", "todo", "tbd", "read", "write", "inherit", "files", "compat"}
	standInWords = []string{"your", "here", "example", "placeholder", "redacted", "replace", "insert", "change", "dummy", "fake", "sample", "xxx", "xxxx"}
	references   = []string{"${", "$(", "{{", "#{", "%(", "<%", "://", "...", "…", "***", "xxxxx", "XXXXX", "process.env", "REDACTED"}
)

// literal reports whether value could be a secret itself, as opposed to a
// reference, a template, a stand-in, a path or a version.
func literal(value []byte) bool {
	value = value[:min(len(value), judged)]
	if len(value) == 0 || wordIn(value, plainValues...) {
		return false
	}
	for _, reference := range references {
		if bytes.Contains(value, []byte(reference)) {
			return false
		}
	}
	first, last, rest := value[0], value[len(value)-1], value[1:]
	isRandom := random(value)
	const blockchainAddress = 42 // longer hex numbers are keys
	switch {
	case first == '{' && last == '}', first == '<', first == '[' && last == ']', first == '(' && last == ')', first == last && bytes.IndexByte([]byte("%+.@"), first) >= 0:
	case first == '$' && !isRandom && only(rest, dotted), first == '%' && len(value) <= len("%[1]s"), first == ',', first == ')', first == ';':
	case first == '/' && (!isRandom || !only(value, base64Std|equals)), hasAt(value, 0, "./"), hasAt(value, 0, "../"), hasAt(value, 0, "~/"), hasAt(value, 1, `:\`), hasAt(value, 0, "arn:"):
	case version(value), first == '\\':
	case hasAt(bytes.TrimPrefix(value, []byte("-")), 0, "0x") && len(value) <= blockchainAddress:
	case !isRandom && mentions(value, standInWords...):
	default:
		return true
	}
	return false
}

// version reports whether value is a version or a range of them, as a package
// named like a secret has in a manifest.
func version(value []byte) bool {
	value = bytes.TrimLeft(value, "^~<>=v")
	major := skip(value, 0, digit)
	return major > 0 && major <= 3 && at(value, major) == '.' && (digit.has(at(value, major+1)) || at(value, major+1) == 'x') && len(value) < 32
}
