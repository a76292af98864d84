package audit

import (
	"bytes"
	"errors"
	"fmt"
	"io"
)

const (
	// maxLine bounds a line, and so a reader's memory.
	maxLine   = 256 << 20
	chunkSize = 256 << 10
)

// A scanner reads the whole lines of a file between two offsets, with no lock.
// It takes each line from a single read, and never looks past end, since a
// writer may put a new line in place of a torn one at any time.
type scanner struct {
	*file
	offset, end int64
	buf         []byte
	rest        []byte // read but not yet returned; after the last line, any torn one
	err         error
}

// next returns the next line without its newline, valid until the next call.
func (s *scanner) next() (line []byte, ok bool) {
	i := bytes.IndexByte(s.rest, '\n')
	for size := int64(chunkSize); i < 0; size *= 2 {
		if s.err != nil || s.offset+int64(len(s.rest)) >= s.end {
			return nil, false
		}
		s.rest = s.read(s.offset, min(size, s.end-s.offset))
		i = bytes.IndexByte(s.rest, '\n')
	}
	line, s.rest = s.rest[:i], s.rest[i+1:]
	s.offset += int64(i) + 1
	return line, true
}

// rewind moves s, which has not read yet, back from its end over whole lines,
// for as long as more returns true for the line just passed.
func (s *scanner) rewind(more func(line []byte) bool) {
	s.offset = s.end
	for size := int64(chunkSize); s.offset > 0 && s.err == nil; {
		start := max(0, s.offset-size)
		text := s.read(start, s.offset-start)
		if whole := bytes.LastIndexByte(text, '\n') + 1; framed(text[whole:]) {
			text = append(text, '\n')
		} else {
			text = text[:whole]
		}
		size *= 2
		for len(text) > 0 {
			i := bytes.LastIndexByte(text[:len(text)-1], '\n') + 1
			if i == 0 && start > 0 {
				break
			}
			s.offset, size = start+int64(i), chunkSize
			if !more(text[i : len(text)-1]) {
				return
			}
			text = text[:i]
		}
		if start == 0 {
			s.offset = 0
		}
	}
}

func (s *scanner) read(offset, size int64) []byte {
	if size > maxLine {
		s.err = fmt.Errorf("%s has a line of more than %d MiB, which seatbelt never writes", s.Name(), maxLine>>20)
		return nil
	}
	if int64(len(s.buf)) < size {
		s.buf = make([]byte, size)
	}
	n, err := s.ReadAt(s.buf[:size], offset)
	if errors.Is(err, io.EOF) {
		s.end = offset + int64(n)
	} else {
		s.err = err
	}
	return s.buf[:n]
}
