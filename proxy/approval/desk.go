package approval

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"sync"
	"sync/atomic"
	"time"

	"github.com/seatbelt/seatbelt/redact"
	"github.com/seatbelt/seatbelt/schema"
)

// mostWaiting bounds the calls that wait in one process.
const mostWaiting = 256

// Options say how a process may reach a person.
type Options struct {
	// Stdin and Stdout are the process's own, or nil. If both are a terminal, questions go there first.
	Stdin, Stdout *os.File
	// Stderr is told of a channel that fails and of files that cannot be used. It may be nil.
	Stderr io.Writer
	// NonInteractive denies whatever no standing approval covers.
	NonInteractive bool
}

// A Desk asks the questions of one process. It is safe for concurrent use.
type Desk struct {
	options  Options
	board    Board
	terminal *Terminal // nil if there is none
	desktop  *desktop
	waiting  atomic.Int32

	mu     sync.Mutex
	swept  time.Time
	warned string
}

// NewDesk returns a desk. It touches no file and looks for no display until it has a question.
func NewDesk(env schema.Env, o Options) *Desk {
	board := NewBoard(env)
	return &Desk{
		options:  o,
		board:    board,
		terminal: NewTerminal(o.Stdin, o.Stdout),
		desktop:  newDesktop(board, func(ctx context.Context) *dialog { return findDialog(ctx, env) }),
	}
}

// Input returns what to read protocol messages from, in place of Options.Stdin.
// That is Stdin itself, unless answers are typed there too. Call it at most once.
func (d *Desk) Input() io.Reader {
	if d.terminal == nil || d.options.NonInteractive {
		return d.options.Stdin
	}
	return d.terminal.share()
}

// warn reports a problem, unless it is the one just reported.
func (d *Desk) warn(what string, err error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if text := redact.Visible(what + ": " + err.Error()); text != d.warned && d.options.Stderr != nil {
		d.warned = text
		fmt.Fprintln(d.options.Stderr, "seatbelt:", text)
	}
}

func (d *Desk) post(q *Question, s sheet) posting {
	d.mu.Lock()
	if time.Since(d.swept) > time.Minute {
		d.swept = time.Now()
		d.board.sweep()
	}
	d.mu.Unlock()
	p, err := d.board.post(q, s)
	if err != nil {
		d.warn(`"seatbelt approve" cannot see a waiting call`, err)
	}
	return p
}

// A Connection asks for one client, and holds the answers that last until it ends.
// It is safe for concurrent use.
type Connection struct {
	desk    *Desk
	mu      sync.Mutex
	allowed map[scope]bool
}

// Connect returns a connection with no answers yet.
func (d *Desk) Connect() *Connection { return &Connection{desk: d, allowed: map[scope]bool{}} }

// Standing reports whether earlier answers cover every rule that asks, for
// every target. It changes nothing.
func (c *Connection) Standing(q *Question) (Outcome, bool) {
	grants := q.grants()
	if grants == nil {
		return Outcome{}, false
	}
	stored, err := c.desk.board.approvals.scopes()
	if err != nil {
		c.desk.warn("standing approvals are ignored", err)
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	shortest := always
	for _, g := range grants {
		switch {
		case stored[g.scope]:
		case c.allowed[g.scope]:
			shortest = connection
		default:
			return Outcome{}, false
		}
	}
	return shortest.by(byStanding), true
}

// Ask returns a person's answer to q, earlier or new, or a denial that says why
// there is none. elicit is nil if the client has no forms. The only errors are
// [ErrDeferred] and that of ctx, which outweighs any answer.
func (c *Connection) Ask(ctx context.Context, q *Question, elicit Elicit) (Outcome, error) {
	o, err := c.ask(ctx, q, elicit)
	if ctx.Err() != nil {
		return Outcome{}, ctx.Err()
	}
	if o.Approved && o.Channel != byStanding {
		o = c.remember(q, answer(o.Answer)).by(o.Channel)
	}
	return o, err
}

func (c *Connection) ask(ctx context.Context, q *Question, elicit Elicit) (Outcome, error) {
	d := c.desk
	if d.options.NonInteractive {
		if o, ok := c.Standing(q); ok {
			return o, nil
		}
		return Outcome{Answer: "non-interactive", Reason: "Seatbelt runs with --non-interactive and asks nobody. The user can allow the call in the policy, or remove that flag."}, nil
	}
	if q.Retry && elicit != nil {
		s := newSheet(q)
		if a, _ := elicit.ask(ctx, s, ""); a != "" {
			if s.Whole != nil {
				d.board.forget(q.Key())
			}
			return a.by(byElicitation), nil
		}
		elicit = nil
	}
	if o, ok := c.earlier(q); ok {
		return o, nil
	}
	defer d.waiting.Add(-1)
	if d.waiting.Add(1) > mostWaiting {
		return Outcome{Answer: "busy", Reason: fmt.Sprintf("%d calls are already waiting for the user. Try again when they have answered those.", mostWaiting)}, nil
	}
	return c.wait(ctx, q, elicit)
}

// earlier returns an approval that already covers q, or uses up a late one.
func (c *Connection) earlier(q *Question) (Outcome, bool) {
	if o, ok := c.Standing(q); ok {
		return o, true
	}
	if q.Moot != nil && q.Moot() {
		return once.by(ByPins), true
	}
	return once.by(byApprove), c.desk.board.claim(q.Key())
}

// wait tries the channels while the call is on the board, until either side has an answer.
func (c *Connection) wait(ctx context.Context, q *Question, elicit Elicit) (Outcome, error) {
	s := newSheet(q)
	p := c.desk.post(q, s)
	asking, stop := context.WithTimeout(ctx, q.Timeout)
	defer stop()

	var covered Outcome // by the answer to another call
	var polling sync.WaitGroup
	polling.Go(func() {
		defer stop()
		for pause(asking, pollInterval) && !p.answered() {
			if o, ok := c.earlier(q); ok {
				covered = o
				return
			}
		}
	})
	o, err := c.desk.reach(asking, s, p.id, elicit)
	timedOut := errors.Is(asking.Err(), context.DeadlineExceeded)
	stop()
	polling.Wait()

	if o.Answer == "" && covered.Approved {
		o, err = covered, nil
	}
	// A deferred form that points to "seatbelt approve" for its arguments needs the call to stay there.
	stays := o.Answer == "" && ctx.Err() == nil && (err == nil || s.Whole != nil)
	posted := s.offered(string(p.close(stays)))
	// Of two answers at the same moment, a denial wins.
	if posted == deny || posted != "" && o.Answer == "" {
		return posted.by(byApprove), nil
	}
	if o.Answer != "" || err != nil {
		return o, err
	}
	return unanswered(timedOut, q.Timeout, p.id), nil
}

// reach tries each channel in turn. It returns the zero Outcome if none gave an answer.
func (d *Desk) reach(ctx context.Context, s sheet, id string, elicit Elicit) (Outcome, error) {
	if d.terminal != nil {
		if a, _ := d.terminal.ask(ctx, s, id); a != "" {
			return a.by(byTerminal), nil
		}
	}
	if elicit != nil && ctx.Err() == nil {
		a, err := elicit.ask(ctx, s, id)
		if errors.Is(err, ErrDeferred) {
			return Outcome{}, err
		}
		if a != "" {
			return a.by(byElicitation), nil
		}
	}
	a, err := d.desktop.ask(ctx, s, id)
	if a != "" {
		return a.by(byDialog), nil
	}
	if err != nil && ctx.Err() == nil {
		d.warn("cannot ask with a dialog", err)
	}
	for id != "" && d.board.watched() && pause(ctx, pollInterval) {
	}
	return Outcome{}, nil
}

func unanswered(timedOut bool, timeout time.Duration, id string) Outcome {
	o := Outcome{Answer: "nobody", Reason: "Seatbelt could not get an answer from the user."}
	if timedOut {
		o = Outcome{Answer: "timeout", Reason: fmt.Sprintf("The user did not answer within %s.", timeout)}
	}
	if id == "" {
		o.Reason += " They can allow the call in the policy."
	} else {
		o.Reason += ` Ask them to run "seatbelt approve ` + id + `" in a terminal of their own within ten minutes, then repeat the identical call.`
	}
	return o
}

// remember keeps a lasting answer, and returns the answer that took effect.
func (c *Connection) remember(q *Question, a answer) answer {
	if a == always {
		err := c.desk.board.approvals.add(q.grants())
		if err == nil {
			return always
		}
		c.desk.warn(`"always" could not be saved, and counts as "once"`, err)
		return once
	}
	if a == connection {
		c.mu.Lock()
		defer c.mu.Unlock()
		for _, g := range q.grants() {
			c.allowed[g.scope] = true
		}
	}
	return a
}

// pause waits, and reports whether ctx lasted that long.
func pause(ctx context.Context, d time.Duration) bool {
	select {
	case <-ctx.Done():
	case <-time.After(d):
	}
	return ctx.Err() == nil
}
