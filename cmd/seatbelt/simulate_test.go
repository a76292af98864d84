package main_test

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/seatbelt/seatbelt/schema/jsontree"
)

func (w *world) simulate(args ...string) (results []jsontree.Value) {
	w.t.Helper()
	out, _ := w.run(0, append([]string{"simulate", "--json"}, args...)...)
	for line := range strings.Lines(out) {
		results = append(results, parse(w.t, line))
	}
	return results
}

// Each example passes its own tests, gives the same verdicts through a proxy,
// and gives them again when that proxy's log is replayed.
func TestExamples(t *testing.T) {
	t.Parallel()
	examples, _ := filepath.Abs("../../examples")
	files, _ := filepath.Glob(filepath.Join(examples, "*", "calls.jsonl"))
	for _, file := range append(files, filepath.Join(examples, "calls.jsonl")) {
		t.Run(filepath.Base(filepath.Dir(file)), func(t *testing.T) {
			t.Parallel()
			w := newWorld(t)
			if dir := filepath.Dir(file); dir != examples {
				w.vars = append(w.vars, "SEATBELT_POLICY="+filepath.Join(dir, "policy.yaml"))
			}
			w.run(0, "check")
			simulated := w.simulate(file)
			text, err := os.ReadFile(file)
			must(t, err)
			lines, client := strings.Split(string(text), "\n"), ""
			for _, result := range simulated {
				line, _ := result.Get("line").Float()
				call := parse(t, lines[int(line)-1])
				if !call.Get("expect").Exists() {
					t.Errorf("line %v expects nothing", line)
				}
				if call.Get("client").Text() != client { // this process is every proxy's client, so it starts afresh
					client = call.Get("client").Text()
					must(t, os.RemoveAll(filepath.Join(w.home, ".seatbelt", "marks")))
				}
				callLive(w, call)
			}
			verdicts := func(results []jsontree.Value) (all []string) {
				for _, result := range results {
					all = append(all, strings.TrimSuffix(result.Get("decision").Text(), "-deny")+" by "+result.Get("rule").Text())
				}
				return all
			}
			if live := verdicts(w.entries()); len(live) == 0 || !slices.Equal(live, verdicts(simulated)) {
				t.Fatalf("live:      %q\nsimulated: %q", live, verdicts(simulated))
			}
			if client == "" {
				if replayed := verdicts(w.simulate(filepath.Join(w.home, ".seatbelt", "audit.jsonl"))); !slices.Equal(replayed, verdicts(simulated)) {
					t.Errorf("replayed:  %q\nsimulated: %q", replayed, verdicts(simulated))
				}
			}
		})
	}
}

// callLive makes a hand-written call through a proxy of its own, to a server that lists its tool.
func callLive(w *world, call jsontree.Value) {
	orEmpty := func(key string) string { return cmp.Or(string(call.Get(key).Raw()), "{}") }
	puppet := newPuppet(w.t)
	client := w.start(append([]string{"wrap", "--server-label", call.Get("server").Text(), "--"}, puppet.command...)...)
	server := puppet.accept()
	listTools(client, server, toolList(fmt.Sprintf(`{"name":%s,"annotations":%s}`, call.Get("tool").Raw(), orEmpty("annotations"))))
	if tool := call.Get("tool").Text(); call.Get("expect").Is("allow") {
		passes(client, server, 1, tool, orEmpty("arguments"))
	} else {
		blocked(client, server, 1, tool, orEmpty("arguments"))
	}
}

func TestReplayKeepsVerdictsOrMarksThemUncertain(t *testing.T) {
	t.Parallel()
	w := newWorld(t).policy(dataFlow + `- {match: mail, when: {to: {matches: "@example\\.com$"}}, action: deny}
- {match: put, when: {text: {matches: "end$"}}, action: deny}
- {match: send, action: allow, limit: {calls: 1, per: 1h}}
- {match: look, hints: {readOnly: false}, action: deny}`)
	client, server := w.wrap()
	listTools(client, server, toolList(lookTool))
	for _, tool := range []string{"look", "send", "post", "fetch", "get_customer"} {
		passes(client, server, 1, tool, "{}")
	}
	blocked(client, server, 2, "send", "{}")
	blocked(client, server, 2, "post", "{}")
	blocked(client, server, 2, "mail", `{"to":"ann@example.com"}`)
	blocked(client, server, 2, "put", `{"text":"`+strings.Repeat("word ", 2000)+`end"}`)
	log := filepath.Join(w.home, ".seatbelt", "audit.jsonl")
	for i, result := range w.simulate(log) {
		same := strings.HasPrefix(result.Get("recorded").Text(), result.Get("decision").Text())
		if lossy := i >= 7; result.Get("uncertain").True() != lossy || !same && !lossy {
			t.Errorf("got %s", result.Raw())
		}
	}

	// Hints come from the pins, unless a policy is named.
	calls := w.write("calls.jsonl", `{"server":"toy","tool":"look"}`)
	wantText(t, string(w.simulate(calls)[0].Raw()), `"decision":"allow"`, `"uncertain":false`)
	wantText(t, string(w.simulate(calls, "-p", "~/.seatbelt/policy.yaml")[0].Raw()), `"decision":"deny"`, `"uncertain":true`)
}

func TestSimulateAsksTheEvaluatorOnlyOnline(t *testing.T) {
	t.Parallel()
	w := newWorld(t).policy("version: 1\nevaluator: safenode\ntools: {open: {failMode: fail_open}}")
	evaluator := newEvaluator(w, answerByName)
	calls := w.write("calls.jsonl", `{"tool":"deny"}
{"tool":"deny","evaluator":"warn"}
{"tool":"deny","evaluator":"unreachable"}
{"tool":"open","evaluator":"unreachable"}`)
	for i, result := range w.simulate(calls) {
		wantText(t, string(result.Raw()), `"sentTo":"`+evaluator.URL+`/api/v1/evaluate"`, `"decision":"`+[]string{"allow", "warn", "deny", "allow"}[i],
			fmt.Sprintf(`"uncertain":%t,"degraded":%t`, i == 0, i >= 2))
	}
	online := w.simulate(calls, "--online")[0]
	if sent := evaluator.received(); len(sent) != 1 || sent[0] != string(online.Get("payload").Raw()) || !online.Get("decision").Is("deny") {
		t.Errorf("sent %q, and printed %s", sent, online.Raw())
	}
	if files, _ := os.ReadDir(filepath.Join(w.home, ".seatbelt")); len(files) != 1 {
		t.Errorf("it wrote to seatbelt's home: %v", files)
	}
}

func TestSimulateShowsNoSecret(t *testing.T) {
	t.Parallel()
	w := newWorld(t).policy(allowAll + "evaluator: opa\nbaseUrl: http://127.0.0.1:1/v1/data/a\nrules:\n- {match: '*', when: {a: {equals: x}}, action: deny}")
	calls := w.write(githubToken+".jsonl", strings.ReplaceAll(`{"server":"KEY","tool":"KEY","arguments":{"a":"KEY","KEY":["KEY"]},"note":"KEY","expectRule":"KEY"}
{"resource":"https://example.com/?k=KEY","evaluator":{"decision":"deny","reasons":["KEY"]}}
{"server":"run KEY","tool":"t"}
{"tool":"t","KEY":1}
{"tool":"t","expect":"KEY"}
{"tool":"t","arguments":{"KEY":1,"KEY":2}}
KEY
{"seq":1,"server":"run KEY","tool":"t","arguments":{"a":"KEY"},"decision":"KEY","rule":"KEY","prevHash":"0","hash":"0"}`, "KEY", githubToken))
	old := w.write("old.yaml", "version: 1\ndefault: ask")
	for _, flags := range [][]string{{"simulate"}, {"simulate", "--all", "--explain"}, {"simulate", "--json", "--explain"}, {"simulate", "--baseline", old}, {"suggest"}} {
		mask := "REDACTED"
		if flags[0] == "suggest" {
			mask = `server: "run *"`
		}
		if stdout, stderr := w.run(2, append(flags, calls)...); strings.Contains(stdout+stderr, githubToken) || !strings.Contains(stdout, mask) {
			t.Errorf("%q printed:\n%s%s", flags, stdout, stderr)
		}
	}
}

func TestALongSimulationStaysShort(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	calls := w.write("calls.jsonl", strings.Repeat(`{"tool":"read_a"}`+"\n", 5000)+`{"tool":"rare"}`+"\n"+`{"tool":"read_a","expect":"deny"}`)
	out, _ := w.run(1, "simulate", calls)
	wantText(t, out, "calls.jsonl:5001  ask  rare", "calls.jsonl:5002  allow  read_a\n  MISS", "4970 more calls not shown", "5002 calls, 5001 forwarded")
}

// verdicts returns the decisions of a simulation, with a ? after each uncertain one.
func (w *world) verdicts(args ...string) string {
	w.t.Helper()
	var all []string
	for _, result := range w.simulate(args...) {
		if all = append(all, result.Get("decision").Text()); result.Get("uncertain").True() {
			all[len(all)-1] += "?"
		}
	}
	return strings.Join(all, " ")
}

func TestWhatARecordLacksMakesItsVerdictUncertain(t *testing.T) {
	t.Parallel()
	cursor := func(tool, arguments string) string {
		return `{"role":"assistant","message":{"content":[{"type":"tool_use","name":"CallMcpTool","input":{"server":"s","toolName":"` + tool + `","arguments":{` + arguments + "}}}]}}\n"
	}
	logged := func(session, tool, arguments string) string {
		return `{"seq":1,` + session + `"tool":"` + tool + `","arguments":{` + arguments + `},"decision":"allow","forwarded":true,"prevHash":"0","hash":"0"}` + "\n"
	}
	const own, redacted = `"v":1,"sessionId":"s","redactions":{"email":1},`, `"to":"[REDACTED:email]"`
	w := newWorld(t).policy(`version: 1
default: ask
rules:
- {match: read, when: {"**": {under: "~/.ssh"}}, action: deny}
- {match: write, when: {path: {under: "${project}"}}, action: allow}
- {match: once, action: allow, limit: {calls: 1, per: 1h}}
- {match: mail, when: {to: {matches: outside}}, action: allow, mark: told, limit: {calls: 1, per: 1h}}
- {match: post, after: told, action: deny}
- {match: [read, mail, post], action: allow}`)
	for _, c := range []struct{ calls, want string }{
		{cursor("write", `"path":"/srv/a"`) + cursor("read", `"path":".ssh/id"`) + cursor("read", `"path":"a"`) + cursor("other", ""), "ask? allow? allow ask"},
		{logged("", "write", `"path":"/srv/a"`) + logged("", "read", `"path":"/srv/a"`), "ask? allow"},
		{cursor("once", "") + cursor("once", ""), "allow deny?"},
		{strings.Repeat(`{"tool":"once"}`, 2), "allow deny"},
		{logged(own, "post", "") + logged(own, "mail", redacted) + logged(own, "post", "") + logged(own, "mail", redacted), "allow allow deny? deny?"},
	} {
		if got := w.verdicts(w.write("calls.jsonl", c.calls)); got != c.want {
			t.Errorf("got %q, want %q for\n%s", got, c.want, c.calls)
		}
	}
	old := w.write("old.yaml", "version: 1\nrules: [{match: '*', hints: {readOnly: true}, action: allow}]")
	if got := w.verdicts(w.write("calls.jsonl", `{"tool":"other"}`), "--baseline", old); got != "ask?" {
		t.Errorf("a change from an uncertain baseline: got %q", got)
	}
}

func TestACallIsSimulatedUnderItsOwnProjectsPolicy(t *testing.T) {
	t.Parallel()
	w := newWorld(t).policy(allowAll)
	w.write("project/.mcp-seatbelt/policy.yaml", "version: 1\ndefault: deny")
	w.write("other/.mcp-seatbelt/policy.yaml", "version: 1\ndefault: warn")
	w.write("broken/.mcp-seatbelt/policy.yaml", "version: 1\ndefalt: warn")
	calls := w.write("calls.jsonl", `{"tool":"t"} {"tool":"t","project":"~/other"} {"tool":"t","project":"~/bare"} {"tool":"t","project":"~/broken"}`)
	if got := w.verdicts(calls); got != "deny warn allow deny" {
		t.Errorf("got %q", got)
	}
	if got := w.verdicts(calls, "-p", "~/.seatbelt/policy.yaml"); got != "allow allow allow allow" {
		t.Errorf("with a named policy, got %q", got)
	}
}

func TestASuggestionCanGoStraightToAPolicyInForce(t *testing.T) {
	t.Parallel()
	for _, name := range []string{".seatbelt/policy.yaml", "project/.mcp-seatbelt/policy.yaml"} {
		w := newWorld(t)
		out, err := os.Create(w.write(name, ""))
		must(t, err)
		cmd := w.command("seatbelt", "suggest", w.write("calls.jsonl", `{"tool":"deploy"}`))
		cmd.Stdout = out
		must(t, cmd.Run())
		must(t, out.Close())
		wantText(t, w.read(name), "match: deploy")
		w.run(0, "check")
	}
}
