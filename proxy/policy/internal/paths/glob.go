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
	folder  string // what an absolute pattern starts with, as written; "" for a relative one
	pattern string // the rest
}

// NewGlob compiles a valid pattern.
func NewGlob(text string) Glob {
	text = norm.NFC.String(text)
	for _, start := range []string{ProjectVar, "~"} {
		if rest, ok := strings.CutPrefix(text, start); ok && (rest == "" || rest[0] == '/') {
			folder, pattern := doublestar.SplitPattern(rest)
			return Glob{start + "/" + folder, pattern}
		}
	}
	if isAbs(text) {
		folder, pattern := doublestar.SplitPattern(text)
		return Glob{folder, pattern}
	}
	return Glob{pattern: strings.TrimPrefix(text, "./")}
}

// Tangled reports whether g has so many {a,b} groups that a match could take too long to try.
func (g Glob) Tangled() bool {
	const mostAlternatives = 4096
	alternatives := 1
	for _, group := range strings.Split(g.pattern, "{")[1:] {
		if alternatives *= 1 + strings.Count(group, ","); alternatives > mostAlternatives {
			return true
		}
	}
	return false
}

// Glob tells whether p matches one of the patterns. A relative pattern is tried
// on the text itself, and from the project and each base.
func (v *View) Glob(p *Path, globs []Glob) Answer {
	if slices.ContainsFunc(globs, Glob.Tangled) {
		return Tangled
	}
	var t tally
	text := cleanName(p.text)
	// The text speaks for itself unless it is only one way to write an absolute path.
	literal := p.Elsewhere() || !isAbs(text) && !strings.HasPrefix(text, "~") && schemeOf(text) == "" &&
		slices.ContainsFunc(globs, func(g Glob) bool { return g.folder == "" })
	t.add(slices.ContainsFunc(globs, func(g Glob) bool { return v.matchesText(g, text) }), !literal)
	if p.Elsewhere() && strings.Contains(text, "%") { // a URL
		decoded := cleanName(unescape(p.text))
		t.add(slices.ContainsFunc(globs, func(g Glob) bool { return v.matchesText(g, decoded) }), false)
	}
	for _, r := range p.readings {
		t.add(slices.ContainsFunc(globs, func(g Glob) bool { return v.matchesSpot(g, r.spot) }), r.faint)
	}
	needsProject := func(g Glob) bool { return strings.HasPrefix(g.folder, ProjectVar) }
	if t.answer() == No && len(p.readings) > 0 && v.place.Project == "" && slices.ContainsFunc(globs, needsProject) {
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

func (v *View) matchesText(g Glob, text string) bool {
	if g.folder == "" {
		return doublestar.MatchUnvalidated(g.pattern, text)
	}
	folder, ok := v.absolute(g.folder)
	if strings.HasPrefix(text, "~/") {
		text = filepath.ToSlash(v.env.Abs(text))
	}
	rest, inside := strings.CutPrefix(text, strings.TrimSuffix(clean(filepath.ToSlash(folder)), "/")+"/")
	return ok && inside && doublestar.MatchUnvalidated(g.pattern, rest)
}

func (v *View) matchesSpot(g Glob, s spot) bool {
	matches := func(name string) bool {
		return doublestar.MatchUnvalidated(g.pattern, norm.NFC.String(name)) ||
			doublestar.MatchUnvalidated(fold(g.pattern), fold(name)) && v.ignoresCase(s.at)
	}
	from := func(folder string) bool {
		rest, inside := v.below(s, v.key(v.locate(folder)))
		return inside && matches(rest)
	}
	switch {
	case g.folder != "":
		folder, ok := v.absolute(g.folder)
		return ok && from(folder)
	case strings.HasPrefix(g.pattern, "**"):
		return matches(s.String())
	}
	return v.place.Project != "" && from(v.place.Project) || slices.ContainsFunc(v.place.Bases, from)
}

// below returns the names that lead from the folder with this key to s, if s is inside it.
func (t *tree) below(s, folder spot) (string, bool) {
	whole := s.String()
	rest := whole
	for key := range t.upwards(s) {
		if key == folder {
			return strings.TrimPrefix(whole[len(rest):], "/"), true
		}
		rest = parentOf(rest)
	}
	return "", false
}
