package approval

import (
	"os"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"
)

func age(t *testing.T, path string) {
	t.Helper()
	must(t, os.Chtimes(path, time.Time{}, time.Now().Add(-grace-time.Second)))
}

// approveLate has a call denied for want of an answer, and then approves it.
func approveLate(t *testing.T, c *Connection, q *Question) {
	t.Helper()
	must(t, c.desk.board.move(idIn(t, ask(t, c, q, nil)), missed, q.Key(), granted))
}

func TestALateApprovalFitsOnlyTheIdenticalCall(t *testing.T) {
	t.Parallel()
	env := scratch(t)
	c := NewDesk(env, Options{}).Connect()
	approveLate(t, c, write(t))
	for _, change := range []func(*Question){
		func(q *Question) { q.Digest = "other" },
		func(q *Question) { q.Tool = "delete_file" },
		func(q *Question) { q.ServerID = "fs-2" },
		func(q *Question) { q.Targets = []string{"/etc"} },
		func(q *Question) { q.Asks = append(q.Asks, Ask{Digest: "rule-2"}) },
	} {
		q := write(t)
		change(q)
		wantOutcome(t, ask(t, c, q, nil), "nobody/")
	}
	wantOutcome(t, ask(t, NewDesk(env, Options{NonInteractive: true}).Connect(), write(t), nil), "non-interactive/")
	wantOutcome(t, ask(t, c, write(t), nil), "once/approve")
}

func TestALateApprovalIsUsedOnceAmongManyProxies(t *testing.T) {
	t.Parallel()
	env := scratch(t)
	approveLate(t, NewDesk(env, Options{}).Connect(), write(t))
	var approved atomic.Int32
	var all sync.WaitGroup
	for range 16 {
		outcome := askAside(t.Context(), NewDesk(env, Options{}).Connect(), write(t), nil)
		all.Go(func() {
			if outcome().Approved {
				approved.Add(1)
			}
		})
	}
	all.Wait()
	if approved.Load() != 1 {
		t.Fatalf("%d calls were approved", approved.Load())
	}
}

func TestTenMinutesEndAMissedCallAndALateApproval(t *testing.T) {
	t.Parallel()
	c := NewDesk(scratch(t), Options{}).Connect()
	b := c.desk.board
	approveLate(t, c, write(t))
	age(t, b.path(write(t).Key(), granted))
	o := ask(t, c, write(t), nil)
	wantOutcome(t, o, "nobody/")
	age(t, b.path(idIn(t, o), missed))
	if calls, err := b.Calls(); len(calls) > 0 || err != nil {
		t.Fatalf("got %v, %v", calls, err)
	}
}

func TestSweepingRemovesOnlyWhatIsDead(t *testing.T) {
	t.Parallel()
	b := NewBoard(scratch(t))
	live, err := b.post(write(t), newSheet(write(t)))
	must(t, err)
	killed, err := b.post(write(t), newSheet(write(t)))
	must(t, err)
	killed.release()
	stop, err := b.hold("watcher", watching)
	must(t, err)
	if calls, _ := b.Calls(); len(calls) != 1 || calls[0].ID != live.id {
		t.Fatalf("got %v, want only %s", calls, live.id)
	}
	for _, path := range []string{b.path(live.id, waiting), b.path(live.id, alive), b.path(killed.id, waiting), b.path("watcher", watching)} {
		age(t, path)
	}
	b.sweep()
	if left, _ := os.ReadDir(b.dir); len(left) != 3 || b.state(live.id) != waiting || !b.watched() {
		t.Fatalf("left %v", left)
	}
	stop()
	live.close(false)
	if left, _ := os.ReadDir(b.dir); len(left) > 0 || b.watched() {
		t.Fatalf("left %v", left)
	}
}

func TestAnAnswerThatRacesTheTimeOutIsNeverLost(t *testing.T) {
	t.Parallel()
	b := NewBoard(scratch(t))
	for range 40 {
		p, err := b.post(write(t), newSheet(write(t)))
		must(t, err)
		moved := make(chan bool)
		go func() { moved <- b.move(p.id, waiting, p.id, string(once)) == nil }()
		got := p.close(true)
		if delivered := <-moved; delivered != (got == once) || delivered == (b.state(p.id) == missed) {
			t.Fatalf("delivered: %t; the proxy got %q; the call is %q", delivered, got, b.state(p.id))
		}
	}
}

func TestUnreadableCallsAreReported(t *testing.T) {
	t.Parallel()
	for content, want := range map[string]string{`{"version":2}`: "from a newer seatbelt", `{"vers`: "is damaged; delete it", `{}`: "is damaged"} {
		c := NewDesk(scratch(t), Options{}).Connect()
		ask(t, c, write(t), nil)
		must(t, os.WriteFile(c.desk.board.path("0123abcd", missed), []byte(content), 0o600))
		if calls, err := c.desk.board.Calls(); len(calls) != 1 || err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s gives %v, %v", content, calls, err)
		}
	}
}
