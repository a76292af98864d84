package paths

import (
	"os/user"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"unicode"
	"unsafe"

	"github.com/go-json-experiment/json"
)

// A Path is a string with everything that a server could take it for.
type Path struct {
	text     string
	readings []reading
	// Some server could take it for what is no place on this machine: a URL,
	// running text, or a file on the server's own machine.
	elsewhere bool
	blank     bool

	answers [4]answered // the latest tests
	tests   int
	names   *globNames // nil until a glob is tried
}

// A reading is one place that a string could name.
type reading struct {
	spot
	key spot
	// A faint reading is far-fetched, or only a link on the way. It can put in
	// doubt that a path is outside a folder, but never that it is inside.
	faint bool
}

// Read returns the readings of a string. The text must not change before the view is closed.
func (v *View) Read(text []byte) *Path {
	if len(text) > longestName {
		p := v.long[&text[0]]
		if p == nil {
			if v.long == nil {
				v.long = map[*byte]*Path{}
			}
			// No copy, since most long texts are dismissed at a glance. The tree copies the names that it keeps.
			p = v.read(unsafe.String(&text[0], len(text)))
			v.long[&text[0]] = p
		}
		return p
	}
	p := v.paths[string(text)]
	if p == nil {
		if p = v.read(string(text)); !v.Full() {
			v.paths[p.text] = p
			v.size += 1 + len(text)/128
		}
	}
	return p
}

// Full reports whether the view has stopped keeping Paths. Its caller should
// then read a text again too: a Path takes fifty times the room of a short one.
func (v *View) Full() bool {
	const mostPaths = 1 << 17
	return len(v.paths) >= mostPaths
}

func (v *View) read(text string) *Path {
	p := &Path{text: text}
	trimmed := strings.TrimFunc(text, isSpace)
	unquoted := strings.TrimFunc(trimmed, isSpaceOrQuote)
	p.blank = unquoted == ""
	v.interpret(p, text, false)
	if trimmed != text {
		v.interpret(p, trimmed, false)
	}
	if unquoted != trimmed {
		v.interpret(p, unquoted, false)
	}
	if cut, _, found := strings.Cut(unquoted, "\x00"); found { // where a server written in C stops
		v.interpret(p, cut, true)
	}
	// Python's FastMCP takes a list that is written inside a string.
	var items []string
	if strings.HasPrefix(trimmed, "[") && strings.HasSuffix(trimmed, "]") && json.Unmarshal([]byte(trimmed), &items) == nil {
		for _, item := range items {
			if item != "" {
				v.interpret(p, item, false)
			}
		}
	}
	return p
}

func isSpace(r rune) bool { return unicode.IsSpace(r) || r == '\ufeff' || '\x1c' <= r && r <= '\x1f' }

func isSpaceOrQuote(r rune) bool { return r == '"' || r == '\'' || isSpace(r) }

// interpret adds the readings of a text as a URI, as a path and with its start expanded.
func (v *View) interpret(p *Path, text string, faint bool) {
	scheme := schemeOf(text)
	if strings.EqualFold(scheme, "file") {
		for _, s := range fileURI(text[len("file:"):]) {
			v.expand(p, s.text, faint || s.faint)
		}
		v.add(p, text, faint, true)
		return
	}
	if scheme != "" && strings.HasPrefix(text[len(scheme):], "://") {
		p.elsewhere = true
		v.add(p, text, faint, true)
		return
	}
	v.expand(p, text, faint)
}

// expand adds the readings of a path that may start with ~ or a variable.
func (v *View) expand(p *Path, text string, faint bool) {
	for _, s := range localForms(text, onWindows, v.env.Dir) {
		first, _, _ := strings.Cut(s.text[:min(len(s.text), longestName)], "/")
		dir := filepath.ToSlash(v.meaning(first))
		if dir != "" {
			v.add(p, dir+s.text[len(first):], faint || s.faint, false)
		}
		v.add(p, s.text, faint || s.faint, dir != "" && first[0] == '~')
	}
}

// meaning returns what the first name of a path stands for, or "" if only for itself.
func (v *View) meaning(name string) string {
	switch {
	case name == "~":
		return v.env.UserHome
	case strings.HasPrefix(name, "~") && !strings.ContainsFunc(name, unicode.IsSpace):
		if name[1:] == filepath.Base(v.env.UserHome) {
			return v.env.UserHome
		}
		v.watcher = nil // nothing watches the list of users
		if u, err := user.Lookup(name[1:]); err == nil {
			return u.HomeDir
		}
	case strings.HasPrefix(name, "$"), strings.HasPrefix(name, "%") && strings.HasSuffix(name, "%"):
		if value := v.env.Get(strings.Trim(name, "${}%")); filepath.IsAbs(value) {
			return value
		}
	}
	return ""
}

// add adds the places that a path leads to. A literal one has a first name, such
// as ~ or https:, that means something else: it counts only where a file has
// that name, or where .. cancels it.
func (v *View) add(p *Path, text string, faint, literal bool) {
	bases := v.place.Bases
	if isAbs(text) {
		bases = []string{""}
	}
	if len(bases) == 0 || tooLong(text) {
		p.elsewhere = p.elsewhere || !faint && !literal
		return
	}
	first, _, _ := strings.Cut(text, "/")
	take := func(base, text string) {
		w := v.walk(base, text) // the base does not count if the text is absolute
		end := w.end()
		switch {
		case literal && len(w.tail) > 0 && w.tail[0] == first && end.at == v.locate(base).at:
		case strings.ContainsAny(end.tail, "\r\n"):
			p.elsewhere = p.elsewhere || !faint && !literal
		default:
			p.note(reading{spot: end, key: v.key(end), faint: faint})
			for _, link := range w.links { // a tool that moves or deletes acts on a final link itself
				p.note(reading{spot{at: link}, spot{at: link.file}, faint || link != w.final})
			}
		}
	}
	for _, base := range bases {
		base = filepath.ToSlash(base)
		take(base, text)
		// The kernel takes .. after following a link, and most libraries before.
		if strings.Contains(text, "..") {
			take(base, clean(text))
			take(base, clean(join(base, text)))
		}
	}
}

func (p *Path) note(r reading) {
	const recent = 32 // a reading noted twice does no harm
	if !slices.Contains(p.readings[max(0, len(p.readings)-recent):], r) {
		p.readings = append(p.readings, r)
	}
}

// clean is path.Clean, except that it keeps a Windows volume whole.
func clean(text string) string {
	volume := len(filepath.VolumeName(text))
	return text[:volume] + path.Clean(text[volume:])
}
