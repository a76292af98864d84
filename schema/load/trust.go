package load

import (
	"errors"
	"path/filepath"
	"slices"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/seatbelt/seatbelt/schema"
	"github.com/seatbelt/seatbelt/schema/store"
)

const trustVersion = 1

// A trustList is the content of trust.json. A project is known by its real
// path, so that a link that is later pointed elsewhere carries no trust along.
type trustList struct {
	Version  int      `json:"version"`
	Projects []string `json:"projects"`
}

func trustFile(env schema.Env) string { return filepath.Join(env.Home(), "trust.json") }

func parseTrust(text []byte) (list trustList, err error) {
	err = json.Unmarshal(text, &list)
	switch {
	case list.Version > trustVersion:
		return trustList{}, errors.New("a newer seatbelt wrote this file; upgrade seatbelt")
	case err != nil || list.Version != trustVersion:
		return trustList{}, errors.New(`this file is damaged; delete it, and run "seatbelt trust" in each project`)
	}
	return list, nil
}

// readTrust finds whether a project is trusted, in which case the text is not
// empty. So a change for another project is no change for this one.
func readTrust(env schema.Env, project string) reading {
	file := readFile(trustFile(env), maxFileSize)
	if file.missing || file.failure != "" {
		return reading{failure: file.failure}
	}
	list, err := parseTrust([]byte(file.text))
	if err != nil {
		return failed(err)
	}
	if slices.Contains(list.Projects, realPath(project)) {
		return reading{text: "trusted"}
	}
	return reading{}
}

func realPath(path string) string {
	if resolved, err := filepath.EvalSymlinks(path); err == nil {
		return resolved
	}
	return path
}

// SetTrust grants or revokes the user's trust in a project's folder, and
// reports whether that changed anything.
func SetTrust(env schema.Env, project string, trusted bool) (changed bool, err error) {
	project = realPath(project)
	err = store.Update(trustFile(env), func(old []byte) ([]byte, error) {
		list := trustList{Version: trustVersion}
		if old != nil {
			if list, err = parseTrust(old); err != nil {
				return nil, schema.Problem{Pos: schema.Pos{File: trustFile(env)}, Message: err.Error()}
			}
		}
		if changed = slices.Contains(list.Projects, project) != trusted; !changed {
			return old, nil
		}
		list.Projects = slices.DeleteFunc(list.Projects, func(listed string) bool { return listed == project })
		if trusted {
			list.Projects = append(list.Projects, project)
		}
		text, err := json.Marshal(list, jsontext.WithIndent("  "))
		return append(text, '\n'), err
	})
	return changed, err
}
