package paths

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"syscall"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/cases"
	"golang.org/x/text/unicode/norm"
)

const (
	onWindows = runtime.GOOS == "windows"
	// After this many names that are not there, listing a folder is cheaper than asking for more.
	missesBeforeListing = 64
)

// A tree is the part of the file system that has been looked at. Each entry is looked up once.
type tree struct {
	watcher *watcher // nil once anything in the tree could change unnoticed
	roots   map[string]*node
	files   map[identity]*node
	size    int // how many things are remembered
}

// An identity is a file's device and number. The number 0 is unknown.
type identity struct{ device, number uint64 }

// A node is a file, folder or link that exists.
type node struct {
	parent *node
	path   string // with forward slashes, and no link before its last name
	file   *node  // the first node that was found to be this same file
	dir    bool
	target string // of a link

	children map[string]*node    // by the name asked for; nil if it is not there
	listing  map[string][]string // the names in it by their folded form; nil until listed
	unlisted bool                // listing it has failed
	misses   int
	caseless *bool
}

func newTree(w *watcher) *tree {
	return &tree{watcher: w, roots: map[string]*node{}, files: map[identity]*node{}}
}

// root returns the top folder of a volume, which is "" except on Windows.
// Unless look is set, nothing on the volume will be looked up.
func (t *tree) root(volume string, look bool) *node {
	volume = strings.Clone(strings.ToUpper(volume))
	n := t.roots[volume]
	if n != nil {
		return n
	}
	if look {
		n = t.stat(nil, volume+"/")
	}
	if n == nil {
		n = &node{path: volume + "/", caseless: new(true)}
		n.file = n
	}
	t.roots[volume] = n
	return n
}

// child returns what a name in a folder leads to, or nil.
func (t *tree) child(dir *node, name string) *node {
	if !dir.dir || len(name) > longestName {
		return nil
	}
	n, known := dir.children[name]
	if known {
		return n
	}
	t.enter(dir)
	// A Windows short name, with its ~, is in no listing.
	if dir.misses >= missesBeforeListing && t.list(dir) && dir.listing[fold(name)] == nil && !strings.Contains(name, "~") {
		return nil
	}
	if n = t.stat(dir, join(dir.path, name)); n == nil {
		dir.misses++
		n = t.equivalent(dir, name)
	}
	dir.children[strings.Clone(name)] = n
	t.size++
	return n
}

// enter must come before any look inside a folder, so that no change slips in between.
func (t *tree) enter(dir *node) {
	if dir.children == nil {
		dir.children = map[string]*node{}
		if t.watcher != nil && !t.watcher.watch(dir.path) {
			t.watcher = nil
		}
	}
}

func (t *tree) stat(parent *node, path string) *node {
	info, err := os.Lstat(path)
	if err != nil {
		if !errors.Is(err, fs.ErrNotExist) && !errors.Is(err, syscall.ENAMETOOLONG) && !errors.Is(err, syscall.EINVAL) {
			t.watcher = nil // a refusal can end without an event
		}
		return nil
	}
	n := &node{parent: parent, path: path, dir: info.IsDir()}
	if info.Mode()&(fs.ModeSymlink|fs.ModeIrregular) != 0 { // a Windows junction is irregular
		target, _ := os.Readlink(path)
		n.target = filepath.ToSlash(target)
	}
	id := identify(path, info)
	if n.file = t.files[id]; n.file == nil || id.number == 0 {
		n.file, t.files[id] = n, n
	}
	return n
}

// equivalent finds an entry whose name is the same text in another Unicode
// form, as the reference filesystem server does.
func (t *tree) equivalent(dir *node, name string) *node {
	// The Kelvin sign, the Greek question mark and the Greek varia normalise to ASCII.
	hasForms := func(r rune) bool { return r >= utf8.RuneSelf || r == 'K' || r == ';' || r == '`' }
	if !strings.ContainsFunc(name, hasForms) || !t.list(dir) {
		return nil
	}
	for _, entry := range dir.listing[fold(name)] {
		if entry != name && norm.NFC.String(entry) == norm.NFC.String(name) {
			return t.stat(dir, join(dir.path, entry))
		}
	}
	return nil
}

// list reports whether dir.listing can be relied on.
func (t *tree) list(dir *node) bool {
	if dir.listing != nil || dir.unlisted {
		return !dir.unlisted
	}
	names, err := t.names(dir, -1)
	if dir.unlisted = err != nil; dir.unlisted {
		t.watcher = nil
		return false
	}
	t.size += len(names) / 16
	dir.listing = make(map[string][]string, len(names))
	for _, name := range names {
		dir.listing[fold(name)] = append(dir.listing[fold(name)], name)
	}
	return true
}

func (t *tree) names(dir *node, most int) ([]string, error) {
	t.enter(dir)
	f, err := os.Open(dir.path + "/.") // which fails, and does not block, if a pipe has taken its place
	if err != nil {
		return nil, err
	}
	defer f.Close()
	return f.Readdirnames(most)
}

// ignoresCase reports whether names in n that differ only in letter case are
// the same. It tries that out on an entry of n, else of the nearest folder above.
func (t *tree) ignoresCase(n *node) bool {
	if n == nil {
		return runtime.GOOS != "linux"
	}
	if n.caseless == nil {
		n.caseless = new(t.tryCase(n))
	}
	return *n.caseless
}

func (t *tree) tryCase(n *node) bool {
	if n.dir {
		names, _ := t.names(n, 16)
		for _, name := range names {
			if swapped := strings.Map(swapCase, name); swapped != name {
				a, b := t.child(n, name), t.child(n, swapped)
				return a != nil && b != nil && a.file == b.file
			}
		}
	}
	return t.ignoresCase(n.parent)
}

func swapCase(r rune) rune {
	if r < utf8.RuneSelf && unicode.IsLetter(r) {
		return r ^ ('a' - 'A')
	}
	return r
}

// fold returns what all names share that some file system takes for the same.
func fold(name string) string {
	if isASCII(name) {
		return strings.ToLower(name)
	}
	return strings.Map(func(r rune) rune {
		if unicode.Is(unicode.Cf, r) {
			return -1 // HFS+ ignores joiners and marks of direction
		}
		return r
	}, norm.NFC.String(cases.Fold().String(strings.ToUpper(norm.NFC.String(name)))))
}

func join(dir, name string) string {
	if dir == "" || name == "" || strings.HasSuffix(dir, "/") {
		return dir + name
	}
	return dir + "/" + name
}
