// Package redact finds secrets in JSON values and in text, and writes those
// without them.
//
// Start with [New]. [Redactor.Find] reads a value once, and its [Findings] then
// serve the rules, the evaluator's payload, the log and the edits to a result.
// [Tags] marks the placeholders in results, to know them when they come back.
package redact

import (
	"regexp"
	"slices"
	"strings"

	"github.com/seatbelt/seatbelt/schema"
)

// A kind is a type of secret, as an index into a Redactor's names. Where
// secrets overlap, the lowest kind names the whole.
type kind int

const (
	privateKey kind = iota
	jwt
	apiKey
	bearerToken
	password
	creditCard
	usSSN
	email
	phone
)

var builtInNames = []string{"private_key", "jwt", "api_key", "bearer_token", "password", "credit_card", "us_ssn", "email", "phone"}

// A Set is a set of one Redactor's secret types, a bit each. A user's types
// past the 55th share the last bit.
type Set uint64

// All holds every type, the user's own too.
const All = ^Set(0)

const (
	credentials Set = 1<<privateKey | 1<<jwt | 1<<apiKey | 1<<bearerToken | 1<<password
	pii         Set = 1<<creditCard | 1<<usSSN | 1<<email | 1<<phone
)

func (k kind) set() Set { return 1 << min(k, 63) }

// A Redactor finds the built-in types of secret and a user's own. It is safe
// for concurrent use.
type Redactor struct {
	names    []string // by kind
	patterns []pattern
	allowed  map[string]bool
}

type pattern struct {
	kind kind
	re   *regexp.Regexp
}

// New returns a Redactor with the user's patterns and exemptions.
func New(config schema.Redact) *Redactor {
	r := &Redactor{names: slices.Clip(builtInNames), allowed: map[string]bool{}}
	for _, p := range config.Patterns {
		if !slices.Contains(r.names, p.Type) {
			r.names = append(r.names, p.Type)
		}
		r.patterns = append(r.patterns, pattern{kind(slices.Index(r.names, p.Type)), regexp.MustCompile(p.Pattern)})
	}
	for _, value := range config.Allow {
		r.allowed[value] = true
	}
	return r
}

// Types returns the set of the named types and groups. It ignores unknown names.
func (r *Redactor) Types(names []string) (types Set) {
	for _, name := range names {
		switch i := slices.Index(r.names, name); {
		case name == "credentials":
			types |= credentials
		case name == "pii":
			types |= pii
		case i >= 0:
			types |= kind(i).set()
		}
	}
	return types
}

// Text returns text with a placeholder for each secret of any type.
func (r *Redactor) Text(text string) string { return r.textNamed(text, secretName{}) }

func (r *Redactor) textNamed(text string, name secretName) string {
	s := r.searchFor(All)
	content := []byte(text)
	matches := s.text(content, name, 0)
	if len(matches) == 0 {
		return text
	}
	return string(writer{Redactor: r}.rewrite(content, matches))
}

// Args returns a command line with each word redacted, and also the word after
// a flag that is named like a secret, as in `--token VALUE`.
func (r *Redactor) Args(commandLine []string) []string {
	words := make([]string, len(commandLine))
	var flag secretName
	for i, word := range commandLine {
		if !strings.HasPrefix(word, "-") || flag.exists() && !strings.Contains(word, "=") && generated([]byte(word)) {
			words[i], flag = r.textNamed(word, flag), secretName{}
			continue
		}
		name, value, joined := strings.Cut(word, "=")
		if flag = flagName(name); joined && flag.exists() {
			words[i], flag = name+"="+r.textNamed(value, flag), secretName{}
			continue
		}
		words[i] = r.Text(word)
	}
	return words
}
