package proxy

import (
	"cmp"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/seatbelt/seatbelt/schema"
	"github.com/seatbelt/seatbelt/schema/jsontree"
)

// Place returns where a server's calls are made. A local server may resolve a
// relative path against its working folder or any folder on its command line.
func Place(server schema.Server, env schema.Env) schema.Place {
	place := schema.Place{Project: env.Project()}
	if server.URL != "" {
		return place
	}
	env.Dir = cmp.Or(server.Cwd, env.Dir)
	place.Bases = []string{env.Dir}
	for _, arg := range server.Args {
		_, value, _ := strings.Cut(arg, "=") // --root=DIR
		for _, word := range []string{arg, value} {
			place = withBase(place, env.Abs(word))
		}
	}
	return place
}

// withBase adds a folder to a place's bases, without changing the place given.
func withBase(place schema.Place, dir string) schema.Place {
	if info, err := os.Stat(dir); err == nil && info.IsDir() && !slices.Contains(place.Bases, dir) {
		place.Bases = append(slices.Clip(place.Bases), dir)
	}
	return place
}

// noteRoots adds the client's roots to the bases, if result lists any. Earlier
// ones stay: a server may keep them, as the reference server does when it
// cannot use the new ones.
func (r *relay) noteRoots(result jsontree.Value) {
	for root := range result.Get("roots").Items() {
		path := root.Get("uri").Text()
		if u, err := url.Parse(path); err == nil && u.Scheme == "file" {
			path = u.Path
			if drive := strings.TrimPrefix(path, "/"); filepath.VolumeName(drive) != "" {
				path = drive
			}
		}
		r.mu.Lock()
		if local := len(r.place.Bases) > 0; local {
			r.place = withBase(r.place, r.proxy.Env.Abs(path))
		}
		r.mu.Unlock()
	}
}
