package audit

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
)

func sample() *Entry {
	return &Entry{
		Timestamp: time.Date(2027, 1, 2, 16, 36, 53, 79e6, time.UTC), SessionID: "0b9f6f0e-5d0c-4c57-9f0a-3f3c1c1f7a11",
		Server: "files", Tool: "read_file", Arguments: []byte(`{"path":"/home/user/notes.txt"}`),
		Decision: "allow", Rule: "reads", Forwarded: true,
	}
}

// smallFile makes a log rotate every three or four lines.
const smallFile = 1200

// A fixture is a log named "log" in one folder, with its head in another.
type fixture struct {
	testing.TB
	dir, path, home string
	fullSize        int64
	options         Options
}

func newFixture(t testing.TB) *fixture {
	dir := resolve(t.TempDir())
	return &fixture{TB: t, dir: dir, path: filepath.Join(dir, "log"), home: t.TempDir(), fullSize: fullSize}
}

func (f *fixture) must(err error) {
	f.Helper()
	if err != nil {
		f.Fatal(err)
	}
}

func (f *fixture) open() *Log {
	log := Open(f.path, f.home)
	log.fullSize = f.fullSize
	f.Cleanup(log.Close)
	return log
}

// append records calls as a new process would.
func (f *fixture) append(n int) *fixture {
	f.Helper()
	log := f.open()
	defer log.Close()
	for range n {
		f.must(log.Append(sample(), time.Now()))
	}
	return f
}

func (f *fixture) head() string { return headPath(f.path, f.home) }

func (f *fixture) read(path string) string {
	f.Helper()
	data, err := os.ReadFile(path)
	f.must(err)
	return string(data)
}

// write does not empty the file first, which would make ext4 flush it.
func (f *fixture) write(path, text string) {
	f.Helper()
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE, 0o600)
	f.must(err)
	_, err = file.WriteString(text)
	f.must(errors.Join(err, file.Truncate(int64(len(text))), file.Close()))
}

func (f *fixture) lines() []string { return slices.Collect(strings.Lines(f.read(f.path))) }

// keep rewrites the log as these of its lines, counted from 1.
func (f *fixture) keep(numbers ...int) {
	lines, text := f.lines(), ""
	for _, n := range numbers {
		text += lines[n-1]
	}
	f.write(f.path, text)
}

func (f *fixture) edit(line int, from, to string) {
	lines := f.lines()
	lines[line-1] = strings.Replace(lines[line-1], from, to, 1)
	f.write(f.path, strings.Join(lines, ""))
}

func (f *fixture) cut(path string, bytes int) {
	f.must(os.Truncate(path, int64(len(f.read(path))-bytes)))
}

// forge returns a well-chained log of other calls.
func (f *fixture) forge(n int) *fixture {
	other := newFixture(f)
	log, e := other.open(), sample()
	e.Tool = "fake_call"
	for range n {
		f.must(log.Append(e, time.Now()))
	}
	log.Close()
	return other
}

func (f *fixture) verify() *Report {
	f.Helper()
	f.options.Home = f.home
	report, err := Verify(f.path, f.options)
	f.must(err)
	return report
}

// wantProblems demands exactly these problems, each as "file:line kind: message".
func (f *fixture) wantProblems(want ...string) *Report {
	f.Helper()
	report := f.verify()
	var got []string
	for _, p := range report.Problems {
		got = append(got, fmt.Sprintf("%s:%d %s: %s", filepath.Base(p.File), p.Line, p.Kind, strings.ReplaceAll(p.Message, f.head(), "HEAD")))
	}
	if diff := cmp.Diff(want, got); diff != "" || report.OK != (len(want) == 0) {
		f.Fatalf("OK is %v; problems (-want +got):\n%s", report.OK, diff)
	}
	return report
}

// wantIntact demands no problem, and notes of exactly these kinds.
func (f *fixture) wantIntact(notes ...string) *Report {
	f.Helper()
	report := f.wantProblems()
	var got []string
	for _, n := range report.Notes {
		got = append(got, n.Kind)
	}
	if !slices.Equal(got, notes) {
		f.Fatalf("notes %v, want %q", report.Notes, notes)
	}
	return report
}

// drain returns the lines that a reader has for now.
func (f *fixture) drain(r *Reader) (lines []string) {
	f.Helper()
	for {
		line, err := r.Next()
		if errors.Is(err, io.EOF) {
			return lines
		}
		f.must(err)
		lines = append(lines, string(line))
	}
}

func (f *fixture) reader() *Reader {
	r := NewReader(f.path)
	f.Cleanup(r.Close)
	return r
}

func wantError(t testing.TB, err error, part string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), part) {
		t.Fatalf("error %v, want one with %q", err, part)
	}
}
