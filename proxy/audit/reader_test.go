package audit

import (
	"bytes"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/seatbelt/seatbelt/schema/jsontree"
)

func TestFollow(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	f.fullSize = smallFile
	r, random := f.reader(), rand.New(rand.NewPCG(3, 4))
	got := f.drain(r)
	for range 30 {
		if f.append(1 + random.IntN(9)); random.IntN(3) == 0 {
			f.write(f.path, f.read(f.path)+`{"v":1,"torn`)
		}
		got = append(got, f.drain(r)...)
	}
	if want := f.drain(f.reader()); !slices.Equal(got, want) || len(got) != f.verify().Entries {
		t.Fatalf("followed %d lines of %d", len(got), len(want))
	}
}

func TestFollowPastDamage(t *testing.T) {
	t.Parallel()
	f := newFixture(t).append(5)
	r := f.reader()
	f.drain(r)
	for _, damage := range []func(){func() { f.keep() }, func() { f.must(os.Remove(f.path)) }} {
		damage()
		f.drain(r)
		if got := f.append(1).drain(r); len(got) != 2 {
			t.Fatalf("want a gap and a call: %q", got)
		}
	}
}

func TestLastLineWithoutNewline(t *testing.T) {
	t.Parallel()
	f := newFixture(t).append(3)
	for _, text := range []string{f.read(f.path), f.read(mcpseatbeltLog)} {
		f.write(f.path, text)
		want := f.drain(f.reader())
		f.cut(f.path, 1)
		for n := range 4 {
			r := f.reader()
			f.must(r.Rewind(n, func([]byte) bool { return true }))
			if got := f.drain(r); !slices.Equal(got, want[3-n:]) {
				t.Fatalf("last %d: %q", n, got)
			}
		}
	}
}

func TestRewind(t *testing.T) {
	t.Parallel()
	f, e, random := newFixture(t), sample(), rand.New(rand.NewPCG(5, 6))
	f.fullSize = 3 * chunkSize
	log := f.open()
	for range 40 {
		e.Tool = []string{"wanted", "other"}[random.IntN(2)]
		e.Arguments = jsontree.Quote(strings.Repeat("x", random.IntN(1<<random.IntN(21))))
		f.must(log.Append(e, time.Now()))
	}
	f.write(f.path, f.read(f.path)+strings.Repeat("wanted", chunkSize))
	other := func(line string) bool { return !strings.Contains(line, "wanted") }
	all := slices.DeleteFunc(f.drain(f.reader()), other)
	for n := range len(all) + 3 {
		r := f.reader()
		f.must(r.Rewind(n, func(line []byte) bool { return !other(string(line)) }))
		if got := slices.DeleteFunc(f.drain(r), other); !slices.Equal(got, all[max(0, len(all)-n):]) {
			t.Fatalf("last %d: got %d lines", n, len(got))
		}
	}
}

// FuzzLog puts any bytes in the place of a log of three entries.
func FuzzLog(fuzz *testing.F) {
	seed := newFixture(fuzz).append(3)
	whole, head := seed.read(seed.path), seed.read(seed.head())
	for _, text := range []string{whole, whole[:500], whole + whole[:50], seed.read(mcpseatbeltLog), byteOrderMark + "\r\n\n", seed.append(1).read(seed.path)} {
		fuzz.Add([]byte(text))
	}
	fuzz.Fuzz(func(t *testing.T, text []byte) {
		f := newFixture(t).append(1)
		f.write(f.path, string(text))
		f.write(f.head(), head)
		_, _ = parseCheckpoint(text)
		decodeHead(text)

		var want []string
		for line := range bytes.Lines(text) {
			if (bytes.HasSuffix(line, []byte("\n")) || framed(line)) && len(tidy(line)) > 0 {
				want = append(want, string(tidy(line)))
			}
			v, _ := new(jsontree.Doc).Parse(line, jsontree.Lenient)
			ParseEntry(v)
			ParseEvent(tidy(line))
		}
		r := f.reader()
		f.must(r.Rewind(len(want)+1, func(line []byte) bool { return len(line) > 0 }))
		if got := f.drain(r); !slices.Equal(got, want) {
			t.Fatalf("read %q, want %q", got, want)
		}

		// Writers can always go on, and neither hide damage nor cause it.
		before := f.verify().OK
		after := f.append(1).verify().OK
		if holds := strings.HasPrefix(string(text)+"\n", whole); before && !after || (before || after) && !holds {
			t.Fatalf("verifies: %v, then %v", before, after)
		}
	})
}

func BenchmarkReadEntries(b *testing.B) {
	const entries = 100000
	f := newFixture(b).append(entries)
	var doc jsontree.Doc
	for b.Loop() {
		r := f.reader()
		for line, err := r.Next(); err == nil; line, err = r.Next() {
			v, _ := doc.Parse(line, jsontree.Lenient)
			if _, ok := ParseEntry(v); !ok {
				b.Fatalf("%s", line)
			}
		}
	}
	b.ReportMetric(float64(b.N)*entries/b.Elapsed().Seconds(), "entries/s")
}
