package remote

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/mark3labs/mcp-go/mcp"

	"github.com/seatbelt/seatbelt/proxy/internal/mirror"
	"github.com/seatbelt/seatbelt/proxy/internal/wire"
)

const (
	// linger is how long a stream may stay open after its reply. Reading it to
	// its end lets the connection be used again.
	linger = 250 * time.Millisecond
)

var errNoReply = errors.New("it closed the stream without a reply")

// post sends a message in a session, or with a nil s as a modern one. For a
// request r, it returns nil only once that has been answered.
func (c *conn) post(ctx context.Context, s *session, m *wire.Message, r *request) error {
	header := http.Header{"Content-Type": {wire.JSONType}, "Accept": {wire.JSONType + ", " + wire.StreamType}}
	var state sessionState
	if s == nil {
		mirror.Set(header, m, c.tools.Find(ctx, m, c.askModern))
	} else {
		state = s.current()
		state.addTo(header)
	}
	resp, err := c.send(ctx, http.MethodPost, state.postTo, header, m.Root.Raw())
	if err != nil {
		return err
	}
	defer resp.Body.Close()
	if resp.StatusCode/100 != 2 {
		return c.rejected(resp, s, r)
	}
	if r == nil || state.postTo != nil {
		const acknowledgement = 1 << 10 // such as "Accepted"
		if resp.ContentLength > 0 {
			_, _ = io.CopyN(io.Discard, resp.Body, acknowledgement)
		}
		return s.await(r)
	}
	if s != nil && r.Method == mcp.MethodInitialize {
		s.update(func(state *sessionState) { state.id = resp.Header.Get(mcp.HeaderSessionID) })
	}
	if isStream(resp) {
		return c.follow(resp.Body, s, r)
	}
	reply, err := wire.ReadBody(resp.Body, resp.ContentLength, wire.FromServer)
	if err != nil {
		return explain(err)
	}
	if reply.Kind == wire.Response {
		c.receive(reply, s, r)
	}
	switch {
	case r.isAnswered():
		return nil
	case len(reply.Line()) > 1 && reply.Fault != nil && isJSON(resp):
		return errors.New("its reply cannot be read: " + reply.Fault.Reason)
	default:
		return fmt.Errorf("its answer (HTTP %d) is not an MCP reply; check the server's URL", resp.StatusCode)
	}
}

func isJSON(resp *http.Response) bool   { return wire.HasType(resp.Header, wire.JSONType) }
func isStream(resp *http.Response) bool { return wire.HasType(resp.Header, wire.StreamType) }

// A statusError is an HTTP error. Its body is never shown, since it may repeat
// the URL or a header.
type statusError struct {
	code  int
	reply *wire.Message // a JSON-RPC error in the body, or nil
	// noSession says that the server may mean that it does not know the session.
	noSession bool
}

func (e *statusError) Error() string {
	return strings.TrimSpace(fmt.Sprintf("it answered HTTP %d %s", e.code, http.StatusText(e.code)))
}

// olderServer reports whether this is how a server of an earlier revision
// turns away an opening request.
func (e *statusError) olderServer() bool {
	return (e.code == http.StatusBadRequest || e.code == http.StatusNotFound || e.code == http.StatusMethodNotAllowed) &&
		(e.reply == nil || !e.reply.ModernError())
}

func readStatus(resp *http.Response) *statusError {
	const largest = 1 << 20
	body, _ := io.ReadAll(io.LimitReader(resp.Body, largest)) // the status stands without it
	e := &statusError{code: resp.StatusCode}
	// The specification asks for 404, but the TypeScript SDK's examples send 400.
	e.noSession = e.code == http.StatusNotFound || e.code == http.StatusBadRequest && bytes.Contains(bytes.ToLower(body), []byte("session"))
	if m := wire.Parse(body, wire.FromServer); m.Fault == nil && m.Error.Exists() {
		e.reply = m
	}
	return e
}

// rejected deals with an HTTP error in answer to a POST.
func (c *conn) rejected(resp *http.Response, s *session, r *request) error {
	status := readStatus(resp)
	own := r != nil && status.reply != nil && status.reply.ID == r.ID
	switch {
	case s != nil && s.current().established() && status.noSession && (!own || status.code == http.StatusNotFound):
		s.end()
		return &refusal{reason: "it has ended the session, so that a new one is needed", mended: true}
	case r == nil || status.reply == nil:
		return status
	case status.olderServer() && (r.Method == mcp.MethodServerDiscover && !own || r.Method == mcp.MethodInitialize && !r.modern):
		return status
	}
	c.answer(status, s, r)
	return nil
}

// answer gives r the JSON-RPC error that came with an HTTP error, whatever its id.
func (c *conn) answer(status *statusError, s *session, r *request) {
	m := status.reply
	if m.ID != r.ID {
		m = m.Edit(m.Root.Set("id", r.ID.JSON()))
	}
	c.receive(m, s, r)
}

// read passes on the messages of one connection of an event stream.
func (c *conn) read(body io.Reader, at *cursor, s *session, r *request) error {
	var lingering *time.Timer
	err := at.readEvents(body, func(kind string, data []byte) {
		if kind != "" && kind != "message" || lingering != nil {
			return
		}
		c.receive(wire.Parse(data, wire.FromServer), s, r)
		if r != nil && r.isAnswered() {
			lingering = time.AfterFunc(linger, r.cancel)
		}
	})
	if lingering != nil {
		lingering.Stop()
	}
	return err
}

// follow reads a request's stream up to its reply. If the stream breaks, a
// legacy server that numbered its events is asked for the rest.
func (c *conn) follow(body io.Reader, s *session, r *request) error {
	const attempts = 3 // in a row that bring nothing
	var at cursor
	err := c.read(body, &at, s, r)
	for futile := 0; !r.isAnswered(); futile++ {
		if s == nil || at.lastID == "" || futile == attempts || errors.Is(err, errTooLarge) || !pause(r.ctx, at.delay(futile)) {
			return broken(err)
		}
		before := at.lastID
		err = c.get(r.ctx, s, &at, r)
		if status, ok := errors.AsType[*statusError](err); ok && status.code < 500 && status.code != http.StatusConflict {
			return broken(err)
		}
		// A server that names a time to come back is being polled, as it asked.
		if at.lastID != before || err == nil && at.retry > 0 {
			futile = -1
		}
	}
	return nil
}

// broken describes a stream that ended before its reply. It wraps nothing: a
// refusal to resume does not mean that the request was refused.
func broken(err error) error {
	if err == nil {
		return errNoReply
	}
	return errors.New("its stream broke off: " + err.Error())
}

// get opens an event stream, at the cursor if that is set, and reads it to its end.
func (c *conn) get(ctx context.Context, s *session, at *cursor, r *request) error {
	body, err := c.openStream(ctx, s, at.lastID)
	if err != nil {
		return err
	}
	defer body.Close()
	return c.read(body, at, s, r)
}

func (c *conn) openStream(ctx context.Context, s *session, lastID string) (body io.ReadCloser, err error) {
	header := http.Header{"Accept": {wire.StreamType}}
	s.current().addTo(header)
	if lastID != "" {
		header.Set(mcp.HeaderLastEventID, lastID)
	}
	var target *url.URL
	err = repeat(func() error {
		resp, err := c.send(ctx, http.MethodGet, target, header, nil)
		if err != nil {
			return err
		}
		// Some servers send a GET to their documentation, so only this request follows.
		if to := redirected(resp); to != nil && c.owns(to) {
			target, _ = to, resp.Body.Close()
			return &refusal{reason: "it keeps redirecting", mended: true}
		}
		if resp.StatusCode != http.StatusOK || !isStream(resp) {
			defer resp.Body.Close()
			return readStatus(resp)
		}
		body = resp.Body
		return nil
	})
	return body, err
}

// delay returns how long to stay away after a number of failures in a row.
func (c *cursor) delay(failures int) time.Duration {
	const first, longest = 250 * time.Millisecond, 30 * time.Second
	if failures == 0 {
		return max(cmp.Or(c.retry, first), 10*time.Millisecond)
	}
	return max(c.retry, min(first<<min(failures, 8), longest))
}

// pause waits, and reports whether ctx is still live.
func pause(ctx context.Context, d time.Duration) bool {
	select {
	case <-time.After(d):
		return true
	case <-ctx.Done():
		return false
	}
}
