package paths

import (
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/text/unicode/norm"
)

// mostLinks bounds the work on one path. Kernels stop sooner, but not every server leaves links to the kernel.
const mostLinks = 1024

// A spot is a place in the file system, whether or not anything is there.
type spot struct {
	at   *node  // the last thing on the way that exists
	tail string // the names after it, joined by slashes
}

func (s spot) String() string { return join(s.at.path, s.tail) }

// key returns what s shares with every other spelling of the same place.
func (t *tree) key(s spot) spot {
	tail := norm.NFC.String(s.tail)
	if folded := fold(tail); folded != tail && t.ignoresCase(s.at) {
		tail = folded
	}
	return spot{s.at.file, tail}
}

// A walk follows a path as the kernel does, and goes on by name where nothing exists yet.
type walk struct {
	view  *View
	at    *node
	tail  []string
	links []*node // every link on the way
	open  []*node // those still being followed, where to meet one again is a loop
	final *node   // the link that the last name is, if it is one
}

// walk follows a path, with forward slashes, that is absolute or starts from base.
func (v *View) walk(base, path string) walk {
	w := walk{view: v}
	if !isAbs(path) {
		w.follow(base)
		w.links = nil // the call did not name these
	}
	w.follow(path)
	return w
}

func (w *walk) follow(path string) {
	if isAbs(path) || w.at == nil {
		volume := filepath.VolumeName(path)
		w.at, w.tail = w.view.root(filepath.ToSlash(volume), w.view.mayLookAt(volume)), nil
		path = path[len(volume):]
	}
	w.final = nil
	for name := range strings.SplitSeq(path, "/") {
		if name != "" && name != "." {
			w.step(name)
		}
	}
}

func (w *walk) step(name string) {
	w.final = nil
	var next *node
	if name != ".." && len(w.tail) == 0 {
		next = w.view.child(w.at, name)
	}
	switch {
	case name == ".." && len(w.tail) > 0:
		w.tail = w.tail[:len(w.tail)-1]
	case name == "..":
		if w.at.parent != nil {
			w.at = w.at.parent
		}
	case next == nil:
		w.tail = append(w.tail, name)
	case next.target == "" || len(w.links) == mostLinks || slices.Contains(w.open, next):
		w.at = next
	default:
		w.links, w.open = append(w.links, next), append(w.open, next)
		w.follow(next.target)
		w.final, w.open = next, w.open[:len(w.open)-1]
	}
}

func (w *walk) end() spot {
	if len(w.tail) == 1 {
		return spot{w.at, w.tail[0]}
	}
	return spot{w.at, strings.Join(w.tail, "/")}
}

// locate returns where an absolute path of this system's own form leads.
func (v *View) locate(path string) spot {
	w := v.walk("", filepath.ToSlash(path))
	return w.end()
}

// mayLookAt keeps an agent from making Windows sign in to a share of its choosing.
func (v *View) mayLookAt(volume string) bool {
	const drive = len("C:")
	inUse := func(dir string) bool { return strings.EqualFold(filepath.VolumeName(dir), volume) }
	return len(volume) <= drive || inUse(v.env.UserHome) || inUse(v.place.Project) || slices.ContainsFunc(v.place.Bases, inUse)
}

func isAbs(path string) bool {
	return strings.HasPrefix(path, "/") || onWindows && filepath.IsAbs(path)
}
