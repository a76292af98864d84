package mux

import (
	"fmt"
	"slices"
	"strings"

	"github.com/seatbelt/seatbelt/schema/jsontree"
)

// URIs are never changed, since they also travel inside results. One belongs
// to the first server that lists it or is asked for it, for as long as the
// connection lasts.

// mostRemembered bounds the URIs that are kept without having been listed.
const mostRemembered = 100_000

// A template stands for every URI that has its literal parts in order. That is
// looser than RFC 6570, as servers are.
type template struct {
	member   *member
	literals []string // what lies before, between and after its expressions
}

func newTemplate(m *member, text string) template {
	t := template{member: m}
	for more := true; more; {
		var literal string
		literal, text, more = strings.Cut(text, "{")
		t.literals = append(t.literals, literal)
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

func (t template) specificity() int { return len(strings.Join(t.literals, "")) }

// claimResources adds routes for resources or templates, and returns the
// offers that are not another server's. New templates rank behind all earlier ones.
func (h *hub) claimResources(k kind, offers []offer) []offer {
	routes, earlier := h.catalogs[k].routes, len(h.templates)
	taken := map[*member]offer{}
	offers = slices.DeleteFunc(offers, func(o offer) bool {
		first, claimed := routes[o.name]
		if !claimed {
			routes[o.name] = o.route
			if k == templates {
				h.templates = append(h.templates, newTemplate(o.member, o.name))
			}
		} else if first.member != o.member {
			taken[o.member] = o
		}
		return claimed && first.member != o.member
	})
	slices.SortStableFunc(h.templates[earlier:], func(a, b template) int { return b.specificity() - a.specificity() })
	for m, o := range taken {
		h.report(m, m.says(fmt.Sprintf("lists the %s %.200q, which stays with server %q", k.spec().noun, o.name, routes[o.name].member.Name)))
	}
	return offers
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
