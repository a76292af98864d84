package mux

import (
	"context"
	"slices"
	"sync"
	"time"

	"github.com/mark3labs/mcp-go/mcp"

	"github.com/seatbelt/seatbelt/proxy/internal/wire"
	"github.com/seatbelt/seatbelt/schema/jsontree"
)

const (
	// pipeRoom is what the smallest pipe holds, that of Windows.
	pipeRoom = 4 << 10
	// backlog is how many bytes may wait for one server, or for a listing.
	backlog = wire.MaxSize
	// parting is how long a server may go without reading once the client has left.
	parting = 10 * time.Second
)

// A link is one run of a server.
type link struct {
	member  *member
	tag     string // starts the ids and progress tokens of its requests, as the client sees them
	started time.Time
	ctx     context.Context
	stop    context.CancelFunc
	conn    wire.Conn // nil before it is dialled and after it has ended
	sending sync.WaitGroup

	ready     bool           // it may be sent the client's requests
	greeting  bool           // the hub waits for its answer to an opening request
	hello     jsontree.Value // its result for initialize or server/discover
	versions  []string       // the revisions that it offered in answer to server/discover
	sawModern bool
	spent     bool   // it was sent a handshake that is not the client's
	refusal   string // why the hub ended it as a failure
	replaced  bool
	overdue   bool // it has kept the client waiting, and said nothing since
	asking    int  // its requests that the client has not answered

	queue   []*wire.Message
	queued  int // bytes
	writing bool
	pipe    pipe
}

// A pipe bounds how many bytes a server may have left unread.
type pipe struct {
	unanswered int // in requests that are in flight
	loose      int // in other messages, and in requests that ended with no proof of being read
	clock      int // counts what was sent and what came loose
	loosened   int // the clock when loose last grew
}

func (p *pipe) hasRoom(size int) bool { return p.unanswered+p.loose+size <= pipeRoom }

func (p *pipe) begin(r *request, size int) {
	p.clock++
	p.unanswered += size
	r.size, r.sentAt = size, p.clock
}

// end takes a request out of flight. If the server read it, it also read all that was sent earlier.
func (p *pipe) end(r *request, read bool) {
	p.unanswered -= r.size
	if !read {
		p.loosen(r.size)
	} else if r.sentAt > p.loosened {
		p.loose = 0
	}
}

func (p *pipe) loosen(size int) {
	p.clock++
	p.loose, p.loosened = p.loose+size, p.clock
}

// weight is the memory that a waiting message takes, with its index.
func weight(m *wire.Message) int { return len(m.Line()) + 512 }

// fits reports whether m may join what is waiting. One message always may.
func fits(waiting int, m *wire.Message) bool { return waiting == 0 || waiting+weight(m) <= backlog }

// send passes on a request that is in h.requests. With direct, it does so from
// this goroutine if that cannot block: waking another costs more than the rest
// of a call's way through the gateway.
func (h *hub) send(l *link, r *request, m *wire.Message, direct bool) {
	size := len(m.Line())
	direct = direct && l.conn != nil && !l.writing && l.pipe.hasRoom(size)
	r.link = l
	l.pipe.begin(r, size)
	if !direct {
		h.enqueue(l, m)
		return
	}
	conn := l.conn
	l.sending.Add(1)
	h.later(func() {
		defer l.sending.Done()
		h.write(l, conn, m)
	})
}

// ask sends a request of the hub's own. Then gets the reply under the lock,
// which is an error if the run ends first.
func (h *hub) ask(l *link, method mcp.MCPMethod, params []byte, then func(reply *wire.Message)) {
	m := wire.NewRequest(wire.NewID(), method, params)
	r := &request{ticket: m.Ticket(), then: then}
	h.requests[m.ID] = r
	l.sawModern = l.sawModern || m.Modern()
	h.send(l, r, m, false)
}

// post sends a message to which no answer is tracked.
func (h *hub) post(l *link, m *wire.Message) {
	if !fits(l.queued, m) {
		h.report(l.member, l.member.says("is not reading; messages to it are being dropped"))
		return
	}
	l.pipe.loosen(len(m.Line()))
	h.enqueue(l, m)
}

func (h *hub) enqueue(l *link, m *wire.Message) {
	l.queue = append(l.queue, m.Keep())
	l.queued += weight(m)
	h.flush(l)
}

// unqueue takes back a request that has not been sent yet, or returns nil.
func (l *link) unqueue(id wire.ID) *wire.Message {
	i := slices.IndexFunc(l.queue, func(m *wire.Message) bool { return m.Kind == wire.Request && m.ID == id })
	if i < 0 {
		return nil
	}
	m := l.queue[i]
	l.queue = slices.Delete(l.queue, i, i+1)
	l.queued -= weight(m)
	return m
}

// flush has the queue written out and, if the hub is ending, the server's input closed.
func (h *hub) flush(l *link) {
	if l.conn == nil {
		return
	}
	if h.ending() {
		h.watchParting(l)
	}
	if !l.writing {
		l.writing = true
		conn := l.conn
		l.sending.Go(func() { h.drain(l, conn) })
	}
}

func (h *hub) drain(l *link, conn wire.Conn) {
	for {
		h.mu.Lock()
		if len(l.queue) == 0 || l.conn == nil {
			l.writing = false
			if h.ending() {
				h.later(conn.CloseSend)
			}
			h.unlock()
			return
		}
		m := l.queue[0]
		l.queue[0], l.queue = nil, l.queue[1:]
		l.queued -= weight(m)
		h.unlock()
		h.write(l, conn, m)
	}
}

// watchParting ends a run whose queue stands still, since its input would never be closed.
func (h *hub) watchParting(l *link) {
	before := l.queued
	h.after(parting, func() {
		switch {
		case !l.writing:
		case l.queued < before:
			h.watchParting(l)
		default:
			l.stop()
		}
	})
}

func (h *hub) write(l *link, conn wire.Conn, m *wire.Message) {
	if conn.Send(m) != nil {
		h.mu.Lock()
		defer h.unlock()
		h.undelivered(l, m)
	}
}

// undelivered answers a request that a run never got.
func (h *hub) undelivered(l *link, m *wire.Message) {
	r := h.requests[m.ID]
	if m.Kind != wire.Request || r == nil || r.link != l {
		return
	}
	reason := l.member.says("has stopped")
	h.record(l.member, m, reason)
	h.answered(r, r.ticket.Fail(mcp.INTERNAL_ERROR, notSent(reason)))
}
