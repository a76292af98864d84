package paths

import (
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
	"golang.org/x/text/unicode/norm"
)

// A Glob is a compiled pattern for paths and other names with slashes.
type Glob struct {
	Text string
	// Tangled says that it has so many {a,b} groups that a match could take too long to try.
	Tangled bool

	folder  string // what an absolute pattern starts with, as written; "" for a relative one
	pattern string // the rest
	folded  string
}

// NewGlobs compiles a valid pattern. Its start decides what it is tried on, so
// one that starts with a group becomes a glob for each of the group's choices.
func NewGlobs(text string) (globs []Glob) {
	const mostExpanded = 16 << 10 // bytes
	choices, rest := firstGroup(text)
	if whole := newGlob(text); whole.Tangled || len(choices) > 1 && len(choices)*len(rest) > mostExpanded {
		whole.Tangled = true
		return []Glob{whole}
	}
	for _, choice := range choices {
		globs = append(globs, newGlob(choice+rest))
		// A folder beside the project can also be named from the top.
		if folder, _ := doublestar.SplitPattern(choice + rest); strings.HasPrefix(folder, "../") && path.Base(folder) != ".." {
			globs = append(globs, newGlob(ProjectVar+"/"+choice+rest))
		}
	}
	return globs
}

// firstGroup splits off the {a,b} that a pattern starts with. Without one, the only choice is "".
func firstGroup(text string) (choices []string, rest string) {
	if !strings.HasPrefix(text, "{") {
		return []string{""}, text
	}
	depth, start, inClass := 1, 1, false
	for i := 1; i < len(text) && depth > 0; i++ {
		switch c := text[i]; {
		case c == '\\':
			i++
		case inClass || c == '[':
			inClass = c != ']'
		case c == '{':
			depth++
		case c == '}' || c == ',':
			if depth == 1 {
				choices, start = append(choices, text[start:i]), i+1
			}
			if c == '}' {
				depth--
			}
		}
	}
	return choices, text[start:]
}

// tidy writes a pattern as the cleaned paths are written that it is tried on.
func tidy(text string) string {
	text = norm.NFC.String(text)
	if strings.HasSuffix(text, "/") { // a folder, as in .gitignore
		text += "**"
	}
	names := strings.Split(text, "/")
	if len(names) == 1 || strings.Contains(text, "://") || onWindows && strings.HasPrefix(text, "//") {
		return text
	}
	rest := slices.DeleteFunc(names[1:], func(name string) bool { return name == "" || name == "." })
	return names[0] + "/" + strings.Join(rest, "/")
}

func newGlob(text string) Glob {
	text = tidy(text)
	g := Glob{Text: text, pattern: strings.TrimPrefix(text, "./")}
	if isAbs(text) {
		g.folder, g.pattern = doublestar.SplitPattern(text)
	}
	for _, start := range []string{ProjectVar, "~"} {
		if rest, ok := strings.CutPrefix(text, start); ok && (rest == "" || rest[0] == '/') {
			g.folder, g.pattern = doublestar.SplitPattern(rest)
			g.folder = start + "/" + g.folder
		}
	}
	g.folded = fold(g.pattern)

	const mostAlternatives = 4096
	alternatives := 1
	for _, group := range strings.Split(g.pattern, "{")[1:] {
		alternatives = min(alternatives*(1+strings.Count(group, ",")), mostAlternatives+1)
	}
	g.Tangled = alternatives > mostAlternatives
	return g
}

// A name is one way to write a path, for a glob to match.
type name struct{ text, folded string }

func newName(text string) name { return name{norm.NFC.String(text), fold(text)} }

// globNames is what globs are tried on, worked out once a path.
type globNames struct {
	text, decoded string // cleaned
	// By reading: its absolute path, and then its paths from the project and the bases.
	readings [][]name
	all      string // every one of them in lower case, once a Screen has asked
}

func (v *View) globNames(p *Path) *globNames {
	if p.names != nil {
		return p.names
	}
	p.names = &globNames{text: cleanName(p.text)}
	if p.names.decoded = p.names.text; schemeOf(p.text) != "" {
		p.names.decoded = cleanName(lowerHost(unescape(p.text)))
	}
	for _, r := range p.readings {
		names := []name{newName(r.String())}
		for _, folder := range append([]string{v.place.Project}, v.place.Bases...) {
			if rest, inside := v.below(r.spot, folder); inside {
				names = append(names, newName(rest))
			}
		}
		p.names.readings = append(p.names.readings, slices.Compact(names))
	}
	return p.names
}

// Glob tells whether p matches one of the patterns. A relative pattern is tried
// on the text itself, and from the project and each base.
func (v *View) Glob(p *Path, globs []Glob) Answer {
	var relative, absolute, needsProject bool
	for _, g := range globs {
		if g.Tangled {
			return Tangled
		}
		relative, absolute = relative || g.folder == "", absolute || g.folder != ""
		needsProject = needsProject || strings.HasPrefix(g.folder, ProjectVar)
	}
	// A text that no relative pattern matches casts no doubt on an absolute one.
	if relative && absolute && v.Glob(p, slices.DeleteFunc(slices.Clone(globs), func(g Glob) bool { return g.folder == "" })) == Yes {
		return Yes
	}
	var t tally
	names := v.globNames(p)
	// The text speaks for itself unless it is only one way to write an absolute path.
	literal := p.Elsewhere() || relative && !isAbs(names.text) && !strings.HasPrefix(names.text, "~") && schemeOf(names.text) == ""
	t.add(slices.ContainsFunc(globs, func(g Glob) bool { return v.matchesText(g, names.text) }), !literal)
	if names.decoded != names.text {
		t.add(slices.ContainsFunc(globs, func(g Glob) bool { return v.matchesText(g, names.decoded) }), !literal)
	}
	for i, r := range p.readings {
		t.add(slices.ContainsFunc(globs, func(g Glob) bool { return v.matchesSpot(g, r.spot, names.readings[i]) }), r.faint)
	}
	if t.answer() == No && needsProject && v.place.Project == "" && len(p.readings) > 0 {
		return NoProject
	}
	return t.answer()
}

// cleanName cleans a path, or the path of a URL.
func cleanName(text string) string {
	text = norm.NFC.String(filepath.ToSlash(text))
	if scheme := schemeOf(text); scheme != "" && strings.HasPrefix(text[len(scheme):], "://") {
		host, rest, found := strings.Cut(text[len(scheme+"://"):], "/")
		if found {
			return scheme + "://" + host + path.Clean("/"+rest)
		}
		return text
	}
	if text == "" {
		return ""
	}
	return clean(text)
}

// lowerHost puts a URL's scheme and host in lower case.
func lowerHost(url string) string {
	scheme, rest, found := strings.Cut(url, "://")
	if !found {
		return url
	}
	host, _, _ := strings.Cut(rest, "/")
	return strings.ToLower(scheme+"://"+host) + rest[len(host):]
}

func (v *View) matchesText(g Glob, text string) bool {
	if g.folder == "" {
		return doublestar.MatchUnvalidated(g.pattern, text)
	}
	folder, ok := v.absolute(g.folder)
	rest, inside := strings.CutPrefix(v.fromHome(text), strings.TrimSuffix(clean(filepath.ToSlash(folder)), "/")+"/")
	return ok && inside && doublestar.MatchUnvalidated(g.pattern, rest)
}

func (v *View) matchesSpot(g Glob, s spot, names []name) bool {
	matches := func(n name) bool {
		return doublestar.MatchUnvalidated(g.pattern, n.text) ||
			(g.folded != g.pattern || n.folded != n.text) && doublestar.MatchUnvalidated(g.folded, n.folded) && v.ignoresCase(s.at)
	}
	switch {
	case g.folder != "":
		folder, ok := v.absolute(g.folder)
		rest, inside := v.below(s, folder)
		return ok && inside && matches(newName(rest))
	case strings.HasPrefix(g.pattern, "**"):
		return matches(names[0])
	}
	return slices.ContainsFunc(names[1:], matches)
}

// below returns the names that lead from a folder to s, if s is inside it.
func (v *View) below(s spot, folder string) (string, bool) {
	if folder == "" {
		return "", false
	}
	top, whole := v.key(v.locate(folder)), s.String()
	rest := whole
	for key := range v.upwards(s) {
		if key == top {
			return strings.TrimPrefix(whole[len(rest):], "/"), true
		}
		rest = parentOf(rest)
	}
	return "", false
}
