package wire

import (
	"bytes"
	"io"
	"time"
)

// bufferSize is where a reader's buffer starts, and retainedSize the most that
// it keeps between messages.
const (
	bufferSize   = 64 << 10
	retainedSize = 4 << 20
)

// ReadLines passes each line of r to handle, as a message that may have a
// Fault, until r ends. It skips blank lines, and returns nil at io.EOF.
func ReadLines(r io.Reader, from Side, handle func(*Message)) error {
	lines := lineReader{from: from, handle: handle, message: new(Message)}
	buf := make([]byte, 0, bufferSize)
	for {
		if len(buf) == cap(buf) {
			buf = lines.makeRoom(buf)
		}
		n, err := r.Read(buf[len(buf):cap(buf)])
		buf = lines.split(buf[:len(buf)+n], len(buf))
		if err == io.EOF {
			lines.emit(append(buf, '\n'))
			return nil
		}
		if err != nil {
			return err
		}
	}
}

type lineReader struct {
	from     Side
	handle   func(*Message)
	message  *Message // used again for each line, until a handler keeps it
	burst    burst
	several  bool     // the last read brought more than the current line
	overflow *outline // the start of the current line, if that is past MaxSize
}

// split emits the whole lines in buf, which has no newline before searched,
// and returns a buffer that holds the rest.
func (l *lineReader) split(buf []byte, searched int) []byte {
	start := 0
	for n := 1; ; n++ {
		i := bytes.IndexByte(buf[searched:], '\n')
		if i < 0 {
			break
		}
		searched += i + 1
		if l.several = start > 0 || searched < len(buf); l.several && start == 0 {
			l.burst.arrived = time.Now()
		}
		l.emit(buf[start:searched:searched])
		if start = searched; n%longestBurst == 0 {
			l.burst.end()
		}
	}
	l.several = false
	l.burst.end()
	if start == 0 {
		return buf
	}
	rest := buf[start:]
	if cap(buf) > retainedSize && len(rest) <= bufferSize {
		buf, l.message = make([]byte, 0, bufferSize), new(Message)
	}
	return append(buf[:0], rest...)
}

// makeRoom grows a full buffer or, past the limit, empties it into an outline.
func (l *lineReader) makeRoom(buf []byte) []byte {
	const largest = MaxSize + len("\r\n")
	if len(buf) < largest {
		return append(make([]byte, 0, min(4*len(buf), largest)), buf...)
	}
	if l.overflow == nil {
		l.overflow = new(outline)
	}
	l.overflow.add(buf)
	return buf[:0]
}

func (l *lineReader) emit(line []byte) {
	m := l.message
	*m = Message{doc: m.doc}
	switch {
	case l.overflow != nil:
		l.overflow.add(line)
		m.refuse(l.overflow, tooLarge)
		l.overflow = nil
	case len(line) > MaxSize && len(bytes.TrimRight(line, "\r\n")) > MaxSize:
		m.refuse(outlineOf(line), tooLarge)
	case line[0] != '{' && len(bytes.TrimSpace(line)) == 0:
		return
	default:
		m.parse(bytes.TrimPrefix(line, []byte("\uFEFF")), l.from)
	}
	if l.several {
		m.burst = &l.burst
	}
	l.handle(m)
	if m.kept {
		l.message = new(Message)
	}
}
