package proxy

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/mark3labs/mcp-go/mcp"

	"github.com/seatbelt/seatbelt/proxy/internal/wire"
	"github.com/seatbelt/seatbelt/schema/jsontree"
)

const (
	listTimeout = 10 * time.Second
	mostPages   = 10_000
)

// listTools lists the server's tools for seatbelt's own use, in the era of the call that needs them.
func (r *relay) listTools(call *wire.Message) {
	ctx, cancel := context.WithTimeoutCause(r.ctx, listTimeout, errors.New("no answer to tools/list"))
	defer cancel()
	edition := r.catalog.currentEdition()
	pages, err := listPages(ctx, &r.own, r.server, call.Identity())
	if err != nil && r.ctx.Err() == nil {
		r.proxy.say("cannot list the tools of " + r.name + ", so their hints are unknown: " + err.Error())
	}
	r.catalog.learnWhole(edition, pages, err)
}

// listPages returns every page of a server's tools. Members, if not empty, join each request's params.
func listPages(ctx context.Context, q *requester, server wire.Conn, members []byte) (pages []jsontree.Value, err error) {
	params := fmt.Appendf(nil, "{%s}", members)
	for len(pages) < mostPages {
		page, err := q.ask(ctx, server.Send, mcp.MethodToolsList, params)
		if err != nil {
			return nil, err
		}
		pages = append(pages, page)
		cursor := page.Get("nextCursor")
		if cursor.Text() == "" {
			return pages, nil
		}
		params = fmt.Appendf(nil, `{"cursor":%s`, cursor.Raw())
		if len(members) > 0 {
			params = append(append(params, ','), members...)
		}
		params = append(params, '}')
	}
	return nil, errors.New("the list of tools does not end")
}

// watchListing tells the client when its tools would now be listed differently
// though the server's are the same: after a reload, or once a change is accepted.
func (r *relay) watchListing() {
	var poll <-chan time.Time
	for book := r.proxy.Gate.Rulebook(); ; {
		select {
		case <-r.ctx.Done():
			return
		case <-book.Replaced:
			book = r.proxy.Gate.Rulebook()
		case <-r.catalog.recheck:
		case <-poll:
		}
		outdated, withheld := r.catalog.review()
		if poll = nil; withheld {
			poll = time.After(time.Second)
		}
		if outdated {
			r.announceListing()
		}
	}
}

func (r *relay) announceListing() {
	r.mu.Lock()
	var notices []*wire.Message
	if r.legacy {
		notices = append(notices, wire.NewRequest("", mcp.MethodNotificationToolsListChanged, []byte("{}")))
	}
	for id, req := range r.requests {
		if req.wantsListNews {
			notice := wire.NewRequest("", mcp.MethodNotificationToolsListChanged, fmt.Appendf(nil, `{"_meta":{%q:%s}}`, mcp.MetaKeySubscriptionID, id))
			notice.Cause = id
			notices = append(notices, notice)
		}
	}
	r.mu.Unlock()
	for _, notice := range notices {
		r.client.Deliver(notice)
	}
}
