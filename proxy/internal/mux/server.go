package mux

import (
	"maps"

	"github.com/mark3labs/mcp-go/mcp"

	"github.com/seatbelt/seatbelt/proxy/internal/wire"
	"github.com/seatbelt/seatbelt/schema/jsontree"
)

// mostQuestions is how many requests of one server the client may have open.
const mostQuestions = 4096

// A question is a server's request to the client.
type question struct {
	link   *link
	id     wire.ID // the server's own
	method mcp.MCPMethod
}

// receive takes a message from a server. Whatever speaks of another server's
// requests, resources or tasks is dropped.
func (h *hub) receive(l *link, m *wire.Message) {
	h.mu.Lock()
	defer h.unlock()
	l.overdue = false
	if m.Cause != "" && !h.serves(l, m.Cause) {
		m.Cause = ""
	}
	switch m.Kind {
	case wire.Response:
		h.serverResponse(l, m)
	case wire.Request:
		h.serverRequest(l, m)
	default:
		h.serverNotification(l, m)
	}
}

// serves reports whether a run was sent this request of the client's, which is still in flight.
func (h *hub) serves(l *link, id wire.ID) bool {
	if s := h.listens[id]; s != nil {
		return s.shares[l] != nil
	}
	r := h.requests[id]
	return r != nil && r.link == l && r.then == nil
}

func (h *hub) serverResponse(l *link, m *wire.Message) {
	l.member.worked = l.member.worked || m.Result.Exists()
	if s := h.listens[m.ID]; s != nil {
		h.shareEnded(s, l, m)
		return
	}
	r := h.requests[m.ID]
	if r == nil || r.link != l {
		if m.ID == "" {
			h.report(l.member, l.member.says("sent an error that answers no request: "+errorText(m)))
		}
		return
	}
	if r.then == nil {
		h.noteLinks(l.member, m.Result)
		m = m.Edit(h.tagResult(l.member, r.ticket.Method, m)...)
	}
	h.answered(r, m)
}

func (h *hub) serverRequest(l *link, m *wire.Message) {
	id := l.tagID(m.ID)
	task := m.Params.Get("taskId")
	if _, open := h.asked[id]; open || l.asking >= mostQuestions {
		h.post(l, wire.NewError(m.ID, mcp.INVALID_REQUEST, "seatbelt: this id is in use, or too many requests are unanswered"))
		return
	}
	if task.Exists() && h.hosted[task.Text()] != l.member {
		h.post(l, wire.NewError(m.ID, mcp.INVALID_PARAMS, "seatbelt: no such task"))
		return
	}
	h.asked[id] = question{l, m.ID, m.Method}
	l.asking++
	edits := append(h.tagParams(l.member, m), m.Root.Get("id").Replace(id.JSON()))
	if token := m.Meta("progressToken"); wire.ReadID(token) != "" {
		edits = append(edits, token.Replace(l.tagID(wire.ReadID(token)).JSON()))
	}
	h.deliver(m.Edit(edits...))
}

// tagID makes an id that a run chose unique among all runs of all servers.
func (l *link) tagID(id wire.ID) wire.ID { return wire.ID(jsontree.Quote(l.tag + string(id))) }

func (h *hub) serverNotification(l *link, m *wire.Message) {
	edits := h.tagParams(l.member, m)
	switch m.Method {
	case mcp.MethodNotificationProgress:
		if h.progress[wire.ReadID(m.Params.Get("progressToken"))] != l {
			return
		}
	case mcp.MethodNotificationCancelled:
		if s := h.listens[m.Cancels()]; s != nil {
			h.shareEnded(s, l, m)
		}
		id := l.tagID(m.Cancels())
		if _, open := h.asked[id]; !open {
			return
		}
		delete(h.asked, id)
		l.asking--
		edits = append(edits, m.Params.Get("requestId").Replace(id.JSON()))
	case mcp.MethodNotificationResourceUpdated:
		// An update may name a part of a resource, which nobody has listed.
		if owner := h.resourceOwner(m.Params.Get("uri").Text()); owner != nil && owner != l.member {
			return
		}
	default:
		h.noteChange(l.member, m.Method)
	}
	m = m.Edit(edits...)
	if id := m.Meta(mcp.MetaKeySubscriptionID); id.Exists() {
		h.shareNotified(h.listens[wire.ReadID(id)], l, m)
	} else if m.Method != mcp.MethodNotificationSubscriptionsAcknowledged {
		h.deliver(m)
	}
}

// forget withdraws an ended run's requests from the client, and frees what was kept for it.
func (h *hub) forget(l *link) {
	for id, q := range h.asked {
		if q.link == l {
			delete(h.asked, id)
			h.deliver(wire.NewCancel(id))
		}
	}
	maps.DeleteFunc(h.progress, func(_ wire.ID, reporter *link) bool { return reporter == l })
	for _, s := range h.listens {
		delete(s.shares, l)
	}
}
