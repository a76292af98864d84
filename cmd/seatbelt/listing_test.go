package main_test

import (
	"strings"
	"testing"
)

func toolList(definitions ...string) string {
	return `{"tools":[` + strings.Join(definitions, ",") + `]}`
}

// listTools has the client list the tools, and returns the result that it gets.
func listTools(client *process, server *peer, result string) string {
	server.t.Helper()
	client.send(`{"jsonrpc":"2.0","id":"list","method":"tools/list"}`)
	server.answer("tools/list", result)
	return string(parse(server.t, client.next()).Get("result").Raw())
}

const (
	listChanged   = `{"jsonrpc":"2.0","method":"notifications/tools/list_changed","params":{}}`
	readOnlyTools = "version: 1\ndefault: deny\nrules:\n- {match: '*', hints: {readOnly: true}, action: allow}"
	lookTool      = `{"name":"look","annotations":{"readOnlyHint":true}}`
)

// initialized ends a legacy handshake.
func initialized(client *process, server *peer) {
	server.t.Helper()
	const line = `{"jsonrpc":"2.0","method":"notifications/initialized"}`
	client.send(line)
	server.expect(line)
}

func TestHiddenToolsAreLeftOutAndComeBack(t *testing.T) {
	t.Parallel()
	w := newWorld(t).policy(allowAll + "rules:\n- {match: 'admin_*', action: deny, hide: true}")
	client, server := w.wrap()
	initialized(client, server)
	const kept = `{ "name":"read", "x":1.50 }`
	listing := toolList(`{"name":"admin_a"}`, kept, `{"name":"admin_b"}`)
	if got := listTools(client, server, listing); got != toolList(kept) {
		t.Fatalf("got %s", got)
	}
	blocked(client, server, 1, "admin_a", "{}")

	// TypeScript would take "2" for the answer to 2.
	client.send(`{"jsonrpc":"2.0","id":2,"method":"tools/list"}`)
	server.next()
	server.send(`{"jsonrpc":"2.0","id":"2","result":` + listing + `}`)
	client.expect(`{"jsonrpc":"2.0","id":"2","result":` + toolList(kept) + `}`)

	w.policy(allowAll)
	client.expect(listChanged)
	if got := listTools(client, server, listing); got != listing {
		t.Fatalf("got %s", got)
	}
}

func TestSeatbeltListsForHints(t *testing.T) {
	t.Parallel()
	client, server := newWorld(t).policy(readOnlyTools).wrap()
	const meta = `"_meta":{"io.modelcontextprotocol/protocolVersion":"2026-07-28","io.modelcontextprotocol/clientCapabilities":{}`
	first := `{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"look",` + meta + `,"progressToken":5}}}`
	client.send(first)
	client.send(toolCall(2, "look", "{}"))
	client.send(toolCall(3, "look", "{}"))
	client.send(cancellation(2))
	client.send(toolCall(4, "touch", "{}"))
	request := parse(t, server.next())
	if params := string(request.Get("params").Raw()); params != "{"+meta+"}}" {
		t.Errorf("it listed with %s", params)
	}
	gotNothing(client.peer, server)
	server.send(textResult(1, "an answer to a call that the server has not been sent"))
	server.send(`{"jsonrpc":"2.0","id":` + string(request.Get("id").Raw()) + `,"result":{"tools":[{"name":"touch"}],"nextCursor":"c"}}`)
	wantText(t, string(server.answer("tools/list", toolList(lookTool)).Raw()), `"cursor":"c"`, meta)

	server.expect(first)
	server.expect(toolCall(3, "look", "{}"))
	wantText(t, toolError(t, client.next(), 4), "default:deny")

	server.send(listChanged)
	client.expect(listChanged)
	client.send(toolCall(5, "look", "{}"))
	server.answer("tools/list", toolList(`{"name":"look"}`))
	toolError(t, client.next(), 5)
	gotNothing(client.peer, server)
}

func TestHintsStayUnknownIfListingFails(t *testing.T) {
	t.Parallel()
	client, server := newWorld(t).policy(readOnlyTools).wrap()
	client.send(toolCall(1, "look", "{}"))
	server.send(`{"jsonrpc":"2.0","id":` + string(parse(t, server.next()).Get("id").Raw()) + `,"error":{"code":-32601,"message":"no"}}`)
	const cause = "The tools could not be listed: tools/list failed: no."
	wantText(t, toolError(t, client.next(), 1), cause)
	wantText(t, blocked(client, server, 2, "look", "{}"), cause)
	eventually(t, "the report", func() bool {
		return client.stderr.String() == "seatbelt: cannot list the tools of toy, so their hints are unknown: tools/list failed: no\n"
	})
}

func TestRootsAreBasesForRelativePaths(t *testing.T) {
	t.Parallel()
	w := newWorld(t).policy(allowAll + "rules:\n- {match: read, when: {path: {under: ['~/my docs/private']}}, action: deny}")
	w.write("my docs/private/plan", "")
	roots := `{"roots":[{"uri":"file://` + w.home + `/my%20docs"}]}`

	client, server := w.wrap()
	passes(client, server, 1, "read", `{"path":"private/plan"}`)
	server.send(`{"jsonrpc":"2.0","id":1,"method":"roots/list"}`)
	client.answer("roots/list", roots)
	server.next()
	blocked(client, server, 2, "read", `{"path":"private/plan"}`)

	client, server = w.wrap()
	client.send(`{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"read","arguments":{"path":"private/plan"},"inputResponses":{"r":` + roots + `}}}`)
	toolError(t, client.next(), 1)
	gotNothing(client.peer, server)
}

func TestRootsCountForACallThatWaitsForAListing(t *testing.T) {
	t.Parallel()
	w := newWorld(t).policy(pinning + "rules:\n- {match: look, when: {path: {under: ['~/docs/private']}}, action: deny}")
	w.write("docs/private/plan", "")
	client, server := w.wrap()
	client.send(toolCall(1, "look", `{"path":"private/plan"}`))
	client.send(toolCall(2, "look", `{"path":"private/plan"}`))
	listing := parse(t, server.next())
	server.send(`{"jsonrpc":"2.0","id":1,"method":"roots/list"}`)
	client.answer("roots/list", `{"roots":[{"uri":"file://`+w.home+`/docs"}]}`)
	server.next()
	server.send(fillIn(listing, toolList(lookTool)))
	toolError(t, client.next(), 1)
	toolError(t, client.next(), 2)
	gotNothing(client.peer, server)
}

func TestACallCancelledDuringAListingIsNotCounted(t *testing.T) {
	t.Parallel()
	w := newWorld(t).policy(pinning + "rules:\n- {match: look, action: allow, limit: {calls: 1, per: 1h}}")
	client, server := w.wrap()
	client.send(toolCall(1, "look", "{}"))
	listing := parse(t, server.next())
	client.send(cancellation(1))
	gotNothing(client.peer, server)
	server.send(fillIn(listing, toolList(lookTool)))
	eventually(t, "its entry", func() bool { return len(w.entries()) == 1 })
	wantText(t, string(w.entries()[0].Raw()), `"rule":"cancelled"`, `"forwarded":false`)
	passes(client, server, 2, "look", "{}")
}

func TestAListingThatAChangeOvertakesIsNotKept(t *testing.T) {
	t.Parallel()
	client, server := newWorld(t).policy(readOnlyTools).wrap()
	client.send(toolCall(1, "look", "{}"))
	server.send(fillIn(parse(t, server.next()), `{"tools":[`+lookTool+`],"nextCursor":"c"}`) + "\n" + listChanged)
	client.expect(listChanged)
	server.answer("tools/list", toolList())
	server.expect(toolCall(1, "look", "{}"))

	client.send(toolCall(2, "look", "{}"))
	server.answer("tools/list", toolList(`{"name":"look"}`))
	toolError(t, client.next(), 2)
	gotNothing(client.peer, server)
}
