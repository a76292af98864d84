package audit

import (
	"bytes"
	"cmp"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
)

// A Reader streams the lines of a log and its rotated files, oldest first, in
// flat memory. It takes no lock, and checks nothing: that is for [Verify].
type Reader struct {
	path     string
	archives []string // other folders with rotated files
	scanner           // of the file being read; its file is nil between two
	done     uint64   // rotated files up to this entry have been opened
	current  bool     // the file is the one that writers append to
	atEnd    bool     // io.EOF was returned for it
	number   int      // of the last line returned from it
}

// NewReader returns a reader of the log at an absolute path. A log that is not
// there has no lines yet.
func NewReader(path string) *Reader { return &Reader{path: resolve(path)} }

// Next returns the next line that is not blank, valid until the next call, or
// io.EOF. A line that is still being written is left out. Calling it again
// after io.EOF follows the log as it grows and rotates.
func (r *Reader) Next() ([]byte, error) {
	for {
		line, _, err := r.nextRaw()
		if errors.Is(err, io.EOF) && framed(r.rest) { // an editor has dropped the last newline
			line, err, r.rest, r.offset = r.rest, nil, nil, r.end
		}
		if line = tidy(line); len(line) > 0 || err != nil {
			return line, err
		}
	}
}

// tidy takes from a line what an editor may have added.
func tidy(line []byte) []byte {
	return bytes.TrimSpace(bytes.TrimPrefix(line, []byte(byteOrderMark)))
}

// File returns the path of the file that the last line came from, or "" if no file was found.
func (r *Reader) File() string {
	if r.file == nil {
		return ""
	}
	return r.Name()
}

// Close closes the file being read.
func (r *Reader) Close() {
	if r.file != nil {
		_ = r.file.Close()
	}
}

// Rewind makes a new reader start at the last n lines for which keep holds. It
// reads backwards, so its cost does not depend on what comes before them.
func (r *Reader) Rewind(n int, keep func(line []byte) bool) error {
	segments, err := r.segments()
	for i := len(segments); i >= 0 && err == nil; i-- {
		if r.done = 0; i > 0 {
			r.done = segments[i-1].last
		}
		var found bool
		if found, err = r.open(); !found {
			continue
		}
		end := r.end
		r.rewind(func(line []byte) bool {
			if n == 0 { // only at the last whole line, which is not wanted either
				r.offset = min(r.offset+int64(len(line))+1, end)
			} else if keep(tidy(line)) {
				n--
			}
			return n > 0
		})
		if r.end, err = end, r.err; n == 0 {
			break
		}
	}
	return err
}

// nextRaw returns a line as it is. It is not whole if a rotated file ends
// without a newline. At io.EOF, r.rest is what follows the last whole line.
func (r *Reader) nextRaw() (line []byte, whole bool, err error) {
	for {
		if r.atEnd {
			if err := r.refresh(); err != nil {
				return nil, false, err
			}
		}
		if line, ok := r.next(); ok {
			r.number++
			return line, true, nil
		}
		switch {
		case r.err != nil:
			return nil, false, r.err
		case r.current:
			r.atEnd = true
			return nil, false, io.EOF
		case len(r.rest) > 0:
			line, r.rest, r.offset = r.rest, nil, r.end
			r.number++
			return line, false, nil
		}
		if found, err := r.open(); !found {
			return nil, false, cmp.Or(err, io.EOF)
		}
	}
}

// open moves on to the next file, if there is one.
func (r *Reader) open() (found bool, err error) {
	// The current file comes first: if no newer rotated file is listed after
	// that, none lies between the last one read and it.
	f, openErr := openLog(r.path, os.O_RDONLY)
	segments, err := r.segments()
	i := slices.IndexFunc(segments, func(s segment) bool { return s.last > r.done })
	if f != nil && (err != nil || i >= 0) {
		_ = f.Close()
	}
	switch {
	case err != nil:
		return false, err
	case i >= 0:
		r.done = segments[i].last
		f, openErr = openLog(segments[i].path, os.O_RDONLY)
	case errors.Is(openErr, fs.ErrNotExist):
		return false, nil
	}
	if openErr != nil {
		return false, openErr
	}
	r.Close()
	r.scanner, r.current, r.number = scanner{file: f, end: f.info.Size(), buf: r.buf}, i < 0, 0
	return true, nil
}

// refresh takes in what has happened to the current file since its end was reached.
func (r *Reader) refresh() error {
	atPath, err := os.Stat(r.path)
	r.current = err == nil && os.SameFile(atPath, r.info)
	now, err := r.Stat() // second, so that the size of a rotated file is final
	if err != nil {
		return err
	}
	r.atEnd, r.rest, r.end = false, nil, now.Size()
	if r.end < r.offset {
		r.offset, r.number = 0, 0
	}
	if r.current {
		return nil
	}
	segments, err := r.segments()
	for _, s := range segments {
		if info, err := os.Stat(s.path); err == nil && os.SameFile(info, r.info) {
			r.done = s.last
		}
	}
	return err
}

func (r *Reader) segments() ([]segment, error) {
	segments, _, err := siblings(r.path)
	for _, dir := range r.archives {
		more, _, moreErr := siblings(filepath.Join(dir, filepath.Base(r.path)))
		segments, err = append(segments, more...), cmp.Or(err, moreErr)
	}
	// Of two files with one name, open takes the first.
	slices.SortStableFunc(segments, func(a, b segment) int { return cmp.Compare(a.last, b.last) })
	return segments, err
}
