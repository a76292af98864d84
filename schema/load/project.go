package load

import (
	"io/fs"
	"os"
	"path/filepath"

	"github.com/seatbelt/seatbelt/schema"
)

// ProjectFile returns where a project's policy is, or would be.
func ProjectFile(project string) string {
	return filepath.Join(project, ".mcp-seatbelt", "policy.yaml")
}

// Linked reports whether a project's policy, or its folder, is a link. Whoever
// made the project chose where that leads.
func Linked(project string) bool {
	for _, path := range []string{filepath.Dir(ProjectFile(project)), ProjectFile(project)} {
		if info, err := os.Lstat(path); err == nil && info.Mode()&(fs.ModeSymlink|fs.ModeIrregular) != 0 {
			return true
		}
	}
	return false
}

// projectPolicy adds a project's file, if it has one, to p.
func (l *loader) projectPolicy(project string, p *schema.Policies) error {
	path := ProjectFile(project)
	if path == UserFile(l.env) {
		return nil
	}
	p.Notes = append(p.Notes, overlooked(path)...)
	env := l.env // a look outlives the load, and must not keep l alive
	trust := l.inputs.look(func() reading { return readTrust(env, project) })
	if trust.failure != "" {
		p.Notes = append(p.Notes, schema.Problem{Pos: schema.Pos{File: trustFile(env)}, Message: "no project counts as trusted: " + trust.failure})
	}
	trusted := trust.text != ""
	role, limit := untrustedProject, int64(maxProjectSize)
	if trusted {
		role, limit = trustedProject, maxFileSize
	}
	file := l.inputs.look(func() reading {
		if !trusted && Linked(project) {
			return reading{failure: `it is reached through a link, which is followed only once you run "seatbelt trust"`}
		}
		return readFile(path, limit)
	})
	if file.missing {
		return nil
	}
	if err := file.problem(path); err != nil {
		return err
	}
	config, err := l.config(path, []byte(file.text), role)
	if err != nil {
		return err
	}
	p.Project, p.Trusted, p.Notes = config, trusted, append(p.Notes, config.Notes...)
	return nil
}
