package approval

import (
	"bytes"
	"crypto/sha256"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/seatbelt/seatbelt/schema"
	"github.com/seatbelt/seatbelt/schema/store"
)

// A scope is what one lasting answer covers.
type scope struct {
	ServerID   string      `json:"serverId"`
	Kind       schema.Kind `json:"kind"`
	Tool       string      `json:"tool"`
	RuleDigest string      `json:"ruleDigest"`
	// Target is a project, folder or host. An empty one covers only calls that name none.
	Target string `json:"target"`
}

// A grant is a scope, with the names that a person knows it by.
type grant struct {
	scope
	Server string `json:"server"`
	Rule   string `json:"rule"`
}

// An Approval is a stored "always".
type Approval struct {
	ID string `json:"id"`
	grant
	Granted time.Time `json:"granted"`
}

// Subject names the tool and server, in words that are safe to show.
func (a Approval) Subject() string { return describe(a.Kind, a.Tool, a.Server) }

// Approvals are the user's standing approvals. They are safe for concurrent use.
type Approvals struct {
	path string
	last atomic.Pointer[decoded]
}

// decoded is the file's content with the scopes in it.
type decoded struct {
	data   []byte
	scopes map[scope]bool
}

// NewApprovals returns the approvals in seatbelt's home. It touches no file.
func NewApprovals(env schema.Env) *Approvals {
	return &Approvals{path: filepath.Join(env.Home(), "approvals.json")}
}

const approvalsVersion = 1

type approvalsFile struct {
	Version   int        `json:"version"`
	Approvals []Approval `json:"approvals"`
}

// List returns the approvals, oldest first.
func (s *Approvals) List() ([]Approval, error) {
	data, err := store.Read(s.path)
	if err != nil {
		return nil, err
	}
	return s.decode(data)
}

// scopes reads the file every time, so that a revocation counts at once, and decodes it only if it has changed.
func (s *Approvals) scopes() (map[scope]bool, error) {
	data, err := store.Read(s.path)
	if err != nil {
		return nil, err
	}
	if last := s.last.Load(); last != nil && bytes.Equal(last.data, data) {
		return last.scopes, nil
	}
	list, err := s.decode(data)
	if err != nil {
		return nil, err
	}
	scopes := make(map[scope]bool, len(list))
	for _, a := range list {
		scopes[a.scope] = true
	}
	s.last.Store(&decoded{data, scopes})
	return scopes, nil
}

// Revoke removes the approvals with these ids, or with the id "all" every one,
// and returns them. If an id is unknown it removes nothing.
func (s *Approvals) Revoke(ids []string) (revoked []Approval, err error) {
	err = s.update(func(list []Approval) (kept []Approval, err error) {
		unknown := slices.DeleteFunc(slices.Clone(ids), func(id string) bool { return strings.EqualFold(id, "all") })
		all := len(unknown) < len(ids)
		for _, a := range list {
			names := func(id string) bool { return strings.EqualFold(id, a.ID) }
			if all || slices.ContainsFunc(ids, names) {
				revoked, unknown = append(revoked, a), slices.DeleteFunc(unknown, names)
			} else {
				kept = append(kept, a)
			}
		}
		if len(unknown) > 0 {
			return nil, fmt.Errorf(`no standing approval has the id %q; see "seatbelt approve --list"`, unknown[0])
		}
		return kept, nil
	})
	return revoked, err
}

func (s *Approvals) add(grants []grant) error {
	return s.update(func(list []Approval) ([]Approval, error) {
		for _, g := range grants {
			if !slices.ContainsFunc(list, func(a Approval) bool { return a.scope == g.scope }) {
				sum := sha256.Sum256(fmt.Appendf(nil, "%q", g.scope))
				list = append(list, Approval{fmt.Sprintf("%x", sum[:idBytes]), g, time.Now().UTC().Truncate(time.Second)})
			}
		}
		return list, nil
	})
}

func (s *Approvals) update(change func([]Approval) ([]Approval, error)) error {
	return store.Update(s.path, func(old []byte) ([]byte, error) {
		list, err := s.decode(old)
		if err != nil {
			return nil, err
		}
		if list, err = change(list); err != nil {
			return nil, err
		}
		data, err := json.Marshal(approvalsFile{approvalsVersion, list}, jsontext.WithIndent("  "), jsontext.AllowInvalidUTF8(true))
		return append(data, '\n'), err
	})
}

func (s *Approvals) decode(data []byte) ([]Approval, error) {
	data = bytes.TrimSpace(bytes.TrimPrefix(data, []byte("\uFEFF")))
	if len(data) == 0 {
		return nil, nil
	}
	var file approvalsFile
	err := json.Unmarshal(data, &file)
	switch {
	case file.Version > approvalsVersion:
		return nil, fmt.Errorf("%s is from a newer seatbelt; upgrade, or delete the file to be asked again", s.path)
	case err != nil || file.Version != approvalsVersion:
		return nil, fmt.Errorf("%s is damaged; delete the file to be asked again", s.path)
	}
	return file.Approvals, nil
}
