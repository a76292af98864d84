package remote

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/mark3labs/mcp-go/mcp"

	"github.com/seatbelt/seatbelt/proxy/internal/wire"
)

// sessionFor returns the session to send a legacy request in, once it is ready for it.
func (c *conn) sessionFor(r *request) (*session, error) {
	if harmless(r.Method) {
		return c.liveSession()
	}
	c.sound(r.ctx)
	s, err := c.liveSession()
	if err != nil {
		return nil, err
	}
	if opening := s.current().opening; opening != nil {
		<-opening
	}
	return s, nil
}

// sound pings a server that may have forgotten the session, ahead of a request
// that could not be sent again if it had.
func (c *conn) sound(ctx context.Context) {
	const quiet = time.Minute
	s := c.session.Load()
	if state := s.current(); state.id == "" || state.watched || time.Since(state.heard) < quiet {
		return
	}
	ctx, cancel := context.WithTimeout(ctx, patience/10)
	defer cancel()
	ping := wire.NewRequest(wire.NewID(), mcp.MethodPing, []byte("{}"))
	_, _ = c.ask(ctx, ping, func(r *request) error { // all that matters is whether the session ends
		if err := s.ctx.Err(); err != nil {
			return err
		}
		return c.post(r.ctx, s, ping, r)
	})
}

// liveSession returns the session, which it first replaces if the server has
// forgotten it. The client need not notice.
func (c *conn) liveSession() (*session, error) {
	c.renewing.Lock()
	defer c.renewing.Unlock()
	if s := c.session.Load(); !s.ended() || s.hello == nil {
		return s, nil
	}
	err := c.renew()
	s := c.session.Load()
	if err != nil {
		s.end()
		return nil, &refusal{reason: "its session has ended, and a new one could not be started: " + err.Error()}
	}
	return s, nil
}

func (c *conn) renew() error {
	ctx, cancel := context.WithTimeout(c.ctx, patience)
	defer cancel()
	hello := c.session.Load().hello
	reply, err := c.ask(ctx, wire.NewRequest(wire.NewID(), mcp.MethodInitialize, hello), func(r *request) error { return c.open(r, hello) })
	if err != nil {
		return err
	}
	if !reply.Result.Exists() {
		return fmt.Errorf("it answered initialize with error %d", reply.ErrorCode())
	}
	s := c.session.Load()
	if err := c.post(ctx, s, wire.NewRequest("", mcp.MethodNotificationInitialized, []byte("{}")), nil); err != nil {
		return err
	}
	c.listen(s)
	for _, m := range c.settings.requests() {
		if _, err := c.ask(ctx, m, func(r *request) error { return c.post(r.ctx, s, m, r) }); err != nil {
			return err
		}
	}
	c.warn("had ended its session; a new one has begun")
	if s.current().hasTools { // it may be a new release of the server
		c.running.Go(func() { c.client.Deliver(wire.NewRequest("", mcp.MethodNotificationToolsListChanged, []byte("{}"))) })
	}
	return nil
}

// settings are what a client has asked a session to remember: its log level
// and its subscriptions.
type settings struct {
	mu   sync.Mutex
	made map[string]setting // by resource, or "" for the log level
}

type setting struct {
	method mcp.MCPMethod
	params []byte
}

// note records a request that succeeded.
func (s *settings) note(m *wire.Message) {
	if m.Method != mcp.MethodSetLogLevel && m.Method != mcp.MethodResourcesSubscribe && m.Method != mcp.MethodResourcesUnsubscribe {
		return
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	uri := m.Params.Get("uri").Text()
	if m.Method == mcp.MethodResourcesUnsubscribe || !m.Params.Exists() {
		delete(s.made, uri)
		return
	}
	if s.made == nil {
		s.made = map[string]setting{}
	}
	s.made[uri] = setting{m.Method, m.Params.Raw()}
}

// requests returns the requests that make the settings again.
func (s *settings) requests() (requests []*wire.Message) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, uri := range slices.Sorted(maps.Keys(s.made)) {
		requests = append(requests, wire.NewRequest(wire.NewID(), s.made[uri].method, s.made[uri].params))
	}
	return requests
}
