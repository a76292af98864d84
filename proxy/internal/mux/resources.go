package mux

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/seatbelt/seatbelt/schema/jsontree"
)

// URIs are never changed, since they also travel inside results. One belongs
// to the first server that lists it or is asked for it, for as long as the
// connection lasts; the ledger carries listed ones over to the next.

// mostRemembered bounds the URIs that are kept without having been listed.
const mostRemembered = 100_000

// A template stands for every URI that has its literal parts in order. That is
// looser than RFC 6570, as servers are.
type template struct {
	member   *member
	literals []string // what lies before, between and after its expressions
	// Of two that match, the one claimed first wins; if they came together, the more specific.
	rank, specificity int
}

func newTemplate(m *member, text string, rank int) template {
	t := template{member: m, rank: rank}
	for more := true; more; {
		var literal string
		literal, text, more = strings.Cut(text, "{")
		t.literals, t.specificity = append(t.literals, literal), t.specificity+len(literal)
		_, text, _ = strings.Cut(text, "}")
	}
	return t
}

func (t template) matches(uri string) bool {
	rest, ok := strings.CutPrefix(uri, t.literals[0])
	last := len(t.literals) - 1
	if !ok || last == 0 {
		return ok && rest == ""
	}
	for _, literal := range t.literals[1:last] {
		if _, rest, ok = strings.Cut(rest, literal); !ok {
			return false
		}
	}
	return strings.HasSuffix(rest, t.literals[last])
}

// claimResources adds routes for resources or templates, and returns the offers that are not another server's.
func (h *hub) claimResources(k kind, offers []offer) (own []offer) {
	offered := map[route]bool{}
	for _, o := range offers {
		offered[o.route] = true
	}
	owners, warnings := h.ledger.claim(k, claimants(offers), func(server, uri string) bool {
		m := h.member(server)
		return h.catalogs[k].routes[uri].member != m && m.serving() && (m.lists[k].has || !m.link.offers(k)) && !offered[route{m, uri}]
	})
	h.warn(warnings...)
	routes, outclaimed := h.catalogs[k].routes, map[*member]bool{}
	for i, o := range offers {
		first := routes[o.name].member
		if first == nil {
			first = h.member(owners[i].Server)
			routes[o.name] = route{first, o.name}
			if k == templates {
				h.templates = append(h.templates, newTemplate(first, o.name, owners[i].Rank))
			}
		}
		if first == o.member {
			own = append(own, o)
		} else if !outclaimed[o.member] {
			outclaimed[o.member] = true
			h.report(o.member, o.member.says(fmt.Sprintf("lists the %s %.200q, which stays with server %q", k.spec().noun, o.name, first.Name)))
		}
	}
	slices.SortStableFunc(h.templates, func(a, b template) int { return cmp.Or(a.rank-b.rank, b.specificity-a.specificity) })
	return own
}

// resourceOwner returns the server that has claimed a URI or a template's text, or nil.
func (h *hub) resourceOwner(uri string) *member {
	if m := h.catalogs[resources].routes[uri].member; m != nil {
		return m
	}
	if m := h.catalogs[templates].routes[uri].member; m != nil {
		return m
	}
	if i := slices.IndexFunc(h.templates, func(t template) bool { return t.matches(uri) }); i >= 0 {
		return h.templates[i].member
	}
	return nil
}

// findResource returns the server to ask for a URI, or nil. The URI then stays with it.
func (h *hub) findResource(uri string) *member {
	routes := h.catalogs[resources].routes
	if m := routes[uri].member; m != nil {
		return m
	}
	if !h.catalogs[resources].current || !h.catalogs[templates].current {
		return nil
	}
	m := h.resourceOwner(uri)
	if m == nil {
		m = h.mentioned[uri]
	}
	if m == nil {
		return h.soleProvider()
	}
	if len(routes) < mostRemembered {
		routes[uri] = route{m, uri}
	}
	return m
}

// soleProvider returns the only server that can have resources, or nil.
func (h *hub) soleProvider() (sole *member) {
	for _, m := range h.members {
		listed, templated := m.lists[resources], m.lists[templates]
		hasNone := m.serving() && !m.link.offers(resources) || listed.known && templated.known && !listed.has && !templated.has
		if hasNone {
			continue
		}
		if sole != nil {
			return nil
		}
		sole = m
	}
	return sole
}

// noteLinks notes the resources that a result points to, which need not be in any list.
func (h *hub) noteLinks(from *member, result jsontree.Value) {
	note := func(block jsontree.Value) {
		h.mention(from, block.Get("uri"))
		h.mention(from, block.Get("resource").Get("uri"))
	}
	for block := range result.Get("content").Items() {
		note(block)
	}
	for message := range result.Get("messages").Items() {
		note(message.Get("content"))
	}
}

func (h *hub) mention(from *member, uri jsontree.Value) {
	const longest = 2 << 10 // beyond this it is likely a data: URI, which nobody asks for
	if text := uri.Bytes(); len(text) > 0 && len(text) <= longest && h.mentioned[string(text)] == nil {
		if len(h.mentioned) >= mostRemembered {
			clear(h.mentioned)
		}
		h.mentioned[string(text)] = from
	}
}
