package paths

import (
	"path"
	"path/filepath"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/seatbelt/seatbelt/proxy/policy/internal/literals"
)

// Clues returns things that every path has which g matches: texts in lower
// case without a slash, and the folder that g starts from.
func (g Glob) Clues() (clues []string) {
	if g.Tangled || !isASCII(g.pattern) { // other letters may change or merge when they are folded
		return nil
	}
	// Only what comes before the first group, class or escape and after the last is read.
	plain := g.folded
	if first := strings.IndexAny(plain, `{[\`); first >= 0 {
		plain = plain[:first] + "/" + plain[strings.LastIndexAny(plain, `{[\]}`)+1:]
	}
	clues = strings.FieldsFunc(plain, func(r rune) bool { return r == '/' || r == '*' || r == '?' })
	if name := path.Base(g.folder); isASCII(name) && strings.Trim(name, "./~") != "" && !strings.Contains(name, ProjectVar) && !onWindows {
		clues = append(clues, g.folder)
	}
	return clues
}

func isASCII(text string) bool {
	return !strings.ContainsFunc(text, func(r rune) bool { return r >= utf8.RuneSelf })
}

// A Screen rules out many globs at once, by one clue of each. It must not change once it is in use.
type Screen struct {
	texts        literals.Set
	folders      Folders
	needsProject bool
}

// Add adds a glob by one of its clues.
func (s *Screen) Add(g Glob, clue string) {
	s.needsProject = s.needsProject || strings.HasPrefix(g.folder, ProjectVar)
	if strings.Contains(clue, "/") {
		s.folders.Paths = append(s.folders.Paths, clue)
		clue = strings.ToLower(path.Base(clue)) // for a text that matches but names no file
	}
	s.texts.Add(clue, false)
}

// MayMatch is false only if [View.Glob] is No for each of the screen's globs.
func (v *View) MayMatch(p *Path, s *Screen) bool {
	names := v.globNames(p)
	if names.all == "" {
		all := slices.Compact([]string{names.text, names.decoded, v.fromHome(names.decoded), v.fromHome(names.text)})
		for _, r := range names.readings {
			all = append(all, r[0].text)
		}
		joined := strings.Join(slices.Compact(all), "/")
		if names.all = strings.ToLower(joined); !isASCII(joined) {
			names.all += "/" + fold(joined)
		}
	}
	return literals.MayHold(names.all, &s.texts) || s.needsProject && v.place.Project == "" || s.folders.Paths != nil && v.Under(p, &s.folders) != No
}

func (v *View) fromHome(text string) string {
	if strings.HasPrefix(text, "~/") {
		return filepath.ToSlash(v.env.Abs(text))
	}
	return text
}
