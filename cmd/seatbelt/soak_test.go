//go:build linux

package main_test

import (
	"bytes"
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"syscall"
	"testing"
)

var soakCalls = flag.Int("soak", 10_000, "how many calls TestSoak makes")

// TestSoak sends mixed calls through a gateway while its policy is reloaded,
// calls are cancelled and a server crashes.
func TestSoak(t *testing.T) {
	t.Parallel()
	policy := func(n int) string {
		return redacting + fmt.Sprintf(`onToolChange: ask
servers:
- {name: steady, command: toyserver, args: [received]}
- {name: shaky, command: sh, args: [-c, 'echo $$ >pid; exec toyserver received']}
rules:
- {match: write_file, when: {path: {equals: denied}}, action: deny, reason: Version %d.}
- {match: write_file, when: {path: {equals: asked}}, action: ask}
- {match: write_file, when: {path: {equals: warned}}, action: warn, mark: written}
- {match: read_file, when: {path: {equals: limited}}, after: written, action: allow, limit: {calls: 50, per: 1s}}
`, n)
	}
	w := newWorld(t).policy(policy(0))
	client := w.start("gateway", "--non-interactive")
	client.send(`{"jsonrpc":"2.0","id":0,"method":"initialize","params":{"protocolVersion":"2025-11-25","capabilities":{},"clientInfo":{"name":"soak","version":"1"}}}`)
	client.next()
	client.send(`{"jsonrpc":"2.0","method":"notifications/initialized"}` + "\n" + `{"jsonrpc":"2.0","id":0,"method":"tools/list"}`)
	client.next()

	const batch, checks = 50, 10
	r := rand.New(rand.NewPCG(1, 1))
	var early usage
	for first := 1; first <= *soakCalls; first += batch {
		var lines strings.Builder
		awaited := map[string]bool{}
		for id := first; id < first+batch; id++ {
			tool := []string{"steady", "shaky"}[r.IntN(2)] + []string{"__read_file", "__write_file"}[r.IntN(2)]
			path := []string{"denied", "asked", "warned", "limited", "src/a.go", githubToken}[r.IntN(6)]
			lines.WriteString(toolCall(id, tool, fmt.Sprintf(`{"path":%q,"n":%d}`, path, id)) + "\n")
			if r.IntN(10) == 0 {
				lines.WriteString(cancellation(id) + "\n")
			} else {
				awaited[strconv.Itoa(id)] = true
			}
		}
		client.send(lines.String())
		if first%2000 == 1 {
			w.policy(policy(first))
		}
		if pid, err := strconv.Atoi(strings.TrimSpace(w.read("project/pid"))); first%5000 == 2501 && err == nil {
			must(t, os.Remove(filepath.Join(w.project, "pid")))
			must(t, syscall.Kill(pid, syscall.SIGKILL))
		}
		for len(awaited) > 0 {
			delete(awaited, string(parse(t, client.next()).Get("id").Raw()))
		}
		if done := first + batch - 1; done%(*soakCalls/checks) == 0 {
			now := usageOf(t, client.cmd.Process.Pid)
			t.Logf("after %d calls: %+v", done, now)
			if early == (usage{}) {
				early = now
			}
			if now.Descriptors > early.Descriptors+10 || now.ResidentKiB > 2*early.ResidentKiB+20<<10 {
				t.Fatalf("it grew from %+v to %+v", early, now)
			}
		}
	}
	w.run(0, "verify-log")
	wantAllLogged(w)

	must(t, client.cmd.Process.Signal(syscall.SIGQUIT)) // to have its goroutines listed
	client.wait()
	goroutines := len(regexp.MustCompile(`(?m)^goroutine \d+`).FindAllString(client.stderr.String(), -1))
	if t.Logf("%d goroutines at the end", goroutines); goroutines == 0 || goroutines > 80 {
		t.Errorf("%d goroutines at the end", goroutines)
	}
}

type usage struct{ Descriptors, ResidentKiB int }

func usageOf(t *testing.T, pid int) (u usage) {
	descriptors, err := os.ReadDir(fmt.Sprintf("/proc/%d/fd", pid))
	must(t, err)
	status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", pid))
	must(t, err)
	_, rest, _ := strings.Cut(string(status), "VmRSS:")
	_, err = fmt.Sscan(rest, &u.ResidentKiB)
	must(t, err)
	u.Descriptors = len(descriptors)
	return u
}

// wantAllLogged demands that each call a server saw, it saw once, and that the log has it as forwarded.
func wantAllLogged(w *world) {
	numbers := func(pattern, marker string) (found []string) {
		paths, _ := filepath.Glob(pattern)
		for _, path := range paths {
			data, err := os.ReadFile(path)
			must(w.t, err)
			for line := range bytes.Lines(data) {
				if _, rest, ok := bytes.Cut(line, []byte(`"n":`)); ok && bytes.Contains(line, []byte(marker)) {
					found = append(found, string(rest[:bytes.IndexByte(rest, '}')]))
				}
			}
		}
		return found
	}
	received := numbers(filepath.Join(w.project, "received"), "tools/call")
	logged := map[string]bool{}
	for _, n := range numbers(filepath.Join(w.home, ".seatbelt", "audit.jsonl*"), `"forwarded":true`) {
		logged[n] = true
	}
	for _, n := range received {
		if !logged[n] {
			w.t.Fatalf("call %s reached a server twice, or without a record", n)
		}
		delete(logged, n)
	}
	if w.t.Logf("the servers saw %d calls", len(received)); len(received) < *soakCalls/10 {
		w.t.Error("too few calls reached the servers to tell")
	}
}
