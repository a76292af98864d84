package record

import (
	"cmp"
	"errors"
	"io/fs"
	"iter"
	"os"
	"path/filepath"
	"slices"
	"time"
)

// ReadPath yields the records in a file, or in all the .jsonl files below a
// folder. Those are merged by time, since sessions overlap and share limits.
func (s *Source) ReadPath(path string) iter.Seq[*Record] {
	return func(yield func(*Record) bool) {
		if info, err := os.Stat(path); err != nil || !info.IsDir() {
			s.merge([]*file{{path: path}}, yield)
			return
		}
		var files []*file
		more := true
		_ = fs.WalkDir(os.DirFS(path), ".", func(name string, entry fs.DirEntry, err error) error { // errors are yielded
			name = filepath.Join(path, name)
			if err != nil {
				if more = yield(unreadable(name, err)); !more {
					return fs.SkipAll
				}
			} else if !entry.IsDir() && filepath.Ext(name) == ".jsonl" {
				if start, hasRecords := s.peek(name); hasRecords {
					files = append(files, &file{path: name, at: start})
				}
			}
			return nil
		})
		if more {
			s.merge(files, yield)
		}
	}
}

func unreadable(path string, err error) *Record {
	if cause, ok := errors.AsType[*fs.PathError](err); ok {
		err = cause.Err
	}
	return &Record{File: path, Err: err}
}

// peek returns when a file's first record was made or, failing that, the file itself.
func (s *Source) peek(path string) (start time.Time, hasRecords bool) {
	peeker := Source{Env: s.Env, Progress: s.Progress}
	for record := range peeker.ReadPath(path) {
		if info, err := os.Stat(path); err == nil && record.Call.Time.IsZero() {
			return info.ModTime(), true
		}
		return record.Call.Time, true
	}
	s.Skipped += peeker.Skipped
	return time.Time{}, false
}

// A file is open only from its first record's turn to its last.
type file struct {
	path   string
	at     time.Time // of head, or of the latest record that had a time
	open   *os.File
	reader *reader
	head   *Record
}

func (s *Source) merge(files []*file, yield func(*Record) bool) {
	byTime := func(a, b *file) int { return cmp.Or(a.at.Compare(b.at), cmp.Compare(a.path, b.path)) }
	slices.SortFunc(files, byTime)
	defer func() {
		for _, f := range files {
			_ = f.open.Close() // it may be nil
		}
	}()
	for len(files) > 0 {
		f := files[0]
		if f.head != nil && !yield(f.head) {
			return
		}
		if f.advance(s); f.head == nil {
			files = files[1:]
			continue
		}
		i, _ := slices.BinarySearchFunc(files[1:], f, byTime)
		copy(files, files[1:i+1])
		files[i] = f
	}
}

// advance reads the next record into head, which is nil after the last.
func (f *file) advance(s *Source) {
	if f.reader == nil {
		var err error
		if f.open, err = os.Open(f.path); err != nil {
			f.reader, f.head = &reader{ended: true}, unreadable(f.path, err)
			return
		}
		f.reader = s.newReader(f.path, f.open)
	}
	switch f.head = f.reader.next(); {
	case f.head == nil:
		_ = f.open.Close() // it was only read
	case !f.head.Call.Time.IsZero():
		f.at = f.head.Call.Time
	case f.head.Err == nil:
		f.head.Call.Time = f.at
	}
}
