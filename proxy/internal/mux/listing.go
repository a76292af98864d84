package mux

import (
	"bytes"
	"fmt"
	"slices"
	"time"

	"github.com/mark3labs/mcp-go/mcp"

	"github.com/seatbelt/seatbelt/proxy/internal/wire"
	"github.com/seatbelt/seatbelt/schema/jsontree"
)

// A kind is one of the things that servers list.
type kind uint8

const (
	tools kind = iota
	prompts
	resources
	templates
	tasks
	kinds
)

type kindSpec struct {
	noun       string
	method     mcp.MCPMethod
	field, key string // the list in a result, and what names an item
	capability string
	changed    mcp.MCPMethod
}

func (k kind) spec() *kindSpec { return &kindSpecs[k] }

var kindSpecs = [kinds]kindSpec{
	{"tool", mcp.MethodToolsList, "tools", "name", "tools", mcp.MethodNotificationToolsListChanged},
	{"prompt", mcp.MethodPromptsList, "prompts", "name", "prompts", mcp.MethodNotificationPromptsListChanged},
	{"resource", mcp.MethodResourcesList, "resources", "uri", "resources", mcp.MethodNotificationResourcesListChanged},
	{"resource template", mcp.MethodResourcesTemplatesList, "resourceTemplates", "uriTemplate", "resources", mcp.MethodNotificationResourcesListChanged},
	{"task", mcp.MethodTasksList, "tasks", "taskId", "tasks", ""},
}

func listedBy(method mcp.MCPMethod) (kind, bool) {
	for k := range kinds {
		if k.spec().method == method {
			return k, true
		}
	}
	return 0, false
}

// uncached are the members that a modern client demands of a list. Others ignore them.
const uncached = `"resultType":"complete","ttlMs":0,"cacheScope":"private"`

// mostPages bounds a list whose cursors never end.
const mostPages = 10_000

// A list is what one server last listed of one kind.
type list struct {
	items    []jsontree.Value
	known    bool // it has answered, with a list or with an error
	has      bool // that was a list
	stale    bool // it has announced a change, or restarted, since
	slow     bool // the client went on without it, and it has not come since
	fetching int
	fetches  int // how many have begun
	taken    int // which of them items is from
}

// A catalog is what the client may know of one kind.
type catalog struct {
	// routes only grows, so that a name stays with its server even while that is down.
	routes    map[string]route
	current   bool // no server has announced a change since the last listing
	shown     bool // the client has listed, and not been told of a change since
	resolving bool // a listing is under way for held requests
}

// offers reports whether a run may have things of a kind. With no opening, only asking shows.
func (l *link) offers(k kind) bool { return !l.hello.Exists() || l.declares(k.spec().capability) }

// announce tells the client that a list has changed, unless it knows or does not care.
func (h *hub) announce(k kind) {
	c := &h.catalogs[k]
	c.current = false
	if !c.shown || k == tasks || h.closing || h.ctx.Err() != nil {
		return
	}
	for other := range kinds {
		if other.spec().changed == k.spec().changed {
			h.catalogs[other].shown = false
		}
	}
	if h.session.handshake != nil {
		h.deliver(wire.NewRequest("", k.spec().changed, []byte("{}")))
	}
	for _, s := range h.listens {
		h.announceTo(s, k)
	}
}

// noteChange takes note of a server's notification, if it says that a list has changed.
func (h *hub) noteChange(m *member, method mcp.MCPMethod) {
	for k := range kinds {
		if k.spec().changed == method {
			m.lists[k].stale, h.catalogs[k].current = true, false
		}
	}
}

// list answers with what all servers have, in one page.
func (h *hub) list(r *request, m *wire.Message, k kind) {
	if m.Params.Get("cursor").Text() != "" {
		h.reject(r, mcp.INVALID_PARAMS, "unknown cursor: the first page holds the whole list")
		return
	}
	h.gather(k, m, func(p *poll, items []byte) {
		if p.refused() && p.asked == len(h.members) {
			h.relay(r, p.refusal)
			return
		}
		h.catalogs[k].shown = true
		h.reply(r, fmt.Appendf(nil, `{%s,%q:%s}`, uncached, k.spec().field, items))
		for _, from := range h.members {
			if !from.serving() && from.reported == "" {
				h.report(from, from.absence()+"; the lists leave it out for now")
			}
		}
	})
}

// refresh lists all that can show where a request of a kind goes.
func (h *hub) refresh(k kind, cause *wire.Message, then func()) {
	needed := []kind{k}
	if k == resources {
		needed = append(needed, templates)
	}
	left := len(needed)
	for _, k := range needed {
		h.gather(k, cause, func(*poll, []byte) {
			if left--; left == 0 {
				then()
			}
		})
	}
}

// gather asks every server for a list, brings the routes up to date, and gives
// then the merged items. A server that is too slow counts with its last list,
// and the client is told if the next turns out different.
func (h *hub) gather(k kind, cause *wire.Message, then func(p *poll, items []byte)) {
	var p poll
	var awaited []*link
	over, wait, params := false, grace, fmt.Appendf(nil, "{%s}", cause.Identity())
	for _, m := range h.members {
		l, last := m.link, &m.lists[k]
		if !m.serving() || !l.offers(k) || l.overdue && last.fetching > 0 {
			continue
		}
		p.asked++
		if !l.overdue && !last.slow {
			awaited = append(awaited, l)
			if !last.known || last.stale {
				wait = patience
			}
		}
		h.fetch(l, k, params, func(reply *wire.Message, changed bool) {
			p.count(reply)
			awaited = slices.DeleteFunc(awaited, func(other *link) bool { return other == l })
			if over && changed {
				h.announce(k)
			}
		})
	}
	if !h.session.listed {
		wait = max(min(wait, time.Until(h.session.deadline)), grace/2)
	}
	h.when(time.Now().Add(wait), func() bool { return len(awaited) == 0 }, func() {
		over, h.session.listed = true, true
		for _, l := range awaited {
			l.overdue, l.member.lists[k].slow = true, true
			h.report(l.member, l.member.says(fmt.Sprintf("is slow to answer %s; going on without it", k.spec().method)))
		}
		items := h.publish(k)
		h.catalogs[k].current = true
		h.sendHeld()
		then(&p, items)
	})
}

// fetch reads every page of a run's list into its member. Done gets the last reply.
func (h *hub) fetch(l *link, k kind, params []byte, done func(last *wire.Message, changed bool)) {
	m, spec, into := l.member, k.spec(), &l.member.lists[k]
	into.fetching++
	into.fetches++
	into.stale = false
	number, size := into.fetches, 0
	var items []jsontree.Value
	cursors := map[string]bool{}
	var page func(*wire.Message)
	page = func(reply *wire.Message) {
		size += len(reply.Line())
		for item := range reply.Keep().Result.Get(spec.field).Items() {
			if item.Get(spec.key).Kind() == jsontree.String {
				items = append(items, item)
			} else {
				h.report(m, m.says(fmt.Sprintf("lists a %s with no %s, which is left out", spec.noun, spec.key)))
			}
		}
		if cursor := reply.Result.Get("nextCursor"); cursor.Text() != "" {
			if !cursors[cursor.Text()] && len(cursors) < mostPages && size < wire.MaxSize {
				cursors[cursor.Text()] = true
				first := constant(string(params))
				h.ask(l, spec.method, first.AppendEdited(nil, first.Set("cursor", cursor.Raw())), page)
				return
			}
			h.report(m, m.says(fmt.Sprintf("does not come to the end of %s; only its first %d items are used", spec.method, len(items))))
		}
		into.fetching--
		into.slow = false
		changed := false
		switch failed := reply.Error.Exists() && reply.ErrorCode() != mcp.METHOD_NOT_FOUND; {
		case failed && m.link == l:
			h.report(m, m.says(fmt.Sprintf("refused %s (%s)", spec.method, errorText(reply))))
			into.known = true
		case !failed && number > into.taken:
			changed = !slices.EqualFunc(items, into.items, func(a, b jsontree.Value) bool { return bytes.Equal(a.Raw(), b.Raw()) })
			into.items, into.taken, into.known, into.has = items, number, true, reply.Result.Exists()
		}
		done(reply, changed)
	}
	h.ask(l, spec.method, params, page)
}

// An offer is one item of a server's list.
type offer struct {
	route
	item jsontree.Value
}

func claimants(offers []offer) []owner {
	owners := make([]owner, len(offers))
	for i, o := range offers {
		owners[i] = owner{Server: o.member.Name, Name: o.name}
	}
	return owners
}

// publish adds routes for what the servers in service have listed, and returns it as a JSON array.
func (h *hub) publish(k kind) []byte {
	var offers []offer
	key := k.spec().key
	for _, m := range h.members {
		if m.serving() && m.link.offers(k) {
			for _, item := range m.lists[k].items {
				offers = append(offers, offer{route{m, item.Get(key).Text()}, item})
			}
		}
	}
	var names []string
	switch k {
	case tools, prompts:
		names = h.nameOffers(k, offers)
	case resources, templates:
		offers = h.claimResources(k, offers)
	}
	text, malformed := []byte("["), h.malformed(k, offers)
	for i, o := range offers {
		if malformed[i] {
			continue
		}
		var edits []jsontree.Edit
		if k == tasks {
			edits = o.member.tagged(o.item.Get(key))
		} else if names != nil && names[i] != o.name {
			edits = append(edits, o.item.Get(key).Replace(jsontree.Quote(names[i])))
		}
		text = o.item.AppendEdited(separate(text), edits...)
	}
	return append(text, ']')
}

// nameOffers returns the names by which the client will know tools or prompts, and adds their routes.
func (h *hub) nameOffers(k kind, offers []offer) []string {
	names, warnings := h.ledger.give(k, claimants(offers))
	h.warn(warnings...)
	for i, o := range offers {
		h.catalogs[k].routes[names[i]] = o.route
		h.mention(o.member, o.item.Get("_meta").Get("ui").Get("resourceUri"))
	}
	return names
}
