package remote_test

import (
	"net/http"
	"strings"
	"testing"

	"github.com/seatbelt/seatbelt/schema"
)

func TestSessionFromStartToEnd(t *testing.T) {
	t.Parallel()
	s := newStage(t)
	c := dial(t, schema.Server{URL: s.URL, Headers: map[string]string{"x-key": "k"}})
	const odd = `{ "jsonrpc":"2.0", "id":1, "method":"tools/call", "params":{"name":"t","arguments":{"n":12345678901234567890.0}} }`
	c.send(initialize, initialized, odd) // as a script would, without waiting
	side := s.greet("one").wantHeader(t, "Mcp-Session-Id", "one").stream("")
	c.expect(welcome)
	post := s.post("tools/call").wantHeader(t, "Mcp-Session-Id", "one").wantHeader(t, "Mcp-Protocol-Version", "2025-11-25").wantHeader(t, "X-Key", "k")
	if got := string(post.message.Root.Raw()); got != odd {
		t.Errorf("the server got %s", got)
	}

	side.stream("data: {\"jsonrpc\":\"2.0\",\"method\":\"notifications/unasked\"}\n\n")
	if m := c.expect("unasked"); m.Cause != "" {
		t.Errorf("cause %s", m.Cause)
	}
	post.stream("data: {\"jsonrpc\":\"2.0\",\"id\":\"q\",\ndata: \"method\":\"roots/list\"}\n\n")
	if m := c.expect("roots/list"); m.Cause != "1" {
		t.Errorf("cause %s", m.Cause)
	}
	c.send(`{"jsonrpc":"2.0","id":"q","result":{}}`)
	s.post("").status(http.StatusAccepted, "")

	c.CloseSend()
	post.stream("data: " + post.result(`{"late":true}`) + "\n\n") // and the stream stays open
	c.expect("late")
	s.other(http.MethodDelete).wantHeader(t, "Mcp-Session-Id", "one").status(http.StatusNoContent, "")
	if err := c.Wait(); err != nil {
		t.Fatal(err)
	}
}

func TestFailedCallIsAnsweredAndNotSentAgain(t *testing.T) {
	t.Parallel()
	const unknown, notRun = "may or may not have carried it out", "It was not carried out"
	for name, test := range map[string]struct {
		play func(*scene)
		want string
	}{
		"dropped at once":      {(*scene).drop, unknown},
		"dropped in a stream":  {func(s *scene) { s.stream(": hello\n\n").drop() }, unknown},
		"stream without reply": {func(s *scene) { s.stream("retry: 1\n\n").end() }, unknown},
		"server error":         {func(s *scene) { s.status(http.StatusBadGateway, "<html>") }, unknown},
		"too many":             {func(s *scene) { s.status(http.StatusTooManyRequests, "") }, notRun},
		"accepted only":        {func(s *scene) { s.status(http.StatusAccepted, "") }, "(HTTP 202) is not an MCP reply"},
		"a web page":           {func(s *scene) { s.status(http.StatusOK, "<html>") }, "check the server's URL"},
		"another's reply":      {func(s *scene) { s.status(http.StatusOK, `{"jsonrpc":"2.0","id":5,"result":{}}`) }, unknown},
		"two readings":         {func(s *scene) { s.stream("data: {\"jsonrpc\":\"2.0\",\"id\":1,\"result\":{},\"Result\":{}}\n\n") }, "cannot be read"},
		"login":                {func(s *scene) { s.status(http.StatusUnauthorized, "") }, `a key in its headers is wrong, or it needs a login: run \"seatbelt login http://127.0.0.1:`},
		"moved":                {func(s *scene) { s.with("Location", "/new").status(http.StatusTemporaryRedirect, "") }, notRun + "; send it again"},
		"session gone":         {func(s *scene) { s.status(http.StatusNotFound, "") }, notRun + "; send it again"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := newStage(t)
			// With this header, net/http holds a POST to be safe to repeat.
			c := dial(t, schema.Server{URL: s.URL, Headers: map[string]string{"Idempotency-Key": "k"}})
			c.send(initialize, initialized, call(1))
			s.greet("one").status(http.StatusMethodNotAllowed, "")
			c.expect(welcome)
			test.play(s.post("tools/call"))
			c.expect(`"id":1`, `"isError":true`, test.want)
			s.quiet(c)
		})
	}
}

func TestBrokenStreamIsResumed(t *testing.T) {
	t.Parallel()
	s := newStage(t)
	c := s.session()
	c.send(call(1), call(2))
	kept, lost := s.post("tools/call"), s.post("tools/call")
	kept.stream("id: a\nretry: 1\ndata:\n\n").drop()
	s.other(http.MethodGet).wantHeader(t, "Last-Event-ID", "a").stream("id: b\n\n").end()
	s.other(http.MethodGet).wantHeader(t, "Last-Event-ID", "b").stream("data: " + kept.result(`{"resumed":true}`) + "\n\n").end()
	c.expect("resumed")

	lost.stream("id: c\nretry: 1\ndata:\n\n").drop()
	s.other(http.MethodGet).status(http.StatusNotFound, "")
	c.expect("may or may not")
	s.quiet(c)
}

func TestExpiredSessionIsReplaced(t *testing.T) {
	t.Parallel()
	for code, body := range map[int]string{
		http.StatusNotFound:   "",
		http.StatusBadRequest: `{"jsonrpc":"2.0","error":{"code":-32000,"message":"Bad Request: No valid session ID provided"},"id":null}`,
	} {
		s := newStage(t)
		c := s.session()
		for i, method := range []string{"resources/subscribe", "resources/subscribe", "resources/unsubscribe"} {
			c.send(request(1, method, `"uri":"`+"abb"[i:i+1]+`"`))
			s.post(method).reply(`{}`)
			c.expect(`"id":1`)
		}
		c.send(request(2, "tools/list", ""))
		s.post("tools/list").status(code, body)
		s.greet("two").status(http.StatusMethodNotAllowed, "")
		again := s.post("resources/subscribe").wantHeader(t, "Mcp-Session-Id", "two")
		if !again.message.Params.Get("uri").Is("a") {
			t.Errorf("subscribed to %s", again.message.Line())
		}
		again.reply(`{}`)
		c.expect("tools/list_changed")
		s.post("tools/list").wantHeader(t, "Mcp-Session-Id", "two").reply(`{"tools":[]}`)
		c.expect(`"id":2`, "tools")
	}
}

func TestRestartIsFoundBeforeACall(t *testing.T) {
	t.Parallel()
	s := newStage(t)
	c := s.dial()
	c.send(initialize, initialized)
	s.greet("one").stream("retry: 1\n\n").drop()
	c.expect(welcome)
	s.other(http.MethodGet) // so the drop has been noticed
	c.send(call(1))
	s.post("ping").status(http.StatusNotFound, "")
	s.greet("two").stream("")
	c.expect("tools/list_changed")
	s.post("tools/call").wantHeader(t, "Mcp-Session-Id", "two").reply(`{"done":true}`)
	c.expect("done")
}

func TestMissingSideStreamIsNoExpiry(t *testing.T) {
	t.Parallel()
	s := newStage(t)
	c := s.dial()
	c.send(initialize, initialized)
	s.greet("one").status(http.StatusNotFound, "Cannot GET")
	c.expect(welcome)
	s.quiet(c)
	c.send(call(1))
	s.post("tools/call").wantHeader(t, "Mcp-Session-Id", "one")
}

func TestCancellation(t *testing.T) {
	t.Parallel()
	const cancel = `{"jsonrpc":"2.0","method":"notifications/cancelled","params":{"requestId":1}}`
	s := newStage(t)
	c := s.session()
	c.send(call(1))
	legacy := s.post("tools/call")
	c.send(cancel)
	s.post("notifications/cancelled").status(http.StatusAccepted, "")
	receive(t, legacy.Context().Done())

	c.send(request(1, "prompts/get", `"name":"p",`+modernMeta))
	modern := s.post("prompts/get")
	c.send(cancel)
	receive(t, modern.Context().Done())
	s.quiet(c)

	c.send(request(2, "subscriptions/listen", modernMeta))
	subscription := s.post("subscriptions/listen")
	c.CloseSend()
	receive(t, subscription.Context().Done())
}

func TestModernHeadersComeFromTheBody(t *testing.T) {
	t.Parallel()
	const (
		good = `{"name":"é","inputSchema":{"properties":{"to":{"properties":{"region":{"type":"string","x-mcp-header":"Region"}}}}}}`
		bad  = `{"name":"bad","inputSchema":{"properties":{"n":{"type":"number","x-mcp-header":"N"}}}}`
	)
	s := newStage(t)
	c := s.dial()
	callIn := func(id int, region string) {
		c.send(request(id, "tools/call", `"name":"é","arguments":{"to":{"region":"`+region+`"}},`+modernMeta))
	}
	callIn(1, `a\r\nb`)
	s.post("tools/list").wantHeader(t, "Mcp-Method", "tools/list").reply(`{"tools":[],"nextCursor":"2"}`)
	s.post("tools/list").reply(`{"tools":[` + good + `]}`)
	s.post("tools/call").wantHeader(t, "Mcp-Protocol-Version", "2026-07-28").wantHeader(t, "Mcp-Name", "=?base64?w6k=?=").
		wantHeader(t, "Mcp-Param-Region", "=?base64?YQ0KYg==?=").reply(`{}`)
	c.expect(`"id":1`)

	callIn(2, "eu")
	s.post("tools/call").wantHeader(t, "Mcp-Param-Region", "eu").status(http.StatusBadRequest, `{"jsonrpc":"2.0","id":null,"error":{"code":-32020,"message":"m"}}`)
	c.expect(`"id":2`, "-32020")
	callIn(3, "eu")
	s.post("tools/list").reply(`{"tools":[{"name":"é"}]}`)
	s.post("tools/call").wantHeader(t, "Mcp-Param-Region", "").reply(`{}`)
	c.expect(`"id":3`)

	c.send(request(4, "tools/list", modernMeta))
	s.post("tools/list").reply(`{"tools":[` + bad + `,` + good + `]}`)
	c.expect(`"tools":[` + good + `]`)
	c.send(request(5, "tasks/get", `"taskId":"k",`+modernMeta))
	s.post("tasks/get").wantHeader(t, "Mcp-Name", "k")
}

func TestDiscoveryTellsTheErasApart(t *testing.T) {
	t.Parallel()
	s := newStage(t)
	c := s.dial()
	for _, test := range []struct {
		status     int
		body, want string
	}{
		{http.StatusBadRequest, `{"jsonrpc":"2.0","id":null,"error":{"code":-32000,"message":"Server not initialized"}}`, "-32601"},
		{http.StatusMethodNotAllowed, "", "-32601"},
		{http.StatusBadRequest, `{"jsonrpc":"2.0","id":1,"error":{"code":-32022,"message":"m","data":{"supported":["x"]}}}`, `"supported":["x"]`},
		{http.StatusServiceUnavailable, "", "-32603"},
	} {
		c.send(request(1, "server/discover", modernMeta))
		s.post("server/discover").status(test.status, test.body)
		c.expect(`"id":1`, test.want)
	}
}

func TestOlderTransport(t *testing.T) {
	t.Parallel()
	s := newStage(t)
	c := s.dial()
	greet := func() *scene {
		s.post("initialize").status(http.StatusMethodNotAllowed, "")
		events := s.other(http.MethodGet).stream("event: endpoint\ndata: /messages?s=1\n\n")
		hello := s.post("initialize")
		if hello.RequestURI != "/messages?s=1" {
			t.Fatalf("posted to %s", hello.RequestURI)
		}
		hello.status(http.StatusAccepted, "Accepted")
		events.stream("event: message\ndata: " + hello.result(welcome) + "\n\n")
		s.post("notifications/initialized").status(http.StatusAccepted, "")
		return events
	}
	c.send(initialize, initialized, call(1))
	events := greet()
	c.expect(welcome)
	s.post("tools/call").status(http.StatusAccepted, "")
	events.drop()
	c.expect(`"id":1`, "may or may not")

	c.send(call(2))
	events = greet()
	c.expect("tools/list_changed")
	second := s.post("tools/call")
	second.status(http.StatusAccepted, "")
	events.stream("data: " + second.result(`{"done":true}`) + "\n\n")
	c.expect(`"id":2`, "done")
}

func TestOnlyAUsefulRedirectIsRemembered(t *testing.T) {
	t.Parallel()
	s := newStage(t)
	c := s.dial()
	at := func(path string, scene *scene) *scene {
		t.Helper()
		if scene.URL.Path != path {
			t.Fatalf("%s went to %s, want %s", scene.Method, scene.URL.Path, path)
		}
		return scene
	}
	c.send(initialize, initialized, request(1, "ping", ""))
	s.greet("one").with("Location", "/docs").status(http.StatusFound, "")
	at("/docs", s.other(http.MethodGet)).status(http.StatusOK, "<html>")
	c.expect(welcome)
	at("/mcp", s.post("ping")).with("Location", "/maintenance").status(http.StatusTemporaryRedirect, "")
	at("/maintenance", s.post("ping")).status(http.StatusOK, "<html>")
	c.expect("not an MCP reply")
	c.send(request(2, "ping", ""))
	at("/mcp", s.post("ping")).with("Location", "/mcp/").status(http.StatusTemporaryRedirect, "")
	at("/mcp/", s.post("ping")).reply(`{}`)
	c.expect(`"id":2`)
	c.send(call(3))
	at("/mcp/", s.post("tools/call"))
}

func TestCredentialsStayInTheirOrigin(t *testing.T) {
	t.Parallel()
	s, elsewhere := newStage(t), newStage(t)
	c := dial(t, schema.Server{URL: strings.Replace(s.URL, "//", "//me:hush@", 1) + "/mcp/hush?key=hush"})
	refused := func(want string) {
		t.Helper()
		if line := string(c.expect(want).Line()); strings.Contains(line, "hush") {
			t.Errorf("a secret in %s", line)
		}
	}
	c.send(initialize)
	s.post("initialize").with("Location", "/mcp/hush/").status(http.StatusTemporaryRedirect, "")
	moved := s.post("initialize").wantHeader(t, "Authorization", "Basic bWU6aHVzaA==")
	moved.with("Location", elsewhere.URL+"/hush").status(http.StatusTemporaryRedirect, "")
	refused("redirects to another origin, " + elsewhere.URL)

	c.send(initialize)
	s.post("initialize").status(http.StatusNotFound, "Cannot POST /mcp/hush/")
	s.other(http.MethodGet).stream("event: endpoint\ndata: " + elsewhere.URL + "\n\n")
	refused("another origin")

	c.send(initialize)
	s.post("initialize").status(http.StatusUnauthorized, "bad key hush")
	refused("does not accept the credentials")

	s.Close()
	c.send(call(1))
	refused("isError")
	c.send(call(2))
	refused("cannot be reached")
	if n := len(elsewhere.posts) + len(elsewhere.others); n > 0 {
		t.Errorf("the other origin got %d requests", n)
	}
}
