package approval

import (
	"context"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"
)

const (
	// dialogGap keeps a double click from reaching the next dialog, and lets a
	// lasting answer release the calls that it covers before they open one.
	dialogGap = 400 * time.Millisecond
	// mostDenials in a row are taken as a refusal of the whole queue.
	mostDenials = 3
)

// A desktop shows one dialog at a time, across all of the user's proxies.
type desktop struct {
	lock *flock.Flock
	find func(context.Context) *dialog

	turn chan struct{} // holds a token while a dialog is open; guards the fields below
	// dismissed is when the user last waved the queue away, or no dialog could
	// be shown. Calls from before then open none.
	dismissed time.Time
	// denials counts those in a row since the queue was last empty, which is judged by when a dialog last closed.
	denials int
	closed  time.Time
}

func newDesktop(b Board, find func(context.Context) *dialog) *desktop {
	return &desktop{lock: flock.New(filepath.Join(filepath.Dir(b.dir), "dialog.lock")), find: find, turn: make(chan struct{}, 1)}
}

// ask returns "" if there is no desktop, or if the dialog is closed without an answer.
func (d *desktop) ask(ctx context.Context, s sheet, id string) (answer, error) {
	queued := time.Now()
	select {
	case d.turn <- struct{}{}:
	case <-ctx.Done():
		return "", ctx.Err()
	}
	var dialog *dialog
	if !queued.Before(d.dismissed) && ctx.Err() == nil {
		if dialog = d.find(ctx); dialog == nil && ctx.Err() == nil {
			d.dismissed = time.Now()
		}
	}
	if dialog == nil {
		<-d.turn
		return "", nil
	}
	defer func() {
		time.AfterFunc(dialogGap, func() {
			_ = d.lock.Unlock()
			<-d.turn
		})
	}()
	if _, err := d.lock.TryLockContext(ctx, pollInterval/2); err != nil {
		return "", err
	}
	shown := time.Now()
	a, err := dialog.show(ctx, s.text(id), s.Offers)
	a = a.considered(time.Since(shown))
	if ctx.Err() == nil {
		d.note(a, queued)
	}
	return a, err
}

// note takes the answer to a call as a sign of whether the user wants the rest of the queue.
func (d *desktop) note(a answer, queued time.Time) {
	if a != deny || queued.After(d.closed) {
		d.denials = 0
	}
	if a == deny {
		d.denials++
	}
	if d.closed = time.Now(); a == "" || d.denials >= mostDenials {
		d.dismissed = d.closed
	}
}
