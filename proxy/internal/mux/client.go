package mux

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/mark3labs/mcp-go/mcp"

	"github.com/seatbelt/seatbelt/proxy/internal/wire"
	"github.com/seatbelt/seatbelt/schema/jsontree"
)

// A request is one that is in flight. A client's keeps its id all the way.
type request struct {
	ticket wire.Ticket
	token  wire.ID             // for progress
	then   func(*wire.Message) // takes the reply to one of the hub's own
	link   *link               // nil while it is held, and if the hub will answer it

	size, sentAt int // see pipe
}

var errEnded = errors.New("the gateway has stopped")

// Send implements [wire.Conn]. It waits for the servers only on initialize, so
// that what a client sends without waiting for the answer follows the handshake.
func (h *hub) Send(m *wire.Message) error {
	h.mu.Lock()
	switch {
	case h.closing || h.ctx.Err() != nil:
		h.unlock()
		return errEnded
	case m.Kind == wire.Request:
		h.request(m)
	case m.Kind == wire.Notification:
		h.notification(m)
	default:
		h.response(m)
	}
	welcomed := h.session.welcomed
	h.unlock()
	if m.Method == mcp.MethodInitialize && welcomed != nil {
		<-welcomed
	}
	return nil
}

// legacyOnly are the methods that the modern era removed and the hub would otherwise act on.
var legacyOnly = []mcp.MCPMethod{
	mcp.MethodInitialize, mcp.MethodPing, mcp.MethodSetLogLevel,
	mcp.MethodResourcesSubscribe, mcp.MethodResourcesUnsubscribe, mcp.MethodTasksList, mcp.MethodTasksResult,
}

func (h *hub) request(m *wire.Message) {
	if h.requests[m.ID] != nil {
		const reason = "its id is already in flight"
		h.record(nil, m, reason)
		// Under its own id, this would be taken for the answer to the first request.
		h.deliver(wire.NewError("", mcp.INVALID_REQUEST, "seatbelt refused a request: "+reason))
		return
	}
	r := &request{ticket: m.Ticket()}
	h.requests[m.ID] = r
	if h.session.deadline.IsZero() {
		h.session.deadline = time.Now().Add(patience)
	}
	if slices.Contains(legacyOnly, m.Method) && m.Modern() {
		h.reject(r, mcp.METHOD_NOT_FOUND, fmt.Sprintf("%s is not part of this protocol revision", m.Method))
		return
	}
	switch m.Method {
	case mcp.MethodInitialize:
		h.initialize(r, m)
	case mcp.MethodServerDiscover:
		h.discover(r, m)
	case mcp.MethodPing:
		h.reply(r, []byte("{}"))
	case mcp.MethodSetLogLevel:
		h.setLevel(r, m)
	case mcp.MethodSubscriptionsListen:
		h.listen(r, m.Keep())
	default:
		if k, ok := listedBy(m.Method); ok {
			h.list(r, m, k)
		} else {
			h.dispatch(r, m)
		}
	}
}

// answered ends a request, unless it has ended already, and passes on the reply.
func (h *hub) answered(r *request, reply *wire.Message) {
	if !h.retire(r, servedByServer(reply)) {
		return
	}
	if r.then != nil {
		r.then(reply)
		return
	}
	if r.token != "" && createdTask(reply).Exists() {
		h.progress[r.token] = r.link // a token lasts as long as its task
	}
	h.deliver(reply)
}

// servedByServer reports whether a reply is surely the server's own, and not a
// denial or a question from what guards it.
func servedByServer(reply *wire.Message) bool {
	return reply.Result.Exists() && !reply.Result.Get("isError").True() && !reply.Result.Get("resultType").Is("input_required")
}

// retire frees a request's state. It reports whether the request was in flight.
func (h *hub) retire(r *request, read bool) bool {
	if h.requests[r.ticket.ID] != r {
		return false
	}
	delete(h.requests, r.ticket.ID)
	if r.link != nil {
		r.link.pipe.end(r, read)
		if h.progress[r.token] == r.link {
			delete(h.progress, r.token)
		}
	}
	return true
}

func (h *hub) reply(r *request, result []byte) { h.answered(r, wire.NewResult(r.ticket.ID, result)) }

func (h *hub) reject(r *request, code int, text string) {
	h.answered(r, wire.NewError(r.ticket.ID, code, "seatbelt: "+text))
}

// relay answers a client's request with a server's reply to one of the hub's.
func (h *hub) relay(r *request, reply *wire.Message) {
	reply = reply.Swap(reply.Root.Get("id"), r.ticket.ID.JSON())
	reply.Cause = ""
	h.answered(r, reply)
}

// record has a call that reaches no server recorded. The member may be nil.
func (h *hub) record(to *member, m *wire.Message, reason string) {
	if _, call := m.Subject(); !call {
		return
	}
	name := ""
	if to != nil {
		name = to.Name
	}
	h.later(func() { h.Refuse(name, m, reason) })
}

func notSent(reason string) string { return "seatbelt did not send this request: " + reason + "." }

// cancel withdraws a request of the client's.
func (h *hub) cancel(m *wire.Message) {
	const reason = "the client cancelled it before it could be sent"
	id := m.Cancels()
	r := h.requests[id]
	if r == nil || r.then != nil {
		return
	}
	h.retire(r, false)
	if s := h.listens[id]; s != nil {
		h.unlisten(s, m)
	} else if r.link == nil {
		h.unhold(func(held *wire.Message) bool {
			if held.ID == id {
				h.record(nil, held, reason)
			}
			return held.ID == id
		})
	} else if queued := r.link.unqueue(id); queued != nil {
		h.record(r.link.member, queued, reason)
	} else {
		h.post(r.link, m)
	}
}

func (h *hub) notification(m *wire.Message) {
	switch {
	case m.Method == mcp.MethodNotificationCancelled:
		h.cancel(m)
	case m.Method == mcp.MethodNotificationProgress:
		h.clientProgress(m)
	case m.Method == mcp.MethodNotificationTasksStatus:
		if owner := h.hosted[m.Params.Get("taskId").Text()]; owner != nil && owner.serving() {
			h.post(owner.link, m)
		}
	case m.Method == mcp.MethodNotificationInitialized && h.session.handshake != nil:
		h.initialized(m.Keep())
	default:
		for _, to := range h.members {
			if to.serving() {
				h.post(to.link, m)
			}
		}
	}
}

// clientProgress passes on the client's progress with a server's request.
func (h *hub) clientProgress(m *wire.Message) {
	token := m.Params.Get("progressToken")
	for _, to := range h.members {
		if to.link == nil {
			continue
		}
		if own, ok := strings.CutPrefix(token.Text(), to.link.tag); ok {
			// The text comes from the client, and must not add to the message.
			if v, err := jsontree.Parse([]byte(own)); err == nil && wire.ReadID(v) != "" {
				h.post(to.link, m.Swap(token, wire.ReadID(v).JSON()))
			}
		}
	}
}

// response passes on the client's answer to a server's request.
func (h *hub) response(m *wire.Message) {
	q, ok := h.asked[m.ID]
	if !ok {
		return
	}
	delete(h.asked, m.ID)
	q.link.asking--
	edits := append(h.ownTasks(q, m), m.Root.Get("id").Replace(q.id.JSON()))
	h.post(q.link, m.Edit(edits...))
}
