// Package install puts a client's servers behind seatbelt, and takes them out again.
//
// A [Selection] finds the configs. [Install] and [Uninstall] plan an edit to one
// without touching it, and check the planned text by reading it back; only then
// do they write. [Inspect] says what a config leaves guarded.
package install

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/seatbelt/seatbelt/install/clients"
	"github.com/seatbelt/seatbelt/schema"
	"github.com/seatbelt/seatbelt/schema/store"
)

// Options say how to install.
type Options struct {
	Policy  string         // an absolute path to write as --policy, or ""
	From    *schema.Config // generate an entry for each of its servers, and wrap nothing
	Gateway bool           // move servers behind one entry
	Remote  bool           // also wrap remote servers that may need a login
	DryRun  bool
}

// Install puts the servers of one config behind seatbelt. If it fails, the config is as it was.
func Install(env schema.Env, file clients.File, o Options) (*Plan, error) {
	launcher := findLauncher(env, file)
	plan, err := run(env, file, o.DryRun, func(old state) (*Plan, error) {
		p, err := newPlanner(env, old, o)
		if err != nil {
			return nil, err
		}
		p.command = launcher.path
		plan, err := p.install(old)
		if err != nil || !plan.new.runs(launcher.path) {
			return plan, err
		}
		if launcher.note != "" && plan.Changed() {
			plan.Notes = append(plan.Notes, launcher.note)
		}
		if o.DryRun {
			return plan, nil
		}
		return plan, launcher.place()
	})
	if err == nil {
		plan.options = o
	}
	return plan, err
}

// Uninstall takes seatbelt out of one config. If it fails, the config is as it was.
func Uninstall(env schema.Env, file clients.File, dryRun bool) (*Plan, error) {
	plan, err := run(env, file, dryRun, uninstall)
	if err == nil && !dryRun {
		err = record{}.write(env, file)
	}
	return plan, err
}

func newPlanner(env schema.Env, old state, o Options) (p *planner, err error) {
	file := old.config.File
	p = &planner{eligibility: newEligibility(env, old.config, o.Remote), file: file, gateway: o.Gateway}
	if o.From != nil {
		o.Policy, p.generating, p.moved = o.From.File, true, map[string]bool{}
		for _, server := range o.From.Servers {
			e := clients.Entry{Name: server.Name, URL: server.URL}
			if server.URL == "" {
				e.Words = append([]string{server.Command}, server.Args...)
			}
			p.from = append(p.from, e)
		}
		for _, e := range old.entries() {
			if w := e.Wrapper(); generated(w) {
				source := w.Flag("--policy").Value
				_, err := os.Stat(launchEnv(env, file, e).Abs(expandOrKeep(env, file, source)))
				p.moved[source] = errors.Is(err, fs.ErrNotExist)
			}
		}
	}
	if p.serversPath, err = written(file, clients.ServersFile(file.Path)); err != nil && o.Gateway {
		return nil, err
	}
	p.policy, err = written(file, o.Policy)
	return p, err
}

// written returns a path as a config is to name it. One that a project shares gets no personal path.
func written(file clients.File, path string) (string, error) {
	if file.Project == "" || path == "" {
		return path, nil
	}
	rel, err := filepath.Rel(file.Project, path)
	if err != nil || !filepath.IsLocal(rel) {
		return "", fmt.Errorf("%s is shared, so it cannot name %s, which is outside the project; move that file into %s", file.Path, path, file.Project)
	}
	return file.Client.ProjectPrefix + filepath.ToSlash(rel), nil
}

// read returns a config's state on disk.
func read(env schema.Env, file clients.File) (s state, err error) {
	if s.text, err = store.Read(file.Path); err != nil {
		return s, err
	}
	if s.serversText, err = store.Read(clients.ServersFile(file.Path)); err != nil {
		return s, err
	}
	if s.record, err = readRecord(recordPath(env, file)); err != nil {
		return s, err
	}
	return s, s.parse(file)
}

// runs reports whether any of a state's entries runs a program.
func (s state) runs(program string) bool {
	for _, e := range s.entries() {
		if e.Wrapper() != nil && e.Words[0] == program {
			return true
		}
	}
	return false
}
