package schema_test

import (
	"errors"
	"strings"
	"testing"

	"github.com/seatbelt/seatbelt/schema"
)

func TestPatternsOfBothDialects(t *testing.T) {
	t.Parallel()
	for _, c := range []struct{ pattern, matches, misses string }{
		{`^(?!/etc/).*\.txt$`, "/tmp/a.txt", "/etc/a.txt"},
		{`^(?=a)a$`, "a", "a\n"},
		{`^(?=.)\d\w$`, "1a", "٣é"},
		{`(?<!no )go`, "do go", "no go"},
		{`^(a|b)\1$`, "bb", "ab"},
		{`^(?<x>a)\k<x>$`, "aa", "ab"},
		{`^\u00e9\cJ$`, "é\n", "u00e9"},
		{`^[^]*x[a-z]$`, "\nxa", "\nx1"},
		{`a[]|[b]`, "b", "a|"},
		{`^\/a\-b\e$`, "/a-be", "/a-b"},
		{`^a{1001}$`, strings.Repeat("a", 1001), "a"},
		{`^[\s\S]*$|x`, "a\u00a0\r", ""},
		{`^[^]]+$`, "ab", "a]"},
		{`(?i)^drop\b`, "DROP it", "dropped"},
		{`(?i)^(?!select)`, "drop", "SELECT"},
		{`\A\p{L}[[:digit:]]\z`, "é1", "Ap{L}d]z"},
		{`\A(?!x)\p{L}\z`, "é", "x"},
	} {
		p, err := schema.CompilePattern(c.pattern)
		if err != nil {
			t.Errorf("%s: %v", c.pattern, err)
			continue
		}
		if found, err := p.Match([]byte(c.matches)); !found || err != nil {
			t.Errorf("%s does not match %q: %v", c.pattern, c.matches, err)
		}
		if found, err := p.Match([]byte(c.misses)); c.misses != "" && (found || err != nil) {
			t.Errorf("%s matches %q: %v", c.pattern, c.misses, err)
		}
	}
}

func TestDialectsThatDisagreeGiveNoAnswer(t *testing.T) {
	t.Parallel()
	for pattern, text := range map[string]string{`a\sb`: "a\u00a0b", `^\S+$`: "a\vb", `^[^\s]+$`: "a\ufeff", `^[\Sx]+$`: "\u3000", `a.b`: "a\rb", `^.*$`: "\u2028"} {
		p, _ := schema.CompilePattern(pattern)
		if _, err := p.Match([]byte(text)); !errors.Is(err, schema.ErrDialects) {
			t.Errorf("%s on %q: %v", pattern, text, err)
		}
	}
}

func TestBadPatternsAreNotQuoted(t *testing.T) {
	t.Parallel()
	for _, pattern := range []string{`(hunter2`, `[hunter2`, `*hunter2`, `(?=hunter2`, `hunter2\`, `hunter2[z-a]`} {
		if _, err := schema.CompilePattern(pattern); err == nil || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%s: %v", pattern, err)
		}
	}
}

func FuzzPattern(f *testing.F) {
	f.Add(`^a.\s[^]b(c|d)`, "ax \nbc")
	f.Add(`ab+cd`, "xabbcd")
	f.Fuzz(func(t *testing.T, pattern, text string) {
		p, err := schema.CompilePattern(pattern)
		if err != nil || p.Backtracks() {
			return
		}
		literal, anchored := p.Literal()
		if found, err := p.Match([]byte(text)); (found || err != nil) && (!strings.Contains(text, literal) || anchored && !strings.HasPrefix(text, literal)) {
			t.Errorf("%q matches %q, which lacks %q", pattern, text, literal)
		}
	})
}
