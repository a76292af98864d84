package proxy

import (
	"net/url"
	"path/filepath"
	"strings"

	"github.com/seatbelt/seatbelt/schema/jsontree"
)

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
			r.place = r.place.With(r.proxy.Env.Abs(path))
		}
		r.mu.Unlock()
	}
}
