package wire_test

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"testing"

	"github.com/seatbelt/seatbelt/proxy/internal/wire"
)

// writes keeps each write apart, or fails them all.
type writes struct {
	got []string
	err error
}

func (w *writes) Write(p []byte) (int, error) {
	w.got = append(w.got, string(p))
	return len(p), w.err
}

// reads gives its texts a read at a time, and calls before ahead of each.
type reads struct {
	texts  []string
	before func()
}

func (r *reads) Read(p []byte) (int, error) {
	if r.before(); len(r.texts) == 0 {
		return 0, io.EOF
	}
	n := copy(p, r.texts[0])
	if r.texts[0] = r.texts[0][n:]; r.texts[0] == "" {
		r.texts = r.texts[1:]
	}
	return n, nil
}

// pings returns the lines of the requests from first to last.
func pings(first, last int) (text string) {
	for id := first; id <= last; id++ {
		text += fmt.Sprintf(`{"jsonrpc":"2.0","id":%d,"method":"ping"}`+"\n", id)
	}
	return text
}

func TestBurstsKeepTheirOrderAndNeverWaitForARead(t *testing.T) {
	for name, c := range map[string]struct {
		reads, want []string
		keep        wire.ID
	}{
		"alone":          {reads: []string{pings(1, 1), pings(2, 2)}, want: []string{pings(1, 1), pings(2, 2)}},
		"together":       {reads: []string{pings(1, 3), pings(4, 5)}, want: []string{pings(1, 3), pings(4, 5)}},
		"long":           {reads: []string{pings(1, 35)}, want: []string{pings(1, 16), pings(17, 32), pings(33, 35)}},
		"half a line":    {reads: []string{pings(1, 1) + pings(2, 2)[:9], pings(2, 2)[9:]}, want: []string{pings(1, 1), pings(2, 2)}},
		"no last break":  {reads: []string{strings.TrimSpace(pings(1, 3))}, want: []string{pings(1, 2), pings(3, 3)}},
		"one of it kept": {reads: []string{pings(1, 5)}, keep: "3", want: []string{pings(1, 2), pings(3, 3), pings(4, 5)}},
	} {
		var out writes
		var sent string
		w := wire.NewLineWriter(&out)
		input := &reads{c.reads, func() {
			if written := strings.Join(out.got, ""); written != sent {
				t.Errorf("%s: it reads on with %q written of %q", name, written, sent)
			}
		}}
		err := wire.ReadLines(input, wire.FromClient, func(m *wire.Message) {
			if sent += string(m.Line()); m.ID == c.keep {
				m.Keep()
			}
			if err := w.Send(m); err != nil {
				t.Error(err)
			}
		})
		if err != nil || !slices.Equal(out.got, c.want) {
			t.Errorf("%s: wrote %q, want %q (%v)", name, out.got, c.want, err)
		}
	}
}

func TestABurstReachesEachOfItsWriters(t *testing.T) {
	var low, high writes
	writers := map[bool]*wire.LineWriter{true: wire.NewLineWriter(&low), false: wire.NewLineWriter(&high)}
	err := wire.ReadLines(strings.NewReader(pings(1, 1)+pings(7, 8)+pings(2, 2)), wire.FromClient, func(m *wire.Message) {
		_ = writers[m.ID < "5"].Send(m)
	})
	if err != nil || !slices.Equal(low.got, []string{pings(1, 2)}) || !slices.Equal(high.got, []string{pings(7, 8)}) {
		t.Errorf("wrote %q and %q (%v)", low.got, high.got, err)
	}
}

func TestAFailedBurstFailsWhatFollows(t *testing.T) {
	out := writes{err: io.ErrClosedPipe}
	w := wire.NewLineWriter(&out)
	var failed []wire.ID
	err := wire.ReadLines(&reads{[]string{pings(1, 2), pings(3, 4), pings(5, 5)}, func() {}}, wire.FromClient, func(m *wire.Message) {
		if errors.Is(w.Send(m), out.err) {
			failed = append(failed, m.ID)
		}
	})
	if err != nil || len(out.got) != 1 || !slices.Equal(failed, []wire.ID{"3", "4", "5"}) {
		t.Errorf("wrote %q, and failed %q (%v)", out.got, failed, err)
	}
}
