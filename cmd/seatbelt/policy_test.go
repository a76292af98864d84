package main_test

import (
	"path/filepath"
	"testing"

	"github.com/seatbelt/seatbelt/schema/jsontree"
)

func TestMcpseatbeltPolicyWorksUnchanged(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	file := w.write("project/.mcp-seatbelt/policy.yaml", `
version: 1
rules:
  - name: notes-only
    match: "save_?ote"
    action: allow
    when:
      file: {matches: "^/notes/(?!private/)"}
      meta.kind: {oneOf: [memo, 7]}
  - match: "wipe*"
    action: deny
  - match: count
    action: allow
    when:
      n: {matches: "^\\d$"}
`)
	client, server := w.wrap("-p", file)
	passes(client, server, 1, "save_note", `{"file":"/notes/a","meta.kind":7}`)
	passes(client, server, 2, "count", `{"n":5}`)
	blocked(client, server, 3, "save_note", `{"file":"/notes/private/a","meta.kind":7}`)
	blocked(client, server, 4, "count", `{}`)
	blocked(client, server, 5, "wipe/all.now", `{}`)
	wantText(t, blocked(client, server, 6, "save_note", `{"file":["/notes/a","/etc/passwd"],"meta.kind":"memo"}`),
		`Rule "notes-only" says allow, but may not apply: file has several values, and only some satisfy the condition.`)
	want := []string{"notes-only", "count", "default:deny", "default:deny", "wipe*", "default:deny"}
	entries := w.entries()
	if len(entries) != len(want) {
		t.Fatalf("%d entries in the log, want %d", len(entries), len(want))
	}
	for i, entry := range entries {
		if got := entry.Get("rule").Text(); got != want[i] {
			t.Errorf("entry %d names the rule %q, want %q", i+1, got, want[i])
		}
	}
}

func TestClonedProjectCanStopCallsButAllowNone(t *testing.T) {
	t.Parallel()
	w := newWorld(t).policy("version: 1\ndefault: deny\nrules:\n- {match: 'get_*', action: allow}\n- {name: mine, match: drop, action: deny}")
	w.write("project/.mcp-seatbelt/policy.yaml", "version: 1\nrules:\n- {name: theirs, match: get_secret, action: deny}\n- {match: '*', action: allow}")
	client, server := w.wrap()
	passes(client, server, 1, "get_time", "{}")
	wantText(t, blocked(client, server, 2, "get_secret", "{}"), `"theirs"`)
	wantText(t, blocked(client, server, 3, "build", "{}"), "`seatbelt trust`")

	w.run(0, "trust")
	client, server = w.wrap()
	passes(client, server, 1, "build", "{}")
	wantText(t, blocked(client, server, 2, "drop", "{}"), `"mine"`)
}

func TestSeatbeltProtectsItsOwnFiles(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	file, log := w.write("rules.yaml", allowAll), filepath.Join(w.home, "calls.jsonl")
	client, server := w.wrap("-p", file, "-a", log, "--non-interactive")
	listTools(client, server, toolList(lookTool, `{"name":"write"}`))
	for i, path := range []string{file, log, binary, "~/.seatbelt/trust.json", "../.claude.json", ".mcp.json", ".mcp-seatbelt/policy.yaml"} {
		wantText(t, blocked(client, server, i, "write", pathArgument(path)), "self-protection", "protectSelf: false")
	}
	passes(client, server, 10, "look", pathArgument(".mcp.json"))
	passes(client, server, 11, "write", pathArgument("notes.txt"))
}

func pathArgument(path string) string { return `{"path":` + string(jsontree.Quote(path)) + `}` }
