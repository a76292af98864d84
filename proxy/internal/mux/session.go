package mux

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/seatbelt/seatbelt/proxy/internal/wire"
	"github.com/seatbelt/seatbelt/schema/jsontree"
)

// A session is what the client has said that a server must hear, however late it starts.
type session struct {
	deadline time.Time // when the wait for servers to start is over
	listed   bool      // whether the first listing is done

	handshake   *wire.Message // initialize
	welcomed    chan struct{} // closed once that has been answered
	initialized *wire.Message
	level       []byte // the params of logging/setLevel

	discovery *wire.Message // server/discover
	modern    bool          // whether that succeeded
}

// greet opens a run in the way that the client opened the connection.
func (h *hub) greet(l *link) {
	switch s := &h.session; {
	case s.handshake != nil:
		h.shakeHands(l)
	case s.discovery == nil:
		h.admit(l)
	case l.member.era == suspect:
		h.tryHandshake(l)
	case l.member.era != legacy:
		h.probe(l)
	}
}

// admit puts a run into service.
func (h *hub) admit(l *link) {
	if l.ready {
		return
	}
	l.ready, l.member.trouble = true, ""
	h.resume(l)
	for _, s := range h.listens {
		h.share(s, l)
	}
	for k := range kinds {
		l.member.lists[k].stale = true
		if l.offers(k) {
			h.announce(k)
		}
	}
}

// withdraw takes a run out of service.
func (h *hub) withdraw(l *link) {
	if !l.ready {
		return
	}
	l.ready = false
	for k := range kinds {
		if len(l.member.lists[k].items) > 0 {
			h.announce(k)
		}
	}
}

// settled reports whether every server has answered the client's opening, or is not worth waiting for.
func (h *hub) settled() bool {
	return !slices.ContainsFunc(h.members, func(m *member) bool {
		l := m.link
		return !m.down() && (l == nil || l.ctx.Err() != nil || l.greeting && !l.overdue)
	})
}

// openingDeadline is when the answer to an opening request is due.
func (h *hub) openingDeadline() time.Time {
	if soonest := time.Now().Add(grace / 2); soonest.After(h.session.deadline) {
		return soonest
	}
	return h.session.deadline
}

// present returns the runs that have answered the client's opening, and gives up waiting for the rest.
func (h *hub) present() (links []*link) {
	for _, m := range h.members {
		switch l := m.link; {
		case l == nil:
		case l.greeting:
			l.overdue = true
		case l.ready && l.hello.Exists():
			links = append(links, l)
		}
	}
	return links
}

// introduction returns the members of a result that say what the servers can do and how to use them.
func (h *hub) introduction(links []*link) []byte {
	var all []jsontree.Value
	var instructions []string
	for _, l := range links {
		all = append(all, l.hello.Get("capabilities"))
		if text := l.hello.Get("instructions").Text(); text != "" {
			instructions = append(instructions, fmt.Sprintf("## %s\n\n%s", l.member.Name, text))
		}
	}
	// Lists change when servers come and go, and a server that is missing may bring any of them.
	for _, k := range []kind{tools, prompts, resources} {
		if len(links) < len(h.members) || slices.ContainsFunc(links, func(l *link) bool { return l.declares(k.spec().capability) }) {
			all = append(all, constant(fmt.Sprintf(`{%q:{"listChanged":true}}`, k.spec().capability)))
		}
	}
	text := appendMerged([]byte(`"capabilities":`), append([]jsontree.Value{constant("{}")}, all...), constant(capabilitiesShape))
	if len(instructions) > 0 {
		text = jsontree.AppendQuote(append(text, `,"instructions":`...), strings.Join(instructions, "\n\n"))
	}
	return text
}

func (h *hub) serverInfo() []byte {
	return fmt.Appendf(nil, `{"name":"seatbelt","version":%s}`, jsontree.Quote(h.Version))
}
