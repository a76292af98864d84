package proxy

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/mark3labs/mcp-go/mcp"

	"github.com/seatbelt/seatbelt/proxy/internal/wire"
	"github.com/seatbelt/seatbelt/schema"
	"github.com/seatbelt/seatbelt/schema/jsontree"
)

// inspectTimeout leaves time for npx or uvx to download a server.
const inspectTimeout = time.Minute

// ListTools starts a server, returns the definitions of its tools as it gives
// them, and ends it. It calls nothing, and records and pins nothing. It needs
// only the proxy's Env, Gate and Stderr, and may run for several servers at once.
func (p *Proxy) ListTools(ctx context.Context, server schema.Server) (tools []jsontree.Value, err error) {
	ctx, cancel := context.WithTimeoutCause(ctx, inspectTimeout, fmt.Errorf("no answer within %s", inspectTimeout))
	defer cancel()
	var q requester
	conn, err := p.dial(server)(ctx, wire.Client{Deliver: func(m *wire.Message) {
		if m.Fault == nil && m.Kind == wire.Response {
			q.hears(m)
		}
	}})
	if err != nil {
		return nil, err
	}
	running, ended := context.WithCancelCause(ctx)
	go func() { ended(errors.Join(errEnded, conn.Wait())) }()
	defer func() {
		cancel()
		_ = conn.Wait() // how it ends now says nothing of its tools
	}()

	members, err := handshake(running, &q, conn)
	if err != nil {
		return nil, err
	}
	pages, err := listPages(running, &q, conn, members)
	for _, page := range pages {
		tools = slices.AppendSeq(tools, page.Get("tools").Items())
	}
	return tools, err
}

// handshake opens a session in whichever era the server speaks, and returns
// the members that each request's params then need. It offers every
// capability, since servers list some tools only to clients that have one.
func handshake(ctx context.Context, q *requester, conn wire.Conn) (members []byte, err error) {
	const (
		client       = `{"name":"seatbelt","version":"1"}`
		capabilities = `{"sampling":{},"elicitation":{"form":{},"url":{}},"roots":{}}`
	)
	params := fmt.Appendf(nil, `{"protocolVersion":%q,"capabilities":%s,"clientInfo":%s}`, mcp.ProtocolVersion20251125, capabilities, client)
	_, legacyErr := q.ask(ctx, conn.Send, mcp.MethodInitialize, params)
	if legacyErr == nil {
		return nil, conn.Send(wire.NewRequest("", mcp.MethodNotificationInitialized, []byte("{}")))
	}
	members = fmt.Appendf(nil, `"_meta":{%q:%q,%q:%s,%q:%s}`,
		mcp.MetaKeyProtocolVersion, mcp.ProtocolVersion20260728, mcp.MetaKeyClientCapabilities, capabilities, mcp.MetaKeyClientInfo, client)
	if _, err := q.ask(ctx, conn.Send, mcp.MethodServerDiscover, fmt.Appendf(nil, "{%s}", members)); err != nil {
		return nil, legacyErr
	}
	return members, nil
}
