package mirror

import (
	"bytes"
	"context"
	"fmt"
	"sync"
	"time"

	"github.com/mark3labs/mcp-go/mcp"

	"github.com/seatbelt/seatbelt/proxy/internal/wire"
	"github.com/seatbelt/seatbelt/schema/jsontree"
)

const (
	listTimeout = 10 * time.Second
	// relistAfter keeps calls of a tool that is not listed from each costing a listing.
	relistAfter = time.Minute
)

// Tools remembers which arguments of one server's tools travel in headers. The
// zero Tools is ready, and safe for concurrent use.
type Tools struct {
	listing sync.Mutex // held while Find asks the server

	mu     sync.Mutex
	byName map[string]*mcp.Tool // nil for a tool that marks no argument
	listed time.Time
}

// Annotated returns a tool's definition for mcp-go's header helpers, or nil if
// it marks no argument.
func Annotated(definition jsontree.Value) *mcp.Tool {
	schema := definition.Get("inputSchema")
	for v := range schema.All() {
		if v.Is("x-mcp-header") {
			return &mcp.Tool{RawInputSchema: bytes.Clone(schema.Raw())}
		}
	}
	return nil
}

// Learn reads a result of tools/list.
func (t *Tools) Learn(result jsontree.Value) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.byName == nil {
		t.byName = map[string]*mcp.Tool{}
	}
	for definition := range result.Get("tools").Items() {
		t.byName[definition.Get("name").Text()] = Annotated(definition)
	}
}

// Forget drops what was learnt, once the server's tools have changed.
func (t *Tools) Forget() {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.byName, t.listed = nil, time.Time{}
}

// Find returns the tool that m calls, or nil if m needs no parameter headers.
// For a tool not yet seen it lists the tools through ask, which returns the
// reply or nil. The caller's own path for replies must pass them to Learn.
func (t *Tools) Find(ctx context.Context, m *wire.Message, ask func(context.Context, *wire.Message) *wire.Message) *mcp.Tool {
	if m.Method != mcp.MethodToolsCall {
		return nil
	}
	name := m.Params.Get("name").Bytes()
	if tool, known := t.lookUp(name); known {
		return tool
	}
	t.listing.Lock()
	defer t.listing.Unlock()
	if _, known := t.lookUp(name); !known && list(ctx, m, ask) {
		t.mu.Lock()
		t.listed = time.Now()
		t.mu.Unlock()
	}
	tool, _ := t.lookUp(name)
	return tool
}

func (t *Tools) lookUp(name []byte) (tool *mcp.Tool, known bool) {
	t.mu.Lock()
	defer t.mu.Unlock()
	tool, known = t.byName[string(name)]
	return tool, known || time.Since(t.listed) < relistAfter
}

// list asks for every page, as the client that made call would. It reports
// whether asking again soon would be pointless.
func list(ctx context.Context, call *wire.Message, ask func(context.Context, *wire.Message) *wire.Message) bool {
	ctx, cancel := context.WithTimeout(ctx, listTimeout)
	defer cancel()
	identity := call.Identity()
	params := fmt.Appendf(nil, `{%s}`, identity)
	for {
		reply := ask(ctx, wire.NewRequest(wire.NewID(), mcp.MethodToolsList, params))
		if reply == nil {
			return ctx.Err() == context.DeadlineExceeded
		}
		cursor := reply.Result.Get("nextCursor")
		if len(cursor.Bytes()) == 0 {
			return reply.Result.Exists() || reply.ErrorCode() == mcp.METHOD_NOT_FOUND
		}
		params = fmt.Appendf(nil, `{%s,"cursor":%s}`, identity, cursor.Raw())
	}
}
