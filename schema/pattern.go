package schema

import (
	"bytes"
	"errors"
	"regexp"
	"regexp/syntax"
	"strings"
	"sync"
	"time"

	"github.com/dlclark/regexp2/v2"
)

// PatternTime is how long one match of a pattern that backtracks may take.
const PatternTime = 500 * time.Millisecond

// The ways in which [Pattern.Match] can fail to give an answer.
var (
	ErrPatternTime = errors.New("the pattern ran out of time")
	ErrDialects    = errors.New(`it holds an unusual space or line end, which RE2 and JavaScript match differently with . or \s`)
)

// A Pattern is the compiled value of matches. Policies are written both for
// RE2 and for JavaScript, so it takes the syntax of either, and gives no answer
// where the two would disagree.
type Pattern struct {
	Text string // as the user wrote it

	linear       *regexp.Regexp
	asJavaScript func() (*regexp.Regexp, error) // nil if there is one reading only
	backtracking *regexp2.Regexp                // if linear is nil
	literal      func() (text string, anchored bool)
}

// CompilePattern compiles the value of matches.
func CompilePattern(text string) (*Pattern, error) {
	p, d := &Pattern{Text: text}, readDialect(text)
	linear, err := regexp.Compile(text)
	if err == nil && (d.onlyRE2 || !d.emptyClass) {
		p.linear, p.literal = linear, sync.OnceValues(func() (string, bool) { return literalOf(text) })
		if !d.onlyRE2 && d.translated != text {
			p.asJavaScript = sync.OnceValues(func() (*regexp.Regexp, error) { return regexp.Compile(d.translated) })
		}
		return p, nil
	}
	mode := regexp2.ECMAScript
	if d.onlyRE2 {
		mode = regexp2.RE2
	}
	backtracking, backtrackingErr := regexp2.Compile(text, mode)
	if backtrackingErr == nil {
		backtracking.MatchTimeout = PatternTime
		p.backtracking = backtracking
		return p, nil
	}
	// The libraries' messages quote the pattern, which may hold a secret.
	if bad, ok := errors.AsType[*syntax.Error](err); ok && !d.lookaround {
		return nil, errors.New(bad.Code.String())
	}
	cause, _, _ := strings.Cut(strings.TrimPrefix(backtrackingErr.Error(), "error parsing regexp: "), " in `")
	return nil, errors.New(cause)
}

// Backtracks reports whether a match may take up to [PatternTime]. Otherwise
// its time is linear in the text.
func (p *Pattern) Backtracks() bool { return p.linear == nil }

// Literal returns a text that every match holds, or "" if it knows of none, and
// whether that text must stand at the very start.
func (p *Pattern) Literal() (text string, anchored bool) {
	if p.Backtracks() {
		return "", false
	}
	return p.literal()
}

func literalOf(pattern string) (text string, anchored bool) {
	tree, _ := syntax.Parse(pattern, syntax.Perl) // it has compiled
	parts := []*syntax.Regexp{tree}
	if tree.Op == syntax.OpConcat {
		parts = tree.Sub
	}
	for i, part := range parts {
		// U+FFFD also matches bytes that are not UTF-8.
		if s := string(part.Rune); part.Op == syntax.OpLiteral && part.Flags&syntax.FoldCase == 0 && len(s) > len(text) && !strings.ContainsRune(s, '\ufffd') {
			text, anchored = s, i == 1 && parts[0].Op == syntax.OpBeginText
		}
	}
	return text, anchored
}

// Match reports whether text contains a match.
func (p *Pattern) Match(text []byte) (bool, error) {
	if p.Backtracks() {
		found, err := p.backtracking.MatchString(string(text))
		if err != nil {
			return false, ErrPatternTime
		}
		return found, nil
	}
	found := p.linear.Match(text)
	if p.asJavaScript != nil && bytes.ContainsFunc(text, disputed) {
		if other, err := p.asJavaScript(); err == nil && other.Match(text) != found {
			return false, ErrDialects
		}
	}
	return found, nil
}

// What JavaScript means by \s, \S and the dot, as the insides of RE2 classes.
const (
	jsSpace    = `\t-\r \x{a0}\x{1680}\x{2000}-\x{200a}\x{2028}\x{2029}\x{202f}\x{205f}\x{3000}\x{feff}`
	jsNonSpace = `\x00-\x08\x0e-\x1f!-\x{9f}\x{a1}-\x{167f}\x{1681}-\x{1fff}\x{200b}-\x{2027}\x{202a}-\x{202e}` +
		`\x{2030}-\x{205e}\x{2060}-\x{2fff}\x{3001}-\x{fefe}\x{ff00}-\x{10ffff}`
	jsDot = `^\n\r\x{2028}\x{2029}`
)

// disputed reports whether RE2 and JavaScript class r differently.
func disputed(r rune) bool {
	switch r {
	case '\r', '\v', 0xa0, 0x1680, 0x2028, 0x2029, 0x202f, 0x205f, 0x3000, 0xfeff:
		return true
	}
	return 0x2000 <= r && r <= 0x200a
}

// A dialect is what a pattern's syntax tells of whom it was written for.
type dialect struct {
	onlyRE2    bool // it has syntax that JavaScript refuses, or would take for plain letters
	emptyClass bool // it has [] or [^], where RE2 would read on to the next bracket
	lookaround bool
	translated string // JavaScript's reading, in RE2's syntax
}

func readDialect(text string) (d dialect) {
	var out strings.Builder
	inClass, strayBracket := false, false
	for rest := text; rest != ""; {
		starts := func(prefixes ...string) bool {
			for _, prefix := range prefixes {
				if strings.HasPrefix(rest, prefix) {
					return true
				}
			}
			return false
		}
		token, class := rest[:1], ""
		if token == `\` {
			token = rest[:min(2, len(rest))]
		}
		switch {
		case token == `\s`:
			class = jsSpace
		case token == `\S`:
			class = jsNonSpace
		case starts(`\A`, `\z`, `\p`, `\P`, `\Q`, `\x{`), inClass && starts("[:") && strings.Contains(rest, ":]"):
			d.onlyRE2 = true
		case inClass:
			inClass = token != "]"
		case token == ".":
			class = jsDot
		case token == "[":
			inClass, d.emptyClass = true, d.emptyClass || starts("[]", "[^]")
		case token == "]":
			strayBracket = true
		case starts("(?=", "(?!", "(?<=", "(?<!"):
			d.lookaround = true
		case starts("(?") && !starts("(?:", "(?<"):
			d.onlyRE2 = true
		}
		switch {
		case class == "":
			out.WriteString(token)
		case inClass:
			out.WriteString(class)
		default:
			out.WriteString("[" + class + "]")
		}
		rest = rest[len(token):]
	}
	d.onlyRE2 = d.onlyRE2 || d.emptyClass && strayBracket // as in [^]], RE2's "anything but ]"
	d.translated = out.String()
	return d
}
