package suggest

import (
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode"

	"github.com/seatbelt/seatbelt/redact"
	"github.com/seatbelt/seatbelt/schema/jsontree"
)

// A class is what an argument's values are, and so the operator that holds them in.
type class string

const (
	plain     class = ""
	folder    class = "under"
	farPath   class = "glob" // a relative path in a repository or on another machine
	host      class = "host"
	statement class = "matches" // of SQL, by its first word
	exact     class = "oneOf"   // what cannot be widened, such as the home folder or a command
)

// An argument is known by the last word of its name.
var (
	pathWords  = []string{"path", "paths", "file", "files", "filename", "filepath", "dir", "directory", "folder", "cwd", "root"}
	endWords   = []string{"source", "src", "destination", "dest", "dst", "from", "to", "target"} // paths, for a tool that works on files
	fileVerbs  = []string{"file", "dir", "folder", "move", "copy", "rename", "link"}
	urlWords   = []string{"url", "urls", "uri", "href"}
	codeWords  = []string{"command", "cmd", "script", "code", "function", "sql"} // they can reach any path or host
	storeWords = []string{"repo", "repository", "bucket"}                        // they hold the call's paths
	ownerWords = []string{"owner", "org", "organization", "database"}
	nameWords  = []string{"branch", "ref", "head", "tag", "labels", "selector"} // no paths, for all their slashes
	proseWords = []string{"content", "contents", "text", "body", "message", "query", "title", "description", "pattern", "id"}
	sqlVerbs   = strings.Fields("select with explain show describe values pragma insert update delete merge replace create alter drop truncate " +
		"grant revoke begin commit rollback set use call copy vacuum analyze")
)

const (
	// pathCharacters are what a text needs to lead out of the folder that it is read in.
	pathCharacters = `/\~:`
	// leavesItsFolder matches every path but one that plainly goes down from where it starts.
	leavesItsFolder = `^[^\p{L}\w.]|(^|/)\.\.(/|$)|[:\\]`
)

var (
	leaves       = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(leavesItsFolder) })
	plainURL     = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^[a-zA-Z][a-zA-Z0-9+-]*://[^/\\][^\\]*$`) })
	oneStatement = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(statementOf(`[a-z]+`)) })
)

func statementOf(verbs string) string { return `(?i)^\s*(` + verbs + `)\b[^;]*;?\s*$` }

// A sighting is what one value is, and the values of an operator that would
// allow it: none if there are none that may be written.
type sighting struct {
	class  class
	values []string
	// The values are the folders of a relative path with several bases, so most of them were never used.
	loose bool
}

// classify looks at a string or boolean, under a name whose last word is given.
func (o *observation) classify(v jsontree.Value, word string) sighting {
	const longest, longestChoice = 4 << 10, 40
	literal := func(class class) sighting {
		if len(v.Bytes()) > longest || o.secrets.In(v) != 0 || redact.Lossy(v) || strings.Contains(v.Text(), unescapable) {
			return sighting{class: class}
		}
		return sighting{class: class, values: []string{string(v.AppendCanonical(nil))}}
	}
	is := func(words []string) bool { return slices.Contains(words, word) }
	if v.Kind() != jsontree.String {
		return literal(plain)
	}
	text, pathy := v.Text(), is(pathWords) || o.onFiles && is(endWords)
	if word == "sql" || word == "statement" || word == "query" && looksLikeSQL(text) {
		if m := oneStatement().FindStringSubmatch(text); m != nil && !redact.Partial(v) {
			return sighting{class: statement, values: []string{strings.ToLower(m[1])}}
		}
		return literal(exact)
	}
	switch {
	case is(codeWords):
		return literal(exact)
	case is(proseWords):
		return sighting{}
	case len(text) <= longest && !is(nameWords) && !redact.Partial(v):
		found := o.locate(text, pathy)
		if found.class == exact || slices.ContainsFunc(found.values, func(place string) bool { return !o.writable(place) || !found.class.takes(place) }) {
			return literal(exact)
		}
		if found.class != plain {
			return found
		}
	}
	switch {
	case pathy, is(urlWords), (is(storeWords) || is(ownerWords)) && o.secrets.In(v) == 0 && !redact.Lossy(v):
		return literal(exact)
	case len(text) > longestChoice, strings.ContainsFunc(text, unicode.IsSpace):
		return sighting{}
	}
	return literal(plain)
}

// takes reports whether the class's operator would accept a place, and read it as that place alone.
func (c class) takes(place string) bool {
	odd := func(r rune) bool { return r == '*' || r != ' ' && !unicode.IsPrint(r) }
	if c == host {
		odd = func(r rune) bool { return !strings.ContainsRune("abcdefghijklmnopqrstuvwxyz0123456789.:_-", r) }
		if strings.Contains("."+place+".", "..") {
			return false
		}
	}
	if c == farPath {
		place = strings.TrimSuffix(place, "/**")
	}
	return place == strings.TrimSpace(place) && !strings.ContainsFunc(place, odd) && !strings.Contains(place, "://")
}

func looksLikeSQL(text string) bool {
	for first := range strings.FieldsSeq(text) {
		return slices.Contains(sqlVerbs, strings.ToLower(strings.Trim(first, "(;"))) || strings.HasPrefix(first, "--") || strings.HasPrefix(first, "/*")
	}
	return false
}

// locate returns the hosts or folders of a text. Under a name that promises a
// path, any text is one; otherwise it must look like it.
func (o *observation) locate(text string, pathy bool) sighting {
	if text == "" || strings.ContainsAny(text, "\r\n") || !pathy && !strings.ContainsAny(text, `/\`) {
		return sighting{}
	}
	relative := !filepath.IsAbs(text) && !strings.ContainsAny(text[:1], "/~") && !strings.Contains(text, ":")
	if pathy && relative && (o.inStore || len(o.place.Bases) == 0) && !leaves().MatchString(text) {
		if path.Clean(text) == "." {
			return sighting{class: exact}
		}
		return sighting{class: farPath, values: []string{globOf(text)}}
	}
	policy, loose := o.Simulator.Rulebook().Policy, relative && len(o.place.Bases) > 1
	spelt := text
	if pathy && !leaves().MatchString(text) {
		spelt = "./" + text // a bare word would count only where it names a file
	}
	folders, hosts := policy.Locate(spelt, o.place)
	if len(folders) == 0 && pathy && relative {
		folders, _ = policy.Locate("./"+text, o.place)
	}
	switch {
	case len(folders)+len(hosts) > 0 && strings.Trim(text, ` "'`) != text: // servers differ on whether to trim it
		return sighting{class: exact}
	case len(hosts) > 0 && plainURL().MatchString(text):
		return sighting{class: host, values: hosts}
	case len(folders)+len(hosts) > 0 && strings.Contains(text, "://") && !strings.HasPrefix(text, "file://"),
		len(folders) > 0 && loose && leaves().MatchString(text):
		return sighting{class: exact}
	}
	if slices.ContainsFunc(folders, o.tooWide) {
		folders, _ = policy.Locate(spelt+"/a.txt", o.place) // the file alone, as if it were a folder
	}
	switch {
	case len(folders) == 0:
		return sighting{}
	case slices.ContainsFunc(folders, o.tooWide):
		return sighting{class: exact}
	}
	return sighting{folder, folders, loose}
}

// globOf returns a pattern for a relative path's folder or, if it has none, for the path alone.
func globOf(text string) string {
	text = strings.Map(func(r rune) rune {
		if strings.ContainsRune("*[]{}", r) {
			return '?'
		}
		return r
	}, path.Clean(text))
	if dir := path.Dir(text); dir != "." {
		return dir + "/**"
	}
	return text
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
