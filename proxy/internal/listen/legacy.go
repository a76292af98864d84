package listen

import (
	"crypto/rand"
	"fmt"
	"net/http"
	"slices"

	"github.com/mark3labs/mcp-go/mcp"

	"github.com/seatbelt/seatbelt/proxy/internal/wire"
)

// keptStreams is how many answered requests of a session can still be resumed.
const keptStreams = 32

// A session is what a link keeps for a legacy client.
type session struct {
	version string    // as negotiated
	side    stream    // number 0: what belongs to no request, read by GET
	kept    []*stream // answered, with events that the client may have missed
}

func (l *listener) postLegacy(w http.ResponseWriter, r *http.Request, m *wire.Message) {
	if m.Method == mcp.MethodInitialize && m.Kind == wire.Request {
		l.initialize(w, r, m)
		return
	}
	k, status, reason := l.session(r)
	if k == nil {
		l.refuse(w, status, m, invalid(reason))
		return
	}
	defer l.links.release(k)
	if m.Kind != wire.Request {
		if x := k.take(m.Cancels()); x != nil {
			x.finish(nil, http.StatusOK)
		}
		accept(w, k.send(m))
		return
	}
	x, fault := k.begin(m, !acceptsStream(r))
	if fault != nil {
		l.refuse(w, http.StatusBadRequest, m, fault)
		return
	}
	// A legacy client that goes away has not cancelled: it may come back for the rest.
	k.respond(w, r, &x.stream, 0)
}

func (l *listener) initialize(w http.ResponseWriter, r *http.Request, m *wire.Message) {
	// The session's id is a secret, so the guard and the log get another name.
	id := rand.Text()
	k, err := l.links.open(linkKey{session: id}, rand.Text)
	if err != nil {
		l.refuse(w, http.StatusServiceUnavailable, m, invalid(err.Error()))
		return
	}
	defer l.links.release(k)
	w.Header().Set(mcp.HeaderSessionID, id)
	x, _ := k.begin(m, !acceptsStream(r)) // nothing else is in flight
	k.respond(w, r, &x.stream, 0)
	if k.negotiated() == "" {
		l.links.retire(k)
	}
}

// session returns the link of a request's session, which the caller must
// release, or else why there is none.
func (l *listener) session(r *http.Request) (k *link, status int, reason string) {
	id := r.Header.Get(mcp.HeaderSessionID)
	if id == "" {
		return nil, http.StatusBadRequest, "it has no " + mcp.HeaderSessionID + " header; send initialize first"
	}
	if k = l.links.find(linkKey{session: id}); k == nil {
		return nil, http.StatusNotFound, "its session has ended; send initialize again"
	}
	if version := r.Header.Get(mcp.HeaderProtocolVersion); version != "" && !mcp.IsValidProtocolVersion(version) && version != k.negotiated() {
		l.links.release(k)
		return nil, http.StatusBadRequest, "its " + mcp.HeaderProtocolVersion + " header names an unknown version"
	}
	return k, 0, ""
}

// failQuestion sees that whoever asked does not wait for ever, if m is a reply with a Fault.
func (l *listener) failQuestion(r *http.Request, m *wire.Message) {
	if m.Kind != wire.Response || m.ID == "" {
		return
	}
	if k, _, _ := l.session(r); k != nil {
		defer l.links.release(k)
		_ = k.send(wire.NewError(m.ID, m.Fault.Code, "seatbelt refused the client's reply: "+m.Fault.Reason)) // if it has ended, nobody waits
	}
}

func (l *listener) get(w http.ResponseWriter, r *http.Request) {
	k, status, reason := l.session(r)
	if k == nil {
		turnAway(w, status, reason)
		return
	}
	defer l.links.release(k)
	if s, from := k.resume(r.Header.Get(mcp.HeaderLastEventID)); s != nil {
		k.respond(w, r, s, from)
	} else {
		turnAway(w, http.StatusGone, "the events after this "+mcp.HeaderLastEventID+" are no longer kept")
	}
}

func (l *listener) delete(w http.ResponseWriter, r *http.Request) {
	k, status, reason := l.session(r)
	if k == nil {
		turnAway(w, status, reason)
		return
	}
	defer l.links.release(k)
	l.links.retire(k)
	w.WriteHeader(http.StatusNoContent)
}

func (k *link) negotiated() string {
	k.mu.Lock()
	defer k.mu.Unlock()
	return k.version
}

func (k *link) respond(w http.ResponseWriter, r *http.Request, s *stream, from int) {
	// Earlier clients take an event without data for a broken message.
	primes := r.Header.Get(mcp.HeaderProtocolVersion) >= mcp.ProtocolVersion20251125
	(&responder{w: w, stream: s, primes: primes, eager: r.Method == http.MethodGet}).respond(r.Context(), from)
}

// resume returns the stream that an event id belongs to, or nil, and how many
// of its messages the client has had.
func (k *link) resume(lastID string) (s *stream, from int) {
	if lastID == "" {
		return &k.side, unsent
	}
	var number int
	if _, err := fmt.Sscanf(lastID, eventID, &number, &from); err != nil || from < 0 {
		return nil, 0
	}
	k.mu.Lock()
	defer k.mu.Unlock()
	streams := append(slices.Clone(k.kept), &k.side)
	for _, x := range k.exchanges {
		streams = append(streams, &x.stream)
	}
	if i := slices.IndexFunc(streams, func(s *stream) bool { return s.number == number }); i >= 0 {
		return streams[i], from
	}
	return nil, 0
}

func (k *link) deliverLegacy(m *wire.Message) {
	if m.Kind != wire.Response {
		if text := m.Keep().Root.Raw(); !k.streamFor(m).push(text) {
			k.side.push(text)
		}
		return
	}
	k.mu.Lock()
	x := k.remove(m.ID)
	if x != nil && x.Method == mcp.MethodInitialize {
		k.version = m.Result.Get("protocolVersion").Text()
	}
	if x != nil && x.isNumbered() {
		k.kept = append(slices.Delete(k.kept, 0, max(0, len(k.kept)+1-keptStreams)), &x.stream)
	}
	k.mu.Unlock()
	if x != nil {
		x.finish(m.Keep().Root.Raw(), http.StatusOK)
	}
}

// streamFor chooses the stream for a server's request or notification.
func (k *link) streamFor(m *wire.Message) *stream {
	k.mu.Lock()
	defer k.mu.Unlock()
	x := k.owner(m)
	// Over stdio nothing says which request a question or a log message is
	// about. A client need not open the side stream, so the latest gets it.
	if x == nil && (m.Kind == wire.Request || m.Method == mcp.MethodNotificationMessage || !k.side.isRead()) {
		for _, other := range k.exchanges {
			if !other.plain && !other.isDeserted() && (x == nil || other.number > x.number) {
				x = other
			}
		}
	}
	if x == nil || x.plain {
		return &k.side
	}
	return &x.stream
}
