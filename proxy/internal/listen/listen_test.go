package listen_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/mark3labs/mcp-go/mcp"

	"github.com/seatbelt/seatbelt/proxy/internal/listen"
	"github.com/seatbelt/seatbelt/proxy/internal/wire"
)

func TestAdmission(t *testing.T) {
	t.Parallel()
	const token, admitted = "a-token-for-this-test", http.StatusMethodNotAllowed
	s := newStage(t, listen.Options{Token: token, Hosts: []string{"mcp.example"}})
	for _, test := range []struct {
		header, value string
		want          int
	}{
		{"Authorization", "bearer " + token, admitted},
		{"Authorization", "", http.StatusUnauthorized},
		{"Authorization", "Bearer " + token[1:], http.StatusUnauthorized},
		{"Authorization", "Basic " + token, http.StatusUnauthorized},
		{"Host", "LOCALHOST:1", admitted},
		{"Host", "[::1]:1", admitted},
		{"Host", "mcp.example", admitted},
		{"Host", "localhost.example", http.StatusForbidden},
		{"Origin", "http://localhost:3000", admitted},
		{"Origin", "https://other.example", http.StatusForbidden},
		{"Origin", "http://192.0.2.1", http.StatusForbidden},
		{"Origin", "null", http.StatusForbidden},
	} {
		t.Log(test)
		s.do(http.MethodGet, "", "", "Authorization", "Bearer "+token, test.header, test.value).status(test.want)
		if test.want != admitted {
			s.do(http.MethodPost, "", initialize, "Authorization", "Bearer "+token, test.header, test.value).status(test.want)
		}
	}
	s.do(http.MethodPost, "", initialize, "Authorization", "Bearer "+token, "Content-Type", "text/plain").status(http.StatusUnsupportedMediaType)
	s.do(http.MethodPost, "/other", initialize, "Authorization", "Bearer "+token).status(http.StatusNotFound)
	if len(s.dialled) > 0 {
		t.Error("a server was started")
	}
}

func TestBadMessagesAreRecordedAndFailAlone(t *testing.T) {
	t.Parallel()
	c := newStage(t, listen.Options{}).session()
	pending, request := c.call(1)
	refused := func(a *answer, status int, want string) {
		t.Helper()
		a.status(status).expect(want)
		if m := receive(t, c.refused); m.Fault == nil {
			t.Errorf("no fault on %s", m.Line())
		}
	}
	refused(c.send(http.MethodPost, `{"jsonrpc":"2.0","id":2,"method":"tools/call","params":{"name":"a","name":"b"}}`), http.StatusBadRequest, `"id":2`)
	refused(c.send(http.MethodPost, "["+legacyCall(2)+"]"), http.StatusBadRequest, "batch")
	refused(c.send(http.MethodPost, ""), http.StatusBadRequest, "-32700")
	refused(c.send(http.MethodPost, legacyCall(1)), http.StatusBadRequest, "still in flight")
	refused(c.send(http.MethodPost, legacyCall(2), "Mcp-Protocol-Version", "1999-01-01"), http.StatusBadRequest, "unknown version")
	refused(c.send(http.MethodPost, legacyCall(2), "Mcp-Session-Id", ""), http.StatusBadRequest, "send initialize first")
	refused(c.send(http.MethodPost, legacyCall(2), "Mcp-Session-Id", "other"), http.StatusNotFound, "has ended")
	refused(c.send(http.MethodPost, legacyCall(2)+strings.Repeat(" ", wire.MaxSize)), http.StatusRequestEntityTooLarge, "64 MiB")
	refused(c.send(http.MethodPost, `{"jsonrpc":"2.0","id":7,"result":{"a":1,"a":2},"result":{}}`), http.StatusBadRequest, "duplicate")
	if m := c.server.next(""); m.ID != "7" || !m.Error.Exists() {
		t.Errorf("the server got %s", m.Line())
	}
	c.server.reply(request, `{"done":true}`)
	pending.expect("done")
	if len(c.server.got) > 0 {
		t.Errorf("the server got %s", (<-c.server.got).Line())
	}
}

func TestLegacyRouting(t *testing.T) {
	t.Parallel()
	s := newStage(t, listen.Options{})
	c, other := s.session(), s.session()
	if c.server.Session == other.server.Session || c.server.Session == c.id || c.server.Shared {
		t.Errorf("sessions %+v and %+v", c.server.Client, other.server.Client)
	}
	c.server.notify("notifications/early", "", "")
	side := c.send(http.MethodGet, "").expect("early")
	first, firstRequest := c.call(1)
	second, secondRequest := c.call(2)
	plain, plainRequest := c.call(3, "Accept", "application/json")
	stranger, strangerRequest := other.call(1)

	c.server.notify("notifications/progress", `"progressToken":"p1"`, "")
	first.expect("p1")
	c.server.notify("notifications/caused", "", "1")
	first.expect("caused")
	c.server.Deliver(wire.NewRequest("7", mcp.MethodListRoots, []byte("{}")))
	second.expect("roots/list")
	c.send(http.MethodPost, `{"jsonrpc":"2.0","id":7,"result":{}}`).status(http.StatusAccepted)
	c.server.next("")
	c.server.notify("notifications/tools/list_changed", "", "")
	c.server.notify("notifications/progress", `"progressToken":"p3"`, "")
	side.expect("list_changed").expect("p3")

	c.send(http.MethodPost, `{"jsonrpc":"2.0","method":"notifications/cancelled","params":{"requestId":2}}`).status(http.StatusAccepted)
	c.server.next("notifications/cancelled")
	c.server.reply(secondRequest, `{}`)
	second.expectEnd()
	c.server.reply(firstRequest, `{"n":1}`)
	first.expect(`"n":1`).expectEnd()
	c.server.reply(plainRequest, `{"n":3}`)
	if got := plain.expect(`"n":3`).resp.Header.Get("Content-Type"); got != "application/json" {
		t.Errorf("got %s", got)
	}
	other.server.reply(strangerRequest, `{"n":4}`)
	stranger.expect(`"n":4`)

	c.send(http.MethodDelete, "").status(http.StatusNoContent)
	receive(t, c.server.ctx.Done())
	side.expectEnd()
	c.send(http.MethodGet, "").status(http.StatusNotFound)
}

func TestLegacyResumption(t *testing.T) {
	t.Parallel()
	c := newStage(t, listen.Options{}).session()
	a, request := c.call(1)
	c.server.notify("notifications/one", "", "1")
	a.expect("one").leave()
	c.server.notify("notifications/two", "", "1")
	c.server.reply(request, `{"done":true}`)
	resumed := c.send(http.MethodGet, "", "Last-Event-ID", a.lastID)
	resumed.expect("two").expect("done").expectEnd()
	c.send(http.MethodGet, "", "Last-Event-ID", resumed.lastID).status(http.StatusNoContent)
	for _, id := range []string{"99-1", "2--1", "x"} {
		c.send(http.MethodGet, "", "Last-Event-ID", id).status(http.StatusGone)
	}
	if len(c.server.got) > 0 {
		t.Errorf("leaving sent %s", (<-c.server.got).Line())
	}
}

func TestBacklogIsBounded(t *testing.T) {
	t.Parallel()
	c := newStage(t, listen.Options{}).session()
	const count = 300
	flood := func() {
		for i := range count {
			c.server.notify("notifications/flood", fmt.Sprintf(`"n":%d,"text":%q`, i, strings.Repeat("x", 32<<10)), "")
		}
	}
	flood() // nobody reads, so the oldest give way
	side := c.send(http.MethodGet, "")
	for i := count - 8; i < count; i++ {
		side.expect(fmt.Sprintf(`"n":%d,`, i))
	}
	go flood() // a reader misses none
	for i := range count {
		side.expect(fmt.Sprintf(`"n":%d,`, i))
	}
}

func TestSessionsAreBounded(t *testing.T) {
	t.Parallel()
	s := newStage(t, listen.Options{MaxSessions: 1})
	unused := s.session()
	busy := s.session()
	receive(t, unused.server.ctx.Done())
	a, _ := busy.call(1)
	s.do(http.MethodPost, "", initialize).status(http.StatusServiceUnavailable).expect("--max-sessions")
	busy.server.end()
	a.expect(`"isError":true`, "has ended")
	busy.send(http.MethodPost, legacyCall(2)).status(http.StatusNotFound)

	failed := s.do(http.MethodPost, "", initialize)
	server := receive(t, s.dialled)
	server.Deliver(wire.NewError(server.next("initialize").ID, mcp.INVALID_PARAMS, "no"))
	failed.expect("-32602")
	receive(t, server.ctx.Done())

	receive(t, newStage(t, listen.Options{Idle: time.Millisecond}).session().server.ctx.Done())
}

func TestDialFailureIsAnswered(t *testing.T) {
	t.Parallel()
	dial := func(context.Context, wire.Client) (wire.Conn, error) { return nil, errors.New("no such program") }
	refused := make(chan *wire.Message, 1)
	s := &stage{t: t, url: serve(t, listen.Options{}, dial, func(m *wire.Message) { refused <- m.Keep() })}
	s.do(http.MethodPost, "", initialize).expect(`"id":0`, "no such program")
	s.modern("", "a", "tools/call", `"name":"t",`, "Mcp-Name", "t").expect(`"id":1`, "no such program")
	if m := receive(t, refused); m.Method != mcp.MethodToolsCall {
		t.Errorf("recorded %s", m.Line())
	}
}

func TestNoTokenNeedsLoopback(t *testing.T) {
	t.Parallel()
	err := listen.Serve(t.Context(), listen.Options{Addr: "0.0.0.0:0", Stderr: io.Discard}, nil, nil)
	if err == nil || !strings.Contains(err.Error(), "only for a loopback address") {
		t.Fatal(err)
	}
}

func TestModernClientsAreToldApart(t *testing.T) {
	t.Parallel()
	s := newStage(t, listen.Options{})
	sessions := map[string]bool{}
	for _, who := range [][2]string{{"", "a"}, {"", "b"}, {"?client=x", "a"}} {
		for round := range 2 {
			s.modern(who[0], who[1], "prompts/list", "")
			server := receive(t, s.dialled)
			if !server.Shared || sessions[server.Session] != (round == 1) {
				t.Fatalf("round %d of %q: %+v", round, who, server.Client)
			}
			sessions[server.Session] = true
			server.next("prompts/list")
			a := s.modern(who[0], who[1], "prompts/list", "")
			server.next("prompts/list")
			server.end()
			a.expect("has ended")
		}
	}
}

func TestModernRequestsWithTheSameIDs(t *testing.T) {
	t.Parallel()
	s := newStage(t, listen.Options{})
	first := s.modern("", "a", "prompts/list", "")
	server := receive(t, s.dialled)
	firstRequest := server.next("prompts/list")
	if firstRequest.ID != "1" {
		t.Errorf("a lone client's id became %s", firstRequest.ID)
	}
	server.notify("notifications/message", `"data":"alone"`, "")
	first.expect("alone")
	second := s.modern("", "a", "prompts/list", "")
	secondRequest := server.next("prompts/list")
	progress := func(m *wire.Message, text string) {
		server.notify("notifications/progress", fmt.Sprintf(`"progressToken":%s,"message":%q`, m.Meta("progressToken").Raw(), text), "")
	}
	server.notify("notifications/message", `"data":"whose?"`, "")
	progress(secondRequest, "second")
	progress(firstRequest, "first")
	first.expect(`"progressToken":1,"message":"first"`)
	second.expect(`"progressToken":1,"message":"second"`)

	s.do(http.MethodPost, "", `{"jsonrpc":"2.0","method":"notifications/cancelled","params":{"requestId":1}}`, "Mcp-Protocol-Version", "2026-07-28").status(http.StatusAccepted)
	second.leave()
	if got := server.next("notifications/cancelled").Cancels(); got != secondRequest.ID {
		t.Errorf("cancelled %s", got)
	}
	server.reply(firstRequest, `{"for":"first"}`)
	first.expect(`"id":1,`, "first").expectEnd()

	third := s.modern("", "a", "subscriptions/listen", "")
	subscription := server.next("subscriptions/listen")
	server.reply(secondRequest, `{"late":true}`)
	server.reply(firstRequest, `{"twice":true}`)
	progress(firstRequest, "late")
	server.notify("notifications/tools/list_changed", "", "")
	server.Deliver(wire.NewRequest("7", mcp.MethodListRoots, []byte("{}")))
	server.next("")
	meta := `"_meta":{"io.modelcontextprotocol/subscriptionId":` + string(subscription.ID) + `}`
	server.notify("notifications/subscriptions/acknowledged", meta, "")
	server.reply(subscription, "{"+meta+"}")
	third.expect("acknowledged", `subscriptionId":1}`).expect(`"id":1,`, `subscriptionId":1}`).expectEnd()
}

func TestModernHeadersMustMatchTheBody(t *testing.T) {
	t.Parallel()
	s := newStage(t, listen.Options{})
	call := func(headers ...string) *answer {
		return s.modern("", "a", "tools/call", `"name":"t","arguments":{"region":"é"},`, append([]string{"Mcp-Name", "t", "Mcp-Param-Region", "=?base64?w6k=?="}, headers...)...)
	}
	good := call()
	server := receive(t, s.dialled)
	server.reply(server.next("tools/list"), `{"tools":[{"name":"t","inputSchema":{"properties":{"region":{"type":"string","x-mcp-header":"Region"}}}}]}`)
	server.reply(server.next("tools/call"), `{"done":true}`)
	good.expect("done")
	for _, header := range []string{"Mcp-Protocol-Version", "Mcp-Method", "Mcp-Name", "Mcp-Param-Region"} {
		for _, value := range []string{"", "other", "=?base64?!?="} {
			call(header, value).status(http.StatusBadRequest).expect("-32020", header)
			receive(t, s.refused)
		}
	}
	if len(server.got) > 0 {
		t.Errorf("the server got %s", (<-server.got).Line())
	}
}

func TestModernStatuses(t *testing.T) {
	t.Parallel()
	s := newStage(t, listen.Options{})
	var server *server
	for _, test := range []struct {
		method       string
		code, status int
	}{
		{"prompts/list", mcp.METHOD_NOT_FOUND, http.StatusNotFound},
		{"prompts/list", mcp.INVALID_PARAMS, http.StatusOK},
		{"server/discover", mcp.UNSUPPORTED_PROTOCOL_VERSION, http.StatusBadRequest},
		{"server/discover", mcp.METHOD_NOT_FOUND, http.StatusBadRequest},
	} {
		a := s.modern("", "a", test.method, "")
		if server == nil {
			server = receive(t, s.dialled)
		}
		server.Deliver(wire.NewError(server.next(test.method).ID, test.code, "no"))
		a.status(test.status).expect(`"id":1,`, fmt.Sprint(test.code))
	}
	receive(t, server.ctx.Done()) // a legacy server is of no use to modern clients
}
