package suggest

import (
	"bytes"
	"cmp"
	"fmt"
	"maps"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/seatbelt/seatbelt/redact"
	"github.com/seatbelt/seatbelt/schema"
	"github.com/seatbelt/seatbelt/schema/jsontree"
	"github.com/seatbelt/seatbelt/schema/load"
)

// Policy returns the text of a policy that allows the calls learned from, and
// asks about others. Call it once.
func (l *Learner) Policy() []byte {
	var b bytes.Buffer
	fmt.Fprintf(&b, "# Suggested by seatbelt from %s. Read it before you use it: it allows what\n", calls(l.Learned))
	b.WriteString("# the agent did, whether or not that was wise. The rules and settings of your\n# present policy are not carried over.\n")
	if l.Refused > 0 {
		fmt.Fprintf(&b, "# Not learned from: %s denied, failed, or stopped by the protections below.\n", calls(l.Refused))
	}
	if l.Unusable > 0 {
		fmt.Fprintf(&b, "# Not learned from: %s that no rule could allow without allowing too much or holding a secret.\n", calls(l.Unusable))
	}
	fmt.Fprintf(&b, "version: 1\ndefault: ask\nredactResults: [%s]\nonToolChange: %s\n\nrules:\n  # The starter's protections come first.\n",
		strings.Join(l.starter.Settings.RedactResults, ", "), l.starter.OnToolChange)
	l.writeProtections(&b)

	names := map[string]int{}
	for _, key := range slices.SortedFunc(maps.Keys(l.tools), toolKey.compare) {
		l.writeTool(&b, key, names)
	}
	return b.Bytes()
}

// compare puts a rule for many servers after those that it could shadow.
func (k toolKey) compare(other toolKey) int {
	return cmp.Or(k.breadth()-other.breadth(), cmp.Compare(k.server, other.server), cmp.Compare(k.name, other.name))
}

// breadth is 0 for one server, 1 for several and 2 for any.
func (k toolKey) breadth() int {
	switch {
	case k.server == "":
		return 2
	case strings.ContainsAny(k.server, "*?"):
		return 1
	}
	return 0
}

// writeProtections copies the starter's rules up to its first that allows anything.
func (l *Learner) writeProtections(b *bytes.Buffer) {
	rules := l.starter.Rules
	lax := slices.IndexFunc(rules, func(r schema.Rule) bool { return r.Action == schema.Allow })
	for _, line := range strings.Split(string(load.Starter()), "\n")[rules[0].Pos.Line-1 : rules[lax].Pos.Line-1] {
		if line, _, _ = strings.Cut(line, " #"); strings.TrimSpace(line) != "" {
			b.WriteString(strings.TrimRight(line, " ") + "\n")
		}
	}
}

func (l *Learner) writeTool(b *bytes.Buffer, key toolKey, names map[string]int) {
	seenPlain := slices.Sorted(maps.Keys(l.tools[key].plain))
	shapes := l.tools[key].settle()
	var places []string // the selectors that are places in any of the shapes
	for _, s := range shapes {
		for selector, arg := range s.args {
			if arg.class != plain {
				places = append(places, selector)
			}
		}
	}
	for _, s := range shapes {
		name := ruleName(key)
		if names[name]++; names[name] > 1 {
			name += "-" + strconv.Itoa(names[name])
		}
		fmt.Fprintf(b, "\n  - name: %s # %s\n", quote(name), calls(s.calls))
		if key.server != "" {
			fmt.Fprintf(b, "    server: %s\n", quote(key.server))
		}
		fmt.Fprintf(b, "    match: %s\n", quote(key.name))
		var conditions []string
		free := slices.Clone(seenPlain)
		for _, selector := range slices.Compact(slices.Sorted(slices.Values(slices.AppendSeq(slices.Clone(places), maps.Keys(s.args))))) {
			if operator := l.operator(s, s.args[selector], slices.Contains(places, selector)); operator != "" {
				conditions = append(conditions, fmt.Sprintf("      %s: {%s}\n", quote(selector), operator))
				free = slices.DeleteFunc(free, func(other string) bool { return other == selector })
			}
		}
		if len(conditions) > 0 {
			b.WriteString("    when:\n" + strings.Join(conditions, ""))
		}
		if b.WriteString("    action: allow"); len(free) > 0 {
			const mostNamed = 8
			b.WriteString(" # with any " + strings.Join(quoteAll(free[:min(len(free), mostNamed)]), ", "))
		}
		b.WriteByte('\n')
	}
}

// settle returns a tool's shapes, the most used first. An argument that is a
// place in some calls may be a bare word in others. If it has been anything
// more, it is text that only now and then looks like a place, and gets no condition.
func (t *tool) settle() []*shape {
	for _, s := range t.shapes {
		for selector, arg := range s.args {
			if arg.class == plain && !arg.prose {
				t.plain[selector] -= s.calls
			}
		}
	}
	merged := map[string]*shape{}
	for _, signature := range slices.Sorted(maps.Keys(t.shapes)) {
		s := t.shapes[signature]
		maps.DeleteFunc(s.args, func(selector string, arg *argument) bool { return arg.class != plain && t.plain[selector] > 0 })
		if twin := merged[s.signature()]; twin != nil {
			twin.merge(s)
		} else {
			merged[s.signature()] = s
		}
	}
	return slices.SortedFunc(maps.Values(merged), func(a, b *shape) int { return cmp.Or(b.calls-a.calls, cmp.Compare(a.signature(), b.signature())) })
}

// operator returns the test for one argument of a shape, or "" for none.
func (l *Learner) operator(s *shape, arg *argument, placeElsewhere bool) string {
	if arg == nil { // a place that other calls of the tool gave
		return "exists: false"
	}
	values := slices.Sorted(maps.Keys(arg.values))
	switch arg.class {
	case folder:
		return l.under(arg.values)
	case farPath:
		return "glob: " + list(quoteAll(slices.DeleteFunc(values, func(glob string) bool { return coveredGlob(glob, arg.values) })))
	case host:
		return "host: " + list(quoteAll(values))
	case statement:
		return "matches: " + pattern(statementOf(strings.Join(values, "|")))
	case plain:
		closed := len(values) > 0 && s.calls > len(values) && s.calls >= 3
		if !closed && placeElsewhere {
			return "not: {matches: " + pattern(`^\.\.$|[`+regexp.QuoteMeta(pathCharacters)+"]") + "}"
		}
		if !closed || !placeElsewhere && slices.Equal(values, []string{"false", "true"}) {
			return ""
		}
	}
	for i, value := range values {
		if literal, _ := jsontree.Parse([]byte(value)); literal.Kind() == jsontree.String {
			values[i] = quote(escapeVariables(literal.Text()))
		}
	}
	return "oneOf: " + list(values)
}

// under returns the test for a set of folders. Those that are only loose are
// open to relative paths alone, which the server resolves as it did before.
func (l *Learner) under(folders map[string]bool) string {
	all := l.outermost(folders)
	test := "under: " + list(all)
	maps.DeleteFunc(folders, func(_ string, firm bool) bool { return !firm })
	firm := l.outermost(folders)
	if slices.Equal(firm, all) {
		return test
	}
	test += ",\n        # That is wherever the server may start a relative path. No other kind of path gets as far.\n        not: {matches: " + pattern(leavesItsFolder)
	if len(firm) > 0 {
		test += ", not: {under: " + list(firm) + "}"
	}
	return test + "}"
}

// coveredGlob reports whether another of the globs is for a folder above this one.
func coveredGlob(glob string, globs map[string]bool) bool {
	for dir := path.Dir(path.Dir(glob)); dir != "."; dir = path.Dir(dir) {
		if globs[dir+"/**"] {
			return true
		}
	}
	return false
}

func list(items []string) string {
	const fitsALine = 90
	if line := strings.Join(items, ", "); len(line) <= fitsALine || len(items) == 1 {
		return "[" + line + "]"
	}
	return "[\n        " + strings.Join(items, ",\n        ") + "]"
}

// outermost returns the folders that lie in no other, quoted, and written from ~ where they can be.
func (l *Learner) outermost(folders map[string]bool) (outer []string) {
	for dir := range folders {
		inner := false
		for above := dir; !inner && above != filepath.Dir(above); {
			above = filepath.Dir(above)
			_, inner = folders[above]
		}
		if rel, _ := filepath.Rel(l.realHome, dir); within(dir, l.realHome) {
			dir = "~/" + filepath.ToSlash(rel)
		}
		if !inner {
			outer = append(outer, dir)
		}
	}
	slices.Sort(outer)
	return quoteAll(outer)
}

func ruleName(key toolKey) string {
	const longestLabel = 24
	if key.breadth() > 0 || len(key.server) > longestLabel {
		return key.name
	}
	return key.server + "-" + key.name
}

// pattern quotes one of this package's own patterns, none of which holds a quote.
func pattern(text string) string { return "'" + text + "'" }

func quoteAll(texts []string) (quoted []string) {
	for _, text := range texts {
		quoted = append(quoted, quote(escapeVariables(text)))
	}
	return quoted
}

func escapeVariables(text string) string { return strings.ReplaceAll(text, "${", "$${") }

// quote returns text as a YAML string that a person can read safely: YAML's
// escapes are a superset of Go's.
func quote(text string) string {
	lower := strings.ToLower(text)
	word := text != "" && len(lower) == len(text) && !strings.ContainsFunc(lower, func(r rune) bool { return (r < 'a' || r > 'z') && (r < '0' || r > '9') && r != '_' && r != '-' })
	if word && lower[0] >= 'a' && !slices.Contains([]string{"true", "false", "null", "yes", "no", "on", "off", "y", "n"}, lower) {
		return text
	}
	return redact.Visible(strconv.Quote(text))
}

func calls(n int) string {
	if n == 1 {
		return "1 call"
	}
	return strconv.Itoa(n) + " calls"
}
