package approval

import (
	"crypto/rand"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/gofrs/flock"

	"github.com/seatbelt/seatbelt/schema"
	"github.com/seatbelt/seatbelt/schema/store"
)

const (
	// grace is how long a missed call can be approved, and how long that approval then waits for the call.
	grace = 10 * time.Minute
	// pollInterval is how often one process looks for what another did.
	pollInterval = 100 * time.Millisecond
	idBytes      = 4
	callVersion  = 1
)

// The extensions of the files on the board. An answer's name is one too.
const (
	waiting  = "waiting"
	missed   = "missed"
	granted  = "granted"
	alive    = "alive"
	watching = "watching"
)

// A Board is the folder through which proxies and "seatbelt approve" share calls.
//
// A call is a file, and its state is the file's extension. Every change of
// state is a rename or a removal, so of two that race exactly one succeeds:
//
//	ID.waiting → ID.once, ID.deny, ...  answered; the proxy removes it
//	ID.waiting → ID.missed              denied for want of an answer
//	ID.missed  → KEY.granted            approved late; the identical call removes it
//
// A proxy holds a lock on ID.alive while the call waits, and a running approve
// on ID.watching. The system frees those when a process is killed.
type Board struct {
	dir       string
	approvals *Approvals
}

// NewBoard returns the board in seatbelt's home. It touches no file.
func NewBoard(env schema.Env) Board {
	return Board{filepath.Join(env.Home(), "asks"), NewApprovals(env)}
}

// A Call is a question on the board.
type Call struct {
	ID    string    `json:"id"`
	Asked time.Time `json:"asked"`
	// Summary is one line that is safe to show.
	Summary string `json:"summary"`
	// Missed says that the call waits no more, and that an approval is for its repeat.
	Missed bool `json:"missed"`
}

// A record is the content of a call's file.
type record struct {
	Version int `json:"version"`
	Call
	Key    string  `json:"key"`
	Sheet  sheet   `json:"sheet"`
	Grants []grant `json:"grants"`
}

func newID() string {
	var id [idBytes]byte
	_, _ = rand.Read(id[:]) // documented never to fail
	return hex.EncodeToString(id[:])
}

func (b Board) path(name, state string) string { return filepath.Join(b.dir, name+"."+state) }

// names returns the names of the files in a state.
func (b Board) names(state string) (names []string) {
	entries, _ := os.ReadDir(b.dir) // no folder, no calls
	for _, entry := range entries {
		if name, ok := strings.CutSuffix(entry.Name(), "."+state); ok {
			names = append(names, name)
		}
	}
	return names
}

// hold marks this process as present until release is called or it dies.
func (b Board) hold(name, state string) (release func(), err error) {
	if err := os.MkdirAll(b.dir, 0o700); err != nil {
		return nil, err
	}
	lock := flock.New(b.path(name, state))
	if err := lock.Lock(); err != nil {
		return nil, err
	}
	return func() {
		_ = lock.Unlock()
		_ = os.Remove(lock.Path())
	}, nil
}

// held reports whether a process is present. The probe is a shared lock, so
// that two probes never take each other for the holder.
func (b Board) held(name, state string) bool {
	lock := flock.New(b.path(name, state), flock.SetFlag(os.O_RDONLY))
	free, err := lock.TryRLock()
	_ = lock.Unlock()
	return err == nil && !free
}

func (b Board) watched() bool {
	return slices.ContainsFunc(b.names(watching), func(name string) bool { return b.held(name, watching) })
}

// fresh reports whether a file is there and was stamped within grace.
func (b Board) fresh(name, state string) bool {
	info, err := os.Stat(b.path(name, state))
	return err == nil && time.Since(info.ModTime()).Abs() < grace
}

// move changes a file's state, and starts its grace anew.
func (b Board) move(name, from, newName, to string) error {
	if err := os.Chtimes(b.path(name, from), time.Time{}, time.Now()); err != nil {
		return err
	}
	return os.Rename(b.path(name, from), b.path(newName, to))
}

// sweep removes what has expired, and what killed processes left.
func (b Board) sweep() {
	entries, _ := os.ReadDir(b.dir)
	for _, entry := range entries {
		name, state, _ := strings.Cut(entry.Name(), ".")
		if !b.fresh(name, state) && !b.held(name, alive) && !b.held(name, watching) {
			_ = os.Remove(filepath.Join(b.dir, entry.Name()))
		}
	}
}

// claim uses up the late approval of a call, if there is one.
func (b Board) claim(key string) bool {
	return b.fresh(key, granted) && os.Remove(b.path(key, granted)) == nil
}

// forget removes what is left of a call that has now been answered in the client.
func (b Board) forget(key string) {
	records, _ := b.records(missed)
	for _, r := range records {
		if r.Key == key {
			_ = os.Remove(b.path(r.ID, missed))
		}
	}
	b.claim(key)
}

// A posting is a waiting call, seen from its proxy. The zero one is a call that could not be posted.
type posting struct {
	board   Board
	id      string
	release func()
}

func (b Board) post(q *Question, s sheet) (posting, error) {
	id := newID()
	summary := describe(q.Kind, q.Tool, q.Server) + ", " + clip(s.Brief[0], nameLength)
	r := record{Version: callVersion, Call: Call{ID: id, Asked: time.Now().UTC(), Summary: summary}, Key: q.Key(), Sheet: s}
	if s.offered(string(always)) != "" {
		r.Grants = q.grants()
	}
	data, err := json.Marshal(r, jsontext.AllowInvalidUTF8(true))
	if err != nil {
		return posting{}, err
	}
	release, err := b.hold(id, alive)
	if err != nil {
		return posting{}, err
	}
	if err := store.Write(b.path(id, waiting), data); err != nil {
		release()
		return posting{}, err
	}
	return posting{b, id, release}, nil
}

func (p posting) answered() bool {
	if p.id == "" {
		return false
	}
	_, err := os.Stat(p.board.path(p.id, waiting))
	return errors.Is(err, fs.ErrNotExist)
}

// close takes the call off the board, or leaves it there as missed. If an
// answer came first, it returns that.
func (p posting) close(miss bool) answer {
	if p.id == "" {
		return ""
	}
	defer p.release()
	if miss && p.board.move(p.id, waiting, p.id, missed) == nil || os.Remove(p.board.path(p.id, waiting)) == nil {
		return ""
	}
	for _, a := range answers() {
		if os.Remove(p.board.path(p.id, string(a))) == nil {
			return a
		}
	}
	return ""
}

// state returns waiting, missed, or "" for a call that takes no answer.
func (b Board) state(id string) string {
	// A call is marked as missed before its lock is freed, so this order never overlooks one.
	if b.held(id, alive) {
		if _, err := os.Stat(b.path(id, waiting)); err == nil {
			return waiting
		}
	}
	if b.fresh(id, missed) {
		return missed
	}
	return ""
}

// read returns a call in a state. The error is fs.ErrNotExist if it has moved on.
func (b Board) read(id, state string) (r record, err error) {
	// On Windows only a file opened this way can be renamed meanwhile.
	f, err := os.OpenInRoot(b.dir, id+"."+state)
	if err != nil {
		return r, err
	}
	defer f.Close()
	data, err := io.ReadAll(f)
	if err != nil {
		return r, err
	}
	err = json.Unmarshal(data, &r)
	switch {
	case r.Version > callVersion:
		return r, fmt.Errorf("call %s is from a newer seatbelt; answer it with that one", id)
	case err != nil || r.ID != id || len(r.Sheet.Offers) == 0:
		return r, fmt.Errorf("%s is damaged; delete it, and have the agent try again", b.path(id, state))
	}
	r.Missed = state == missed
	return r, nil
}

// records returns the readable calls in a state, oldest first.
func (b Board) records(state string) (records []record, err error) {
	for _, id := range b.names(state) {
		if b.state(id) != state {
			continue
		}
		if r, readErr := b.read(id, state); readErr == nil {
			records = append(records, r)
		} else if !errors.Is(readErr, fs.ErrNotExist) {
			err = readErr
		}
	}
	slices.SortFunc(records, func(a, b record) int { return a.Asked.Compare(b.Asked) })
	return records, err
}

// Calls returns the calls that can be answered: the waiting, then the missed.
// With an error about one of them it still returns the others.
func (b Board) Calls() (calls []Call, err error) {
	for _, state := range []string{waiting, missed} {
		records, stateErr := b.records(state)
		for _, r := range records {
			calls = append(calls, r.Call)
		}
		err = errors.Join(err, stateErr)
	}
	return calls, err
}
