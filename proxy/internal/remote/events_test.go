package remote

import (
	"bytes"
	"errors"
	"io"
	"regexp"
	"slices"
	"strings"
	"testing"
	"testing/iotest"
	"time"

	"github.com/seatbelt/seatbelt/proxy/internal/wire"
)

func eventsOf(t *testing.T, r io.Reader) (events []string, at cursor) {
	t.Helper()
	if err := at.readEvents(r, func(kind string, data []byte) { events = append(events, kind+"|"+string(data)) }); err != nil {
		t.Fatal(err)
	}
	return events, at
}

func TestReadEvents(t *testing.T) {
	t.Parallel()
	long := strings.Repeat("x", 100<<10)
	for text, want := range map[string]struct {
		events []string
		at     cursor
	}{
		"data: a\n\ndata:b\n\n":                         {events: []string{"|a", "|b"}},
		"\uFEFFevent: e\r\ndata: a\r\ndata:  b\r\n\r\n": {events: []string{"e|a\n b"}},
		"data: a\r\rdata: b\r\r":                        {events: []string{"|a", "|b"}},
		": comment\n\nevent: e\n\ndata: a\n\n":          {events: []string{"|a"}},
		"id: 1\nretry: 20\ndata:\n\n":                   {at: cursor{"1", 20 * time.Millisecond}},
		"id: 1\n\nid: 2\ndata: cut off\n":               {at: cursor{lastID: "1"}},
		"id: 1\n\nid\n\nid: \x00\nretry: -1\n\n":        {},
		"data: " + long + "\n\n":                        {events: []string{"|" + long}},
	} {
		if events, at := eventsOf(t, strings.NewReader(text)); !slices.Equal(events, want.events) || at != want.at {
			t.Errorf("%.60q: got %.60q at %v, want %.60q at %v", text, events, at, want.events, want.at)
		}
	}
}

type endless string

func (e endless) Read(p []byte) (int, error) {
	return copy(p, bytes.Repeat([]byte(e), len(p)/len(e)+1)), nil
}

func TestEndlessLineIsRefused(t *testing.T) {
	t.Parallel()
	err := new(cursor).readEvents(endless("x"), func(string, []byte) { t.Error("got an event") })
	if !errors.Is(err, errTooLarge) {
		t.Fatalf("got %v past %d bytes", err, wire.MaxSize)
	}
}

// Neither the kind of line end nor how the bytes arrive may change the events.
func FuzzReadEvents(f *testing.F) {
	f.Add("id: 1\r\nevent: e\rdata: a\ndata\n\r\n:\n\nretry: 5\r\r")
	lineEnd := regexp.MustCompile("\r\n|\r")
	f.Fuzz(func(t *testing.T, text string) {
		want, wantAt := eventsOf(t, strings.NewReader(lineEnd.ReplaceAllString(text, "\n")))
		for _, r := range []io.Reader{strings.NewReader(text), iotest.OneByteReader(strings.NewReader(text))} {
			if got, at := eventsOf(t, r); !slices.Equal(got, want) || at != wantAt {
				t.Fatalf("got %q at %v, want %q at %v", got, at, want, wantAt)
			}
		}
	})
}

func BenchmarkLargeEvent(b *testing.B) {
	stream := "event: message\ndata: " + strings.Repeat("x", 512<<10) + "\n\n"
	b.ReportAllocs()
	for b.Loop() {
		if err := new(cursor).readEvents(strings.NewReader(stream), func(string, []byte) {}); err != nil {
			b.Fatal(err)
		}
	}
}
