package suggest

import (
	"bytes"
	"path/filepath"
	"slices"
	"strings"
	"unicode"

	"github.com/seatbelt/seatbelt/proxy/gate"
	"github.com/seatbelt/seatbelt/redact"
	"github.com/seatbelt/seatbelt/schema"
	"github.com/seatbelt/seatbelt/schema/jsontree"
)

// A class is what an argument's values are, and so the operator that holds them in.
type class string

const (
	plain  class = ""
	folder class = "under"
	host   class = "host"
	exact  class = "oneOf" // a place that cannot be widened, such as the home folder
)

var (
	pathWords  = []string{"path", "paths", "file", "files", "filename", "filepath", "dir", "directory", "folder", "cwd", "root"}
	endWords   = []string{"source", "src", "destination", "dest", "dst", "from", "to", "target"} // paths, for a tool that works on files
	fileVerbs  = []string{"file", "dir", "folder", "move", "copy", "rename", "link"}
	urlWords   = []string{"url", "urls", "uri", "href"}
	proseWords = []string{"content", "contents", "text", "body", "message", "query", "title", "description", "pattern", "sql", "code", "id"}
)

// pathCharacters are what a text needs to lead out of the folder that it is read in.
const pathCharacters = `/\~:`

// An observation collects the shape of one call.
type observation struct {
	*Learner
	shape   *shape
	place   schema.Place
	secrets redact.Findings
	onFiles bool
}

// observe returns a call's shape, or false if no rule could hold it in.
func (l *Learner) observe(call *gate.Call) (*shape, bool) {
	o := observation{
		Learner: l, shape: &shape{calls: 1, args: map[string]*argument{}},
		place:   schema.Place{Bases: call.Place.Bases}, // with its project, every folder in it would be widened to that
		secrets: l.Simulator.Rulebook().Redactor.Find(call.Args, redact.All),
	}
	o.onFiles = slices.ContainsFunc(fileVerbs, func(verb string) bool { return strings.Contains(strings.ToLower(call.Name), verb) })
	return o.shape, o.walk(call.Args, "", "", false)
}

// walk notes the values at and below a selector, whose last key is name.
func (o *observation) walk(v jsontree.Value, selector, name string, inList bool) bool {
	switch v.Kind() {
	case jsontree.Object:
		for key, member := range v.Members() {
			name := key.Text()
			if name == "" || strings.ContainsAny(name, "*[]") || strings.Contains(name, ".") && selector != "" || !o.writable(name) {
				if o.namesPlace(member) {
					return false // no selector reaches it
				}
			} else if !o.walk(member, strings.TrimPrefix(selector+"."+name, "."), name, inList) {
				return false
			}
		}
	case jsontree.Array:
		for item := range v.Items() {
			if !o.walk(item, selector+"[*]", name, true) {
				return false
			}
		}
	case jsontree.String, jsontree.Bool:
		class, values := o.classify(v, lastWord(name))
		if class == plain && inList {
			values = nil // items may lack a key, which would fail the condition
		}
		if !o.note(selector, class, values) {
			return false
		}
		if arg := o.shape.args[selector]; arg != nil && class == plain {
			arg.prose = arg.prose || inList || v.Kind() != jsontree.String || len(v.Bytes()) == 0 || bytes.ContainsAny(v.Bytes(), pathCharacters)
		}
	}
	return true
}

func (o *observation) namesPlace(v jsontree.Value) bool {
	for inner := range v.All() {
		if class, _ := o.classify(inner, ""); class != plain {
			return true
		}
	}
	return false
}

func (o *observation) note(selector string, class class, values []string) bool {
	arg := o.shape.args[selector]
	if arg == nil {
		if len(o.shape.args) >= mostSelectors {
			return class == plain
		}
		arg = &argument{class: class, values: map[string]bool{}}
		o.shape.args[selector] = arg
	}
	if class == plain && (values == nil || arg.values == nil) {
		arg.values = nil
		return arg.class == plain
	}
	if arg.class != class || values == nil {
		return false
	}
	for _, value := range values {
		arg.values[value] = true
	}
	return len(arg.values) <= mostPlaces
}

// classify returns what a string or boolean is, and the values that would allow
// it: none if there are none that may be written.
func (o *observation) classify(v jsontree.Value, word string) (class, []string) {
	const longestPlace, longestChoice = 4 << 10, 40
	text := v.Bytes()
	pathy := slices.Contains(pathWords, word) || o.onFiles && slices.Contains(endWords, word)
	urly := slices.Contains(urlWords, word)
	var literal []string
	if len(text) <= longestPlace && o.secrets.In(v) == 0 && !redact.Lossy(v) {
		literal = []string{string(v.AppendCanonical(nil))}
	}
	if v.Kind() == jsontree.String && len(text) <= longestPlace && (pathy || urly || !slices.Contains(proseWords, word)) {
		if class, places := o.locate(string(text), pathy); class != plain && !redact.Partial(v) {
			if class == exact || slices.ContainsFunc(places, func(place string) bool { return !o.writable(place) }) {
				return exact, literal
			}
			return class, places
		}
	}
	switch {
	case v.Kind() == jsontree.String && (pathy || urly):
		return exact, literal
	case len(text) > longestChoice, slices.Contains(proseWords, word), strings.ContainsFunc(string(text), unicode.IsSpace):
		return plain, nil
	}
	return plain, literal
}

// locate returns the hosts or folders of a text. Under a name that promises a
// path, any text is one; otherwise it must look like it.
func (o *observation) locate(text string, pathy bool) (class, []string) {
	policy := o.Simulator.Rulebook().Policy
	if text == "" || !pathy && (!strings.ContainsAny(text, `/\`) || strings.Contains(text, "\n")) {
		return plain, nil
	}
	folders, hosts := policy.Locate(text, o.place)
	switch {
	case len(hosts) > 0 && strings.Contains(text, "://"):
		return host, hosts
	case len(folders) == 0 && pathy && !strings.Contains(text, ":"):
		text = "./" + text
		folders, _ = policy.Locate(text, o.place)
	}
	if slices.ContainsFunc(folders, o.tooWide) {
		folders, _ = policy.Locate(text+"/a.txt", o.place) // the file alone, as if it were a folder
	}
	switch {
	case len(folders) == 0:
		return plain, nil
	case slices.ContainsFunc(folders, o.tooWide):
		return exact, nil
	}
	return folder, folders
}

// tooWide reports whether a folder is the root, the home folder or between them.
func (l *Learner) tooWide(dir string) bool {
	return dir == filepath.Dir(dir) || within(l.env.UserHome, dir) || within(l.realHome, dir)
}

func within(path, dir string) bool {
	rel, err := filepath.Rel(dir, path)
	return err == nil && filepath.IsLocal(rel)
}

// lastWord returns the last word of a name in snake or camel case, in lower case.
func lastWord(name string) string {
	start := strings.LastIndexAny(name, "_-. ") + 1
	for i := len(name) - 1; i > start; i-- {
		if unicode.IsUpper(rune(name[i])) && unicode.IsLower(rune(name[i-1])) {
			start = i
		}
	}
	return strings.ToLower(name[start:])
}
