package audit

import (
	"errors"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

const mcpseatbeltLog = "testdata/mcpseatbelt-audit.jsonl"

func TestTampering(t *testing.T) {
	t.Parallel()
	const (
		swapped = "log:1 swapped: this is not the log that the head belongs to: it was replaced, or rewritten from its first entry"
		noHead  = "no-head: the head (HEAD) is missing or damaged, so entries may have been cut from here; if the log was copied or moved from elsewhere, use --copy"
		crlf    = "log:1 resaved: the file was saved with CRLF line ends, as an editor or git may do; convert it back to LF"
	)
	swap := func(n int) func(*fixture) {
		return func(f *fixture) { f.write(f.path, f.read(f.forge(n).path)) }
	}
	// rehash edits an entry, and mends the hashes up to another.
	rehash := func(first, last int) func(*fixture) {
		return func(f *fixture) {
			lines := f.lines()
			k, _ := parseLink(tidy([]byte(lines[first-2])))
			e := sample()
			e.Rule = "wrote"
			for i := first - 1; i < last; i++ {
				var line []byte
				line, k.tip = k.seal(e.appendMembers(k.begin(nil)))
				lines[i] = string(line)
			}
			f.write(f.path, strings.Join(lines, ""))
		}
	}
	// Each starts from five entries. later is what is said once writers have
	// gone on, if that differs.
	for name, c := range map[string]struct {
		change     func(*fixture)
		now, later []string
	}{
		"edit": {change: func(f *fixture) { f.edit(3, "allow", "deny!") },
			now: []string{"log:3 edited: entry 3 was edited: the line does not match its hash"}},
		"edit of a number": {change: func(f *fixture) { f.edit(3, `"seq":3`, `"seq":9`) },
			now: []string{"log:3 edited: entry 3 was edited: the line does not match its hash"}},
		"edit of the last line": {change: func(f *fixture) { f.edit(5, "allow", "deny!") },
			now: []string{"log:5 edited: entry 5 was edited: the line does not match its hash"}},
		"edit with a new hash": {change: rehash(3, 3),
			now: []string{"log:4 rewritten: entry 4 does not chain to the line before it: one of them was rewritten or replaced"}},
		"edit with a new chain": {change: rehash(3, 5),
			now:   []string{"log:5 rewritten: entry 5 is not the one that the head names: the log was rewritten or replaced"},
			later: []string{"log:6 rewritten: what comes before this line was rewritten or replaced: writers went on from another entry 5"}},
		"reordering": {change: func(f *fixture) { f.keep(1, 3, 2, 4, 5) },
			now: []string{"log:2 reordered: the lines were reordered: this one stands before entry 2"}},
		"last line first": {change: func(f *fixture) { f.keep(5, 1, 2, 3, 4) },
			now: []string{"log:1 reordered: the lines were reordered: this one stands before entry 1"}},
		"repetition": {change: func(f *fixture) { f.keep(1, 2, 3, 2, 4, 5) },
			now: []string{"log:4 repeated: entry 2 stands after entry 3: it was repeated or inserted"}},
		"insertion": {change: func(f *fixture) { f.edit(2, "\n", "\n{\"tool\":\"x\"}\n") },
			now: []string{"log:3 damaged: " + notAnEntry}},
		"deletion": {change: func(f *fixture) { f.keep(1, 2, 4, 5) },
			now: []string{"log:3 deleted: the log lacks entry 3: deleted before this line"}},
		"deletion at the start": {change: func(f *fixture) { f.keep(3, 4, 5) },
			now: []string{"log:1 deleted: the log lacks entries 1 to 2: deleted before this line"}},
		"cut tail": {change: func(f *fixture) { f.keep(1, 2, 3) },
			now:   []string{"log:4 cut: the log was cut here: it lacks entries 4 to 5 that the head names"},
			later: []string{"log:4 cut: the log lacks entries 4 to 5: it was cut here, and writers went on from its head"}},
		"cut inside the last line": {change: func(f *fixture) { f.cut(f.path, 30) },
			now:   []string{"log:5 cut: the log was cut inside this line: entry 5 that the head names cannot be read"},
			later: []string{"log:5 cut: this line was cut short"}},
		"emptied": {change: func(f *fixture) { f.keep() },
			now:   []string{"log:1 cut: the log was cut here: it lacks entries 1 to 5 that the head names"},
			later: []string{"log:1 cut: the log lacks entries 1 to 5: it was deleted or emptied, and writers went on from its head"}},
		"missing log": {change: func(f *fixture) { f.must(os.Remove(f.path)) },
			now:   []string{"log:0 missing-file: the log is missing, and with it entries 1 to 5 that the head names"},
			later: []string{"log:1 cut: the log lacks entries 1 to 5: it was deleted or emptied, and writers went on from its head"}},
		"swapped for a shorter log": {change: swap(2), now: []string{swapped}},
		"swapped for one as long":   {change: swap(5), now: []string{swapped}},
		"swapped for a longer log":  {change: swap(9), now: []string{swapped}},
		"swapped for mcpseatbelt's": {change: func(f *fixture) { f.write(f.path, f.read(mcpseatbeltLog)) },
			now:   []string{swapped},
			later: []string{"log:1 cut: the log lacks entries 1 to 5: it was deleted or emptied, and writers went on from its head"}},
		"missing head": {change: func(f *fixture) { f.must(os.Remove(f.head())) },
			now:   []string{"log:6 " + noHead},
			later: []string{"log:6 no-head: a writer found no head for this log, and went on from its last entry: entries before this line may have been cut"}},
		"damaged head": {change: func(f *fixture) { f.cut(f.head(), 9) },
			now:   []string{"log:6 " + noHead},
			later: []string{"log:6 no-head: a writer found no head for this log, and went on from its last entry: entries before this line may have been cut"}},
		"CRLF": {change: func(f *fixture) { f.write(f.path, strings.ReplaceAll(f.read(f.path), "\n", "\r\n")) },
			now: []string{crlf}},
		"CRLF and an edit": {change: func(f *fixture) {
			f.write(f.path, strings.ReplaceAll(f.read(f.path), "\n", "\r\n"))
			f.edit(2, "allow", "deny")
		}, now: []string{crlf, "log:2 edited: entry 2 was edited: the line does not match its hash"}},
		"BOM": {change: func(f *fixture) { f.edit(1, "", byteOrderMark) },
			now: []string{"log:1 resaved: the file was saved with a byte order mark (BOM), as an editor may do; save it as UTF-8 without one"}},
		"blank line": {change: func(f *fixture) { f.edit(5, "\n", "\n\n") },
			now: []string{"log:6 resaved: blank space was added, as an editor may do; remove it"}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			f := newFixture(t).append(5)
			c.change(f)
			f.wantProblems(c.now...)
			if c.later == nil {
				c.later = c.now
			}
			report := f.append(2).append(2).wantProblems(c.later...)
			if f.options.From = report.IntactFrom; report.IntactFrom == 0 {
				t.Fatal("no entry is named to go on from")
			}
			f.wantProblems()
		})
	}
}

func TestUndoingAResaveMendsTheLog(t *testing.T) {
	t.Parallel()
	f := newFixture(t).append(3)
	f.write(f.path, byteOrderMark+strings.ReplaceAll(f.read(f.path), "\n", "\r\n"))
	f.append(2)
	f.write(f.path, strings.NewReplacer(byteOrderMark, "", "\r", "").Replace(f.read(f.path)))
	f.wantIntact(gap)
	f.cut(f.path, 1)
	f.wantProblems("log:6 resaved: the last line has lost its newline, as an editor may do; add it back")
	f.append(1).wantIntact(gap, gap)
}

func TestAnyChangedByteShows(t *testing.T) {
	t.Parallel()
	f := newFixture(t).append(3)
	text, random := f.read(f.path), rand.New(rand.NewPCG(1, 2))
	for i := range len(text) {
		other := string([]byte{text[i] ^ byte(1+random.IntN(255))})
		for _, changed := range []string{text[:i] + other + text[i+1:], text[:i] + text[i+1:], text[:i] + other + text[i:], text[:i]} {
			if f.write(f.path, changed); f.verify().OK && !strings.HasPrefix(changed, text) {
				t.Fatalf("verifies with a change at byte %d:\n%s", i, changed)
			}
		}
	}
}

func TestRotatedFiles(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	f.fullSize = smallFile
	if report := f.append(10).wantIntact(); report.Files != 4 {
		t.Fatalf("%+v", report)
	}
	first, second := segmentPath(f.path, 3), segmentPath(f.path, 7)
	whole := f.read(second)
	f.write(second, whole[:strings.LastIndex(whole[:len(whole)-1], "\n")+1])
	f.wantProblems("log.000000000007:4 cut: this rotated file was cut here: it lacks entry 7")
	f.write(second, whole[:len(whole)-20])
	f.wantProblems("log.000000000007:4 cut: this line was cut short")
	f.write(second, whole)

	archive := t.TempDir()
	f.must(os.Rename(second, filepath.Join(archive, filepath.Base(second))))
	f.wantProblems("log.000000000011:1 missing-file: the log lacks entries 4 to 7: the rotated file log.000000000007 is missing; if you archived it, use --archive DIR or --from 8")
	f.options.Archives = []string{archive}
	f.wantIntact()
	f.write(second, whole) // archived by copying
	f.wantIntact()

	f.must(errors.Join(os.Remove(first), os.Remove(second)))
	f.options = Options{From: 8}
	f.append(5).wantIntact("unchecked")
	f.options.From = 99
	_, err := Verify(f.path, f.options)
	wantError(t, err, "says nothing about the entries from 99")
}

func TestCopy(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	f.write(f.path, f.read(newFixture(t).append(3).path))
	f.options.Copy = true
	f.wantIntact("no-head")
	f.edit(2, "allow", "deny")
	f.wantProblems("log:2 edited: entry 2 was edited: the line does not match its hash")
}

func TestHomeMovesWithItsLog(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	f.home, f.path = filepath.Join(f.dir, "old"), filepath.Join(f.dir, "old", "log")
	f.append(2)
	f.must(os.Rename(f.home, filepath.Join(f.dir, "new")))
	f.home, f.path = filepath.Join(f.dir, "new"), filepath.Join(f.dir, "new", "log")
	f.append(2).wantIntact()
}

func TestNoLog(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	if _, err := Verify(f.path, Options{Home: f.home}); !errors.Is(err, ErrNoLog) {
		t.Fatal(err)
	}
}

func TestMcpseatbeltLog(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	text := f.read(mcpseatbeltLog)
	for _, text := range []string{strings.TrimSpace(text), text} {
		f.write(f.path, text)
		if report := f.wantIntact("no-head"); report.Entries != 3 || report.Format != "mcpseatbelt" {
			t.Fatalf("%+v", report)
		}
	}
	for _, change := range [][2]string{{"deny", "allow"}, {`,"prevHash"`, `,"reason":"x","prevHash"`}} {
		f.edit(2, change[0], change[1])
		f.wantProblems("log:2 edited: entry 2 was edited: the line does not match its hash")
		f.write(f.path, text)
	}
	f.keep(1, 3)
	f.wantProblems("log:2 deleted: the log lacks entry 2: deleted before this line")
}

func TestNewerFormats(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	start := genesis()
	line, _ := start.seal([]byte(`{"v":2,"seq":1`))
	f.write(f.path, string(line))
	_, err := Verify(f.path, Options{Copy: true})
	wantError(t, err, "format 2, from a newer seatbelt")

	f = newFixture(t).append(1)
	f.write(f.head(), "seatbelt head v2\n")
	_, err = Verify(f.path, Options{Home: f.home})
	wantError(t, err, "newer seatbelt")
	wantError(t, f.open().Append(sample(), time.Now()), "newer seatbelt")
}

func BenchmarkVerify(b *testing.B) {
	const entries = 200000
	f := newFixture(b).append(entries)
	for b.Loop() {
		f.wantIntact()
	}
	b.ReportMetric(float64(b.N)*entries/b.Elapsed().Seconds(), "entries/s")
}
