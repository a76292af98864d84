package schema

import "regexp"

// A Pattern is the compiled value of matches.
type Pattern struct {
	Text string // as the user wrote it
	re   *regexp.Regexp
}

// CompilePattern compiles the value of matches.
func CompilePattern(text string) (*Pattern, error) {
	re, err := regexp.Compile(text)
	return &Pattern{text, re}, err
}

// Match reports whether text contains a match.
func (p *Pattern) Match(text []byte) (bool, error) { return p.re.Match(text), nil }
