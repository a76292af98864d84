package remote_test

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/seatbelt/seatbelt/proxy/internal/remote"
	"github.com/seatbelt/seatbelt/proxy/internal/wire"
	"github.com/seatbelt/seatbelt/schema"
)

const (
	patience = time.Minute

	initialize  = `{"jsonrpc":"2.0","id":0,"method":"initialize","params":{"protocolVersion":"2025-11-25","capabilities":{},"clientInfo":{"name":"c","version":"1"}}}`
	initialized = `{"jsonrpc":"2.0","method":"notifications/initialized"}`
	welcome     = `{"protocolVersion":"2025-11-25","capabilities":{"tools":{}}}`
	modernMeta  = `"_meta":{"io.modelcontextprotocol/protocolVersion":"2026-07-28","io.modelcontextprotocol/clientCapabilities":{}}`
)

func request(id int, method, params string) string {
	return fmt.Sprintf(`{"jsonrpc":"2.0","id":%d,"method":%q,"params":{%s}}`, id, method, params)
}

func call(id int) string { return request(id, "tools/call", `"name":"t"`) }

func receive[T any](t *testing.T, from <-chan T) T {
	t.Helper()
	select {
	case v := <-from:
		return v
	case <-time.After(patience):
		t.Fatal("nothing arrived")
		panic("unreachable")
	}
}

// A client is the test's end of a connection.
type client struct {
	t *testing.T
	wire.Conn
	got chan *wire.Message
}

func dial(t *testing.T, server schema.Server) *client {
	t.Helper()
	c := &client{t: t, got: make(chan *wire.Message, 100)}
	ctx, stop := context.WithCancel(context.Background())
	var err error
	c.Conn, err = remote.Dial(server, schema.Env{UserHome: t.TempDir()}, t.Output())(ctx, wire.Client{Deliver: func(m *wire.Message) { c.got <- m.Keep() }})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		stop()
		_ = c.Wait()
	})
	return c
}

func (c *client) send(lines ...string) {
	c.t.Helper()
	for _, line := range lines {
		if err := c.Send(wire.Parse([]byte(line), wire.FromClient)); err != nil {
			c.t.Fatal(err)
		}
	}
}

// expect demands that the next message holds each of the parts.
func (c *client) expect(parts ...string) *wire.Message {
	c.t.Helper()
	m := receive(c.t, c.got)
	for _, part := range parts {
		if !strings.Contains(string(m.Line()), part) {
			c.t.Fatalf("no %s in %s", part, m.Line())
		}
	}
	return m
}

// A stage is an HTTP server whose every answer the test plays.
type stage struct {
	t *testing.T
	*httptest.Server
	posts, others chan *scene
}

// A scene is one HTTP request, held open until the test ends it.
type scene struct {
	*http.Request
	message *wire.Message
	w       http.ResponseWriter
	acts    chan func()
}

func newStage(t *testing.T) *stage {
	s := &stage{t: t, posts: make(chan *scene, 100), others: make(chan *scene, 100)}
	s.Server = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		scene := &scene{r, wire.Parse(body, wire.FromClient), w, make(chan func(), 10)}
		if r.Method == http.MethodPost {
			s.posts <- scene
		} else {
			s.others <- scene
		}
		for {
			select {
			case act := <-scene.acts:
				if act == nil {
					return
				}
				act()
			case <-r.Context().Done():
				return
			}
		}
	}))
	t.Cleanup(s.Close)
	return s
}

func (s *stage) dial() *client { return dial(s.t, schema.Server{URL: s.URL + "/mcp"}) }

// post returns the next POST, which must have the JSON-RPC method.
func (s *stage) post(method string) *scene {
	s.t.Helper()
	scene := receive(s.t, s.posts)
	if string(scene.message.Method) != method {
		s.t.Fatalf("got %s, want %s", scene.message.Line(), method)
	}
	return scene
}

// other returns the next request that is no POST, which must have the HTTP method.
func (s *stage) other(method string) *scene {
	s.t.Helper()
	scene := receive(s.t, s.others)
	if scene.Method != method {
		s.t.Fatalf("got %s, want %s", scene.Method, method)
	}
	return scene
}

// greet plays the server's part of a handshake, and returns the GET that follows it.
func (s *stage) greet(session string) *scene {
	s.t.Helper()
	s.post("initialize").with("Mcp-Session-Id", session).reply(welcome)
	s.post("notifications/initialized").status(http.StatusAccepted, "")
	return s.other(http.MethodGet)
}

// session returns a client with a session, in which the server offers no side stream.
func (s *stage) session() *client {
	s.t.Helper()
	c := s.dial()
	c.send(initialize, initialized)
	s.greet("one").status(http.StatusMethodNotAllowed, "")
	c.expect(welcome)
	return c
}

// quiet shows that the server has got nothing more, and the client too.
func (s *stage) quiet(c *client) {
	s.t.Helper()
	c.send(request(999, "test/marker", modernMeta))
	s.post("test/marker").reply(`{}`)
	c.expect(`"id":999`)
}

func (s *scene) with(name, value string) *scene {
	s.acts <- func() { s.w.Header().Set(name, value) }
	return s
}

func (s *scene) status(code int, body string) {
	s.acts <- func() {
		s.w.WriteHeader(code)
		_, _ = io.WriteString(s.w, body)
	}
	s.end()
}

func (s *scene) result(result string) string {
	return fmt.Sprintf(`{"jsonrpc":"2.0","id":%s,"result":%s}`, s.message.ID, result)
}

func (s *scene) reply(result string) {
	s.with("Content-Type", "application/json").status(http.StatusOK, s.result(result))
}

func (s *scene) stream(events string) *scene {
	s.with("Content-Type", "text/event-stream").acts <- func() {
		_, _ = io.WriteString(s.w, events)
		s.w.(http.Flusher).Flush()
	}
	return s
}

func (s *scene) end()  { s.acts <- nil }
func (s *scene) drop() { s.acts <- func() { panic(http.ErrAbortHandler) } }

func (s *scene) wantHeader(t *testing.T, name, want string) *scene {
	t.Helper()
	if got := s.Header.Get(name); got != want {
		t.Fatalf("%s: got %q, want %q", name, got, want)
	}
	return s
}
