package record

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
)

// maxValue bounds one object of the input. A transcript's line holds a call of
// up to 64 MiB, and some of it twice.
const maxValue = 256 << 20

// A splitter cuts a stream into its JSON objects without parsing them, whether
// they stand one a line, are pretty-printed or are the items of an array. A
// broken one costs only itself.
type splitter struct {
	in     *bufio.Reader
	rest   []byte // of the current line, or of as much of it as fits the buffer
	line   int
	indent int  // of the current line
	fresh  bool // rest is the start of its line
	whole  bool // the last piece read ended its line
	err    error
	value  []byte
}

func newSplitter(in io.Reader) *splitter {
	return &splitter{in: bufio.NewReaderSize(in, 64<<10), whole: true}
}

// fill makes rest non-empty, or returns false at the end of the input.
func (s *splitter) fill() bool {
	for len(s.rest) == 0 {
		if s.err != nil {
			return false
		}
		s.fresh = s.whole
		s.rest, s.err = s.in.ReadSlice('\n')
		if s.whole = !errors.Is(s.err, bufio.ErrBufferFull); !s.whole {
			s.err = nil
		}
		if s.fresh {
			s.line++
			s.rest = bytes.TrimPrefix(s.rest, []byte("\uFEFF")) // on any line, since files get joined
			s.indent = len(s.rest) - len(bytes.TrimLeft(s.rest, " \t"))
		}
	}
	return true
}

// drained reports whether the next object must be waited for.
func (s *splitter) drained() bool { return s.in.Buffered() == 0 && len(bytes.TrimSpace(s.rest)) == 0 }

func (s *splitter) skipLine() {
	for s.rest = nil; !s.whole && s.fill(); {
		s.rest = nil
	}
}

// skipComment skips the comment that rest starts with, if it does.
func (s *splitter) skipComment() bool {
	switch {
	case s.rest[0] == '#', bytes.HasPrefix(s.rest, []byte("//")):
		s.skipLine()
	case bytes.HasPrefix(s.rest, []byte("/*")):
		for s.rest = s.rest[2:]; s.fill(); s.rest = nil {
			if _, after, closed := bytes.Cut(s.rest, []byte("*/")); closed {
				s.rest = after
				break
			}
		}
	default:
		return false
	}
	s.fresh = false
	return true
}

// next returns the next object, valid until the next call, and the line on which
// it starts. An error is about that line alone, unless the line is 0.
func (s *splitter) next() (value []byte, line int, err error) {
	for s.fill() {
		if s.rest = bytes.TrimLeft(s.rest, " \t\r\n[],"); len(s.rest) == 0 || s.skipComment() {
			continue
		}
		line = s.line
		if s.rest[0] == '{' {
			value, err = s.object()
			return value, line, err
		}
		if s.line == 1 && bytes.IndexByte(s.rest, 0) >= 0 {
			return nil, 0, errors.New("this is not UTF-8 text; if it is UTF-16, save it as UTF-8")
		}
		s.skipLine()
		return nil, line, errors.New(`this is not a JSON object, such as {"tool":"read_file","arguments":{}}`)
	}
	return nil, 0, s.err
}

var errUnfinished = errors.New("the object that starts here does not end")

// object reads to the brace that closes the one that rest starts with. Comments are left out.
func (s *splitter) object() ([]byte, error) {
	indent, pretty := s.indent, string(bytes.TrimSpace(s.rest)) == "{"
	var scan scanner
	var size int
	for s.value, s.fresh = s.value[:0], false; s.fill(); s.fresh = false {
		if s.fresh {
			// Another object at this one's level: this one was cut short.
			if s.indent <= indent && bytes.HasPrefix(s.rest[s.indent:], []byte("{")) && (!pretty || !scan.expectsValue()) {
				return nil, errUnfinished
			}
			scan.inString, scan.escaped = false, false // no string spans lines
		}
		if !scan.inString && s.skipComment() {
			continue
		}
		n := scan.advance(s.rest)
		piece := s.rest[:n]
		if s.rest = s.rest[n:]; size == 0 && scan.depth == 0 {
			s.fresh = false
			return piece, nil // the usual case needs no copy
		}
		if size += n; size <= maxValue {
			s.value = append(s.value, piece...)
		}
		if scan.depth == 0 && size > maxValue {
			return nil, fmt.Errorf("the object that starts here is larger than %d MiB", maxValue>>20)
		}
		if scan.depth == 0 {
			return s.value, nil
		}
	}
	return nil, errUnfinished
}

// A scanner follows the nesting of a JSON text.
type scanner struct {
	depth             int
	inString, escaped bool
	last              byte // outside strings, spacing aside
}

func (s *scanner) expectsValue() bool { return s.last == '[' || s.last == ',' || s.last == ':' }

// advance returns how much of text it takes to close the outermost object or to
// reach what may be a comment, or all of it.
func (s *scanner) advance(text []byte) int {
	for i, c := range text {
		switch {
		case s.escaped:
			s.escaped = false
		case s.inString:
			s.escaped, s.inString = c == '\\', c != '"'
		case (c == '/' || c == '#') && i > 0:
			return i
		case c > ' ':
			s.last, s.inString = c, c == '"'
			switch c {
			case '{':
				s.depth++
			case '}':
				if s.depth--; s.depth == 0 {
					return i + 1
				}
			}
		}
	}
	return len(text)
}
