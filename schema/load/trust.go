package load

import (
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

func parseTrust(env schema.Env, text []byte) (list trustList, err error) {
	at := schema.Pos{File: trustFile(env)}
	err = json.Unmarshal(text, &list)
	switch {
	case list.Version > trustVersion:
		return trustList{}, schema.Problem{Pos: at, Message: "a newer seatbelt wrote this file, so no project counts as trusted; upgrade seatbelt"}
	case err != nil || list.Version != trustVersion:
		return trustList{}, schema.Problem{Pos: at, Message: `this file is damaged, so no project counts as trusted; delete it, and run "seatbelt trust" in each project`}
	}
	return list, nil
}

func (l *loader) trusts(project string) (bool, error) {
	path := trustFile(l.env)
	file := l.inputs.read(path, maxFileSize)
	if file.missing {
		return false, nil
	}
	if err := file.problem(path); err != nil {
		return false, err
	}
	list, err := parseTrust(l.env, []byte(file.text))
	resolved := l.inputs.look(func() reading { return reading{text: realPath(project)} })
	return slices.Contains(list.Projects, resolved.text), err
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
			if list, err = parseTrust(env, old); err != nil {
				return nil, err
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
