package main_test

import (
	"bufio"
	"crypto/sha256"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/seatbelt/seatbelt/schema/jsontree"
)

const (
	auditPolicy = allowAll + "rules: [{match: forbidden, action: deny}]\n"
	auditLog    = ".seatbelt/audit.jsonl"
	unrecorded  = "The call cannot be recorded, so it is blocked: cannot write the audit log"
)

func TestAuditRecordsEveryCallFirst(t *testing.T) {
	t.Parallel()
	w := newWorld(t).policy(auditPolicy)
	client, server := w.wrap()
	secret, long := "ghp_"+strings.Repeat("a1B2c3", 6), strings.Repeat("long text ", 1000)
	call := toolCall(1, "echo", fmt.Sprintf(`{"note":%q,"long":%q}`, secret, long))
	client.send(call)
	server.expect(call)
	entry := w.entries()[0] // before the server has answered
	for field := range strings.FieldsSeq("v seq timestamp sessionId server tool arguments redactions decision rule reasons forwarded degraded traceId durationMs prevHash hash") {
		if !entry.Get(field).Exists() {
			t.Errorf("no %s in %s", field, entry.Raw())
		}
	}
	if text := w.read(auditLog); strings.Contains(text, secret) || strings.Contains(text, long) || entry.Get("redactions").Empty() {
		t.Errorf("not redacted and cut: %s", text)
	}
	wantText(t, entry.Get("arguments").Get("long").Text(), long[:100], "10000", fmt.Sprintf("%x", sha256.Sum256([]byte(long)))[:16])

	blocked(client, server, 2, "forbidden", `{}`)
	client.send(`{"jsonrpc":"2.0","id":3,"method":"tools/call","params":{"name":"echo","name":"forbidden"}}`)
	client.next()
	gotNothing(client.peer, server)
	entries := w.entries()
	if len(entries) != 3 {
		t.Fatal(w.read(auditLog))
	}
	wantText(t, string(entries[1].Raw()), `"tool":"forbidden"`, `"decision":"deny"`, `"forwarded":false`)
	wantText(t, string(entries[2].Raw()), `"decision":"deny"`, `"forwarded":false`, `"refused":true`)
	w.run(0, "verify-log")
}

func TestAuditSurvivesKills(t *testing.T) {
	t.Parallel()
	const proxies, killsEach = 4, 50
	w := newWorld(t).policy(auditPolicy)
	seen := filepath.Join(w.home, "seen")
	var all sync.WaitGroup
	for p := range uint64(proxies) {
		all.Go(func() {
			random := rand.New(rand.NewPCG(p, 1))
			for round := range killsEach {
				if err := callUntilKilled(w, seen, fmt.Sprint(p, "-", round), time.Duration(random.IntN(2000))*time.Microsecond); err != nil {
					t.Error(err)
					return
				}
			}
		})
	}
	all.Wait()
	w.run(0, "verify-log")
	logged, _ := w.run(0, "log", "--json")
	forwarded := map[string]bool{}
	for line := range strings.Lines(logged) {
		entry := parse(t, line)
		forwarded[entry.Get("arguments").Get("call").Text()] = entry.Get("forwarded").True()
	}
	calls := 0
	for line := range strings.Lines(w.read("seen")) {
		request, _ := jsontree.Parse([]byte(line))
		if call := request.Get("params").Get("arguments").Get("call").Text(); call != "" {
			if calls++; !forwarded[call] {
				t.Errorf("a server saw call %s, which is not in the log", call)
			}
		}
	}
	if calls < proxies*killsEach {
		t.Fatalf("the servers saw only %d calls", calls)
	}
}

// callUntilKilled floods a new proxy with calls, and kills it a while after its first answer.
func callUntilKilled(w *world, seen, name string, while time.Duration) error {
	cmd := w.command("seatbelt", "wrap", "--", "toyserver", seen)
	cmd.Stderr = new(syncBuffer) // the server shares it, so Wait waits for the server too
	stdin, _ := cmd.StdinPipe()
	stdout, _ := cmd.StdoutPipe()
	if err := cmd.Start(); err != nil {
		return err
	}
	go func() {
		for id, err := 1, error(nil); err == nil; id++ {
			_, err = fmt.Fprintln(stdin, toolCall(id, "read_file", fmt.Sprintf(`{"call":"%s-%d"}`, name, id)))
		}
	}()
	answer, err := bufio.NewReader(stdout).ReadString('\n')
	time.Sleep(while)
	_ = cmd.Process.Kill()
	_ = cmd.Wait()
	if !strings.Contains(answer, "ran read_file") {
		return fmt.Errorf("proxy %s answered %q: %w\n%s", name, answer, err, cmd.Stderr)
	}
	return nil
}

func TestAuditLogDeletedUnderAProxy(t *testing.T) {
	t.Parallel()
	w := newWorld(t).policy(auditPolicy)
	client, server := w.wrap()
	passes(client, server, 1, "echo", `{"n":1}`)
	must(t, os.Remove(filepath.Join(w.home, auditLog)))
	passes(client, server, 2, "echo", `{"n":2}`)
	wantText(t, w.read(auditLog), `"event":"gap"`, `"arguments":{"n":2}`)
	report, _ := w.run(1, "verify-log")
	wantText(t, report, "audit.jsonl:1: the log lacks entry 1: it was deleted or emptied")
}

func TestAuditLogReadOnly(t *testing.T) {
	t.Parallel()
	w := newWorld(t).policy(auditPolicy)
	client, server := w.wrap()
	passes(client, server, 1, "echo", `{"n":1}`)
	must(t, os.Chmod(filepath.Join(w.home, auditLog), 0o400))
	wantText(t, blocked(client, server, 2, "echo", `{}`), unrecorded, "make it writable")
	must(t, os.Chmod(filepath.Join(w.home, auditLog), 0o600))
	passes(client, server, 3, "echo", `{"n":3}`)
	w.run(0, "verify-log")
}

func TestLogFollow(t *testing.T) {
	t.Parallel()
	w := newWorld(t).policy(auditPolicy)
	client, server := w.wrap()
	passes(client, server, 1, "echo", `{"n":1}`)
	passes(client, server, 2, "echo", `{"n":2}`)
	follower := w.start("log", "--follow", "-n", "1")
	wantText(t, follower.next(), `toy  echo  {"n":2}`)
	passes(client, server, 3, "echo", `{"n":3}`)
	wantText(t, follower.next(), `toy  echo  {"n":3}`)
}
