package mux

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/mark3labs/mcp-go/mcp"

	"github.com/seatbelt/seatbelt/proxy/internal/wire"
	"github.com/seatbelt/seatbelt/schema/jsontree"
)

// An era is what the hub has found out about a server's protocol.
//
// A legacy server may answer server/discover with any error, ignore it or exit.
// The last two must be told from a server that is slow or broken, which should
// not cost the others the modern era.
type era uint8

const (
	undecided era = iota
	suspect       // it failed while server/discover was in flight
	legacy
	modern
)

// silence is how long server/discover may go unanswered before a ping follows it.
const silence = 5 * time.Second

// discover answers the modern opening if every server that works is modern.
// Otherwise it gives the error on which a client falls back to initialize.
func (h *hub) discover(r *request, m *wire.Message) {
	if h.session.handshake != nil {
		h.reject(r, mcp.METHOD_NOT_FOUND, "this connection was opened with initialize")
		return
	}
	requested := m.Meta(mcp.MetaKeyProtocolVersion).Text()
	if requested == "" || m.Meta(mcp.MetaKeyClientCapabilities).Kind() != jsontree.Object {
		h.reject(r, mcp.INVALID_PARAMS, "server/discover needs the client's protocol version and capabilities in _meta")
		return
	}
	if !h.session.modern {
		h.session.discovery = m.Keep()
		for _, to := range h.members {
			if l := to.link; l != nil && !l.greeting && !l.hello.Exists() {
				h.greet(l)
			}
		}
	}
	h.when(h.openingDeadline(), func() bool { return h.firstLegacy() != nil || h.settled() }, func() {
		h.describe(r, requested)
	})
}

// firstLegacy returns a server for whose sake the client should fall back, or nil.
func (h *hub) firstLegacy() *member {
	if i := slices.IndexFunc(h.members, func(m *member) bool { return m.era == legacy }); i >= 0 && !h.session.modern {
		return h.members[i]
	}
	return nil
}

// askEra sends a request that bears on a run's era. Then gets the reply if it still matters.
func (h *hub) askEra(l *link, method mcp.MCPMethod, params []byte, then func(*wire.Message)) {
	h.ask(l, method, params, func(reply *wire.Message) {
		switch {
		case h.session.handshake == nil && l.greeting:
			then(reply)
		case h.session.handshake != nil && reply.Result.Get("supportedVersions").Exists():
			// Initialize has followed. A go-sdk server that reads both at once may accept
			// both, and is then in neither era: it announces no changes, for one.
			h.replace(l)
		}
	})
}

// probe sends a run the client's server/discover.
func (h *hub) probe(l *link) {
	m, params := l.member, fmt.Appendf(nil, "{%s}", h.session.discovery.Identity())
	l.greeting = true
	h.askEra(l, mcp.MethodServerDiscover, params, func(reply *wire.Message) {
		l.greeting = false
		offered := reply.Result.Get("supportedVersions")
		if reply.ErrorCode() == mcp.UNSUPPORTED_PROTOCOL_VERSION {
			offered = reply.Error.Get("data").Get("supported")
		}
		l.versions = nil
		for version := range offered.Items() {
			l.versions = append(l.versions, version.Text())
		}
		switch {
		case reply.ErrorCode() == mcp.INTERNAL_ERROR:
			if m.era == undecided {
				m.era = suspect
			}
			l.refusal = "did not answer server/discover (" + errorText(reply) + ")"
			l.stop()
		case !slices.ContainsFunc(l.versions, mcp.IsModernProtocol):
			h.foundLegacy(l)
		case reply.Result.Exists():
			m.era, l.hello = modern, reply.Keep().Result
			h.admit(l)
		default:
			if m.era = modern; h.session.modern {
				h.exclude(l)
			}
		}
	})
	// Only a legacy server answers a ping with a result.
	h.after(silence, func() {
		if m.link == l && l.greeting && m.era == undecided && h.session.handshake == nil {
			h.askEra(l, mcp.MethodPing, params, func(reply *wire.Message) {
				if reply.Result.Exists() {
					h.when(time.Now().Add(grace), func() bool { return !l.greeting }, func() {
						if l.greeting && h.session.handshake == nil {
							h.foundLegacy(l)
						}
					})
				}
			})
		}
	})
}

// tryHandshake finds out whether a suspect works when it is opened with
// initialize. Either way the run has then heard what the client did not say.
func (h *hub) tryHandshake(l *link) {
	params := fmt.Appendf(nil, `{"protocolVersion":%q,"capabilities":{},"clientInfo":%s}`, mcp.LATEST_LEGACY_PROTOCOL_VERSION, h.serverInfo())
	l.greeting, l.spent = true, true
	h.askEra(l, mcp.MethodInitialize, params, func(reply *wire.Message) {
		if reply.ErrorCode() == mcp.INTERNAL_ERROR {
			l.refusal = "could not be opened (" + errorText(reply) + ")"
			l.stop()
			return
		}
		if l.member.era = modern; reply.Result.Exists() && !h.session.modern {
			h.foundLegacy(l)
		}
		h.replace(l)
	})
}

func (h *hub) foundLegacy(l *link) {
	l.greeting, l.member.era = false, legacy
	h.withdraw(l)
	l.member.trouble = "speaks only revisions before " + mcp.ProtocolVersion20260728
	if h.session.modern {
		h.report(l.member, l.member.absence()+", and the client has chosen a later one; reconnect the client to use it")
	}
}

func (h *hub) exclude(l *link) {
	h.withdraw(l)
	l.member.trouble = fmt.Sprintf("shares no protocol revision with the client (it speaks %.200s)", strings.Join(l.versions, ", "))
	h.report(l.member, l.member.absence())
}

// describe answers server/discover.
func (h *hub) describe(r *request, requested string) {
	if m := h.firstLegacy(); m != nil {
		h.reject(r, mcp.METHOD_NOT_FOUND, m.absence()+"; open with initialize")
		return
	}
	answering := h.present()
	var known []*link
	for _, m := range h.members {
		if l := m.link; l != nil && m.era == modern && l.versions != nil && (l.ready || !h.session.modern) {
			known = append(known, l)
		}
	}
	if len(known) == 0 {
		h.reject(r, mcp.METHOD_NOT_FOUND, "no server has answered server/discover; open with initialize")
		return
	}
	versions := commonVersions(known)
	if !slices.ContainsFunc(versions, mcp.IsModernProtocol) {
		// No one revision suits them all, so serve those that speak the client's.
		if versions = known[0].versions; len(answering) > 0 {
			versions = commonVersions(answering)
		}
	}
	supported, _ := json.Marshal(versions)
	if !slices.Contains(versions, requested) {
		data := fmt.Appendf(nil, `{"supported":%s,"requested":%s}`, supported, jsontree.Quote(requested))
		h.answered(r, errorWith(r.ticket.ID, mcp.UNSUPPORTED_PROTOCOL_VERSION, "seatbelt: not every server speaks this protocol revision", data))
		return
	}
	h.session.modern = true
	for _, l := range known {
		if !slices.Contains(l.versions, requested) {
			h.exclude(l)
		}
	}
	h.reply(r, fmt.Appendf(nil, `{%s,"supportedVersions":%s,"_meta":{%q:%s},%s}`,
		uncached, supported, mcp.MetaKeyServerInfo, h.serverInfo(), h.introduction(answering)))
}

func commonVersions(links []*link) []string {
	return slices.DeleteFunc(slices.Clone(links[0].versions), func(version string) bool {
		return slices.ContainsFunc(links, func(l *link) bool { return !slices.Contains(l.versions, version) })
	})
}
