package listen

import (
	"slices"
	"sync"
)

// backlog is how many bytes of messages a stream holds, besides its latest.
const backlog = 256 << 10

// unsent is the place in a stream after all that any reader has taken.
const unsent = -1

// A stream is a queue of messages for one HTTP response at a time. The
// server's side pushes and finishes; a reader attaches and takes.
type stream struct {
	number    int
	plain     bool // the client takes no event stream
	resumable bool // messages are kept after they are taken

	mu       sync.Mutex
	room     sync.Cond     // signalled when a reader takes messages or leaves
	wake     chan struct{} // the reader's; nil without one
	deserted bool          // its reader has left
	numbered bool          // the client has an event id to resume with, or soon will
	messages [][]byte
	first    int // how many messages came before messages[0]
	taken    int // how many the reader has had
	size     int
	done     bool
	status   int
}

// push adds a message, unless the stream has ended. It waits for a reader that
// has fallen behind; without a reader, the oldest messages give way.
func (s *stream) push(message []byte) (added bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.numbered = true
	s.add(message)
	s.signal()
	return !s.done
}

// finish ends the stream with its last message, which may be nil.
func (s *stream) finish(message []byte, status int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if message != nil {
		s.add(message)
	}
	s.done, s.status = true, status
	s.signal()
}

func (s *stream) add(message []byte) {
	for !s.done && s.size > backlog {
		if s.wake != nil && s.first >= s.taken {
			s.room.L = &s.mu
			s.room.Wait()
			continue
		}
		s.size -= len(s.messages[0])
		s.messages[0] = nil
		s.messages, s.first = s.messages[1:], s.first+1
	}
	if !s.done {
		s.messages, s.size = append(s.messages, message), s.size+len(message)
	}
}

func (s *stream) signal() {
	select {
	case s.wake <- struct{}{}:
	default:
	}
}

// attach makes the caller the reader, after the first from messages. An
// earlier reader, whose connection may be dead, is told that it is over.
func (s *stream) attach(from int) (wake chan struct{}) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.signal()
	if from != unsent {
		s.taken = min(from, s.first+len(s.messages))
	}
	s.wake, s.deserted = make(chan struct{}, 1), false
	return s.wake
}

// detach ends a reader's turn. Complete says that it wrote the whole stream.
func (s *stream) detach(wake chan struct{}, complete bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.wake != wake {
		return
	}
	s.wake, s.deserted = nil, true
	if complete && s.size > backlog { // too much to keep for the chance that it was lost on the way
		s.drop()
	}
	s.room.Broadcast()
}

func (s *stream) drop() { s.messages, s.first, s.size = nil, s.first+len(s.messages), 0 }

// A batch is what a reader finds in a stream.
type batch struct {
	messages [][]byte
	after    int // how many messages came before these
	last     bool
	status   int
}

// next takes the messages that have arrived, without waiting.
func (s *stream) next(wake chan struct{}) batch {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.wake != wake {
		return batch{last: true}
	}
	b := batch{after: max(s.taken, s.first), last: s.done, status: s.status}
	b.messages = s.messages[b.after-s.first:]
	s.taken = b.after + len(b.messages)
	if !s.resumable {
		s.drop()
	} else if !s.done {
		b.messages = slices.Clone(b.messages)
	}
	s.room.Broadcast()
	return b
}

func (s *stream) isRead() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.wake != nil
}

func (s *stream) isDeserted() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.deserted
}

// markNumbered notes that the client is being sent an event id.
func (s *stream) markNumbered() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.numbered = true
}

func (s *stream) isNumbered() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.numbered
}
