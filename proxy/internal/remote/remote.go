// Package remote is a connection to an MCP server at a URL: over Streamable
// HTTP in either era, or over the older HTTP+SSE transport.
//
// Every request ends in the server's reply or in an error that says whether the
// server may have acted on it. Only requests that change nothing are ever sent
// a second time.
package remote

import (
	"context"
	"errors"
	"fmt"
	"io"
	"sync"
	"sync/atomic"
	"time"

	"github.com/mark3labs/mcp-go/mcp"

	"github.com/seatbelt/seatbelt/proxy/internal/mirror"
	"github.com/seatbelt/seatbelt/proxy/internal/wire"
	"github.com/seatbelt/seatbelt/redact"
	"github.com/seatbelt/seatbelt/schema"
)

// patience bounds the exchanges that no client's time-out covers.
const patience = 30 * time.Second

// Dial returns a Dial for the server's URL. Dialling contacts nobody, and a
// connection outlives the server's failures: it ends only when told to.
func Dial(server schema.Server, env schema.Env, stderr io.Writer) wire.Dial {
	e, err := newEndpoint(server, env)
	return func(ctx context.Context, client wire.Client) (wire.Conn, error) {
		if err != nil {
			return nil, err
		}
		c := &conn{endpoint: e, client: client, stderr: stderr, pending: map[wire.ID]*request{}}
		c.ctx, c.stop = context.WithCancel(ctx)
		c.session.Store(c.newSession(nil))
		c.running.Go(func() {
			<-c.ctx.Done()
			c.refuseMore()
			c.leave(ctx)
		})
		return c, nil
	}
}

type conn struct {
	*endpoint
	client wire.Client
	stderr io.Writer
	ctx    context.Context
	stop   context.CancelFunc
	tools  mirror.Tools

	session  atomic.Pointer[session]
	renewing sync.Mutex // held while a lost session is replaced
	settings settings

	running    sync.WaitGroup // every goroutine
	unfinished sync.WaitGroup // the client's messages that are not yet sent or answered

	mu      sync.Mutex
	closed  bool
	pending map[wire.ID]*request
	// turn is closed once the last initialize or notification is through. HTTP
	// keeps no order, so later messages wait for it.
	turn chan struct{}
}

func (c *conn) Send(m *wire.Message) error {
	m = m.Keep()
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.closed {
		return errors.New("the connection to the server is closed")
	}
	if id := m.Cancels(); id != "" {
		r := c.pending[id]
		if r == nil { // too late
			return nil
		}
		delete(c.pending, id)
		r.cancel()
		if r.modern { // closing its stream is the cancellation
			return nil
		}
	}
	var r *request
	if m.Kind == wire.Request {
		if c.pending[m.ID] != nil {
			return errors.New("a request with this id is in flight")
		}
		r = c.track(c.ctx, m, c.client.Deliver)
		r.cause = m.ID
	}
	var previous, own chan struct{}
	if m.Kind != wire.Response { // a server may wait for an answer before it completes initialize
		previous = c.turn
	}
	if m.Method == mcp.MethodInitialize || m.Kind == wire.Notification && m.Cancels() == "" {
		own = make(chan struct{})
		c.turn = own
	}
	c.unfinished.Add(1)
	c.running.Go(func() {
		defer c.unfinished.Done()
		if own != nil {
			defer close(own)
		}
		if previous != nil {
			<-previous
		}
		if r != nil {
			c.perform(r)
		} else {
			c.notify(m)
		}
	})
	return nil
}

func (c *conn) CloseSend() {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.closed {
		return
	}
	c.closed = true
	for id, r := range c.pending {
		if r.Method == mcp.MethodSubscriptionsListen { // it would never end
			delete(c.pending, id)
			r.cancel()
		}
	}
	c.running.Go(func() {
		c.unfinished.Wait()
		c.stop()
	})
}

func (c *conn) refuseMore() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.closed = true
}

func (c *conn) Wait() error {
	c.running.Wait()
	return nil
}

// notify sends a notification or a response. Nothing answers those, so a
// failure can only be logged.
func (c *conn) notify(m *wire.Message) {
	ctx, cancel := context.WithTimeout(c.ctx, patience)
	defer cancel()
	s := c.session.Load()
	if m.Modern() {
		s = nil
	}
	err := repeat(func() error {
		if s != nil && s.ended() {
			return nil // it speaks of a session that the server has forgotten
		}
		return c.post(ctx, s, m, nil)
	})
	if err != nil && c.ctx.Err() == nil {
		c.warn("did not take a message: " + err.Error())
	}
	if m.Method == mcp.MethodNotificationInitialized && s != nil {
		c.listen(s)
	}
}

func (c *conn) warn(text string) {
	fmt.Fprintf(c.stderr, "seatbelt: %s %s\n", c.shown, redact.Visible(text))
}
