package listen_test

import (
	"bufio"
	"cmp"
	"context"
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/seatbelt/seatbelt/proxy/internal/listen"
	"github.com/seatbelt/seatbelt/proxy/internal/wire"
)

const (
	patience   = time.Minute
	initialize = `{"jsonrpc":"2.0","id":0,"method":"initialize","params":{}}`
)

func receive[T any](t testing.TB, from <-chan T) T {
	t.Helper()
	select {
	case v := <-from:
		return v
	case <-time.After(patience):
		t.Fatal("nothing arrived")
		panic("unreachable")
	}
}

type writerFunc func(string)

func (f writerFunc) Write(p []byte) (int, error) {
	f(string(p))
	return len(p), nil
}

// serve runs a listener until the test ends, and returns its URL.
func serve(t testing.TB, o listen.Options, dial wire.Dial, refused func(*wire.Message)) string {
	t.Helper()
	printed, ended := make(chan string, 10), make(chan error)
	o.Addr, o.MaxSessions, o.Idle = "127.0.0.1:0", cmp.Or(o.MaxSessions, 10), cmp.Or(o.Idle, time.Hour)
	o.Stderr = writerFunc(func(line string) { printed <- line })
	go func() { ended <- listen.Serve(t.Context(), o, dial, refused) }()
	t.Cleanup(func() {
		if err := receive(t, ended); err != nil {
			t.Error(err)
		}
	})
	return strings.TrimSpace(strings.TrimPrefix(receive(t, printed), "seatbelt: listening on "))
}

// A stage is a listener whose connections the test plays.
type stage struct {
	t       *testing.T
	url     string
	dialled chan *server
	refused chan *wire.Message
}

// A server is the far end of one connection.
type server struct {
	t *testing.T
	wire.Client
	got chan *wire.Message
	ctx context.Context
	end context.CancelFunc
}

func newStage(t *testing.T, o listen.Options) *stage {
	s := &stage{t: t, dialled: make(chan *server, 100), refused: make(chan *wire.Message, 100)}
	s.url = serve(t, o, func(ctx context.Context, client wire.Client) (wire.Conn, error) {
		server := &server{t: t, Client: client, got: make(chan *wire.Message, 100)}
		server.ctx, server.end = context.WithCancel(ctx)
		s.dialled <- server
		return server, nil
	}, func(m *wire.Message) { s.refused <- m.Keep() })
	return s
}

func (s *server) Send(m *wire.Message) error {
	s.got <- m.Keep()
	return nil
}

func (s *server) CloseSend() { s.end() }

func (s *server) Wait() error {
	<-s.ctx.Done()
	return nil
}

// next returns the next message, which must have the method.
func (s *server) next(method string) *wire.Message {
	s.t.Helper()
	m := receive(s.t, s.got)
	if string(m.Method) != method {
		s.t.Fatalf("got %s, want %s", m.Line(), method)
	}
	return m
}

func (s *server) reply(to *wire.Message, result string) {
	s.Deliver(wire.NewResult(to.ID, []byte(result)))
}

func (s *server) notify(method, params string, cause wire.ID) {
	m := wire.Parse(fmt.Appendf(nil, `{"jsonrpc":"2.0","method":%q,"params":{%s}}`, method, params), wire.FromServer)
	m.Cause = cause
	s.Deliver(m)
}

// An answer is an HTTP response that may still be on its way.
type answer struct {
	t       *testing.T
	arrived chan *http.Response
	resp    *http.Response
	lines   *bufio.Reader
	lastID  string
	leave   context.CancelFunc
}

// do starts a request. Headers alternate names and values; an empty value removes one.
func (s *stage) do(method, query, body string, headers ...string) *answer {
	ctx, leave := context.WithTimeout(s.t.Context(), patience)
	req, err := http.NewRequestWithContext(ctx, method, s.url+query, strings.NewReader(body))
	if err != nil {
		s.t.Fatal(err)
	}
	headers = append([]string{"Content-Type", "application/json", "Accept", "application/json, text/event-stream"}, headers...)
	for i := 0; i < len(headers); i += 2 {
		if req.Header.Set(headers[i], headers[i+1]); headers[i+1] == "" {
			req.Header.Del(headers[i])
		}
	}
	req.Host = req.Header.Get("Host")
	a := &answer{t: s.t, arrived: make(chan *http.Response, 1), leave: leave}
	go func() {
		if resp, err := http.DefaultClient.Do(req); err == nil { //nolint:bodyclose // the context closes it
			a.arrived <- resp
		}
	}()
	return a
}

func (a *answer) status(want int) *answer {
	a.t.Helper()
	if a.resp == nil {
		a.resp = receive(a.t, a.arrived) //nolint:bodyclose // the context closes it
		a.lines = bufio.NewReader(a.resp.Body)
	}
	if a.resp.StatusCode != want {
		body, _ := io.ReadAll(a.lines)
		a.t.Fatalf("got status %d, want %d: %s", a.resp.StatusCode, want, body)
	}
	return a
}

// next returns the next message, or "" at the end.
func (a *answer) next() string {
	a.t.Helper()
	if a.resp == nil {
		a.status(http.StatusOK)
	}
	for {
		line, err := a.lines.ReadString('\n')
		if id, ok := strings.CutPrefix(line, "id: "); ok {
			a.lastID = strings.TrimSpace(id)
		}
		if line = strings.TrimSpace(strings.TrimPrefix(line, "data:")); strings.HasPrefix(line, "{") || err != nil {
			return line
		}
	}
}

// expect demands that the next message holds each of the parts.
func (a *answer) expect(parts ...string) *answer {
	a.t.Helper()
	got := a.next()
	for _, part := range parts {
		if !strings.Contains(got, part) {
			a.t.Fatalf("no %s in %.500q", part, got)
		}
	}
	return a
}

func (a *answer) expectEnd() {
	a.t.Helper()
	if got := a.next(); got != "" {
		a.t.Fatalf("got %.500s after the end", got)
	}
}

// A legacy is a client with a session.
type legacy struct {
	*stage
	id     string
	server *server
}

func (s *stage) session() *legacy {
	s.t.Helper()
	a := s.do(http.MethodPost, "", initialize)
	server := receive(s.t, s.dialled)
	server.reply(server.next("initialize"), `{"protocolVersion":"2025-11-25"}`)
	a.expect("protocolVersion").expectEnd()
	return &legacy{s, a.resp.Header.Get("Mcp-Session-Id"), server}
}

func (c *legacy) send(method, body string, headers ...string) *answer {
	return c.do(method, "", body, append([]string{"Mcp-Session-Id", c.id, "Mcp-Protocol-Version", "2025-11-25"}, headers...)...)
}

// call returns a call's answer, and the request as the server got it.
func (c *legacy) call(id int, headers ...string) (*answer, *wire.Message) {
	c.t.Helper()
	a := c.send(http.MethodPost, legacyCall(id), headers...)
	return a, c.server.next("tools/call")
}

func legacyCall(id int) string {
	return fmt.Sprintf(`{"jsonrpc":"2.0","id":%d,"method":"tools/call","params":{"name":"t","_meta":{"progressToken":"p%[1]d"}}}`, id)
}

// modern starts a request with id and progress token 1.
func (s *stage) modern(query, program, method, params string, headers ...string) *answer {
	body := fmt.Sprintf(`{"jsonrpc":"2.0","id":1,"method":%q,"params":{%s"_meta":{"progressToken":1,"io.modelcontextprotocol/logLevel":"info",`+
		`"io.modelcontextprotocol/protocolVersion":"2026-07-28","io.modelcontextprotocol/clientCapabilities":{},"io.modelcontextprotocol/clientInfo":{"name":%q}}}}`,
		method, params, program)
	return s.do(http.MethodPost, query, body, append([]string{"Mcp-Protocol-Version", "2026-07-28", "Mcp-Method", method}, headers...)...)
}
