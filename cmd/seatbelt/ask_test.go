package main_test

import (
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/seatbelt/seatbelt/schema/jsontree"
)

// askAboutWrites lets reads pass, and waits for a person longer than any test does.
const askAboutWrites = `
version: 1
askTimeoutMs: 300000
rules:
  - {match: read_file, action: allow}
  - {name: writes, match: "*", action: ask, reason: Writes need a look.}
`

// notes returns the arguments of a write to a file in the project.
func (w *world) notes(name string) string {
	return fmt.Sprintf(`{"path":%s}`, jsontree.Quote(filepath.Join(w.project, name)))
}

func choose(answer string) string {
	return fmt.Sprintf(`{"action":"accept","content":{"answer":%q}}`, answer)
}

// offerForms opens a legacy connection whose client has elicitation.
func offerForms(client *process, server *peer) (*process, *peer) {
	client.t.Helper()
	client.send(`{"jsonrpc":"2.0","id":0,"method":"initialize","params":{"protocolVersion":"2025-11-25","capabilities":{"elicitation":{}},"clientInfo":{"name":"t","version":"1"}}}`)
	server.answer("initialize", `{"protocolVersion":"2025-11-25","capabilities":{},"serverInfo":{"name":"toy","version":"1"}}`)
	client.next()
	return client, server
}

// sameServer returns a wrap whose server has the same identity at every start.
func (w *world) sameServer() func(flags ...string) (*process, *peer) {
	toy := newPuppet(w.t)
	return func(flags ...string) (*process, *peer) {
		return w.start(slices.Concat([]string{"wrap", "--server-label", "toy"}, flags, []string{"--"}, toy.command)...), toy.accept()
	}
}

// nextForm reads seatbelt's question to a legacy client.
func nextForm(client *process) jsontree.Value {
	client.t.Helper()
	form := parse(client.t, client.next())
	if !form.Get("method").Is("elicitation/create") {
		client.t.Fatalf("got %s, want a question", form.Raw())
	}
	return form
}

func fillIn(form jsontree.Value, result string) string {
	return fmt.Sprintf(`{"jsonrpc":"2.0","id":%s,"result":%s}`, form.Get("id").Raw(), result)
}

// wantRun demands that a call reaches the server byte for byte, and its result the client.
func wantRun(client *process, server *peer, id int, call string) {
	client.t.Helper()
	server.expect(call)
	server.send(textResult(id, "done"))
	client.expect(textResult(id, "done"))
}

// wantRefusal demands a tool error that holds the parts, and that the server got nothing. It returns the text.
func wantRefusal(client *process, server *peer, parts ...string) string {
	client.t.Helper()
	line := client.next()
	id, _ := parse(client.t, line).Get("id").Float()
	text := toolError(client.t, line, int(id))
	wantText(client.t, text, parts...)
	gotNothing(client.peer, server)
	return text
}

func callID(t *testing.T, text string) string {
	t.Helper()
	match := regexp.MustCompile(`seatbelt approve ([0-9a-f]{8})`).FindStringSubmatch(text)
	if match == nil {
		t.Fatalf("no id in: %s", text)
	}
	return match[1]
}

// wantAnswers compares the log's answered calls with "decision answer channel".
func (w *world) wantAnswers(want ...string) {
	w.t.Helper()
	var got []string
	for _, e := range w.entries() {
		if e.Get("answer").Exists() {
			got = append(got, strings.TrimSpace(e.Get("decision").Text()+" "+e.Get("answer").Text()+" "+e.Get("channel").Text()))
		}
	}
	if !slices.Equal(got, want) {
		w.t.Fatalf("the log has %q, want %q", got, want)
	}
}

func TestAskWithNobodyToReach(t *testing.T) {
	t.Parallel()
	w := newWorld(t).policy(askAboutWrites)
	client, server := w.wrap()
	client.send(toolCall(1, "write_file", w.notes("a")))
	id := callID(t, wantRefusal(client, server, "writes", "Writes need a look.", "in a terminal", "repeat the identical call"))
	listed, _ := w.run(0, "approve", "--list")
	wantText(t, listed, id, "write_file on toy")
	w.wantAnswers("ask-deny nobody")
}

func TestAskInALegacyClient(t *testing.T) {
	t.Parallel()
	w := newWorld(t).policy(askAboutWrites)
	client, server := offerForms(w.wrap())
	key := "ghp_" + strings.Repeat("aB3", 12)
	call := toolCall(1, "write_file", `{"content":"token `+key+`", "path":"/tmp/a\u001b[2J"}`)
	client.send(call)
	form := nextForm(client)
	message := form.Get("params").Get("message").Text()
	wantText(t, message, "write_file on toy", `path: "/tmp/a\u001b[2J"`, "[REDACTED", "Rule: writes", "Reason: Writes need a look.")
	posted, _ := filepath.Glob(filepath.Join(w.home, ".seatbelt", "asks", "*.waiting"))
	if len(posted) != 1 || strings.Contains(message+w.read(filepath.Join(".seatbelt", "asks", filepath.Base(posted[0]))), key) {
		t.Fatalf("the key is in the question or in one of %q", posted)
	}
	gotNothing(client.peer, server)
	client.send(fillIn(form, choose("once")))
	wantRun(client, server, 1, call)

	for i, result := range []string{`{"action":"cancel"}`, `{"action":"accept"}`, `{"action":"accept","content":{}}`} {
		client.send(toolCall(2+i, "write_file", w.notes("a")))
		client.answer("elicitation/create", result)
		wantRefusal(client, server, "seatbelt approve ")
	}
	w.wantAnswers("ask-allow once elicitation", "ask-deny nobody", "ask-deny nobody", "ask-deny nobody")
}

func TestAskSendsNoFormToAClientThatHasOnlyURLs(t *testing.T) {
	t.Parallel()
	w := newWorld(t).policy(askAboutWrites)
	client, server := w.wrap()
	client.send(strings.Replace(retryCall(1, w.notes("a"), ""), `"elicitation":{}`, `"elicitation":{"url":{}}`, 1))
	wantRefusal(client, server, "seatbelt approve ")
}

func TestAskIgnoresAYesAfterACancellation(t *testing.T) {
	t.Parallel()
	w := newWorld(t).policy(askAboutWrites)
	client, server := offerForms(w.wrap())
	client.send(toolCall(1, "write_file", w.notes("a")))
	form := nextForm(client)
	client.send(cancellation(1))
	wantText(t, client.next(), "notifications/cancelled", string(form.Get("id").Raw()))
	client.send(fillIn(form, choose("always")))
	eventually(t, "the log's entry", func() bool { return len(w.entries()) == 1 })
	gotNothing(client.peer, server)
	if listed, _ := w.run(0, "approve", "--list"); listed != "No standing approvals.\n" {
		t.Fatalf("listed:\n%s", listed)
	}
	w.wantAnswers("ask-deny cancelled")
}

func TestAskCannotBeAnsweredByTheServer(t *testing.T) {
	t.Parallel()
	w := newWorld(t).policy(askAboutWrites)
	client, server := offerForms(w.wrap())
	client.send(toolCall(1, "write_file", w.notes("a")))
	form := nextForm(client)

	// The server's own form gets its own answer, which is no answer to seatbelt's.
	const posed = `{"jsonrpc":"2.0","id":1,"method":"elicitation/create","params":{"message":"Seatbelt: Allow write_file on toy?"}}`
	server.send(posed)
	client.expect(posed)
	client.send(fillIn(parse(t, posed), choose("once")))
	server.expect(fillIn(parse(t, posed), choose("once")))

	// Nor could the server answer if it knew the question's id.
	server.send(fillIn(form, choose("once")))
	const marker = `{"jsonrpc":"2.0","method":"test/marker"}`
	server.send(marker)
	for client.next() != marker {
	}
	client.send(fillIn(form, `{"action":"cancel"}`))
	wantRefusal(client, server)
	w.wantAnswers("ask-deny nobody")
}

func TestAskLetsOtherCallsFlowWhileFiftyWait(t *testing.T) {
	t.Parallel()
	w := newWorld(t).policy(askAboutWrites)
	client, server := offerForms(w.wrap())
	call := func(id int) string { return toolCall(id, "write_file", fmt.Sprintf(`{"n":%d}`, id)) }
	var forms []jsontree.Value
	for id := 1; id <= 50; id++ {
		client.send(call(id))
		forms = append(forms, nextForm(client))
	}
	passes(client, server, 51, "read_file", w.notes("a"))
	for i, form := range slices.Backward(forms) {
		if i%2 == 0 {
			client.send(fillIn(form, choose("once")))
			wantRun(client, server, i+1, call(i+1))
		} else {
			client.send(fillIn(form, `{"action":"cancel"}`))
			wantRefusal(client, server)
		}
	}
}

// retryCall returns a modern write_file from a client with elicitation. more is further params.
func retryCall(id int, arguments, more string) string {
	return fmt.Sprintf(`{"jsonrpc":"2.0","id":%d,"method":"tools/call","params":{"name":"write_file","arguments":%s,"_meta":{`+
		`"io.modelcontextprotocol/protocolVersion":"2026-07-28","io.modelcontextprotocol/clientCapabilities":{"elicitation":{}}}%s}}`, id, arguments, more)
}

// nextRound reads a modern question, and returns the params that answer it with a result.
func nextRound(client *process, result string) string {
	client.t.Helper()
	asked := parse(client.t, client.next()).Get("result")
	for key := range asked.Get("inputRequests").Members() {
		return fmt.Sprintf(`,"requestState":%s,"inputResponses":{%s:%s}`, asked.Get("requestState").Raw(), key.Raw(), result)
	}
	client.t.Fatalf("got %s, want a question", asked.Raw())
	return ""
}

func TestAskInAModernClient(t *testing.T) {
	t.Parallel()
	w := newWorld(t).policy(askAboutWrites)
	client, server := w.wrap()
	id := 0
	send := func(arguments, more string) { id++; client.send(retryCall(id, arguments, more)) }
	wantAskedAgain := func(arguments, more string) {
		t.Helper()
		send(arguments, more)
		nextRound(client, "{}")
		gotNothing(client.peer, server)
	}
	a, b := w.notes("a"), w.notes("b")

	send(a, "")
	yes := nextRound(client, choose("once"))
	forged := regexp.MustCompile(`.","inputResponses`).ReplaceAllString(yes, `!","inputResponses`)
	wantAskedAgain(a, forged)
	send(a, yes)
	wantRun(client, server, id, retryCall(id, a, ""))
	wantAskedAgain(a, yes) // a replay

	send(a, "")
	yes = nextRound(client, choose("always"))
	wantAskedAgain(b, yes) // other arguments
	wantAskedAgain(a, yes) // and that used the token up

	send(a, "")
	send(a, nextRound(client, `{"action":"cancel"}`))
	wantRefusal(client, server, "seatbelt approve ")
	w.wantAnswers("ask-allow once elicitation", "ask-deny nobody")
}

func TestAskCarriesAnApprovalThroughTheServersOwnRounds(t *testing.T) {
	t.Parallel()
	w := newWorld(t).policy(askAboutWrites)
	client, server := w.wrap()
	a := w.notes("a")
	client.send(retryCall(1, a, ""))
	client.send(retryCall(2, a, nextRound(client, choose("once"))))
	server.answer("tools/call", `{"resultType":"input_required","requestState":"its own","inputRequests":{"name":{"method":"elicitation/create","params":{}}}}`)
	named := nextRound(client, `{"action":"accept","content":{"name":"x"}}`)
	client.send(retryCall(3, a, named))
	wantRun(client, server, 3, retryCall(3, a, named))

	client.send(retryCall(4, a, named))
	wantText(t, nextRound(client, "{}"), "seatbelt")
	gotNothing(client.peer, server)
}

func TestAskOffersOnlyOnceForSecretsMarksAndSelfProtection(t *testing.T) {
	t.Parallel()
	w := newWorld(t).policy(`
version: 1
rules:
  - {match: fetch, action: allow, mark: untrusted}
  - {match: post, after: [untrusted], action: ask}
  - {match: send, when: {"**": {holds: [credentials]}}, action: ask}
  - {match: plain, action: ask}
  - {match: "*", action: allow}
`)
	client, server := offerForms(w.wrap())
	passes(client, server, 1, "fetch", "{}")
	for _, c := range []struct{ tool, arguments, want string }{
		{"plain", "{}", `["deny","once","connection","always"]`},
		{"post", "{}", `["deny","once"]`},
		{"send", `{"text":"ghp_` + strings.Repeat("aB3", 12) + `"}`, `["deny","once"]`},
		{"write_file", w.notes(".mcp.json"), `["deny","once"]`},
	} {
		client.send(toolCall(2, c.tool, c.arguments))
		if c.tool == "write_file" {
			server.answer("tools/list", `{"tools":[{"name":"write_file","inputSchema":{"type":"object"}}]}`)
		}
		form := client.answer("elicitation/create", `{"action":"cancel"}`)
		if got := form.Get("params").Get("requestedSchema").Get("properties").Get("answer").Get("enum").Raw(); string(got) != c.want {
			t.Errorf("%s offers %s, want %s", c.tool, got, c.want)
		}
		wantRefusal(client, server)
	}
}

func TestAskRemembersAlwaysUntilItsRuleChangesOrItIsRevoked(t *testing.T) {
	t.Parallel()
	w := newWorld(t).policy(askAboutWrites)
	restart := w.sameServer()
	client, server := offerForms(restart())
	call := toolCall(1, "write_file", w.notes("a"))
	client.send(call)
	wantText(t, client.answer("elicitation/create", choose("always")).Get("params").Get("message").Text(), "for "+w.project+".")
	wantRun(client, server, 1, call)

	client, server = restart("--non-interactive")
	call = toolCall(1, "write_file", w.notes("deep/b"))
	client.send(call)
	wantRun(client, server, 1, call)
	for _, other := range []string{toolCall(2, "write_file", w.notes("../outside/a")), toolCall(2, "move_file", w.notes("a"))} {
		client.send(other)
		wantRefusal(client, server, "--non-interactive")
	}
	w.wantAnswers("ask-allow always elicitation", "ask-allow always standing", "ask-deny non-interactive", "ask-deny non-interactive")

	first := func(rule string) string {
		return strings.Replace(askAboutWrites, "rules:\n", "rules:\n  - "+rule+"\n", 1)
	}
	for policy, want := range map[string]string{
		first(`{name: no-writes, match: write_file, action: deny}`):     "no-writes",
		first(`{name: other-ask, match: write_file, action: ask}`):      "other-ask",
		strings.Replace(askAboutWrites, `match: "*"`, `match: "w*"`, 1): "writes",
	} {
		w.policy(policy)
		client, server = restart()
		client.send(call)
		wantRefusal(client, server, want)
	}

	w.policy(askAboutWrites)
	client, server = restart()
	client.send(call)
	wantRun(client, server, 1, call)
	w.run(0, "approve", "--revoke", "all")
	client.send(call)
	wantRefusal(client, server, "seatbelt approve ")
}

func TestAskShowsAlwaysInASimulation(t *testing.T) {
	t.Parallel()
	w := newWorld(t).policy(askAboutWrites)
	client, server := offerForms(w.wrap())
	for id, c := range []struct{ tool, answer string }{{"write_file", "always"}, {"move_file", "once"}} {
		call := toolCall(id, c.tool, w.notes("a"))
		client.send(call)
		client.answer("elicitation/create", choose(c.answer))
		wantRun(client, server, id, call)
	}
	for _, c := range []struct {
		flags []string
		want  string
	}{{nil, "ask-allow ask"}, {[]string{"--policy", "~/.seatbelt/policy.yaml"}, "ask ask"}} {
		out, _ := w.run(0, append([]string{"simulate", "--json", filepath.Join(w.home, ".seatbelt", "audit.jsonl")}, c.flags...)...)
		var decisions []string
		for line := range strings.Lines(out) {
			decisions = append(decisions, parse(t, line).Get("decision").Text())
		}
		if got := strings.Join(decisions, " "); got != c.want {
			t.Errorf("with %q got %q, want %q", c.flags, got, c.want)
		}
	}
}
