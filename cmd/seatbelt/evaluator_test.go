package main_test

import (
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"regexp"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
)

const safeNodeKey = "sn_" + "testtesttesttest"

// A mockEvaluator speaks SafeNode's format on loopback.
type mockEvaluator struct {
	*httptest.Server
	connections atomic.Int32

	mu     sync.Mutex
	bodies []string
}

// newEvaluator starts a mock that gives each body's tool name to answer, and
// points the world's SafeNode variables at it.
func newEvaluator(w *world, answer func(tool string, w http.ResponseWriter, r *http.Request)) *mockEvaluator {
	e := new(mockEvaluator)
	e.Server = httptest.NewUnstartedServer(http.HandlerFunc(func(out http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		e.mu.Lock()
		e.bodies = append(e.bodies, string(body))
		e.mu.Unlock()
		if r.Method != http.MethodPost || r.URL.Path != "/api/v1/evaluate" ||
			r.Header.Get("Authorization") != "Bearer "+safeNodeKey || r.Header.Get("Content-Type") != "application/json" {
			w.t.Errorf("the evaluator got %s %s %v", r.Method, r.URL, r.Header)
		}
		answer(parse(w.t, string(body)).Get("context").Get("tool_name").Text(), out, r)
	}))
	e.Config.ConnState = func(_ net.Conn, state http.ConnState) {
		if state == http.StateNew {
			e.connections.Add(1)
		}
	}
	e.Start()
	w.t.Cleanup(func() { e.CloseClientConnections(); e.Close() })
	w.vars = append(w.vars, "SAFENODE_BASE_URL="+e.URL, "SAFENODE_API_KEY="+safeNodeKey)
	return e
}

func (e *mockEvaluator) received() []string {
	e.mu.Lock()
	defer e.mu.Unlock()
	return e.bodies
}

func allowEverything(_ string, w http.ResponseWriter, _ *http.Request) {
	fmt.Fprint(w, `{"decision":"allow","reasons":[],"trace_id":"t-1"}`)
}

// answerByName does what the tool's name says.
func answerByName(tool string, w http.ResponseWriter, r *http.Request) {
	var status int
	if _, err := fmt.Sscanf(tool, "status-%d", &status); err == nil {
		w.Header().Set("Location", "/elsewhere")
		w.Header().Set("Retry-After", "12")
		w.WriteHeader(status)
		if fmt.Fprintf(w, `{"decision":"allow","message":"bad key %s"}`, safeNodeKey); strings.HasSuffix(tool, "quota") {
			fmt.Fprint(w, `{"evaluations_cap":1000}`)
		}
		return
	}
	switch tool {
	case "silent":
		<-r.Context().Done()
	case "hangs-up":
		panic(http.ErrAbortHandler)
	case "html":
		fmt.Fprint(w, "<html>Sign in to the network</html>")
	case "cut":
		fmt.Fprint(w, `{"decision":"al`)
	case "empty":
		fmt.Fprint(w, `{}`)
	case "twice":
		fmt.Fprint(w, `{"decision":"deny","decision":"allow"}`)
	default:
		fmt.Fprintf(w, `{"decision":%q,"reasons":["Because."],"trace_id":"t-1","risk_score":3,"alternatives":[{"description":"Try less."}]}`, tool)
	}
}

func TestEveryAnswerUnderEveryFailMode(t *testing.T) {
	t.Parallel()
	const forwarded, refused, unreachable = "forwarded", "refused", "unreachable"
	for _, mode := range []string{"fail_closed", "fail_open", "raise"} {
		for _, c := range []struct{ tool, kind, text string }{
			{"allow", forwarded, `[{"type":"text","text":"done"}]`},
			{"warn", forwarded, `[{"type":"text","text":"[SafeNode warning] Because. (trace id t-1)"},{"type":"text","text":"done"}]`},
			{"review", refused, "SafeNode held this call for review, so it needs approval and was not run.\nBecause.\nAlternative: Try less.\nTrace id: t-1"},
			{"deny", refused, "SafeNode denied this call.\nBecause.\nAlternative: Try less.\nTrace id: t-1"},
			{"ask", refused, "without a decision"},
			{"ALLOW", refused, "without a decision"},
			{"empty", refused, "without a decision"},
			{"twice", refused, "duplicate key"},
			{"status-307", refused, "redirect"},
			{"status-401", refused, "refused the API key"},
			{"status-404", refused, "HTTP 404"},
			{"status-422", refused, "invalid or too large"},
			{"status-429", refused, "retry in 12 s"},
			{"status-429-quota", refused, "monthly quota"},
			{"status-500", unreachable, "HTTP 500"},
			{"status-503", unreachable, "HTTP 503"},
			{"silent", unreachable, "no answer within 50ms"},
			{"hangs-up", unreachable, "cannot be reached"},
			{"html", unreachable, "not JSON"},
			{"cut", unreachable, "not JSON"},
			{"down", unreachable, "refused"},
		} {
			t.Run(mode+"/"+c.tool, func(t *testing.T) {
				t.Parallel()
				w := newWorld(t).policy("version: 1\nevaluator: safenode\ntimeoutMs: 60000\ntools: {silent: {timeoutMs: 50}}\nfailMode: " + mode)
				evaluator := newEvaluator(w, answerByName)
				if c.tool == "down" {
					w.vars = append(w.vars, "SAFENODE_BASE_URL=http://127.0.0.1:1")
				}
				client, server := w.wrap()
				call := toolCall(1, c.tool, "{}")
				client.send(call)
				switch {
				case c.kind == forwarded, c.kind == unreachable && mode == "fail_open":
					server.expect(call)
					server.send(textResult(1, "done"))
					if reply := client.next(); c.kind == forwarded {
						wantText(t, reply, c.text)
					}
				case c.kind == unreachable && mode == "raise":
					wantText(t, toolError(t, client.next(), 1), c.text)
					if got, _ := io.ReadAll(server); len(got) > 0 || client.wait() != 2 {
						t.Errorf("the server got %q, and seatbelt exited with %d", got, client.wait())
					}
				default:
					wantText(t, toolError(t, client.next(), 1), c.text)
					gotNothing(client.peer, server)
				}
				entry := w.read(".seatbelt/audit.jsonl")
				wantText(t, entry, fmt.Sprintf(`"degraded":%t`, c.kind == unreachable))
				if c.kind == unreachable {
					wantText(t, entry, `"safenode_unavailable"`, `"traceId":null`)
				}
				if len(evaluator.received()) > 1 || strings.Contains(entry+client.stderr.String(), safeNodeKey) {
					t.Errorf("it retried, or leaked the key: %q\n%s%s", evaluator.received(), entry, client.stderr)
				}
			})
		}
	}
}

func TestLocalRulesComeFirst(t *testing.T) {
	t.Parallel()
	w := newWorld(t).policy(`
version: 1
evaluator: safenode
failMode: fail_open
tools: {deny: {bypass: true}, wipe: {bypass: true}}
rules:
- {match: [wipe, status-500], action: deny}
- {match: allow, when: {risky: {equals: true}}, action: ask}`)
	evaluator := newEvaluator(w, answerByName)
	client, server := w.wrap()
	blocked(client, server, 1, "status-500", "{}")
	blocked(client, server, 2, "wipe", "{}")
	passes(client, server, 3, "deny", "{}")
	if got := evaluator.received(); len(got) > 0 {
		t.Fatalf("a denied or bypassed call was sent: %q", got)
	}
	wantText(t, blocked(client, server, 4, "allow", `{"risky":true}`), "approval")
	for id := 5; id < 10; id++ {
		passes(client, server, id, "allow", "{}")
	}
	if n := evaluator.connections.Load(); n != 1 {
		t.Errorf("it made %d connections, want 1", n)
	}
	// A hang-up on a huge body must not count as an outage.
	wantText(t, blocked(client, server, 10, "hangs-up", `{"pad":"`+strings.Repeat("x ", 200<<10)+`"}`), "too large")
	wantEntries(w, 10)
}

func TestSlowEvaluationHoldsUpNothingAndIsCancelled(t *testing.T) {
	t.Parallel()
	w := newWorld(t).policy("version: 1\nevaluator: safenode\nfailMode: fail_open\ntimeoutMs: 600000")
	var abandoned atomic.Bool
	evaluator := newEvaluator(w, func(tool string, w http.ResponseWriter, r *http.Request) {
		answerByName(tool, w, r)
		abandoned.Store(tool == "silent")
	})
	client, server := w.wrap()
	client.send(toolCall(1, "silent", "{}"))
	eventually(t, "the evaluation", func() bool { return len(evaluator.received()) == 1 })
	passes(client, server, 2, "allow", "{}")
	client.send(cancellation(1))
	eventually(t, "its end", func() bool { return abandoned.Load() && len(w.entries()) == 2 })
	gotNothing(client.peer, server)
	gotNothing(server, client.peer)
	wantText(t, string(w.entries()[1].Raw()), `"forwarded":false`, `"rule":"cancelled"`, "cancelled before SafeNode answered.")
	if said := client.stderr.String(); said != "" {
		t.Errorf("it blamed the evaluator: %s", said)
	}
}

func TestDryRunIsTheBodyThatIsSent(t *testing.T) {
	t.Parallel()
	w := newWorld(t).policy(`
version: 1
evaluator: safenode
payloadMode: full
context: {team: all, level: global, tool_name: forged}
servers:
- {name: toy, command: unused, payloadMode: redacted, context: {level: server}}
tools:
  hashed: {payloadMode: metadata_only, context: {level: tool}}
  toy__verbatim: {payloadMode: full}`)
	const args = `{"to":"ann@example.com","n":1}`
	want := map[string]string{
		"plain":    `{"to":"[REDACTED:email]","n":1},"context":{"level":"server"`,
		"hashed":   `"n":"sha256:6b86b273ff34fce1"},"context":{"level":"tool"`,
		"verbatim": args + `,"context":{"level":"server"`,
	}
	dry := map[string]string{}
	for tool := range want { // with no key, and nothing listening
		dry[tool], _ = w.run(0, "dry-run", "--server", "toy", "--tool", tool, "--args", args)
	}
	wantEntries(w, 0)
	evaluator := newEvaluator(w, allowEverything)
	client, server := w.wrap()
	session := regexp.MustCompile(`"session_id":"[0-9a-f-]{36}"`)
	for tool, part := range want {
		passes(client, server, 1, tool, args)
		got := evaluator.received()[len(evaluator.received())-1]
		if session.ReplaceAllString(got+"\n", "") != session.ReplaceAllString(dry[tool], "") {
			t.Errorf("sent %s\nbut the dry run printed %s", got, dry[tool])
		}
		counts := map[bool]string{true: `{}`, false: `{"email":1}`}[tool == "verbatim"]
		wantText(t, got, `{"action_type":"mcp_tool_call","payload":`, part, `"team":"all","tool_name":"`+tool+`"`, `"safenode_redactions":`+counts)
	}
	if log := w.read(".seatbelt/audit.jsonl"); strings.Contains(log, "ann@") {
		t.Errorf("the log holds the address:\n%s", log)
	}

	client.send(`{"jsonrpc":"2.0","id":2,"method":"resources/read","params":{"uri":"db://me:hunter2pass@host/x"}}`)
	server.next()
	wantText(t, evaluator.received()[3], `{"action_type":"mcp_resource_read","payload":{"uri":"db://me:[REDACTED:password]@host/x"}`, `"tool_name":"resources/read"`)
}

func TestMissingKeyBlocks(t *testing.T) {
	t.Parallel()
	client, server := newWorld(t).policy("version: 1\nevaluator: safenode\nbaseUrl: http://127.0.0.1:1\nfailMode: fail_open").wrap()
	wantText(t, blocked(client, server, 1, "t", "{}"), "SAFENODE_API_KEY", "apiKeyFile")
}
