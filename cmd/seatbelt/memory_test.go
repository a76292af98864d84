package main_test

import (
	"bytes"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
)

func TestEightProcessesShareALimit(t *testing.T) {
	t.Parallel()
	w := newWorld(t).policy(allowAll + "rules:\n- {match: send, action: allow, limit: {calls: 100, per: 1h}}")
	var calls strings.Builder
	for id := range 40 {
		calls.WriteString(toolCall(id, "send", "{}") + "\n")
	}
	var clients []*process
	for range 8 {
		clients = append(clients, w.start("wrap", "--", "toyserver", "received"))
	}
	for _, client := range clients {
		client.send(calls.String())
	}
	for _, client := range clients {
		for range 40 {
			client.next()
		}
	}
	log := w.read(".seatbelt/audit.jsonl")
	if got, logged := strings.Count(w.read("project/received"), "tools/call"), strings.Count(log, `"forwarded":true`); got != 100 || logged != 100 {
		t.Errorf("the servers got %d calls and the log has %d, want 100", got, logged)
	}
	client, server := w.wrap()
	wantText(t, blocked(client, server, 1, "send", "{}"), "The limit of 100 per 1h is reached; retry in ")
}

func TestALimitIsSharedAcrossSpellingsOfItsPolicysFolder(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.write("project/limit.yaml", allowAll+"rules:\n- {match: send, action: allow, limit: {calls: 1, per: 1h}}")
	must(t, os.Symlink(w.project, filepath.Join(w.home, "link")))
	client, server := w.wrap("-p", "limit.yaml")
	passes(client, server, 1, "send", "{}")
	client, server = w.wrap("-p", "../link/limit.yaml")
	wantText(t, blocked(client, server, 1, "send", "{}"), "The limit of 1 per 1h is reached")
}

func TestFurtherRoundsOfACallAreNotCountedAgain(t *testing.T) {
	t.Parallel()
	client, server := newWorld(t).policy(allowAll + "rules:\n- {match: send, action: allow, limit: {calls: 1, per: 1h}}").wrap()
	round := func(id int, state string) string {
		return fmt.Sprintf(`{"jsonrpc":"2.0","id":%d,"method":"tools/call","params":{"name":"send",%s"_meta":{"io.modelcontextprotocol/protocolVersion":"2026-07-28"}}}`, id, state)
	}
	client.send(round(1, ""))
	server.answer("tools/call", `{"resultType":"input_required","requestState":"s"}`)
	client.next()
	client.send(round(2, `"requestState":"made up",`))
	toolError(t, client.next(), 2)
	client.send(round(3, `"requestState":"s",`))
	server.expect(round(3, `"requestState":"s",`))
	client.send(round(4, `"requestState":"s",`))
	toolError(t, client.next(), 4)
	gotNothing(client.peer, server)
}

const dataFlow = allowAll + `rules:
- {name: leak, match: post, after: [untrusted, private], action: ask}
- {match: fetch, action: allow, mark: untrusted}
- {match: get_customer, action: allow, mark: private}
- {match: never, action: deny, mark: private}
`

func TestMarksCrossServersOfOneClient(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("the other client is a shell")
	}
	t.Parallel()
	w := newWorld(t).policy(dataFlow)
	web, webServer := w.wrap()
	chat, chatServer := w.wrap()
	passes(web, webServer, 1, "fetch", "{}")
	blocked(web, webServer, 2, "never", "{}")
	passes(chat, chatServer, 1, "post", "{}")
	passes(web, webServer, 3, "get_customer", "{}")
	wantText(t, blocked(chat, chatServer, 2, "post", "{}"), `(rule "leak")`, `The mark "untrusted" was set by fetch on toy`, `"private" was set by get_customer`)

	post := func(script string) string {
		cmd := w.command("sh", "-c", script, toolCall(1, "post", "{}"))
		cmd.Stdin, cmd.Stderr = strings.NewReader(toolCall(1, "post", "{}")+"\n"), io.Discard
		out, err := cmd.Output()
		must(t, err)
		return string(out)
	}
	wantText(t, post(`echo "$0" | seatbelt wrap -- toyserver`), "ran post")
	if runtime.GOOS == "linux" { // a script that only launches seatbelt is no client of its own
		wantText(t, post(`seatbelt wrap -- toyserver; true`), "approval")
	}
}

// damage overwrites the files that match a pattern in seatbelt's home, and returns them.
func (w *world) damage(pattern string, content []byte) []string {
	w.t.Helper()
	paths, err := filepath.Glob(filepath.Join(w.home, ".seatbelt", pattern))
	if err != nil || len(paths) == 0 {
		w.t.Fatalf("no file matches %s (%v)", pattern, err)
	}
	for _, path := range paths {
		must(w.t, os.WriteFile(path, content, 0o600))
	}
	return paths
}

func TestDamagedStateBlocksOnlyWhatDependsOnIt(t *testing.T) {
	t.Parallel()
	for _, content := range [][]byte{nil, []byte("{}"), bytes.Repeat([]byte("x"), 40)} {
		w := newWorld(t).policy(dataFlow + "- {match: send, action: allow, limit: {calls: 9, per: 1h}}")
		client, server := w.wrap()
		passes(client, server, 1, "send", "{}")
		passes(client, server, 2, "fetch", "{}")
		for pattern, tools := range map[string][]string{"limits/*": {"send"}, "marks/*": {"post", "get_customer"}} {
			path := w.damage(pattern, content)[0]
			for _, tool := range tools {
				wantText(t, blocked(client, server, 3, tool, "{}"), path+" is damaged", "delete")
			}
			passes(client, server, 4, "other", "{}")
			must(t, os.Remove(path))
			passes(client, server, 5, tools[0], "{}")
		}
	}
}
