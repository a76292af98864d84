//go:build unix

package audit

import (
	"os"
	"path/filepath"
	"runtime"
	"syscall"
	"testing"
	"time"
)

func TestSpellingsShareAHead(t *testing.T) {
	t.Parallel()
	f, links := newFixture(t), t.TempDir()
	f.must(os.Symlink(f.dir, filepath.Join(links, "dir")))
	f.must(os.Symlink(filepath.Join("dir", "log"), filepath.Join(links, "file")))
	f.fullSize = smallFile
	plain, spellings := f.path, []string{filepath.Join(links, "file"), filepath.Join(links, "dir", "log"), f.path}
	for _, f.path = range spellings {
		f.append(4).wantIntact()
	}
	f.must(os.Remove(plain))
	for _, f.path = range spellings {
		if problems := f.verify().Problems; len(problems) != 1 || problems[0].Kind != "missing-file" {
			t.Fatal(problems)
		}
	}
}

func TestSwappedForALinkToAnotherLog(t *testing.T) {
	t.Parallel()
	f := newFixture(t).append(2)
	other := Open(f.path+"2", f.home)
	f.must(other.Append(&Entry{Tool: "other"}, time.Now()))
	other.Close()
	f.must(os.Remove(f.path))
	f.must(os.Symlink(f.path+"2", f.path))
	f.wantProblems("log2:1 swapped: this is not the log that the head belongs to: it was replaced, or rewritten from its first entry")
}

func TestFilesArePrivate(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	f.home = filepath.Join(f.home, "new")
	f.append(1)
	for path, want := range map[string]os.FileMode{f.path: 0o600, f.head(): 0o600, f.home: 0o700} {
		if info, err := os.Stat(path); err != nil || info.Mode().Perm() != want {
			t.Error(path, info, err)
		}
	}
}

func TestAPipeIsNoLog(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	f.must(syscall.Mkfifo(f.path, 0o600))
	wantError(t, f.open().Append(sample(), time.Now()), "not a regular file")
	_, err := Verify(f.path, Options{Home: f.home})
	wantError(t, err, "not a regular file")
}

func TestReadOnlyLog(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	log := f.open()
	f.must(log.Append(sample(), time.Now()))
	f.must(os.Chmod(f.path, 0o400))
	for range 2 {
		wantError(t, log.Append(sample(), time.Now()), "permission denied; make it writable")
	}
	f.must(os.Chmod(f.path, 0o600))
	f.must(log.Append(sample(), time.Now()))
	f.wantIntact()
}

// Not parallel: the limit is the whole process's. Like a full disk, it lets part of a line through.
func TestNoRoom(t *testing.T) {
	f := newFixture(t).append(2)
	log, before := f.open(), f.read(f.path)
	var old syscall.Rlimit
	f.must(syscall.Getrlimit(syscall.RLIMIT_FSIZE, &old))
	f.must(syscall.Setrlimit(syscall.RLIMIT_FSIZE, &syscall.Rlimit{Cur: 1000, Max: old.Max}))
	err := log.Append(sample(), time.Now())
	f.must(syscall.Setrlimit(syscall.RLIMIT_FSIZE, &old))
	wantError(t, err, "cannot write the audit log")
	if f.read(f.path) != before {
		t.Fatal(f.read(f.path))
	}
	f.must(log.Append(sample(), time.Now()))
	f.wantIntact()
}

// Not parallel: it counts the whole process's allocations.
func TestAppendDoesNotAllocate(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("only Linux has a stat that does not")
	}
	f, e := newFixture(t), sample()
	log := f.open()
	log.recheck = time.Hour
	if n := testing.AllocsPerRun(100, func() { f.must(log.Append(e, time.Now())) }); n > 0 {
		t.Fatal(n)
	}
}
