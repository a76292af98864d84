package audit

import (
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

func TestOpenTouchesNothing(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	Open(filepath.Join(dir, "a", "log"), filepath.Join(dir, "home")).Close()
	if files, _ := os.ReadDir(dir); len(files) > 0 {
		t.Fatal(files)
	}
}

func TestTornLine(t *testing.T) {
	t.Parallel()
	for _, before := range []int{0, 2} {
		f := newFixture(t).append(before + 1)
		whole, lines := f.read(f.path), f.lines()
		start := len(whole) - len(lines[before])
		// Taking the last update from the head leaves the one before it.
		head := []byte(f.read(f.head()))
		_, slot := decodeHead(head)
		head[len(headTitle)+slot*slotSize+30]++
		for end := start + 1; end < len(whole); end++ {
			f.write(f.path, whole[:end])
			f.write(f.head(), string(head))
			f.wantIntact(torn)
			f.append(1).wantIntact(torn)
			if e, _ := ParseEvent(tidy([]byte(f.lines()[before]))); e.Text != whole[start:end] || len(f.lines()) != before+2 {
				t.Fatalf("torn at %d:\n%s", end, f.read(f.path))
			}
		}
	}
}

func TestLongTornLine(t *testing.T) {
	t.Parallel()
	f := newFixture(t).append(1)
	f.write(f.path, f.read(f.path)+`{"v":1,"seq":2,"tool":"`+strings.Repeat("é", chunkSize))
	f.wantIntact(torn)
	f.append(1).wantIntact(torn)
}

func TestHeadBehind(t *testing.T) {
	t.Parallel()
	for _, fullSize := range []int64{fullSize, smallFile} {
		for behind := 1; behind < 9; behind++ {
			f := newFixture(t)
			f.fullSize = fullSize
			head := f.append(2).read(f.head())
			f.append(behind).write(f.head(), head)
			f.wantIntact()
			f.append(1).wantIntact(adopted)
		}
	}
}

func TestKillDuringRotation(t *testing.T) {
	t.Parallel()
	for _, begun := range []string{"none", "", `{"v":1,"seq":4,"ev`} {
		f := newFixture(t).append(3)
		f.must(os.Rename(f.path, segmentPath(f.path, 3)))
		var notes []string
		if begun != "none" {
			f.write(f.path, begun)
		}
		if len(begun) > 4 {
			notes = []string{torn}
		}
		f.wantIntact(notes...)
		f.append(1).wantIntact(notes...)
		if e, _ := ParseEvent(tidy([]byte(f.lines()[0]))); e.Kind != rotated || e.File != "log.000000000003" {
			t.Fatal(f.read(f.path))
		}
	}
}

func TestAForgedRotationIsNotAdopted(t *testing.T) {
	t.Parallel()
	f := newFixture(t).append(3)
	f.write(segmentPath(f.path, 5), f.read(f.forge(5).path))
	f.must(os.Remove(f.path))
	if f.verify().OK || f.append(4).verify().OK {
		t.Fatal("verifies")
	}
}

func TestRotationOverwritesNothing(t *testing.T) {
	t.Parallel()
	f := newFixture(t).append(3)
	f.fullSize = smallFile
	f.write(segmentPath(f.path, 3), "mine")
	if f.append(2); f.read(segmentPath(f.path, 3)) != "mine" || !strings.Contains(f.read(segmentPath(f.path, 4)), `"seq":1,`) {
		t.Fatal("lost a file")
	}
}

func TestAnotherToolsLog(t *testing.T) {
	t.Parallel()
	for name, text := range map[string]string{
		"mcpseatbelt": newFixture(t).read(mcpseatbeltLog),
		"SafeNode":    `{"timestamp":"2026-08-08T04:12:09.412Z","server":"filesystem","decision":"deny"}` + "\n",
		"no newline":  "x",
	} {
		for _, killed := range []bool{false, true} {
			t.Run(name, func(t *testing.T) {
				f := newFixture(t)
				sum := fmt.Sprintf("%x", sha256.Sum256([]byte(text)))
				aside := f.path + ".foreign-" + sum[:16]
				if f.write(f.path, text); killed {
					f.must(os.Rename(f.path, aside+pendingSuffix))
					f.wantIntact(moved)
				}
				f.append(1).append(1).wantIntact(moved)
				if e, _ := ParseEvent(tidy([]byte(f.lines()[0]))); e.SHA256 != sum || e.File != filepath.Base(aside) || f.read(aside) != text {
					t.Fatal(f.read(f.path))
				}
				f.write(aside, "other")
				f.wantProblems("log:1 edited: another tool's log was moved aside to " + filepath.Base(aside) + ", and has been changed since")
			})
		}
	}
}

func TestChangesWhileOpen(t *testing.T) {
	t.Parallel()
	replace := func(f *fixture, path, text string) {
		f.write(path+"~", text)
		f.must(os.Rename(path+"~", path))
	}
	for name, c := range map[string]struct {
		change  func(f *fixture, oldHead string)
		atOnce  bool   // seen also in a burst
		problem string // its kind
	}{
		"log deleted":  {func(f *fixture, _ string) { f.must(os.Remove(f.path)) }, true, "cut"},
		"log cut":      {func(f *fixture, _ string) { f.keep(1) }, true, "cut"},
		"log replaced": {func(f *fixture, _ string) { replace(f, f.path, f.read(f.forge(3).path)) }, true, "swapped"},
		"log re-saved": {func(f *fixture, _ string) { replace(f, f.path, f.read(f.path)) }, true, ""},
		"log renamed":  {func(f *fixture, _ string) { f.must(os.Rename(f.path, f.path+"~")) }, false, "cut"},
		"head deleted": {func(f *fixture, _ string) { f.must(os.Remove(f.head())) }, false, "no-head"},
		"head emptied": {func(f *fixture, _ string) { f.write(f.head(), "") }, true, "no-head"},
		"head cut":     {func(f *fixture, _ string) { f.cut(f.head(), 200) }, true, "no-head"},
		"head older":   {func(f *fixture, old string) { replace(f, f.head(), old) }, false, ""},
		"both set back": {func(f *fixture, old string) {
			f.keep(1)
			f.write(f.head(), old)
		}, true, "cut"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			f := newFixture(t).append(1)
			oldHead, log, e := f.read(f.head()), f.open(), sample()
			if log.recheck = 0; c.atOnce {
				log.recheck = time.Hour
			}
			f.must(log.Append(e, time.Now()))
			f.must(log.Append(e, time.Now()))
			c.change(f, oldHead)
			f.must(log.Append(e, time.Now()))
			lines := f.lines()
			last, _ := f.entry(lines[len(lines)-1])
			stored, _ := decodeHead([]byte(f.read(f.head())))
			if last.Seq != e.Seq || stored.seq != e.Seq || e.Seq < 4 {
				t.Fatalf("entry %d: the log ends at %d, the head at %d", e.Seq, last.Seq, stored.seq)
			}
			if report := f.verify(); report.OK != (c.problem == "") || !report.OK && report.Problems[0].Kind != c.problem {
				t.Fatal(report.Problems)
			}
		})
	}
}

func TestFrozenLockHolder(t *testing.T) {
	t.Parallel()
	f := newFixture(t).append(1)
	holder, err := openLog(f.path, os.O_RDWR)
	f.must(err)
	_, err = lockFile(holder.fd, true)
	f.must(err)
	log := f.open()
	log.lockTimeout = 20 * time.Millisecond
	for range 3 {
		wantError(t, log.Append(sample(), time.Now()), "another process has held the lock on "+f.path+" for 20ms; resume or end it")
	}
	f.wantIntact()
	holder.release()
	log.lockTimeout = time.Hour
	f.must(log.Append(sample(), time.Now()))
	if report := f.wantIntact(); report.Entries != 2 {
		t.Fatal(report.Entries)
	}
}

func TestUnusablePaths(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	wantError(t, Open(f.dir, f.home).Append(sample(), time.Now()), "cannot write the audit log")
	home := filepath.Join(f.dir, "file")
	f.write(home, "")
	wantError(t, Open(f.path, home).Append(sample(), time.Now()), "cannot write the audit log")
	if text := f.read(f.path); text != "" {
		t.Fatalf("written with no head: %s", text)
	}
	f.append(1).wantIntact()
}

func BenchmarkAppend(b *testing.B) {
	log, e := newFixture(b).open(), sample()
	b.ReportAllocs()
	for b.Loop() {
		if err := log.Append(e, time.Now()); err != nil {
			b.Fatal(err)
		}
	}
}

func BenchmarkAppendContended(b *testing.B) {
	f := newFixture(b)
	b.SetParallelism(2)
	b.RunParallel(func(pb *testing.PB) {
		for log, e := f.open(), sample(); pb.Next(); {
			if err := log.Append(e, time.Now()); err != nil {
				b.Error(err)
			}
		}
	})
}
