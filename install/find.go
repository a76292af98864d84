package install

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/seatbelt/seatbelt/install/clients"
	"github.com/seatbelt/seatbelt/schema"
)

// A Selection says which configs a command is about. The zero one is every client's.
type Selection struct {
	Client  string // an ID, or ""
	File    string // as typed, or ""
	Project bool   // the project's shared files, in place of the user's own
}

// Files are the configs that a [Selection] finds.
type Files struct {
	Chosen []clients.File
	Shared []clients.File // the project's, which the selection leaves alone
	// Unreadable holds the errors of records whose configs may be missing from Chosen.
	Unreadable error
}

// ToInstall returns the configs to install into. With create, those include
// the config that a client which is present does not have yet.
func (s Selection) ToInstall(env schema.Env, create bool) (files Files, err error) {
	if s.File != "" {
		file, err := s.named(env, create)
		if file.Project != "" && !s.Project {
			return Files{Shared: []clients.File{file}}, err
		}
		return Files{Chosen: []clients.File{file}}, err
	}
	all, err := s.clients(env)
	for _, c := range all {
		own := c.Files(env)
		found := slices.DeleteFunc(slices.Clone(own), func(f clients.File) bool { return !exists(f.Path) })
		present := slices.DeleteFunc(slices.Clone(own), func(f clients.File) bool {
			dir := filepath.Dir(f.Path)
			return !exists(f.Path) && (dir == filepath.Clean(env.UserHome) || !exists(dir))
		})
		if create && len(found) == 0 {
			if found = present; len(found) == 0 && s.Client != "" {
				found = own[:1]
			}
		}
		shared, ok := c.Shared(env.Project())
		switch {
		case !s.Project:
			files.Chosen = append(files.Chosen, found...)
			if ok && exists(shared.Path) {
				files.Shared = append(files.Shared, shared)
			}
		case ok && (exists(shared.Path) || create && len(found) > 0):
			files.Chosen = append(files.Chosen, shared)
		}
	}
	return files, err
}

// ToUninstall returns the selected configs with every other that install has changed.
func (s Selection) ToUninstall(env schema.Env) (Files, error) {
	files, err := s.ToInstall(env, false)
	if err != nil || s.Project {
		return files, err
	}
	if s.File != "" || !exists(recordsDir(env)) {
		// Nothing says who changed the project's files.
		files.Chosen, files.Shared = append(files.Chosen, files.Shared...), nil
		return files, nil
	}
	changed, unreadable := recorded(env)
	files.Unreadable = unreadable
	only, _ := clients.Named(s.Client)
	for _, file := range changed {
		same := func(other clients.File) bool { return key(other) == key(file) }
		if (s.Client == "" || only.ID == file.Client.ID) && exists(file.Path) && !slices.ContainsFunc(files.Chosen, same) {
			files.Chosen, files.Shared = append(files.Chosen, file), slices.DeleteFunc(files.Shared, same)
		}
	}
	return files, nil
}

func (s Selection) clients(env schema.Env) ([]clients.Client, error) {
	if s.Project && env.Project() == "" {
		return nil, errors.New("--project needs a project; run it in the project's folder")
	}
	if s.Client == "" {
		return clients.All(), nil
	}
	c, err := clients.Named(s.Client)
	switch {
	case err != nil:
		return nil, err
	case len(c.Files(env)) == 0:
		return nil, fmt.Errorf("seatbelt does not know where the client %q keeps its config; name the file with --client-config", c.ID)
	case s.Project && c.ProjectFile == "":
		return nil, fmt.Errorf("%s has no project config; leave out --project", c.Name)
	}
	return []clients.Client{c}, nil
}

func (s Selection) named(env schema.Env, create bool) (file clients.File, err error) {
	file = clients.FileAt(env, s.File)
	if !create && !exists(file.Path) {
		return file, fmt.Errorf("there is no file %s", file.Path)
	}
	if r, _ := readRecord(recordPath(env, file)); r.Client != "" {
		file.Project, s.Client = r.Project, cmp.Or(s.Client, r.Client)
	}
	if s.Client != "" {
		file.Client, err = clients.Named(s.Client)
	}
	if s.Project {
		file.Project = cmp.Or(file.Project, filepath.Dir(file.Path))
	}
	return file, err
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}
