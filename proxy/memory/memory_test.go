package memory_test

import (
	"errors"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/seatbelt/seatbelt/proxy/memory"
	"github.com/seatbelt/seatbelt/schema"
)

// Both ledgers agree with a plain count of the calls in the last period, also
// across rewrites of the counter's file and calls that could not be recorded.
func TestLimitIsASlidingWindow(t *testing.T) {
	for name, ledger := range map[string]*memory.Ledger{"shared": memory.Shared(t.TempDir()), "scratch": memory.Scratch()} {
		r := rand.New(rand.NewPCG(1, 1))
		limit := memory.Limit{Limit: schema.Limit{Calls: 5, Per: time.Minute}, Counter: "c"}
		now, unwritable := time.Date(2027, 1, 1, 0, 0, 0, 0, time.UTC), errors.New("unwritable")
		var window []time.Time
		for i := range 3000 {
			now = now.Add(time.Duration(r.IntN(20)) * time.Second)
			window = slices.DeleteFunc(window, func(at time.Time) bool { return now.Sub(at) >= limit.Per })
			var recording error
			if i%7 == 0 {
				recording = unwritable
			}
			err := ledger.Commit(&memory.Use{Call: memory.Mark{Time: now}, Limits: []memory.Limit{limit}}, func() error { return recording })
			full, refused := errors.AsType[*memory.LimitError](err)
			switch {
			case refused != (len(window) == limit.Calls), !refused && !errors.Is(err, recording):
				t.Fatalf("%s, call %d, with %d in the window: %v", name, i, len(window), err)
			case refused && full.Wait != window[0].Add(limit.Per).Sub(now):
				t.Fatalf("%s, call %d: wrong wait %s", name, i, full.Wait)
			case err == nil:
				window = append(window, now)
			}
		}
	}
}

func TestLimitMessage(t *testing.T) {
	err := &memory.LimitError{Limit: memory.Limit{Limit: schema.Limit{Calls: 5, Per: time.Hour}}, Wait: 89500 * time.Millisecond}
	if want := "the limit of 5 per 1h is reached; retry in 1m30s"; err.Error() != want {
		t.Errorf("got %q, want %q", err, want)
	}
}

func TestServerIdentity(t *testing.T) {
	id := func(line string) string { return memory.ServerID(line, strings.Fields(line)) }
	for _, c := range []struct {
		a, b string
		same bool
	}{
		{"npx -y @a/server@1.2.3 /src", "npx -y @a/server@latest /src", true},
		{"npx -y server", "npx -y server@2.0.0-beta.1", true},
		{"uvx server[db]==1.4", "uvx server[db]==2.0", true},
		{"go run example.com/server@v1.2.0", "go run example.com/server@v1.3.0", true},
		{"docker run -i ghcr.io/a/server:1", "docker run -i ghcr.io/a/server:2", true},
		{"npx -y @a/server /src", "npx -y @a/server /etc", false},
		{"npx -y @a/server", "npx -y @b/server", false},
		{"ssh me@10.0.0.1 server", "ssh me@10.0.0.2 server", false},
		{"server --db localhost:5432", "server --db localhost:5433", false},
		{"docker run -v /a:/data server", "docker run -v /b:/data server", false},
	} {
		if (id(c.a) == id(c.b)) != c.same {
			t.Errorf("%q and %q: same should be %v", c.a, c.b, c.same)
		}
	}
	if memory.ServerID("a", []string{"server"}) == memory.ServerID("b", []string{"server"}) {
		t.Error("the label is part of the identity")
	}
}
