package remote

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"sync"
	"time"

	"github.com/mark3labs/mcp-go/mcp"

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
	postTo      *url.URL  // set only on the HTTP+SSE transport
	heard       time.Time // when the server last answered in the session
	// opening is closed once the first try to open the side stream is over. A call
	// waits for it, or what the server sends there about the call would be lost.
	opening <-chan struct{}
	watched bool // whether a stream is open whose end would tell of the session's
}

func (c *conn) newSession(hello []byte) *session {
	s := &session{hello: hello}
	s.ctx, s.end = context.WithCancel(c.ctx)
	return s
}

func (s *session) ended() bool { return s.ctx.Err() != nil }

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
	s.update(func(state *sessionState) {
		if state.heard = time.Now(); r.Method == mcp.MethodInitialize {
			state.version = reply.Result.Get("protocolVersion").Text()
			state.hasTools = reply.Result.Get("capabilities").Get("tools").Exists()
		}
	})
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
			switch kind {
			case "endpoint":
				report(c.setPostTo(s, string(data)))
			case "", "message":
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
	to, err := c.url.Load().Parse(location)
	if err != nil || !c.owns(to) {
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
	s.listening.Do(func() {
		const longest = 2 * time.Second // a server may hold its headers back until it has an event
		opening, tried := context.WithTimeout(s.ctx, longest)
		s.update(func(state *sessionState) { state.opening = opening.Done() })
		c.running.Go(func() { c.keepListening(s, tried) })
	})
}

func (c *conn) keepListening(s *session, tried func()) {
	var at cursor
	for failures, offered := 0, false; ; failures++ {
		body, err := c.openStream(s.ctx, s, at.lastID)
		tried()
		status, _ := errors.AsType[*statusError](err)
		switch {
		case err == nil:
			offered = true
			began, before := time.Now(), at.lastID
			s.update(func(state *sessionState) { state.watched = true })
			_ = c.read(body, &at, s, nil) // whatever ended it, it is opened again
			_ = body.Close()
			s.update(func(state *sessionState) { state.watched, state.heard = false, time.Time{} })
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
