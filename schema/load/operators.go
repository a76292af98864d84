package load

import (
	"net/netip"
	"path/filepath"
	"regexp/syntax"
	"strconv"
	"strings"
	"unicode"

	"github.com/bmatcuk/doublestar/v4"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/seatbelt/seatbelt/schema"
	"github.com/seatbelt/seatbelt/schema/jsontree"
)

func (b *builder) operators(n *node) schema.Operators {
	if len(n.children) == 0 && !n.pruned {
		b.refuse(n, "this condition has no operator; give one, such as equals, matches or exists")
	}
	o := schema.Operators{
		Matches: b.pattern(n.get("matches")),
		Glob:    b.operands(n.get("glob"), quoteGlob, checkGlob),
		Under:   b.operands(n.get("under"), verbatim, checkFolder),
		Host:    b.operands(n.get("host"), verbatim, checkHost),
		Min:     b.number(n.get("min")),
		Max:     b.number(n.get("max")),
		Holds:   b.types(n.get("holds")),
		Exists:  n.get("exists").optionalBool(),
	}
	if equals := n.member("equals"); equals != nil {
		o.Equals = b.value(equals)
	}
	for _, item := range n.get("oneOf").all() {
		o.OneOf = append(o.OneOf, b.value(item))
	}
	if not := n.get("not"); not != nil {
		o.Not = new(b.operators(not))
	}
	return o
}

func (b *builder) value(n *node) jsontext.Value {
	n.walk(func(n *node) {
		if n.is(jsontree.String) {
			b.expandInRule(n, verbatim)
		}
	})
	return n.appendJSON(nil)
}

func (b *builder) number(n *node) *float64 {
	if n == nil {
		return nil
	}
	number, err := strconv.ParseFloat(n.text, 64)
	if err != nil {
		b.refuse(n, "this number is too large")
	}
	return &number
}

// operands expands a list of texts. check says what is wrong with one, or "".
func (b *builder) operands(list *node, quote, check func(string) string) []string {
	for _, item := range list.all() {
		text := b.expandInRule(item, quote)
		if b.refuseBlank(item, list.key.text) {
			continue
		}
		if strings.LastIndex(text, projectVariable) > 0 {
			b.refuse(item, "${project} is a whole path, so it can stand only at the start")
		} else if problem := check(text); problem != "" {
			b.refuse(item, problem)
		}
	}
	return list.strings()
}

func verbatim(text string) string { return text }

func quoteGlob(text string) string {
	var quoted strings.Builder
	for _, r := range filepath.ToSlash(text) {
		if strings.ContainsRune(`\*?[]{}`, r) {
			quoted.WriteByte('\\')
		}
		quoted.WriteRune(r)
	}
	return quoted.String()
}

func checkGlob(glob string) string {
	glob = strings.ReplaceAll(glob, projectVariable, "project")
	if !doublestar.ValidatePattern(glob) {
		return `this glob has an unmatched [ ] or { }, or ends in \`
	}
	return ""
}

func checkFolder(folder string) string {
	switch {
	case strings.Contains(folder, "*"):
		return "under takes plain folders, and covers everything inside them; for wildcards use glob"
	case strings.HasPrefix(folder, "$") && !strings.HasPrefix(folder, "${"), strings.HasPrefix(folder, "%"):
		return "a variable is written ${NAME}"
	case strings.Contains(folder, "://"):
		return "under takes folders, not URLs; it covers file: URIs by itself, and host is for the rest"
	case len(folder) > 1 && folder[0] == '~' && folder[1] != '/' && folder[1] != '\\':
		return "~ stands only for your own home, as in ~/folder; write any other in full"
	case strings.Contains(folder, ", /"), strings.Contains(folder, ", ~"), strings.Contains(folder, ", $"):
		return "for several folders, write a list: [a, b]"
	}
	return ""
}

func checkHost(host string) string {
	if _, err := netip.ParseAddr(strings.Trim(host, "[]")); err == nil {
		return ""
	}
	for label := range strings.SplitSeq(strings.TrimSuffix(strings.TrimPrefix(host, "*."), "."), ".") {
		if label == "" || strings.ContainsFunc(label, func(r rune) bool { return !unicode.In(r, unicode.L, unicode.N, unicode.M) && r != '-' && r != '_' }) {
			return "host takes a name such as example.com or *.example.com, or an address, with no scheme, port or path"
		}
	}
	return ""
}

func (b *builder) pattern(n *node) *schema.Pattern {
	if n == nil || !b.affordPattern(n) {
		return nil
	}
	if strings.Contains(n.text, "\b") {
		b.refuse(n, `in double quotes \b is a backspace, not a word boundary; write \\b`)
	}
	if _, after, found := strings.Cut(n.text, "${"); found && strings.Contains(after, "}") && !strings.Contains(n.text, `\${`) {
		b.refuse(n, "matches cannot use variables; they work in equals, oneOf, glob, under and host")
	}
	pattern, err := schema.CompilePattern(n.text)
	if err != nil {
		b.refuse(n, "invalid pattern: "+err.Error())
	}
	return pattern
}

// affordPattern bounds the memory that an untrusted file's patterns compile to:
// the seven bytes of a{1000} become a thousand instructions.
func (b *builder) affordPattern(n *node) bool {
	const budget = 100_000
	if b.role != untrustedProject {
		return true
	}
	if b.patternCost > budget {
		return false
	}
	b.patternCost += len(n.text)
	if parsed, err := syntax.Parse(n.text, syntax.Perl); err == nil {
		b.patternCost += instructions(parsed)
	}
	if b.patternCost > budget {
		b.refuse(n, `this project's patterns are too large to compile until you run "seatbelt trust"`)
	}
	return b.patternCost <= budget
}

func instructions(re *syntax.Regexp) int {
	count := 1 + len(re.Rune)
	for _, sub := range re.Sub {
		count += instructions(sub)
	}
	return count * max(1, re.Min, re.Max)
}
