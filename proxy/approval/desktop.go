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
	denials   int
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
	if d.denials++; a != deny {
		d.denials = 0
	}
	if a == "" && ctx.Err() == nil || d.denials >= mostDenials {
		d.dismissed = time.Now()
	}
	return a, err
}
