package mux

import (
	"fmt"
	"slices"
	"strings"

	"github.com/mark3labs/mcp-go/mcp"

	"github.com/seatbelt/seatbelt/proxy/internal/wire"
	"github.com/seatbelt/seatbelt/schema/jsontree"
)

// A route leads from a name that the client knows to a server's own.
type route struct {
	member *member
	name   string
}

// address returns what a request is about: a tool, prompt, resource or task,
// and the value that names it. That is missing if there is no such thing.
func address(m *wire.Message) (kind, jsontree.Value) {
	switch m.Method {
	case mcp.MethodToolsCall:
		return tools, m.Params.Get("name")
	case mcp.MethodPromptsGet:
		return prompts, m.Params.Get("name")
	case mcp.MethodCompletionComplete:
		ref := m.Params.Get("ref")
		if ref.Get("type").Is("ref/prompt") {
			return prompts, ref.Get("name")
		}
		return resources, ref.Get("uri")
	}
	if strings.HasPrefix(string(m.Method), "tasks/") {
		return tasks, m.Params.Get("taskId")
	}
	return resources, m.Params.Get("uri")
}

// find returns the route to what a name stands for. Its member is nil if there is none.
func (h *hub) find(k kind, name jsontree.Value) route {
	switch k {
	case tasks:
		return h.findTask(name.Text())
	case resources:
		return route{h.findResource(name.Text()), name.Text()}
	default:
		return h.catalogs[k].routes[string(name.Bytes())]
	}
}

// dispatch sends a request to the one server that it is for.
func (h *hub) dispatch(r *request, m *wire.Message) {
	k, name := address(m)
	if name.Kind() != jsontree.String {
		h.dispatchUnaddressed(r, m)
		return
	}
	switch to := h.find(k, name); {
	case to.member != nil:
		h.forward(r, renamed(m, name, to), to.member, true)
	case k == tasks:
		h.unknown(m)
	case !fits(h.heldBytes, m):
		h.refuse(r, nil, m, "too many requests are waiting for the servers' lists")
	default:
		h.hold(k, m.Keep())
	}
}

// dispatchUnaddressed sends a request that names nothing, such as an
// extension's, to the one server that can be meant. To try them in turn would
// show its params to servers that it is not for.
func (h *hub) dispatchUnaddressed(r *request, m *wire.Message) {
	family, _, _ := strings.Cut(string(m.Method), "/")
	able := h.members
	if len(able) > 1 {
		able = slices.DeleteFunc(slices.Clone(able), func(to *member) bool { return to.link == nil || !to.link.declares(family) })
	}
	switch len(able) {
	case 0:
		h.reject(r, mcp.METHOD_NOT_FOUND, fmt.Sprintf("no server declares support for %s", m.Method))
	case 1:
		h.forward(r, m, able[0], true)
	default:
		h.reject(r, mcp.INVALID_PARAMS, fmt.Sprintf("%s does not say which of several servers it is for", m.Method))
	}
}

// declares reports whether a server has a capability or an extension of this name.
func (l *link) declares(name string) bool {
	all := l.hello.Get("capabilities")
	for _, group := range []jsontree.Value{all, all.Get("extensions"), all.Get("experimental")} {
		for key, settings := range group.Members() {
			if settings.Kind() != jsontree.Null && (key.Is(name) || strings.HasSuffix(key.Text(), "/"+name)) {
				return true
			}
		}
	}
	return false
}

// renamed returns a request in the words of the server that it is for.
func renamed(m *wire.Message, name jsontree.Value, to route) *wire.Message {
	if !name.Is(to.name) {
		m = m.Swap(name, jsontree.Quote(to.name))
		m.Alias = name.Text()
	}
	return m.Edit(to.member.untagRelated(m.Params)...)
}

func (h *hub) forward(r *request, m *wire.Message, to *member, direct bool) {
	switch m.Method {
	case mcp.MethodResourcesSubscribe:
		if to.serving() {
			to.subscribed[m.Params.Get("uri").Text()] = true
		}
	case mcp.MethodResourcesUnsubscribe:
		delete(to.subscribed, m.Params.Get("uri").Text())
	}
	switch {
	case !to.serving():
		h.refuse(r, to, m, to.absence())
	case !fits(to.link.queued, m):
		h.refuse(r, to, m, to.says("is not reading its input"))
	default:
		if r.token = wire.ReadID(m.Meta("progressToken")); r.token != "" {
			h.progress[r.token] = to.link
		}
		h.send(to.link, r, m, direct)
	}
}

func (h *hub) refuse(r *request, to *member, m *wire.Message, reason string) {
	h.record(to, m, reason)
	h.answered(r, r.ticket.Fail(mcp.INTERNAL_ERROR, notSent(reason)))
}

// hold keeps a request for something unheard of until the servers have listed
// what they have. A client need not list before it calls.
func (h *hub) hold(k kind, m *wire.Message) {
	h.held = append(h.held, m)
	h.heldBytes += weight(m)
	c := &h.catalogs[k]
	if c.resolving {
		return
	}
	c.resolving = true
	h.refresh(k, m, func() {
		c.resolving = false
		h.unhold(func(held *wire.Message) bool {
			about, _ := address(held)
			if about == k {
				h.unknown(held)
			}
			return about == k
		})
	})
}

// sendHeld forwards, in their order, the held requests that have a route now.
func (h *hub) sendHeld() {
	h.unhold(func(m *wire.Message) bool {
		k, name := address(m)
		to := h.find(k, name)
		if to.member != nil {
			h.forward(h.requests[m.ID], renamed(m, name, to), to.member, false)
		}
		return to.member != nil
	})
}

// unhold lets go of the held requests that settle deals with.
func (h *hub) unhold(settle func(*wire.Message) bool) {
	h.held = slices.DeleteFunc(h.held, func(m *wire.Message) bool {
		settled := settle(m)
		if settled {
			h.heldBytes -= weight(m)
		}
		return settled
	})
}

// unknown answers a request for something that no server lists.
func (h *hub) unknown(m *wire.Message) {
	r := h.requests[m.ID]
	k, name := address(m)
	if was, ok := h.ledger.owner(k, name.Text()); ok {
		if to := h.member(was.Server); to != nil && !to.serving() {
			h.refuse(r, to, renamed(m, name, route{to, was.Name}), to.absence())
			return
		}
	}
	reason := "no server has this " + k.spec().noun
	if absent := h.absences(); absent != "" {
		h.refuse(r, nil, m, reason+" now; "+absent)
		return
	}
	h.record(nil, m, reason)
	code := mcp.INVALID_PARAMS
	if k == resources && !m.Modern() {
		code = mcp.RESOURCE_NOT_FOUND
	}
	h.answered(r, errorWith(m.ID, code, fmt.Sprintf("seatbelt: %s: %.200s", reason, name.Text()), fmt.Appendf(nil, `{%q:%s}`, k.spec().key, name.Raw())))
}

// errorWith returns a JSON-RPC error that has data.
func errorWith(id wire.ID, code int, text string, data []byte) *wire.Message {
	m := wire.NewError(id, code, text)
	return m.Edit(m.Error.Set("data", data))
}

// errorText returns an error's message, fit to stand inside a sentence of seatbelt's.
func errorText(reply *wire.Message) string {
	text := strings.TrimPrefix(reply.Error.Get("message").Text(), "seatbelt: ")
	return fmt.Sprintf("%.300s", strings.TrimSuffix(text, "."))
}
