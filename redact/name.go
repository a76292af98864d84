package redact

import (
	"bytes"
	"slices"
	"strings"
)

// A secretName is what a key, variable or flag says about its value. The zero
// one says nothing.
type secretName struct {
	kind kind
	word string // the word that says so
	sure bool   // else the name has innocent uses, and the value must look generated
	// It is the name of a login's password, alone or as in DB_PASSWORD, and not of a form's field such as confirmPassword.
	login bool
}

func (n secretName) exists() bool { return n.word != "" }

const longestName = 80

// Words that stand before or after the telling word of a name.
var (
	trailingWords = []string{"value", "base", "b", "hex", "data", "string", "str", "confirmation", "confirm", "prod", "production", "dev", "staging", "test", "live", "old", "new"}
	aboutSecrets  = []string{"forgot", "reset", "submit", "enter", "validate", "change", "show", "hide", "has", "is", "use", "require", "requires", "invalid", "wrong", "incorrect", "missing", "no", "need", "needs", "ask", "empty", "allow", "get", "set", "with", "without", "existing", "pull", "public", "pub", "publishable"}
	withPasswords = []string{"db", "database", "mysql", "pg", "postgres", "redis", "mongo", "smtp", "mail", "email", "ftp", "ssh", "admin", "root", "user", "proxy", "ldap", "auth", "store", "key"}
	secretTokens  = []string{"access", "refresh", "auth", "oauth", "api", "bearer", "session", "security", "bot", "private", "secret", "personal", "admin"}
	plainTokens   = []string{"page", "paging", "pagination", "next", "prev", "previous", "continuation", "continue", "cursor", "sync", "delta", "skip", "resume", "start", "starting", "forward", "backward", "progress", "cancel", "cancellation", "idempotency", "client", "request", "change", "lock", "task", "csrf", "xsrf", "authenticity", "key"}
	secretKeys    = []string{"api", "secret", "access", "private", "preshared"}
	likelyKeys    = []string{"signing", "encryption", "master", "account", "auth", "license", "app", "application", "subscription", "shared", "client", "consumer", "admin", "service", "role", "session", "hmac", "jwt"}
	plainKeys     = []string{"anon", "site", "cache", "partition", "primary", "foreign", "sort", "row", "object", "idempotency", "gpg", "pgp", "host", "storage", "project"}
)

// nameOf judges a name such as DB_PASSWORD, x-api-key or nextPageToken by its last words.
func nameOf(name []byte) secretName {
	if len(name) > longestName {
		return secretName{}
	}
	rest, word := lastWord(name)
	if len(rest) > 0 && wordIn(word, trailingWords...) {
		rest, word = lastWord(rest)
	}
	plural := len(word) > len("pass")-1 && at(word, len(word)-1)|0x20 == 's' && at(word, len(word)-2)|0x20 != 's'
	if plural {
		word = word[:len(word)-1]
	}
	n := secretName{word: tellingWord(word)}
	if !n.exists() {
		return n
	}
	before := word[:len(word)-len(n.word)] // run together, as in PGPASSWORD or apikey
	joined := len(before) > 0
	if !joined {
		_, before = lastWord(rest)
	}
	variable := !joined && len(before) > 0 && classesIn(name)&lower == 0

	switch n.word {
	case "password", "passwd", "passphrase", "passcode":
		n.kind, n.sure = password, true
	case "pass", "pwd":
		n.kind, n.sure = password, wordIn(before, withPasswords...) || n.word == "pwd" && len(before) == 0 && string(name) != "PWD"
		if !n.sure && len(before) > 0 && !variable || string(name) == "PASS" {
			return secretName{}
		}
	case "secret":
		n.kind, n.sure = apiKey, true
	case "token":
		n.kind, n.sure = bearerToken, wordIn(before, secretTokens...) || variable
		if wordIn(before, plainTokens...) {
			return secretName{}
		}
	case "key":
		n.kind, n.sure = apiKey, wordIn(before, secretKeys...)
		if !n.sure && !wordIn(before, likelyKeys...) && (!variable || wordIn(before, plainKeys...)) {
			return secretName{}
		}
		if wordIn(before, "private") {
			n.kind = privateKey
		}
	default:
		n.kind = bearerToken
	}
	if wordIn(before, aboutSecrets...) {
		return secretName{}
	}
	n.sure = n.sure && !plural
	n.login = n.sure && n.kind == password && (len(before) == 0 || wordIn(before, withPasswords...))
	return n
}

// tellingWord returns the word for a secret that word ends in, or "".
func tellingWord(word []byte) string {
	var candidates []string
	switch at(word, len(word)-1) | 0x20 {
	case 'd':
		candidates = []string{"password", "passwd", "pwd"}
	case 'e':
		candidates = []string{"passphrase", "passcode"}
	case 'n':
		candidates = []string{"token", "authorization"}
	case 'h':
		candidates = []string{"auth"}
	case 'l':
		candidates = []string{"credential"}
	case 's':
		candidates = []string{"pass"}
	case 't':
		candidates = []string{"secret"}
	case 'y':
		candidates = []string{"key"}
	}
	for _, c := range candidates {
		if hasFoldAt(word, len(word)-len(c), c) {
			return c
		}
	}
	return ""
}

// lastWord splits off the last run of letters, or its last hump in camel case.
func lastWord(name []byte) (rest, word []byte) {
	end := skipBack(name, 0, len(name), digit|underscore|hyphen|dot|blank)
	start := skipBack(name, 0, end, lower)
	if start == end {
		start = skipBack(name, 0, end, upper)
	} else if upper.has(at(name, start-1)) {
		start--
	}
	return name[:start], name[start:end]
}

// flagName is nameOf for a command's flag, after which any word is the value.
func flagName(flag string) secretName {
	n := nameOf([]byte(flag))
	n.sure = n.sure || n.word == "token" && !strings.HasSuffix(flag, "s") || flag == "--pass"
	if flag == "--key" {
		n = secretName{kind: apiKey, word: "key"}
	}
	return n
}

// wordIn reports whether word is one of the lower-case words, in any case.
func wordIn(word []byte, words ...string) bool {
	return slices.ContainsFunc(words, func(w string) bool { return len(w) == len(word) && hasFoldAt(word, 0, w) })
}

// mentions reports whether one of the words in text, which may be an identifier, is among words.
func mentions(text []byte, words ...string) bool {
	for len(text) > 0 {
		rest, word := lastWord(text)
		if wordIn(word, words...) || wordIn(bytes.TrimSuffix(word, []byte("s")), words...) {
			return true
		}
		text = text[:min(len(rest), len(text)-1)]
	}
	return false
}
