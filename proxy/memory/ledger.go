// Package memory holds what rules remember between calls: how often a limited
// rule has forwarded, which marks a client has set, and what each server's
// tools looked like.
//
// A [Ledger] from [Shared] and [Pins] live in seatbelt's home, where all of a
// user's proxies see them. One from [Scratch] is for replays.
package memory

import (
	"fmt"
	"maps"
	"time"

	"github.com/seatbelt/seatbelt/schema"
)

// A Ledger keeps limits and marks. It is safe for concurrent use.
type Ledger struct{ shelf shelf }

// A shelf is where a Ledger keeps its records. Changes are made under its lock.
type shelf interface {
	lock() (unlock func(), err error)
	// nthLatest returns when the nth latest counted call was made, or the zero time.
	nthLatest(counter string, n int) (time.Time, error)
	// count adds a call, and may forget all but the latest keep.
	count(counter string, at time.Time, keep int) (undo func(), err error)
	marks(client string) (map[string]Mark, error)
	setMarks(client string, marks map[string]Mark) error
}

// A Limit is a rule's limit, with the name that its calls are counted under.
type Limit struct {
	schema.Limit
	Counter string
	Rule    string
	Pos     schema.Pos
}

// A Mark records the first call that set it.
type Mark struct {
	Server string    `json:"server"`
	Tool   string    `json:"tool"`
	Time   time.Time `json:"time"`
}

// A Use is what forwarding one call would leave behind.
type Use struct {
	Client string
	Call   Mark
	Limits []Limit
	Marks  []string
}

// A LimitError says that a limit has no room for a call.
type LimitError struct {
	Limit Limit
	Wait  time.Duration
}

func (e *LimitError) Error() string {
	return fmt.Sprintf("the limit of %d per %s is reached; retry in %s", e.Limit.Calls, brief(e.Limit.Per), brief((e.Wait + time.Second - 1).Truncate(time.Second)))
}

// Marks returns the marks that a client has set, by name.
func (l *Ledger) Marks(client string) (map[string]Mark, error) { return l.shelf.marks(client) }

// Check returns a [*LimitError] if one of u's limits has no room now. It changes nothing.
func (l *Ledger) Check(u *Use) error {
	var longest *LimitError
	for _, limit := range u.Limits {
		oldest, err := l.shelf.nthLatest(limit.Counter, limit.Calls)
		if err != nil {
			return err
		}
		wait := oldest.Add(limit.Per).Sub(u.Call.Time)
		if !oldest.IsZero() && wait > 0 && (longest == nil || wait > longest.Wait) {
			longest = &LimitError{limit, wait}
		}
	}
	if longest == nil {
		return nil
	}
	return longest
}

// Commit checks u's limits, sets its marks, counts it and calls record, all in
// one step for every process. If anything fails, the call is not counted.
func (l *Ledger) Commit(u *Use, record func() error) error {
	if len(u.Limits)+len(u.Marks) == 0 {
		return record()
	}
	unlock, err := l.shelf.lock()
	if err != nil {
		return err
	}
	defer unlock()
	if err := l.Check(u); err != nil {
		return err
	}
	if err := l.mark(u); err != nil {
		return err
	}
	return l.count(u.Limits, u.Call.Time, record)
}

func (l *Ledger) count(limits []Limit, at time.Time, record func() error) error {
	if len(limits) == 0 {
		return record()
	}
	undo, err := l.shelf.count(limits[0].Counter, at, limits[0].Calls)
	if err != nil {
		return err
	}
	if err = l.count(limits[1:], at, record); err != nil {
		undo()
	}
	return err
}

func (l *Ledger) mark(u *Use) error {
	if len(u.Marks) == 0 {
		return nil
	}
	old, err := l.shelf.marks(u.Client)
	if err != nil {
		return err
	}
	marks := map[string]Mark{}
	for _, name := range u.Marks {
		marks[name] = u.Call
	}
	maps.Copy(marks, old) // a mark names the first call that set it
	if len(marks) == len(old) {
		return nil
	}
	return l.shelf.setMarks(u.Client, marks)
}

// brief writes a duration without its trailing zero units: 1h, not 1h0m0s.
func brief(d time.Duration) string {
	text := d.String()
	if d >= time.Minute && d%time.Minute == 0 {
		text = text[:len(text)-len("0s")]
	}
	if d >= time.Hour && d%time.Hour == 0 {
		text = text[:len(text)-len("0m")]
	}
	return text
}
