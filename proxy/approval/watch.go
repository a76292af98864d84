package approval

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"slices"
	"strings"

	"github.com/seatbelt/seatbelt/redact"
)

// Watch asks about each call that waits, oldest first, until ctx or the
// terminal's input ends. While it runs, proxies count on it for an answer.
func (b Board) Watch(ctx context.Context, t *Terminal) error {
	b.sweep()
	release, err := b.hold(newID(), watching)
	if err != nil {
		return err
	}
	defer release()
	t.listen()
	t.say("Watching for calls that need approval. Press Ctrl-C to stop.")
	var problem string
	for {
		records, err := b.records(waiting)
		if err != nil && err.Error() != problem {
			problem = err.Error()
			t.say(redact.Visible(problem))
		}
		if len(records) > 0 {
			if err := b.review(ctx, t, records[0], len(records)-1); err != nil {
				return err
			}
		}
		select {
		case <-t.ended:
			return nil
		default:
		}
		if !pause(ctx, pollInterval) {
			return nil
		}
	}
}

// review asks about one call for as long as it waits.
func (b Board) review(ctx context.Context, t *Terminal, r record, others int) error {
	if others > 0 {
		r.Sheet.Title += fmt.Sprintf(" (%d more waiting)", others)
	}
	a, err := b.askWhile(ctx, t, r, waiting)
	if a == "" {
		if b.state(r.ID) == missed {
			t.say("To let it through late, run: seatbelt approve " + r.ID)
		}
		return err
	}
	if _, err := b.deliver(t, r, a); errors.Is(err, errGone) {
		t.say(err.Error())
	} else if err != nil {
		return err
	}
	if a == connection || a == always {
		pause(ctx, dialogGap) // for the proxies to release the calls that this covers
	}
	return nil
}

var errGone = errors.New("too late: the call was cancelled, or answered elsewhere")

// Answer asks about one call, waiting or missed, and shows its arguments at
// length. It reports whether the person approved.
func (b Board) Answer(ctx context.Context, t *Terminal, id string) (approved bool, err error) {
	id = strings.ToLower(id)
	r, err := b.read(id, waiting)
	if errors.Is(err, fs.ErrNotExist) {
		r, err = b.read(id, missed)
	}
	if b.state(id) == "" {
		return false, fmt.Errorf("no call has the id %q: it was answered or cancelled, or ten minutes have passed; have the agent try again", id)
	}
	if err != nil {
		return false, err
	}
	if r.Missed {
		r.Sheet.withhold(connection)
	}
	if r.Sheet.Whole != nil {
		// The brief form comes last, so that it is what stays in view.
		t.say("The arguments at length:\n\n    " + strings.Join(r.Sheet.Whole, "\n    "))
		r.Sheet.Whole = nil
	}
	a, err := b.askWhile(ctx, t, r, waiting, missed)
	if a == "" {
		return false, err
	}
	return b.deliver(t, r, a)
}

// askWhile withdraws the question when the call leaves the given states. It
// then returns no answer and no error, as it does when the person leaves.
func (b Board) askWhile(ctx context.Context, t *Terminal, r record, states ...string) (answer, error) {
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	go func() {
		for pause(ctx, pollInterval/2) && slices.Contains(states, b.state(r.ID)) {
		}
		stop()
	}()
	a, err := t.ask(ctx, r.Sheet, r.ID)
	if errors.Is(err, io.EOF) || errors.Is(err, context.Canceled) {
		err = nil
	}
	return a, err
}

// deliver hands an answer to the waiting call or, once that has been denied, keeps it for the next.
func (b Board) deliver(t *Terminal, r record, a answer) (approved bool, err error) {
	const again = " Tell the agent to repeat the call."
	var said string
	switch state := b.state(r.ID); {
	case state == waiting && b.move(r.ID, waiting, r.ID, string(a)) == nil:
		said = map[answer]string{deny: "Denied.", once: "Allowed once.", connection: "Allowed until that connection ends.", always: "Always allowed."}[a]
	case b.state(r.ID) != missed:
		return false, errGone
	case a == deny:
		said, err = "Denied.", os.Remove(b.path(r.ID, missed))
	case a == always:
		if err = b.approvals.add(r.Grants); err == nil {
			said, err = "Always allowed."+again, os.Remove(b.path(r.ID, missed))
		}
	default:
		said, err = "Allowed once, within ten minutes."+again, b.move(r.ID, missed, r.Key, granted)
	}
	if err != nil {
		return false, err
	}
	t.say(said)
	return a != deny, nil
}
