package remote

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"sync"
	"time"

	"github.com/mark3labs/mcp-go/mcp"

	"github.com/seatbelt/seatbelt/proxy/internal/weburl"
	"github.com/seatbelt/seatbelt/proxy/internal/wire"
)

// A session is what a legacy server keeps from one initialize on.
type session struct {
	hello     []byte // the params of the client's initialize; nil before there is one
	ctx       context.Context
	end       context.CancelFunc // called once the server has forgotten the session
	listening sync.Once

	mu    sync.Mutex
	state sessionState
}

type sessionState struct {
	id, version string
	hasTools    bool
	postTo      *url.URL // set only on the HTTP+SSE transport
}

func (c *conn) newSession(hello []byte) *session {
	s := &session{hello: hello}
	s.ctx, s.end = context.WithCancel(c.ctx)
	return s
}

func (s *session) current() sessionState {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.state
}

func (s *session) update(change func(*sessionState)) {
	s.mu.Lock()
	defer s.mu.Unlock()
	change(&s.state)
}

// learn reads the result of a request.
func (s *session) learn(r *request, reply *wire.Message) {
	if s != nil && r.Method == mcp.MethodInitialize {
		s.update(func(state *sessionState) {
			state.version = reply.Result.Get("protocolVersion").Text()
			state.hasTools = reply.Result.Get("capabilities").Get("tools").Exists()
		})
	}
}

// established reports whether the server holds anything that it could lose.
func (s sessionState) established() bool { return s.version != "" && (s.id != "" || s.postTo != nil) }

func (s sessionState) addTo(header http.Header) {
	if s.id != "" {
		header[mcp.HeaderSessionID] = []string{s.id}
	}
	if s.version != "" {
		header[mcp.HeaderProtocolVersion] = []string{s.version}
	}
}

// await waits for a reply on the one stream of the HTTP+SSE transport. R may be nil.
func (s *session) await(r *request) error {
	if r == nil {
		return nil
	}
	select {
	case <-r.answered:
		return nil
	case <-r.ctx.Done():
		return r.ctx.Err()
	case <-s.ctx.Done():
		return errNoReply
	}
}

// open starts a new session with the initialize request r. If the server turns
// the POST away, it looks for the HTTP+SSE transport at the same URL.
func (c *conn) open(r *request, hello []byte) error {
	s := c.newSession(hello)
	c.session.Swap(s).end()
	err := c.post(r.ctx, s, r.message, r)
	status, ok := errors.AsType[*statusError](err)
	if !ok || !status.olderServer() {
		return err
	}
	err = c.openOld(r.ctx, s)
	_, refused := errors.AsType[*refusal](err)
	switch {
	case err == nil:
		return c.post(r.ctx, s, r.message, r)
	case refused:
		return err
	case status.reply != nil:
		c.answer(status, s, r)
		return nil
	default:
		return fmt.Errorf("%w; check the server's URL", status)
	}
}

// openOld opens the stream of the HTTP+SSE transport, whose first event says
// where to post. The session lasts as long as the stream.
func (c *conn) openOld(ctx context.Context, s *session) error {
	streamCtx, abandon := context.WithCancel(s.ctx)
	found := make(chan error, 1)
	report := func(err error) {
		select {
		case found <- err:
		default:
		}
	}
	c.running.Go(func() {
		defer abandon()
		body, err := c.openStream(streamCtx, s, "")
		if err != nil {
			report(err)
			return
		}
		defer body.Close()
		err = new(cursor).readEvents(body, func(kind string, data []byte) {
			switch {
			case kind == "endpoint":
				report(c.setPostTo(s, string(data)))
			case kind == "" || kind == "message":
				c.receive(wire.Parse(data, wire.FromServer), s, nil)
			}
		})
		report(broken(err))
		if s.current().postTo != nil {
			s.end()
		}
	})
	ctx, cancel := context.WithTimeout(ctx, patience/3)
	defer cancel()
	var err error
	select {
	case err = <-found:
	case <-ctx.Done():
		err = ctx.Err()
	}
	if err != nil {
		abandon()
	}
	return err
}

func (c *conn) setPostTo(s *session, location string) error {
	base := c.url.Load()
	to, err := base.Parse(location)
	if err != nil || weburl.Origin(to) != weburl.Origin(base) {
		return &refusal{reason: "it wants messages sent to another origin than its own"}
	}
	s.update(func(state *sessionState) { state.postTo = to })
	return nil
}

// listen keeps open the stream on which a Streamable HTTP server sends what
// belongs to no request, if it offers one.
func (c *conn) listen(s *session) {
	if state := s.current(); state.postTo != nil || state.version == "" {
		return
	}
	s.listening.Do(func() { c.running.Go(func() { c.keepListening(s) }) })
}

func (c *conn) keepListening(s *session) {
	var at cursor
	for failures, offered := 0, false; ; failures++ {
		body, err := c.openStream(s.ctx, s, at.lastID)
		status, _ := errors.AsType[*statusError](err)
		switch {
		case err == nil:
			offered = true
			began, before := time.Now(), at.lastID
			_ = c.read(body, &at, s, nil) // whatever ended it, it is opened again
			_ = body.Close()
			if at.retry > 0 || at.lastID != before || time.Since(began) > time.Second {
				failures = 0
			}
		case status == nil, status.code >= 500, status.code == http.StatusConflict, status.code == http.StatusTooManyRequests:
		case at.lastID != "": // too late to resume
			at.lastID = ""
		default:
			// A server without the stream may answer 404 too.
			if offered && status.noSession && s.current().established() {
				s.end()
			}
			return
		}
		if !pause(s.ctx, at.delay(failures)) {
			return
		}
	}
}

// liveSession returns the session, which it first replaces if the server has
// forgotten it. The client need not notice.
func (c *conn) liveSession() (*session, error) {
	c.renewing.Lock()
	defer c.renewing.Unlock()
	if s := c.session.Load(); s.ctx.Err() == nil || s.hello == nil {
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

// leave tells the server that the session is over. It hurries if ctx is done.
func (c *conn) leave(ctx context.Context) {
	state := c.session.Load().current()
	if state.id == "" {
		return
	}
	const unhurried, hurried = 2 * time.Second, 300 * time.Millisecond
	limit := unhurried
	if ctx.Err() != nil {
		limit = hurried
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), limit)
	defer cancel()
	header := http.Header{}
	state.addTo(header)
	if resp, err := c.send(ctx, http.MethodDelete, nil, header, nil); err == nil { // otherwise the session expires
		_ = resp.Body.Close()
	}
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
