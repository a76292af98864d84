package mux

import (
	"fmt"
	"time"

	"github.com/mark3labs/mcp-go/mcp"

	"github.com/seatbelt/seatbelt/proxy/internal/wire"
	"github.com/seatbelt/seatbelt/schema/jsontree"
)

// A subscription is a modern client's subscriptions/listen. Every server gets
// its share of it under the client's id, so notifications need no change. The
// hub acknowledges it once for all, and keeps it open as servers come and go.
type subscription struct {
	request *request
	message *wire.Message
	owners  map[string]*member // of its resources; nil until they are known
	shares  map[*link]*share

	acknowledged bool
	agreed       []jsontree.Value // the filters that servers acknowledged
	refusal      *wire.Message    // the first error that blames the request
	// open says that the client has the acknowledgement, which nothing may overtake.
	open       bool
	early      []*wire.Message
	earlyBytes int
}

// A share is one run's part in a subscription.
type share struct {
	acknowledged bool
	useful       bool // it agreed to send something
}

func (s *subscription) filter() jsontree.Value { return s.message.Params.Get("notifications") }

// meta returns the member that marks a message as the subscription's.
func (s *subscription) meta() string {
	return fmt.Sprintf(`"_meta":{%q:%s}`, mcp.MetaKeySubscriptionID, s.message.ID)
}

func (h *hub) listen(r *request, m *wire.Message) {
	s := &subscription{request: r, message: m, shares: map[*link]*share{}}
	if s.filter().Kind() != jsontree.Object {
		h.reject(r, mcp.INVALID_PARAMS, "subscriptions/listen needs a notifications filter")
		return
	}
	h.listens[m.ID] = s
	uris := s.filter().Get("resourceSubscriptions")
	begin := func() {
		s.owners = map[string]*member{}
		for uri := range uris.Items() {
			s.owners[uri.Text()] = h.findResource(uri.Text())
		}
		for _, to := range h.members {
			if to.serving() {
				h.share(s, to.link)
			}
		}
		wait := max(time.Until(h.session.deadline), grace)
		h.when(time.Now().Add(wait), s.settled, func() { h.acknowledge(s) })
	}
	if uris.Empty() {
		begin()
	} else {
		h.refresh(resources, m, begin)
	}
}

func (s *subscription) settled() bool {
	for l, part := range s.shares {
		if !part.acknowledged && !l.overdue {
			return false
		}
	}
	return true
}

// share sends a run the subscription, less the resources and tasks of other servers.
func (h *hub) share(s *subscription, l *link) {
	if s.owners == nil || h.listens[s.message.ID] != s || s.shares[l] != nil {
		return
	}
	uris, ids := s.filter().Get("resourceSubscriptions"), s.filter().Get("taskIds")
	edits := uris.Remove(func(uri jsontree.Value) bool { return s.owners[uri.Text()] != l.member })
	edits = append(edits, ids.Remove(func(id jsontree.Value) bool { return h.findTask(id.Text()).member != l.member })...)
	for id := range ids.Items() {
		if task := h.findTask(id.Text()); task.member == l.member {
			edits = append(edits, id.Replace(jsontree.Quote(task.name)))
		}
	}
	s.shares[l] = new(share)
	h.post(l, s.message.Edit(edits...))
}

// acknowledge tells the client what it will be sent: what any server agreed
// to, and the list changes that it asked for, since the hub has its own.
func (h *hub) acknowledge(s *subscription) {
	if h.listens[s.message.ID] != s {
		return
	}
	if len(s.agreed) == 0 && len(s.shares) == 0 && s.refusal != nil {
		delete(h.listens, s.message.ID)
		h.answered(s.request, s.refusal)
		return
	}
	agreed := []jsontree.Value{constant("{}")}
	for _, k := range []kind{tools, prompts, resources} {
		if s.wants(k) {
			agreed = append(agreed, constant(fmt.Sprintf(`{"%sListChanged":true}`, k.spec().capability)))
		}
	}
	params := fmt.Appendf(nil, `{%s,"notifications":%s}`, s.meta(), appendMerged(nil, append(agreed, s.agreed...), jsontree.Value{}))
	ack := wire.NewRequest("", mcp.MethodNotificationSubscriptionsAcknowledged, params)
	ack.Cause = s.message.ID
	s.acknowledged, s.agreed, s.early = true, nil, append([]*wire.Message{ack}, s.early...)
	h.catchUp(s)
}

// catchUp delivers what has waited, and what arrives meanwhile, in order.
func (h *hub) catchUp(s *subscription) {
	if s.open = len(s.early) == 0; s.open {
		return
	}
	for _, m := range s.early {
		h.deliver(m)
	}
	s.early, s.earlyBytes = nil, 0
	h.later(func() {
		h.mu.Lock()
		defer h.unlock()
		h.catchUp(s)
	})
}

// stream delivers a message of a subscription.
func (h *hub) stream(s *subscription, m *wire.Message) {
	m.Cause = s.message.ID
	if s.open {
		h.deliver(m)
	} else if fits(s.earlyBytes, m) {
		s.early, s.earlyBytes = append(s.early, m.Keep()), s.earlyBytes+weight(m)
	}
}

func (s *subscription) wants(k kind) bool {
	return s.filter().Get(k.spec().capability + "ListChanged").True()
}

func (h *hub) announceTo(s *subscription, k kind) {
	if s.wants(k) {
		h.stream(s, wire.NewRequest("", k.spec().changed, fmt.Appendf(nil, `{%s}`, s.meta())))
	}
}

// shareNotified takes a run's notification on a subscription, which may be nil.
func (h *hub) shareNotified(s *subscription, l *link, m *wire.Message) {
	if s == nil || s.shares[l] == nil {
		return
	}
	part := s.shares[l]
	if m.Method != mcp.MethodNotificationSubscriptionsAcknowledged {
		h.stream(s, m)
	} else if !part.acknowledged {
		filter := m.Keep().Params.Get("notifications")
		part.acknowledged, part.useful = true, !filter.Empty()
		if !s.acknowledged {
			s.agreed = append(s.agreed, filter)
		}
	}
}

// shareEnded takes a run's end of its share. One that was of use is renewed,
// since the client's subscription goes on.
func (h *hub) shareEnded(s *subscription, l *link, m *wire.Message) {
	part := s.shares[l]
	if part == nil {
		return
	}
	delete(s.shares, l)
	if s.refusal == nil && (m.ErrorCode() == mcp.INVALID_PARAMS || m.ModernError()) {
		s.refusal = m.Keep()
	}
	if part.useful {
		h.after(grace, func() {
			if l.ready {
				h.share(s, l)
			}
		})
	}
}

// unlisten passes a cancellation to every run that has a share.
func (h *hub) unlisten(s *subscription, cancel *wire.Message) {
	delete(h.listens, s.message.ID)
	for l := range s.shares {
		h.post(l, cancel)
	}
}

// finish closes a subscription from the hub's side.
func (h *hub) finish(s *subscription) {
	h.unlisten(s, wire.NewCancel(s.message.ID))
	h.retire(s.request, false)
	h.stream(s, wire.NewResult(s.message.ID, fmt.Appendf(nil, `{"resultType":"complete",%s}`, s.meta())))
}
