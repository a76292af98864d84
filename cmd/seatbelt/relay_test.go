package main_test

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
)

const allowAll = "version: 1\ndefault: allow\n"

// passes shows that a call reaches the server, and its result the client, unchanged.
func passes(client *process, server *peer, id int, name, arguments string) {
	server.t.Helper()
	client.send(toolCall(id, name, arguments))
	server.expect(toolCall(id, name, arguments))
	server.send(textResult(id, "done"))
	client.expect(textResult(id, "done"))
}

// blocked shows that a call gets a tool error and does not reach the server. It returns the error's text.
func blocked(client *process, server *peer, id int, name, arguments string) string {
	server.t.Helper()
	client.send(toolCall(id, name, arguments))
	text := toolError(server.t, client.next(), id)
	gotNothing(client.peer, server)
	return text
}

func toolError(t *testing.T, line string, id int) (text string) {
	t.Helper()
	reply := parse(t, line)
	if result := reply.Get("result"); !result.Get("isError").True() || string(reply.Get("id").Raw()) != fmt.Sprint(id) {
		t.Fatalf("got %.2000s, want a tool error for %d", line, id)
	}
	for block := range reply.Get("result").Get("content").Items() {
		text += block.Get("text").Text()
	}
	return text
}

func TestDenial(t *testing.T) {
	t.Parallel()
	w := newWorld(t).policy(allowAll + "rules:\n- {name: no-wipe, match: ['wipe', 'secret:*'], kind: [tool, resource, prompt], action: deny, reason: Not today.}")
	client, server := w.wrap()
	const text = `"seatbelt denied this call (rule \"no-wipe\").\nNot today."`
	client.send(toolCall(7, "wipe", "{}"))
	client.expect(`{"jsonrpc":"2.0","id":7,"result":{"resultType":"complete","content":[{"type":"text","text":` + text + `}],"isError":true}}`)
	for _, request := range []string{
		`"method":"tools/call","params":{"name":"wipe","task":{"ttl":1000}}`,
		`"method":"resources/read","params":{"uri":"secret://plans"}`,
		`"method":"prompts/get","params":{"name":"wipe"}`,
	} {
		client.send(`{"jsonrpc":"2.0","id":"a",` + request + `}`)
		client.expect(`{"jsonrpc":"2.0","id":"a","error":{"code":403,"message":` + text + `}}`)
	}
	gotNothing(client.peer, server)
	for _, entry := range w.entries() {
		wantText(t, string(entry.Raw()), `"decision":"deny"`, `"rule":"no-wipe"`, `"forwarded":false`)
	}
	wantEntries(w, 4)
}

func wantEntries(w *world, n int) {
	w.t.Helper()
	if got := len(w.entries()); got != n {
		w.t.Fatalf("the log has %d entries, want %d:\n%.4000s", got, n, w.read(".seatbelt/audit.jsonl"))
	}
}

// oddJSON writes a value in ways that no encoder would keep.
func oddJSON(r *rand.Rand, depth int) string {
	space := []string{"", " ", "\t"}[r.IntN(3)]
	scalars := []string{
		`9007199254740993`, `1.50`, `-0`, `1E+400`, `null`, `true`, `""`, `"\u003c\/é\u00e9😀"`, `"half \ud83d"`, "\"\u2028\"",
		`{"http_proxy":1,"HTTP_PROXY":2}`, `"` + strings.Repeat(`line\n`, r.IntN(3000)) + `"`,
	}
	if depth == 0 || r.IntN(3) == 0 {
		return space + scalars[r.IntN(len(scalars))]
	}
	return fmt.Sprintf(`{"z"%s:%s,"\u0061":[%s ,%s]%[1]s}`, space, oddJSON(r, depth-1), oddJSON(r, depth-1), oddJSON(r, depth-1))
}

func TestAllowedTrafficArrivesByteForByte(t *testing.T) {
	t.Parallel()
	client, server := newWorld(t).policy(allowAll + "redactResults: [credentials]").wrap()
	r := rand.New(rand.NewPCG(1, 2))
	for i := range 400 {
		id := []string{fmt.Sprint(i), fmt.Sprintf(`"\u0069d-%d"`, i)}[r.IntN(2)]
		method := []string{`tools/call`, `tools\/call`, "prompts/get", "resources/read", "skills/get", "server/discover", "tasks/get"}[r.IntN(7)]
		meta := []string{"", `"_meta":{"io.modelcontextprotocol/protocolVersion":"2026-07-28"},`}[r.IntN(2)]
		request := fmt.Sprintf(` {"params":{%s"n\u0061me":"t","uri":"x:y","arguments":{"v":%s},"new":%s},"method":"%s", "id":%s,"jsonrpc":"2.0","x":1} `,
			meta, oddJSON(r, 3), oddJSON(r, 1), method, id)
		outcome := []string{`"result":{"new":%s}`, `"error":{"code":-32601,"message":"m","data":%s}`}[r.IntN(2)]
		response := fmt.Sprintf(`{`+outcome+`,"jsonrpc":"2.0","id":%s}`, oddJSON(r, 3), id)
		notification := `{"jsonrpc":"2.0","method":"events/new","params":{"v":` + oddJSON(r, 2) + `}}`
		asker, answerer := client.peer, server
		if r.IntN(4) == 0 {
			asker, answerer = answerer, asker
		}
		for _, line := range []string{request, notification} {
			asker.send(line)
			answerer.expect(line)
		}
		answerer.send(response)
		asker.expect(response)
	}
}

func TestOneReadingOnly(t *testing.T) {
	t.Parallel()
	w := newWorld(t).policy(allowAll + "rules:\n- {match: wipe, action: deny}\n- {match: write, when: {path: {under: [/etc]}}, action: deny}")
	client, server := w.wrap()
	call := func(id, params string) string {
		return `{"jsonrpc":"2.0","id":` + id + `,"method":"tools/call","params":` + params + `}`
	}
	wipe := call("1", `{"name":"wipe"}`)
	for _, c := range []struct{ line, id, reply string }{
		{call("1", `{"name":"a","Name":"wipe"}`), "1", "letter case"},
		{call("1", `{"name":"a"},"paramſ":{"name":"wipe"}`), "1", "letter case"},
		{call("1", `{"name":"a","argumentſ":{}}`), "1", "letter case"},
		{call("1", `{"name\u0000":"wipe","name":"a"}`), "1", "NUL"},
		{call("1", `{"name":"wipe\u0000"}`), "1", "plain string"},
		{call("1", `{"name":"write","arguments":{"path":"/tmp/a","Path":"/etc/hosts"}}`), "1", "denied"},
		{call("1", `{"name":"write","arguments":{"PATH":"/etc/hosts"}}`), "1", "denied"},
		{call("1", `{"name":"a","name":"wipe"}`), "1", "duplicate key"},
		{call("1", `{"name":"write","arguments":{"path":"/tmp/a","p\u0061th":"/etc/hosts"}}`), "1", "duplicate key"},
		{call("1", `{"n\u0061me":"w\u0069pe"}`), "1", "denied"},
		{strings.Replace(wipe, "/", `\/`, 1), "1", "denied"},
		{strings.Replace(wipe, "tools/call", "Tools/Call", 1), "1", "misspelling"},
		{"[" + wipe + "]", "null", "batch"},
		{call("1", `{"name":"wipe"},"result":{}`), "1", "exactly one"},
		{call("1", `{"name":"a","arguments":{"n":NaN}}`), "1", "invalid JSON"},
		{call("1", "{\"name\":\"a\",\"arguments\":{\"s\":\"caf\xe9\"}}"), "1", "invalid UTF-8"},
		{wipe + wipe, "null", "more text"},
		{wipe[:len(wipe)-1], "null", "unfinished"}, // a value over two lines
		{"}", "null", "invalid JSON"},
		{call("7.5", `{"name":"a"}`), "null", "its id"},
		{call("9007199254740993", `{"name":"a"}`), "null", "its id"},
		{call("null", `{"name":"a"}`), "null", "its id"},
		{strings.Replace(wipe, `"id":1,`, "", 1), "null", "needs an id"},
		{call("1", `{"name":["wipe"]}`), "1", "plain string"},
		{call("1", `["wipe",{}]`), "1", "plain string"},
		{call("1", `{"name":"write","arguments":"{\"path\":\"/etc/hosts\"}"}`), "1", "not an object"},
	} {
		client.send(c.line)
		wantText(t, client.next(), `"id":`+c.id+`,`, c.reply)
		gotNothing(client.peer, server)
	}

	client.send(`{"jsonrpc":"2.0","method":"note","params":` + "\r" + wipe + "\r}\r")
	server.expect(`{"jsonrpc":"2.0","method":"note","params":` + wipe + `}`)

	client.send(toolCall(2, "slow", "{}"))
	server.expect(toolCall(2, "slow", "{}"))
	client.send(call("2.0", `{"name":"other"}`))
	wantText(t, client.next(), `"id":null`, "already in flight")
	gotNothing(client.peer, server)

	wantText(t, w.read(".seatbelt/audit.jsonl"), "The message was refused: it has a duplicate key", "its id is already in flight")
}

func TestLimitsFailAlone(t *testing.T) {
	t.Parallel()
	client, server := newWorld(t).policy(allowAll + "redactResults: [credentials]").wrap()
	answered := func(id int, reply string) string {
		client.send(toolCall(id, "get", "{}"))
		server.next()
		server.send(reply)
		return client.next()
	}
	big := textResult(1, strings.Repeat("line of text\n", 3<<20))
	if len(big) < 40<<20 || answered(1, big) != big {
		t.Fatal("a 40 MiB result did not pass")
	}
	huge, deep := `"`+strings.Repeat("x", 64<<20)+`"`, strings.Repeat("[", 300)+strings.Repeat("]", 300)
	for value, cause := range map[string]string{huge: "larger than 64 MiB", deep: "more than 256 levels"} {
		client.send(`{"jsonrpc":"2.0","method":"tools/call","params":{"name":"put","arguments":{"v":` + value + `}},"id":2}`)
		wantText(t, client.next(), `"id":2`, cause)
		wantText(t, toolError(t, answered(3, `{"result":{"content":[`+value+`]},"jsonrpc":"2.0","id":3}`), 3), cause)
		passes(client, server, 4, "next", "{}")
	}
}

func TestManyCallsInFlight(t *testing.T) {
	t.Parallel()
	client, server := newWorld(t).policy(allowAll).wrap()
	const n = 300
	for id := range n {
		client.send(toolCall(id, "slow", "{}"))
		server.expect(toolCall(id, "slow", "{}"))
	}
	for _, id := range rand.New(rand.NewPCG(1, 1)).Perm(n) {
		server.send(textResult(id, "done"))
		client.expect(textResult(id, "done"))
	}
}

func TestCancellingFreesTheID(t *testing.T) {
	t.Parallel()
	client, server := newWorld(t).policy(allowAll).wrap()
	for _, line := range []string{toolCall(1, "slow", "{}"), cancellation(1)} {
		client.send(line)
		server.expect(line)
	}
	passes(client, server, 1, "again", "{}")
}

func cancellation(id int) string {
	return fmt.Sprintf(`{"jsonrpc":"2.0","method":"notifications/cancelled","params":{"requestId":%d}}`, id)
}

func TestBannerGoesToStderr(t *testing.T) {
	t.Parallel()
	client, server := newWorld(t).policy(allowAll).wrap()
	server.send("\x1b[2JServer ready")
	const logged = `{"level":"info","msg":"listening"}` + "\n" + `{"level":"error","error":"no disk"}` + "\n" + `{"method":"GET"}`
	server.send(logged)
	passes(client, server, 1, "t", "{}")
	eventually(t, "the banner", func() bool {
		return client.stderr.String() == `\u001b[2JServer ready`+"\n"+logged+"\n"
	})
}

func TestServerDeathAnswersCallsInFlight(t *testing.T) {
	t.Parallel()
	client, server := newWorld(t).policy(allowAll).wrap()
	client.send(toolCall(1, "slow", "{}"))
	server.next()
	must(t, server.Close())
	wantText(t, toolError(t, client.next(), 1), "The server toy ended before it answered: it exited with status 7")
	if code := client.wait(); code != 7 {
		t.Errorf("exit code %d, want the server's 7", code)
	}
}

func TestServerDeathIsNamedToACallThatWaits(t *testing.T) {
	t.Parallel()
	client, server := offerForms(newWorld(t).policy(askAboutWrites).wrap())
	client.send(toolCall(1, "write_file", "{}"))
	nextForm(client)
	must(t, server.Close())
	wantText(t, client.next(), "notifications/cancelled")
	wantText(t, toolError(t, client.next(), 1), "cancelled before anyone answered: the server has ended.")
}

func TestRepliesArriveAfterTheEndOfInput(t *testing.T) {
	t.Parallel()
	client, server := newWorld(t).policy(allowAll).wrap()
	client.send(toolCall(1, "slow", "{}"))
	must(t, client.Close())
	server.next()
	if rest, err := server.ReadString('\n'); err == nil {
		t.Fatalf("got %q, want the end of input", rest)
	}
	server.send(textResult(1, "late"))
	client.expect(textResult(1, "late"))
}

func TestReloadAndBrokenPolicy(t *testing.T) {
	t.Parallel()
	w := newWorld(t).policy("version: 1\ndefault: allow\nrules:\n  - match: wipe\n    whne: {}\n    action: deny\n")
	client, server := w.wrap()
	wantText(t, blocked(client, server, 1, "read", "{}"), "policy.yaml:5:5", `did you mean "when"?`)
	reload := func(policy, said string) {
		before := strings.Count(client.stderr.String(), said)
		w.policy(policy)
		eventually(t, "the reload", func() bool { return strings.Count(client.stderr.String(), said) > before })
	}
	reload(allowAll, "reloaded")
	passes(client, server, 2, "read", "{}")
	reload("version: 1\ndefault: deny\n", "reloaded")
	wantText(t, blocked(client, server, 3, "read", "{}"), "default:deny")
	reload("default: [", "is invalid")
	wantText(t, blocked(client, server, 4, "read", "{}"), "policy.yaml:")
	wantEntries(w, 4)
}

func TestObserveModeForwardsButGuardsHold(t *testing.T) {
	t.Parallel()
	w := newWorld(t).policy("version: 1\nmode: observe\ndefault: ask\nrules:\n- {match: wipe, action: deny, hide: true}\n- {match: risky, action: warn}")
	client, server := w.wrap()
	listing := toolList(`{"name":"wipe"}`, `{"name":"risky","outputSchema":{"type":"object"}}`, `{"name":"other"}`)
	if got := listTools(client, server, listing); got != listing {
		t.Errorf("the listing became %s", got)
	}
	for i, name := range []string{"wipe", "risky", "other"} {
		passes(client, server, i, name, "{}")
		wantText(t, string(w.entries()[i].Raw()), `"forwarded":true`, `"decision":"`+[]string{"deny", "warn", "ask"}[i]+`"`)
	}
	wantText(t, blocked(client, server, 9, "other", `{"path":"~/.seatbelt/policy.yaml"}`), "protectSelf")
	text := blocked(client, server, 10, "wipe", w.notes(".mcp.json"))
	if wantText(t, text, "needs a person's approval", "protectSelf"); strings.Contains(text, "wipe") {
		t.Errorf("it names the rule that is only observed: %s", text)
	}
}
