package load

import (
	"cmp"
	"context"
	"errors"
	"os"
	"path/filepath"
	"runtime/debug"
	"sync"
	"time"

	"github.com/seatbelt/seatbelt/schema"
)

// pollInterval is how often Watch looks at the files. An edit takes up to two
// of them to take effect.
const pollInterval = 200 * time.Millisecond

// A Source loads the policies in force, and follows their changes.
type Source struct {
	env   schema.Env
	named string // absolute, or ""

	mu     sync.Mutex
	inputs inputs // of the last load
}

// NewSource touches no file. named is the value of --policy, or "".
func NewSource(env schema.Env, named string) *Source {
	if named = cmp.Or(named, env.Get("SEATBELT_POLICY")); named != "" {
		named = env.Abs(named)
	}
	return &Source{env: env, named: named}
}

// UserFile returns where the user's own policy is, or would be.
func UserFile(env schema.Env) string { return filepath.Join(env.Home(), "policy.yaml") }

// BasePath returns the base policy's file, even if that is broken or missing.
func (s *Source) BasePath() string { return cmp.Or(s.named, UserFile(s.env)) }

// Load reads the policies as they are now.
func (s *Source) Load() (schema.Policies, error) {
	l := newLoader(s.env)
	policies, err := l.policies(s.named)
	s.mu.Lock()
	defer s.mu.Unlock()
	s.inputs = l.inputs
	return policies, err
}

// Watch calls changed with the result of a new load whenever anything that the
// last load read has changed, until ctx ends. Call Load first.
//
// A result is delivered only once its files have stayed the same for a whole
// interval: a file caught half-written may be valid, and lack its last rules.
func (s *Source) Watch(ctx context.Context, changed func(schema.Policies, error)) {
	ticker := time.NewTicker(pollInterval)
	defer ticker.Stop()
	// settle runs at the next quiet tick. It also returns the memory that loading
	// used, which an idle proxy would otherwise keep for minutes.
	settle := debug.FreeOSMemory
	for {
		select {
		case <-ctx.Done():
			return
		case <-ticker.C:
		}
		if s.stale() {
			policies, err := s.Load()
			settle = func() { changed(policies, err); debug.FreeOSMemory() }
			ticker.Reset(pollInterval)
		} else if settle != nil {
			settle()
			settle = nil
		}
	}
}

func (s *Source) stale() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.inputs.changed()
}

func (l *loader) policies(named string) (schema.Policies, error) {
	if named != "" {
		config, err := l.baseFile(named)
		if err != nil {
			return schema.Policies{}, err
		}
		return schema.Policies{Base: config, Named: true, Notes: config.Notes}, nil
	}
	var p schema.Policies
	var baseErr, projectErr error
	if p.Base, baseErr = l.userPolicy(); baseErr == nil {
		p.Notes = append(p.Notes, p.Base.Notes...)
	}
	p.Notes = append(p.Notes, overlooked(UserFile(l.env))...)
	if project := l.env.Project(); project != "" {
		projectErr = l.projectPolicy(project, &p)
	}
	if err := errors.Join(baseErr, projectErr); err != nil {
		return schema.Policies{}, err
	}
	if path := filepath.Join(l.env.Dir, "safenode-gateway.json"); exists(path) {
		p.Notes = append(p.Notes, schema.Problem{Pos: schema.Pos{File: path}, Message: "this file is not in force; to use it, add --config safenode-gateway.json"})
	}
	return p, nil
}

func (l *loader) userPolicy() (*schema.Config, error) {
	path := UserFile(l.env)
	file := l.inputs.read(path, maxFileSize)
	if file.missing {
		return l.starter()
	}
	if err := file.problem(path); err != nil {
		return nil, err
	}
	return l.config(path, []byte(file.text), base)
}

// overlooked notes the files beside a policy.yaml whose author may believe them to be in force.
func overlooked(policy string) (notes []schema.Problem) {
	for _, name := range []string{"policy.yml", "policy.json", "policy.cue"} {
		if path := filepath.Join(filepath.Dir(policy), name); exists(path) {
			notes = append(notes, schema.Problem{Pos: schema.Pos{File: path}, Message: "this file is not in force: only policy.yaml is found by itself; rename it, or name it with --policy"})
		}
	}
	return notes
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}
