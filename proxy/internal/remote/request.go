package remote

import (
	"context"
	"errors"
	"fmt"

	"github.com/mark3labs/mcp-go/mcp"

	"github.com/seatbelt/seatbelt/proxy/internal/mirror"
	"github.com/seatbelt/seatbelt/proxy/internal/wire"
	"github.com/seatbelt/seatbelt/schema/jsontree"
)

// A request is one of the client's, or of this package's own, that awaits its
// reply. Whoever takes it out of conn.pending has the last word on it.
type request struct {
	wire.Ticket
	message *wire.Message
	modern  bool
	cause   wire.ID // "" unless it is the client's
	ctx     context.Context
	cancel  context.CancelFunc
	reply   func(*wire.Message)
	// answered is closed once reply has returned.
	answered chan struct{}
}

// track registers a request. The caller holds c.mu.
func (c *conn) track(ctx context.Context, m *wire.Message, reply func(*wire.Message)) *request {
	r := &request{Ticket: m.Ticket(), message: m, modern: m.Modern(), reply: reply, answered: make(chan struct{})}
	r.ctx, r.cancel = context.WithCancel(ctx)
	c.pending[r.ID] = r
	return r
}

// take removes and returns the pending request with an id, if it is only or only is nil.
func (c *conn) take(id wire.ID, only *request) *request {
	c.mu.Lock()
	defer c.mu.Unlock()
	r := c.pending[id]
	if only != nil && r != only {
		return nil
	}
	delete(c.pending, id)
	return r
}

func (r *request) isAnswered() bool {
	select {
	case <-r.answered:
		return true
	default:
		return false
	}
}

// harmless reports whether sending a request twice does no more than sending it once.
func harmless(method mcp.MCPMethod) bool {
	switch method {
	case mcp.MethodInitialize, mcp.MethodServerDiscover, mcp.MethodPing, mcp.MethodCompletionComplete,
		mcp.MethodToolsList, mcp.MethodPromptsList, mcp.MethodResourcesList, mcp.MethodResourcesTemplatesList,
		mcp.MethodSetLogLevel, mcp.MethodResourcesSubscribe, mcp.MethodResourcesUnsubscribe, mcp.MethodSubscriptionsListen,
		mcp.MethodTasksGet, mcp.MethodTasksList, mcp.MethodTasksResult:
		return true
	default:
		return false
	}
}

// perform sends a request of the client's, and sees that it is answered.
func (c *conn) perform(r *request) {
	defer r.cancel()
	attempt := func() (err error) {
		var s *session
		switch {
		case r.modern:
		case r.Method == mcp.MethodInitialize:
			return c.open(r, r.message.Params.Raw())
		default:
			if s, err = c.sessionFor(r); err != nil {
				return err
			}
		}
		return c.post(r.ctx, s, r.message, r)
	}
	var err error
	if harmless(r.Method) {
		err = repeat(attempt)
	} else {
		err = attempt()
	}
	if err != nil && c.take(r.ID, r) != nil && c.ctx.Err() == nil {
		r.reply(c.failure(r, err))
	}
}

// failure returns the reply to a request that the server did not answer.
func (c *conn) failure(r *request, err error) *wire.Message {
	code, fate := mcp.INTERNAL_ERROR, " The server may or may not have carried it out."
	refused, _ := errors.AsType[*refusal](err)
	status, _ := errors.AsType[*statusError](err)
	switch {
	case status != nil && r.Method == mcp.MethodServerDiscover && status.olderServer():
		code, fate = mcp.METHOD_NOT_FOUND, "" // on which clients fall back to initialize
	case harmless(r.Method):
		fate = ""
	case refused != nil && refused.mended:
		fate = " It was not carried out; send it again."
	case refused != nil, status != nil && status.code/100 == 4:
		fate = " It was not carried out."
	}
	return r.Fail(code, fmt.Sprintf("seatbelt: the request to %s failed: %v.%s", c.shown, err, fate))
}

// ask makes a request of this package's own, by way of send.
func (c *conn) ask(ctx context.Context, m *wire.Message, send func(*request) error) (*wire.Message, error) {
	replies := make(chan *wire.Message, 1)
	c.mu.Lock()
	r := c.track(ctx, m, func(m *wire.Message) { replies <- m.Keep() })
	c.mu.Unlock()
	defer r.cancel()
	if err := repeat(func() error { return send(r) }); err != nil && c.take(r.ID, r) != nil {
		return nil, err
	}
	return <-replies, nil
}

// askModern is what [mirror.Tools.Find] lists tools with.
func (c *conn) askModern(ctx context.Context, m *wire.Message) *wire.Message {
	reply, _ := c.ask(ctx, m, func(r *request) error { return c.post(r.ctx, nil, m, r) }) // the call itself will meet the same error
	return reply
}

// receive handles a message from the server, which came in s on the stream of
// the request on. Either may be nil.
func (c *conn) receive(m *wire.Message, s *session, on *request) {
	if m.Kind != wire.Response {
		if m.Fault != nil {
			c.warn("sent a message that was dropped: " + m.Fault.Reason)
			return
		}
		if m.Method == mcp.MethodNotificationToolsListChanged {
			c.tools.Forget()
		}
		if on != nil {
			m.Cause = on.cause
		}
		c.client.Deliver(m)
		return
	}
	if m.ID == "" && m.Fault == nil && on != nil {
		m = m.Edit(m.Root.Set("id", on.ID.JSON()))
	}
	var only *request
	if s == nil { // without a session, a stream answers for its own request alone
		only = on
	}
	r := c.take(m.ID, only)
	if r == nil {
		return
	}
	defer close(r.answered)
	switch {
	case m.Fault != nil:
		m = c.failure(r, errors.New("its reply cannot be read: "+m.Fault.Reason))
	case r.modern && m.ErrorCode() == mcp.HEADER_MISMATCH:
		c.tools.Forget()
	case r.modern && r.Method == mcp.MethodToolsList:
		m = c.withoutBadHeaders(m)
		c.tools.Learn(m.Result)
	case !r.modern && s != nil && m.Result.Exists():
		s.learn(r, m)
		c.settings.note(r.message)
	}
	r.reply(m)
}

// withoutBadHeaders leaves out the tools whose header annotations are invalid,
// as an HTTP client must. The client behind seatbelt may not know that it is one.
func (c *conn) withoutBadHeaders(list *wire.Message) *wire.Message {
	return list.Edit(list.Result.Get("tools").Remove(func(tool jsontree.Value) bool {
		err := mcp.ValidateParamHeaderAnnotations(mirror.Annotated(tool))
		if err != nil {
			c.warn(fmt.Sprintf("has an unusable tool, %s: %v", tool.Get("name").Raw(), err))
		}
		return err != nil
	})...)
}
