package approval

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/seatbelt/seatbelt/schema"
	"github.com/seatbelt/seatbelt/schema/jsontree"
)

// patience bounds every wait, so that a hang fails its test.
const patience = time.Minute

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func parse(t testing.TB, text string) jsontree.Value {
	t.Helper()
	v, err := jsontree.Parse([]byte(text))
	must(t, err)
	return v
}

func eventually(t *testing.T, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(patience); !holds(); time.Sleep(5 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("still waiting for %s", what)
		}
	}
}

// scratch returns a user with no display.
func scratch(t *testing.T) schema.Env {
	home := t.TempDir()
	return schema.Env{UserHome: home, Dir: home}
}

func question(t testing.TB, arguments string) *Question {
	v := parse(t, arguments)
	return &Question{
		Server: "fs", ServerID: "fs-1", Kind: schema.Tool, Tool: "write_file", Arguments: v, Digest: v.Digest(),
		Asks:    []Ask{{Label: "writes", Digest: "rule-1", Reason: "Writes need a look."}},
		Targets: []string{"/data/boat"}, Timeout: patience,
	}
}

func write(t testing.TB) *Question { return question(t, `{"path":"/data/boat/a.txt"}`) }

// replies is a client that gives one result after so long.
func replies(t *testing.T, result string, took time.Duration) Elicit {
	v := parse(t, result)
	return func(context.Context, []byte) (jsontree.Value, time.Duration, error) { return v, took, nil }
}

func picks(t *testing.T, a answer) Elicit {
	return replies(t, fmt.Sprintf(`{"action":"accept","content":{"answer":%q}}`, a), time.Second)
}

// silent is a client whose user is away.
func silent(ctx context.Context, _ []byte) (jsontree.Value, time.Duration, error) {
	<-ctx.Done()
	return jsontree.Value{}, 0, ctx.Err()
}

func ask(t *testing.T, c *Connection, q *Question, elicit Elicit) Outcome {
	t.Helper()
	o, err := c.Ask(t.Context(), q, elicit)
	must(t, err)
	return o
}

// askAside asks in the background. The function waits for the outcome.
func askAside(ctx context.Context, c *Connection, q *Question, elicit Elicit) func() Outcome {
	done := make(chan Outcome, 1)
	go func() {
		o, err := c.Ask(ctx, q, elicit)
		if err != nil {
			o.Answer = err.Error()
		}
		done <- o
	}()
	return func() Outcome { return <-done }
}

// wantOutcome compares an outcome with "answer/channel".
func wantOutcome(t *testing.T, o Outcome, want string) {
	t.Helper()
	approves := o.Answer == "once" || o.Answer == "connection" || o.Answer == "always"
	if o.Answer+"/"+o.Channel != want || o.Approved != approves {
		t.Fatalf("got %+v, want %s", o, want)
	}
}

func waitForCalls(t *testing.T, b Board, n int) (records []record) {
	t.Helper()
	eventually(t, fmt.Sprint(n, " waiting calls"), func() bool {
		records, _ = b.records(waiting)
		return len(records) == n
	})
	return records
}

func idIn(t *testing.T, o Outcome) string {
	t.Helper()
	match := regexp.MustCompile(`"seatbelt approve ([0-9a-f]{8})"`).FindStringSubmatch(o.Reason)
	if match == nil {
		t.Fatalf("no id in %+v", o)
	}
	return match[1]
}

func TestOnlyAnOfferedAnswerInTheFormApproves(t *testing.T) {
	t.Parallel()
	const fast, slow = 10 * time.Millisecond, 2 * time.Second
	for _, c := range []struct {
		result string
		took   time.Duration
		want   string
	}{
		{`{"action":"accept","content":{"answer":"once"}}`, fast, "once/elicitation"},
		{`{"action":"accept","content":{"answer":"connection"}}`, slow, "connection/elicitation"},
		{`{"action":"accept","content":{"answer":"always"}}`, slow, "always/elicitation"},
		{`{"action":"accept","content":{"answer":"deny"}}`, slow, "deny/elicitation"},
		{`{"action":"decline"}`, slow, "deny/elicitation"},
		{`{"action":"decline","content":{"answer":"once"}}`, slow, "deny/elicitation"},
		{`{"action":"decline"}`, fast, "nobody/"},
		{`{"action":"accept","content":{"answer":"deny"}}`, fast, "nobody/"},
		{`{"action":"cancel","content":{"answer":"once"}}`, slow, "nobody/"},
		{`{"action":"accept"}`, slow, "nobody/"},
		{`{"action":"accept","content":{}}`, slow, "nobody/"},
		{`{"action":"accept","content":{"answer":""}}`, slow, "nobody/"},
		{`{"action":"accept","content":{"answer":true}}`, slow, "nobody/"},
		{`{"action":"accept","content":{"answer":["once"]}}`, slow, "nobody/"},
		{`{"content":{"answer":"once"}}`, slow, "nobody/"},
		{`null`, slow, "nobody/"},
	} {
		for _, retry := range []bool{false, true} {
			t.Run(fmt.Sprint(c.result, c.took, retry), func(t *testing.T) {
				q := write(t)
				q.Retry = retry
				wantOutcome(t, ask(t, NewDesk(scratch(t), Options{}).Connect(), q, replies(t, c.result, c.took)), c.want)
			})
		}
	}
}

func TestLastingAnswersKeepToTheirScope(t *testing.T) {
	t.Parallel()
	for _, a := range []answer{connection, always} {
		c := NewDesk(scratch(t), Options{}).Connect()
		ask(t, c, write(t), picks(t, a))
		wantOutcome(t, ask(t, c, question(t, `{"path":"/data/boat/b.txt"}`), nil), string(a)+"/standing")
		for name, change := range map[string]func(*Question){
			"another server":  func(q *Question) { q.ServerID = "fs-2" },
			"another tool":    func(q *Question) { q.Tool = "delete_file" },
			"another kind":    func(q *Question) { q.Kind = schema.Prompt },
			"a changed rule":  func(q *Question) { q.Asks[0].Digest = "rule-2" },
			"a second rule":   func(q *Question) { q.Asks = append(q.Asks, Ask{Digest: "rule-2"}) },
			"a once-only ask": func(q *Question) { q.Asks[0].OnceOnly = true },
			"no rule":         func(q *Question) { q.Asks = nil },
			"another target":  func(q *Question) { q.Targets = []string{"/data/boat2"} },
			"a second target": func(q *Question) { q.Targets = append(q.Targets, "/etc") },
			"no target":       func(q *Question) { q.Targets = nil },
		} {
			q := write(t)
			change(q)
			if o, ok := c.Standing(q); ok || o.Approved {
				t.Errorf("%q covers a call with %s", a, name)
			}
		}
	}
}

func TestAnApprovalWithNoTargetCoversNoPath(t *testing.T) {
	t.Parallel()
	c := NewDesk(scratch(t), Options{}).Connect()
	q := question(t, `{}`)
	q.Targets = nil
	ask(t, c, q, picks(t, always))
	wantOutcome(t, ask(t, c, q, nil), "always/standing")
	wantOutcome(t, ask(t, c, write(t), nil), "nobody/")
}

func TestHowLongAnswersLast(t *testing.T) {
	t.Parallel()
	for a, want := range map[answer][2]string{
		deny:       {"nobody/", "non-interactive/"},
		once:       {"nobody/", "non-interactive/"},
		connection: {"connection/standing", "non-interactive/"},
		always:     {"always/standing", "always/standing"},
	} {
		env := scratch(t)
		desk := NewDesk(env, Options{})
		c := desk.Connect()
		ask(t, c, write(t), picks(t, a))
		wantOutcome(t, ask(t, c, write(t), nil), want[0])
		if _, ok := desk.Connect().Standing(write(t)); ok != (a == always) {
			t.Errorf("%q covers another connection: %t", a, ok)
		}
		restarted := NewDesk(env, Options{NonInteractive: true}).Connect()
		wantOutcome(t, ask(t, restarted, write(t), picks(t, once)), want[1])
	}
}

func TestAnAnswerThatWasNotOfferedApprovesNothing(t *testing.T) {
	t.Parallel()
	c := NewDesk(scratch(t), Options{}).Connect()
	guarded, shared, wide := write(t), write(t), write(t)
	guarded.Asks = append(guarded.Asks, Ask{Label: "credential", Digest: "rule-2", OnceOnly: true})
	shared.Shared = true
	wide.Targets = strings.Split("abcdef", "")
	wantOutcome(t, ask(t, c, guarded, picks(t, always)), "nobody/")
	wantOutcome(t, ask(t, c, shared, picks(t, connection)), "nobody/")
	wantOutcome(t, ask(t, c, wide, picks(t, always)), "nobody/")
}

func TestADenialInTheFormOutweighsAnAlwaysGivenMeanwhile(t *testing.T) {
	t.Parallel()
	c := NewDesk(scratch(t), Options{}).Connect()
	ask(t, c, write(t), picks(t, always))
	q := write(t)
	q.Retry = true
	wantOutcome(t, ask(t, c, q, picks(t, deny)), "deny/elicitation")
}

func TestADeferredQuestionStaysOnTheBoardOnlyIfItPointsThere(t *testing.T) {
	t.Parallel()
	for want, q := range []*Question{write(t), question(t, `{"content":"`+strings.Repeat("x", 2000)+`"}`)} {
		c := NewDesk(scratch(t), Options{}).Connect()
		var sent string
		_, err := c.Ask(t.Context(), q, func(_ context.Context, params []byte) (jsontree.Value, time.Duration, error) {
			sent = string(params)
			return jsontree.Value{}, 0, ErrDeferred
		})
		calls, _ := c.desk.board.Calls()
		if !errors.Is(err, ErrDeferred) || len(calls) != want || want > 0 && !strings.Contains(sent, "seatbelt approve "+calls[0].ID) {
			t.Fatalf("got %v and the calls %v, after sending %s", err, calls, sent)
		}
		q.Retry = true
		wantOutcome(t, ask(t, c, q, picks(t, deny)), "deny/elicitation")
		if left, _ := os.ReadDir(c.desk.board.dir); len(left) > 0 {
			t.Fatalf("left %v", left)
		}
	}
}

func TestAYesAfterACancellationIsNotKept(t *testing.T) {
	t.Parallel()
	c := NewDesk(scratch(t), Options{}).Connect()
	ctx, cancel := context.WithCancel(t.Context())
	o, err := c.Ask(ctx, write(t), func(ctx context.Context, params []byte) (jsontree.Value, time.Duration, error) {
		cancel()
		return picks(t, always)(ctx, params)
	})
	_, stands := c.Standing(write(t))
	if calls, _ := c.desk.board.Calls(); o.Approved || stands || !errors.Is(err, context.Canceled) || len(calls) > 0 {
		t.Fatalf("got %+v, %v; standing: %t; calls: %v", o, err, stands, calls)
	}
}

func TestDenialsSayWhatTheUserCanDo(t *testing.T) {
	t.Parallel()
	c := NewDesk(scratch(t), Options{}).Connect()
	q := write(t)
	o := ask(t, c, q, nil)
	advice := ` Ask them to run "seatbelt approve %s" in a terminal of their own within ten minutes, then repeat the identical call.`
	if want := fmt.Sprintf("Seatbelt could not get an answer from the user."+advice, idIn(t, o)); o.Reason != want {
		t.Errorf("got  %s\nwant %s", o.Reason, want)
	}
	q.Timeout = 20 * time.Millisecond
	o = ask(t, c, q, silent)
	wantOutcome(t, o, "timeout/")
	if want := fmt.Sprintf("The user did not answer within 20ms."+advice, idIn(t, o)); o.Reason != want {
		t.Errorf("got  %s\nwant %s", o.Reason, want)
	}
}

func TestALastingAnswerReleasesTheCallsThatItCovers(t *testing.T) {
	t.Parallel()
	env := scratch(t)
	outcome := askAside(t.Context(), NewDesk(env, Options{}).Connect(), write(t), silent)
	waitForCalls(t, NewBoard(env), 1)
	ask(t, NewDesk(env, Options{}).Connect(), write(t), picks(t, always))
	wantOutcome(t, outcome(), "always/standing")
	waitForCalls(t, NewBoard(env), 0)
}

func TestPastTheLimitACallDoesNotWait(t *testing.T) {
	t.Parallel()
	desk := NewDesk(scratch(t), Options{})
	desk.waiting.Store(mostWaiting - 1)
	ctx, cancel := context.WithCancel(t.Context())
	last := askAside(ctx, desk.Connect(), write(t), silent)
	waitForCalls(t, desk.board, 1)
	wantOutcome(t, ask(t, desk.Connect(), write(t), picks(t, once)), "busy/")
	cancel()
	last()
	wantOutcome(t, ask(t, desk.Connect(), write(t), picks(t, once)), "once/elicitation")
}

func TestAskingWorksWithNoHomeToWriteIn(t *testing.T) {
	t.Parallel()
	env := scratch(t)
	must(t, os.WriteFile(env.Home(), nil, 0o600))
	var stderr strings.Builder
	c := NewDesk(env, Options{Stderr: &stderr}).Connect()
	wantOutcome(t, ask(t, c, write(t), picks(t, always)), "once/elicitation")
	if o := ask(t, c, write(t), nil); strings.Contains(o.Reason, "seatbelt approve") || !strings.Contains(stderr.String(), "could not be saved") {
		t.Fatalf("got %+v, and on stderr:\n%s", o, &stderr)
	}
}

func TestADamagedFileApprovesNothingAndIsKept(t *testing.T) {
	t.Parallel()
	env := scratch(t)
	var stderr strings.Builder
	c := NewDesk(env, Options{Stderr: &stderr}).Connect()
	ask(t, c, write(t), picks(t, always))
	path := filepath.Join(env.Home(), "approvals.json")
	whole, err := os.ReadFile(path)
	must(t, err)
	damaged := whole[:len(whole)-4]
	must(t, os.WriteFile(path, damaged, 0o600))
	wantOutcome(t, ask(t, c, write(t), picks(t, always)), "once/elicitation")
	if now, _ := os.ReadFile(path); string(now) != string(damaged) || !strings.Contains(stderr.String(), "is damaged; delete the file") {
		t.Fatalf("the file holds %s, and stderr:\n%s", now, &stderr)
	}
}

func TestApprovalsFromManyProxiesAreAllKept(t *testing.T) {
	t.Parallel()
	env := scratch(t)
	var all sync.WaitGroup
	for i := range 12 {
		q := write(t)
		q.Tool = fmt.Sprint("tool_", i%6)
		all.Go(func() { askAside(t.Context(), NewDesk(env, Options{}).Connect(), q, picks(t, always))() })
	}
	all.Wait()
	if list, err := NewApprovals(env).List(); len(list) != 6 {
		t.Fatalf("got %v, %v; want 6 approvals", list, err)
	}
}

func TestStandingWritesNothing(t *testing.T) {
	t.Parallel()
	env := scratch(t)
	NewDesk(env, Options{}).Connect().Standing(write(t))
	if made, _ := os.ReadDir(env.UserHome); len(made) > 0 {
		t.Fatalf("made %v", made)
	}
}

func BenchmarkStanding(b *testing.B) {
	env := schema.Env{UserHome: b.TempDir()}
	q := write(b)
	for i := range 50 {
		q.Tool = fmt.Sprint("tool_", i)
		must(b, NewApprovals(env).add(q.grants()))
	}
	c := NewDesk(env, Options{}).Connect()
	for b.Loop() {
		if _, ok := c.Standing(q); !ok {
			b.Fatal("not covered")
		}
	}
}
