package schema

import (
	"cmp"
	"os"
	"slices"
	"strings"
)

// A Place is where a call is made: what its paths are read against.
type Place struct {
	// Project is the value of ${project}, or "" if that is unknown.
	Project string `json:"project,omitzero"`
	// Bases are the folders that a relative path may start from. With none,
	// as for a remote server, a relative path names nothing on this machine.
	Bases []string `json:"bases,omitzero"`
}

// Place returns where a server's calls are made. A local server may resolve a
// relative path against its working folder or any folder on its command line.
func (e Env) Place(server Server) Place {
	place := Place{Project: e.Project()}
	if server.URL != "" {
		return place
	}
	e.Dir = cmp.Or(server.Cwd, e.Dir)
	place.Bases = []string{e.Dir}
	for _, arg := range server.Args {
		_, value, _ := strings.Cut(arg, "=") // --root=DIR
		place = place.With(e.Abs(arg)).With(e.Abs(value))
	}
	return place
}

// With returns a place that also has dir as a base, if that is a folder.
func (p Place) With(dir string) Place {
	if info, err := os.Stat(dir); err == nil && info.IsDir() && !slices.Contains(p.Bases, dir) {
		p.Bases = append(slices.Clip(p.Bases), dir)
	}
	return p
}
