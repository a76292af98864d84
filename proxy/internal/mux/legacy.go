package mux

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/mark3labs/mcp-go/mcp"

	"github.com/seatbelt/seatbelt/proxy/internal/wire"
	"github.com/seatbelt/seatbelt/schema/jsontree"
)

// initialize passes the client's handshake to every server, and answers for them all.
func (h *hub) initialize(r *request, m *wire.Message) {
	switch {
	case h.session.handshake != nil:
		h.reject(r, mcp.INVALID_REQUEST, "the connection is already initialized")
		return
	case m.Params.Get("protocolVersion").Kind() != jsontree.String:
		h.reject(r, mcp.INVALID_PARAMS, "initialize needs a protocolVersion")
		return
	}
	welcomed := make(chan struct{})
	h.session.handshake, h.session.welcomed = m.Keep(), welcomed
	for _, to := range h.members {
		if to.link != nil {
			h.shakeHands(to.link)
		}
	}
	h.when(h.openingDeadline(), h.settled, func() {
		h.welcome(r)
		h.later(func() { close(welcomed) })
	})
}

func (h *hub) requestedRevision() string {
	return h.session.handshake.Params.Get("protocolVersion").Text()
}

func (h *hub) shakeHands(l *link) {
	if l.spent {
		h.replace(l)
		return
	}
	h.withdraw(l)
	l.greeting, l.overdue, l.hello = true, false, jsontree.Value{}
	h.ask(l, mcp.MethodInitialize, h.session.handshake.Params.Raw(), func(reply *wire.Message) {
		m, code := l.member, reply.ErrorCode()
		l.greeting = false
		switch {
		case m.link != l, l.replaced:
		case reply.Result.Exists():
			l.hello = reply.Keep().Result
			if revision := l.hello.Get("protocolVersion").Text(); !h.clientKnows(revision) {
				h.report(m, m.says(fmt.Sprintf("speaks revision %.20q, but the client asked for %.20q; some of it may not work", revision, h.requestedRevision())))
			}
			h.admit(l)
		case l.sawModern:
			// A server of both eras may stay with the one that it heard first, as go-sdk's do.
			h.replace(l)
		case code == mcp.METHOD_NOT_FOUND || code == mcp.UNSUPPORTED_PROTOCOL_VERSION:
			m.trouble = "shares no protocol revision with the client (" + errorText(reply) + ")"
			h.report(m, m.absence())
		default:
			l.refusal = "could not be initialized (" + errorText(reply) + ")"
			l.stop()
		}
	})
}

// clientKnows reports whether a legacy client can be expected to speak a
// revision. It asks for the latest that it knows.
func (h *hub) clientKnows(revision string) bool {
	return revision == h.requestedRevision() || mcp.IsValidProtocolVersion(revision) && revision < h.requestedRevision()
}

// welcome answers initialize with the latest revision that the client shares with any server.
func (h *hub) welcome(r *request) {
	links := h.present()
	mayCome := slices.ContainsFunc(h.members, func(m *member) bool { return m.link == nil || m.link.greeting || m.link.ctx.Err() != nil })
	if len(links) == 0 && (!mayCome || h.failure != nil) {
		h.reject(r, mcp.INTERNAL_ERROR, "no server is available: "+h.absences())
		return
	}
	shared, other := "", mcp.NegotiateLegacyVersion(h.requestedRevision())
	for _, l := range links {
		if revision := l.hello.Get("protocolVersion").Text(); h.clientKnows(revision) {
			shared = max(shared, revision)
		} else {
			other = cmp.Or(revision, other)
		}
	}
	h.reply(r, fmt.Appendf(nil, `{"protocolVersion":%s,"serverInfo":%s,%s}`,
		jsontree.Quote(cmp.Or(shared, other)), h.serverInfo(), h.introduction(links)))
}

func (h *hub) initialized(m *wire.Message) {
	h.session.initialized = m
	for _, to := range h.members {
		if to.serving() {
			h.post(to.link, m)
		}
	}
}

// resume brings a late or restarted run to where the client believes it to be.
func (h *hub) resume(l *link) {
	unheeded := func(*wire.Message) {}
	if h.session.initialized != nil {
		h.post(l, h.session.initialized)
	}
	if h.session.level != nil && l.declares("logging") {
		h.ask(l, mcp.MethodSetLogLevel, h.session.level, unheeded)
	}
	for _, uri := range slices.Sorted(maps.Keys(l.member.subscribed)) {
		h.ask(l, mcp.MethodResourcesSubscribe, fmt.Appendf(nil, `{"uri":%s}`, jsontree.Quote(uri)), unheeded)
	}
}

// setLevel passes the log level to every server that logs. It fails only if they all refuse it.
func (h *hub) setLevel(r *request, m *wire.Message) {
	if m.Params.Get("level").Kind() != jsontree.String {
		h.reject(r, mcp.INVALID_PARAMS, "logging/setLevel needs a level")
		return
	}
	h.session.level = fmt.Appendf(nil, `{"level":%s}`, m.Params.Get("level").Raw())
	var p poll
	for _, to := range h.members {
		if to.serving() && to.link.declares("logging") && fits(to.link.queued, m) {
			p.asked++
			h.ask(to.link, m.Method, h.session.level, p.count)
		}
	}
	h.when(time.Now().Add(grace), p.done, func() {
		if p.refused() {
			h.relay(r, p.refusal)
		} else {
			h.reply(r, []byte("{}"))
		}
	})
}

// A poll counts the replies to a request that went to several servers.
type poll struct {
	asked, answered, failed int
	refusal                 *wire.Message // the first error
}

func (p *poll) count(reply *wire.Message) {
	p.answered++
	if reply.Error.Exists() {
		if p.failed++; p.refusal == nil {
			p.refusal = reply.Keep()
		}
	}
}

func (p *poll) done() bool    { return p.answered == p.asked }
func (p *poll) refused() bool { return p.failed > 0 && p.failed == p.asked }
