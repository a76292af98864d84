// Package paths reads strings as the files that a server could take them for.
//
// [Disk.Open] gives a [View] for one call. [View.Read] turns a string into a
// [Path], with all its readings, and [View.Under] and [View.Glob] test that.
// Files are compared by identity, not by name, so letter case, short names,
// hard links and second mounts need no rules of their own.
package paths

import (
	"slices"
	"strings"
	"sync"

	"github.com/seatbelt/seatbelt/schema"
)

const (
	// A watcher takes one of the user's few inotify instances, and makes the
	// process slower to exit, so only a busy process gets one.
	callsBeforeWatching = 32
	mostRemembered      = 1 << 14
)

// A Disk is this machine's file system. It is safe for concurrent use.
//
// What one call has looked up serves the next only if the kernel confirms that
// no folder involved has changed since.
type Disk struct {
	env schema.Env

	mu      sync.Mutex // held while a View of tree is open
	calls   int
	watcher *watcher // nil if there is none
	tree    *tree
	views   map[string]*View // of tree, by place
	last    *View
}

// NewDisk returns the file system as a user with this environment sees it.
func NewDisk(env schema.Env) *Disk { return &Disk{env: env} }

// A View is the file system during one call. It is for one goroutine.
type View struct {
	*tree
	env   schema.Env
	place schema.Place
	disk  *Disk // to unlock, or nil

	paths   map[string]*Path
	long    map[*byte]*Path // this call's texts that are too long to keep, by address
	folders map[*Folders]*resolved
}

// Open returns a view for a call made at a place. The caller must close it.
func (d *Disk) Open(place schema.Place) *View {
	if !d.mu.TryLock() { // rather than wait for a call that may be slow
		return newView(newTree(nil), d.env, place)
	}
	if d.calls++; d.calls == callsBeforeWatching {
		d.watcher = newWatcher()
	}
	if d.watcher != nil && d.watcher.changed() || d.tree == nil {
		d.tree, d.views, d.last = newTree(d.watcher), map[string]*View{}, nil
	}
	if d.last != nil && d.last.place.Project == place.Project && slices.Equal(d.last.place.Bases, place.Bases) {
		return d.last
	}
	key := place.Project + "\x00" + strings.Join(place.Bases, "\x00")
	if d.last = d.views[key]; d.last == nil {
		d.last = newView(d.tree, d.env, place)
		d.last.disk, d.views[key] = d, d.last
		d.tree.size += 64
	}
	return d.last
}

func newView(t *tree, env schema.Env, place schema.Place) *View {
	place.Bases = slices.Clone(place.Bases)
	return &View{tree: t, env: env, place: place, paths: map[string]*Path{}, folders: map[*Folders]*resolved{}}
}

// Close ends the call. Its Paths must not be used again.
func (v *View) Close() {
	d := v.disk
	if d == nil {
		return
	}
	v.long = nil
	if v.watcher == nil || v.size > mostRemembered {
		d.tree, d.views, d.last = nil, nil, nil
	}
	d.mu.Unlock()
}
