package remote

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"sync"
	"time"

	"github.com/seatbelt/seatbelt/proxy/internal/wire"
)

var errTooLarge = fmt.Errorf("it sent a message larger than %d MiB", wire.MaxSize>>20)

// A cursor is a reader's place in an event stream. It outlasts one connection.
type cursor struct {
	lastID string        // of the last whole event; "" if the stream cannot be resumed
	retry  time.Duration // how long the server wants a reader to stay away; 0 if it has not said
}

// readEvents reads server-sent events as the HTML standard defines them, and
// hands over the data of each that has any. It returns nil at the stream's end.
func (c *cursor) readEvents(r io.Reader, handle func(kind string, data []byte)) error {
	lines, splitter := bufio.NewScanner(r), newLineSplitter()
	defer splitter.release()
	lines.Buffer(splitter.buffer, wire.MaxSize+len("data: \r\n"))
	lines.Split(splitter.split)
	var data []byte
	kind, id := "", c.lastID
	for first := true; lines.Scan(); first = false {
		line := lines.Bytes()
		if first {
			line = bytes.TrimPrefix(line, []byte("\uFEFF"))
		}
		if len(line) == 0 {
			if c.lastID = id; len(bytes.TrimSpace(data)) > 0 {
				handle(kind, data[:len(data)-1])
			}
			kind, data = "", nil
			continue
		}
		field, value, _ := bytes.Cut(line, []byte(":"))
		value = bytes.TrimPrefix(value, []byte(" "))
		switch string(field) {
		case "data":
			if len(data)+len(value) > wire.MaxSize {
				return errTooLarge
			}
			data = append(append(slices.Grow(data, len(value)+1), value...), '\n')
		case "event":
			kind = string(value)
		case "id":
			if bytes.IndexByte(value, 0) < 0 {
				id = string(value)
			}
		case "retry":
			if ms, err := strconv.ParseUint(string(value), 10, 32); err == nil {
				c.retry = time.Duration(ms) * time.Millisecond
			}
		}
	}
	if errors.Is(lines.Err(), bufio.ErrTooLong) {
		return errTooLarge
	}
	return lines.Err()
}

// A lineSplitter ends lines at LF, CRLF or CR, without waiting to see what
// follows a CR and without searching a long line twice.
type lineSplitter struct {
	searched int
	afterCR  bool
	buffer   []byte // the largest that its scanner has had
}

// splitters save growing a buffer anew for each large reply.
var splitters sync.Pool

func newLineSplitter() *lineSplitter {
	if s, ok := splitters.Get().(*lineSplitter); ok {
		return s
	}
	return &lineSplitter{buffer: make([]byte, 1<<10)}
}

func (s *lineSplitter) release() {
	const largest = 2 << 20
	if cap(s.buffer) <= largest {
		*s = lineSplitter{buffer: s.buffer}
		splitters.Put(s)
	}
}

func (s *lineSplitter) split(text []byte, _ bool) (advance int, line []byte, err error) {
	if cap(text) > cap(s.buffer) {
		s.buffer = text
	}
	start := 0
	if s.afterCR && len(text) > 0 && text[0] == '\n' {
		start = 1
	}
	// Searching in steps keeps a text with only one kind of line end linear.
	const step = 4 << 10
	for s.searched = max(s.searched, start); s.searched < len(text); {
		window := text[s.searched:min(s.searched+step, len(text))]
		end := len(window)
		if lf := bytes.IndexByte(window, '\n'); lf >= 0 {
			end = lf
		}
		if cr := bytes.IndexByte(window[:end], '\r'); cr >= 0 {
			end = cr
		}
		if s.searched += end; end < len(window) {
			end, s.searched = s.searched, 0
			s.afterCR = text[end] == '\r'
			return end + 1, text[start:end], nil
		}
	}
	return 0, nil, nil
}
