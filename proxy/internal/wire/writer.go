package wire

import (
	"io"
	"slices"
	"sync"
	"time"
)

// A LineWriter writes whole messages, from any number of goroutines.
//
// Messages that [ReadLines] got in one read go out a burst at a time:
// waking the peer for each would cost more than judging it.
type LineWriter struct {
	mu      sync.Mutex
	w       io.Writer
	pending []byte
	err     error
}

// A burst is the messages of one read. Only the reading goroutine uses it.
type burst struct {
	arrived time.Time
	writers []*LineWriter // that hold some of them
}

// longestBurst is how many messages go out together, so that the peer can start on them meanwhile.
const longestBurst = 16

// NewLineWriter returns a LineWriter that writes to w.
func NewLineWriter(w io.Writer) *LineWriter { return &LineWriter{w: w} }

// Send writes m and its newline. After one failure every Send fails.
func (w *LineWriter) Send(m *Message) error {
	w.mu.Lock()
	defer w.mu.Unlock()
	if m.burst != nil && len(w.pending)+len(m.line) <= bufferSize {
		if w.pending = append(w.pending, m.line...); !slices.Contains(m.burst.writers, w) {
			m.burst.writers = append(m.burst.writers, w)
		}
		return w.err
	}
	w.flush()
	w.write(m.line)
	return w.err
}

func (w *LineWriter) flush() {
	w.write(w.pending)
	w.pending = w.pending[:0]
}

func (w *LineWriter) write(p []byte) {
	if len(p) > 0 && w.err == nil {
		_, w.err = w.w.Write(p)
	}
}

// end writes what was held. A peer that cannot take it has gone, which its own reader will notice.
func (b *burst) end() {
	for _, w := range b.writers {
		w.mu.Lock()
		w.flush()
		w.mu.Unlock()
	}
	b.writers = b.writers[:0]
}
