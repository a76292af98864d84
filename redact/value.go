package redact

import (
	"bytes"
	"slices"
)

// A setting is where a value stands, which says how likely it is to be code.
type setting int

const (
	member  setting = iota // of a message itself, or a command's argument
	data                   // an element, a variable of the environment
	inTable                // after a quoted name and a colon: settings, but also translations
	inList                 // unquoted in a URL's query or a connection string
	inCode                 // quoted, after a bare name
	lineEnd                // unquoted and alone after `name:`, as in YAML
	unsure                 // unquoted, where code has an expression
)

const (
	judged       = 200 // how much of a value decides whether it is a secret
	shortestWord = 6   // a shorter value is a secret only where there is no doubt
)

// namedValue adds the value of name, if it is a secret and not a word about one.
func (s *scanner) namedValue(name secretName, start, end int, in setting) {
	if name.word == "authorization" {
		s.authorization(start, in)
	} else if value := s.text[start:min(end, start+judged)]; len(value) >= 3 && name.fits(value, in) && literal(value) {
		s.add(name.kind, start, end)
	}
}

// fits reports whether value is likely to be the secret that n names.
func (n secretName) fits(value []byte, in setting) bool {
	seen := classesIn(value)
	switch {
	case seen&newline != 0:
		return false
	case seen&blank != 0:
		return n.sure && (n.kind == password || n.word == "secret" && in == member) && passphrase(value, in)
	case in == lineEnd && n.login && chosenWords(value):
		return true
	case in >= lineEnd && expression(value, in) && (only(value, dotted) || !jumbled(value)):
		return false
	case !n.sure:
		return n.fitsInDoubt(value, in)
	case n.kind != password && len(value) < shortestWord, seen&letter == 0 && (len(value) < 4 || seen&digit == 0):
		return false
	case generated(value):
		return true
	case seen&digit != 0:
		return n.kind == password || in < unsure
	}
	return n.fitsWords(value, in)
}

// fitsInDoubt judges the value of a name that also has innocent uses.
func (n secretName) fitsInDoubt(value []byte, in setting) bool {
	seen := classesIn(value)
	chosen := len(value) >= shortestWord && seen&digit != 0 && seen&letter != 0 && seen&(dot|plusOrSlash) == 0
	switch {
	case n.kind == password, n.word == "token" && in == member:
		return chosen || generated(value)
	case n.word == "credential" && seen&plusOrSlash != 0: // the scope of a signed request
		return false
	case n.word == "auth", n.word == "token" && in != inList: // a badge's URL has a short token too
		return generated(value)
	}
	return len(value) >= shortestToken && generated(value)
}

// fitsWords judges a value without digits, which may name a secret rather than be one.
func (n secretName) fitsWords(value []byte, in setting) bool {
	seen := classesIn(value)
	echo := mentions(value, n.word, "password", "pass") && !bytes.ContainsAny(value, "!@#$")
	switch {
	case only(value, upper|underscore) && seen&underscore != 0: // a variable's name
		return false
	case in == member:
		return !wordIn(value, n.word)
	case in >= inTable && label(value) && !mentions(value, "my", "super") && (!n.login || in >= lineEnd || translation(value)), mentions(value, "test", "mock"):
		return false
	case in <= inList: // people choose such passwords and secrets, but not such tokens
		return !echo || n.word != "token" && (mentions(value, "my", "super") || only(value, lower|hyphen) && len(value) > len(n.word)+len("api-"))
	case in == unsure:
		return n.kind == password && !only(value, dotted) && !echo
	}
	return !echo && len(value) >= shortestWord && (n.kind == password || n.word == "secret" && in == inCode && only(value, lower))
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
	if typ := bytes.TrimRight(value, "?!"); typeName(typ) {
		return true
	}
	value = bytes.TrimSuffix(value, []byte("?")) // an optional type
	seen := classesIn(value)
	switch {
	case bytes.IndexByte([]byte("&*!@(-:|>/^~?=+"), value[0]) >= 0 || bytes.ContainsAny(value, "([{<|") && (in == unsure || !alnum.has(value[len(value)-1])):
		return !random(value) || !only(value, base64Any|equals)
	case in == unsure && only(value, alnum|underscore) && mentions(value, secretWords...):
		return !digit.has(at(value, len(value)-2)) // password2, but not secret123
	case random(value) && len(value) >= shortestToken && (seen&dot == 0 || !mentions(value, secretWords...)):
		return false
	case in == unsure && len(value) < shortestWord && seen == digit, bytes.Contains(value, []byte("::")):
		return true
	case seen&dot != 0 && only(value, dotted) && !fits(value, bytes.LastIndexByte(value, '.'), ".00"), seen&equals != 0 && value[len(value)-1] != '=':
		return true
	case in == unsure && len(value)%4 != 0 && value[len(value)-1] == '=' && only(value[:len(value)-1], letter): // the next name, as in `password= port=`, and no base64
		return true
	case len(value) <= len("uint64") && mentions(value, "pass", "pwd", "pw", "int", "uint", "u", "i"):
		return true
	}
	return seen&(digit|hyphen) == 0 && only(value, letter|underscore) && !only(value, lower) && !random(value)
}

// label reports whether value reads as the word on a form, in some language.
func label(value []byte) bool {
	seen := classesIn(value)
	return seen&nonASCII != 0 || upper.has(value[0]) && seen&lower != 0 && only(value, letter|hyphen)
}

// translation reports whether a label is a form's word for a password, or for what is wrong with one.
func translation(label []byte) bool {
	word := bytes.ToLower(label)
	return !only(word, urlSafe) || slices.ContainsFunc(passwordStems, func(stem string) bool { return bytes.Contains(word, []byte(stem)) })
}

// typeName reports whether value ends as the name of a type does.
func typeName(value []byte) bool {
	_, last := lastWord(value)
	return only(value, alnum) && wordIn(last, "str", "string", "bytes", "text", "data", "buffer", "array", "sequence", "type", "field", "value", "hash", "input")
}

// chosenWords reports whether a capitalised value in YAML is a password, and no type or label.
func chosenWords(value []byte) bool {
	return len(value) >= shortestWord && label(value) && !translation(value) && !typeName(value) && (!mentions(value, secretWords...) || mentions(value, "my", "super"))
}

// passphrase reports whether a value with spaces is one, and not a label or a sentence.
func passphrase(value []byte, in setting) bool {
	if mentions(value, "password", "passphrase", "the", "a", "is", "to", "be", "for", "of", "or", "not", "no", "must", "your", "too", "at", "string", "required") {
		return false
	}
	mixed := alnum.has(value[0]) && classesIn(value)&(digit|nonASCII|quote) == digit
	return in == member || mixed || only(value, lower|blank|hyphen) && lower.has(value[0]) && lower.has(value[len(value)-1])
}

var (
	secretWords  = []string{"password", "passwd", "passphrase", "secret", "token", "key", "auth", "authorization"}
	plainValues  = []string{"null", "nil", "none", "undefined", "true", "false", "yes", "off", "string", "str", "text", "bytes", "bool", "boolean", "int", "number", "any", "object", "unknown", "never", "required", "optional", "empty", "unset", "hidden", "masked", "value", "changeme", "latest", "todo", "tbd", "read", "write", "inherit", "files", "compat", "confirmed", "hashed", "encrypted", "nullable"}
	standInWords = []string{"your", "here", "example", "placeholder", "redacted", "replace", "insert", "change", "generate", "fixme", "dummy", "fake", "sample", "xxx", "xxxx"}
	// Parts of "password" in the languages that write it in ASCII, and of a form's complaints.
	passwordStems = []string{"passw", "passe", "passord", "kennwort", "woord", "contras", "senha", "clave", "kode", "salasana", "heslo", "geslo", "haslo", "parol", "parool", "lozink", "zapork", "pasahitz", "cyfrinair", "pasfhocal", "pasvort", "nenosiri", "sandi", "laluan", "sifre", "kalimi", "valid", "incorrect", "wrong", "missing", "weak", "oblig"}
	omissions     = []string{"0000000000000000", "...", "…", "。", "***", "xxxxx", "XXXXX", "REDACTED"}
	packageSpecs  = []string{"npm:", "file:", "link:", "github:", "workspace:", "catalog:", ">=", "<="}
	references    = []string{"://", "process.env", "this.", "self.", "required|", "nullable|"}
	operators     = []string{"${", "{$", ":$", "$(", "{{", "#{", "%(", "<%", "->"} // a generated password may have one by chance
)

// literal reports whether value could be a secret itself, as opposed to a
// reference, a template, a stand-in, a path or a version.
func literal(value []byte) bool {
	value = value[:min(len(value), judged)]
	has := func(part string) bool { return bytes.Contains(value, []byte(part)) }
	if len(value) == 0 || wordIn(value, plainValues...) || slices.ContainsFunc(omissions, has) || slices.ContainsFunc(references, has) {
		return false
	}
	first, last, rest := value[0], value[len(value)-1], value[1:]
	isRandom := random(value)
	if !only(value, base64Any|dot|equals) && jumbled(value) && (!hasAt(value, 0, "${") || last != '}') {
		return true
	}
	const blockchainAddress = 42 // longer hex numbers are keys
	switch {
	case slices.ContainsFunc(operators, has):
	case first == '{' && last == '}', first == '<', first == '[' && last == ']', first == '(' && last == ')', first == last && bytes.IndexByte([]byte("%+.@"), first) >= 0:
	case first == '$' && only(rest, dotted) && (classesIn(rest)&digit == 0 || classesIn(rest)&lower == 0), first == '%' && len(value) <= len("%[1]s"), first == ',', first == ')', first == ';':
	case first == '/' && (!isRandom || !only(value, base64Std|equals)), hasAt(value, 0, "./"), hasAt(value, 0, "../"), hasAt(value, 0, "~/"), hasAt(value, 1, `:\`), hasAt(value, 0, "arn:"), hasAt(value, 0, "urn:"):
	case only(value, upper|digit|underscore) && mentions(value, secretWords...) && bytes.Count(value, []byte("_")) > 1: // a variable's name
	case fits(value, 0, "0000-00-00"), version(value), first == '\\', hasAt(value, 0, "--") && only(value, lower|hyphen):
	case hasAt(bytes.TrimPrefix(value, []byte("-")), 0, "0x") && len(value) <= blockchainAddress:
	case !isRandom && (mentions(value, standInWords...) || hasFoldAt(value, 0, "your")):
	case slices.ContainsFunc(packageSpecs, func(start string) bool { return hasAt(value, 0, start) }):
	default:
		return true
	}
	return false
}

// jumbled reports whether value reads as a password from a generator, whose
// symbols mean nothing: at most places, it changes from one sort of byte to another.
func jumbled(value []byte) bool {
	changes := 0
	for i := 1; i < len(value); i++ {
		before, c := value[i-1], value[i]
		if lower.has(before) != lower.has(c) || upper.has(before) != upper.has(c) || digit.has(before) != digit.has(c) {
			changes++
		}
	}
	seen := classesIn(value)
	return len(value) >= 12 && changes*2 >= len(value) && seen&upper != 0 && seen&lower != 0 && seen&(space|nonASCII|quote) == 0 && value[0] != '\\'
}

// version reports whether value is a version or a range of them, as a package
// named like a secret has in a manifest.
func version(value []byte) bool {
	value = bytes.TrimLeft(value, "^~<>=v")
	major := skip(value, 0, digit)
	return major > 0 && major <= 3 && at(value, major) == '.' && (digit.has(at(value, major+1)) || at(value, major+1) == 'x') && len(value) < 32
}
