package simulate

import (
	"slices"

	"github.com/seatbelt/seatbelt/proxy/approval"
	"github.com/seatbelt/seatbelt/proxy/gate"
	"github.com/seatbelt/seatbelt/proxy/memory"
	"github.com/seatbelt/seatbelt/schema"
)

// user is what the user's proxies have stored.
type user struct {
	approvals  *approval.Connection
	identities map[string][]string                 // server ids by label
	hints      map[string]map[string]*schema.Hints // by server id and tool
}

// readUser leaves out what is damaged: those hints are then unknown, and those calls asked about.
func readUser(env schema.Env, pins *memory.Pins) *user {
	u := &user{
		approvals:  approval.NewDesk(env, approval.Options{}).Connect(),
		identities: map[string][]string{}, hints: map[string]map[string]*schema.Hints{},
	}
	know := func(label, id string) {
		if !slices.Contains(u.identities[label], id) {
			u.identities[label] = append(u.identities[label], id)
		}
	}
	servers, _ := pins.All()
	for _, pinned := range servers {
		know(pinned.Server.Label, pinned.Server.ID)
		u.hints[pinned.Server.ID] = map[string]*schema.Hints{}
		for name, tool := range pinned.Tools {
			u.hints[pinned.Server.ID][name] = new(schema.ReadHints(tool.Tree().Get("annotations")))
		}
	}
	approvals, _ := approval.NewApprovals(env).List()
	for _, a := range approvals {
		know(a.Server, a.ServerID)
	}
	return u
}

// inform gives a call the approvals and hints of its server. Where a label
// stands for several servers, it takes only hints on which they agree.
func (u *user) inform(call *gate.Call) {
	link, ids := call.Link, u.identities[call.Link.Server]
	if link.ServerID != "" {
		ids = []string{link.ServerID}
	}
	if len(ids) == 1 {
		link.ServerID, link.Approvals = ids[0], u.approvals
	}
	if call.Hints != nil || call.Kind != schema.Tool {
		return
	}
	for _, id := range ids {
		switch hints := u.hints[id][call.Name]; {
		case hints == nil:
		case call.Hints != nil && *call.Hints != *hints:
			call.Hints = nil
			return
		default:
			call.Hints = hints
		}
	}
}
