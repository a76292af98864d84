//go:build unix

package main_test

import (
	"io"
	"os"
	"os/exec"
	"runtime"
	"strings"
	"syscall"
	"testing"
)

func TestServerKeepsItsEnvironmentStderrAndStatus(t *testing.T) {
	t.Parallel()
	w := newWorld(t).policy(allowAll + "evaluator: opa\nbaseUrl: http://127.0.0.1:1/v1/data/a\napiKey: ${FLEET_KEY}")
	w.vars = append(w.vars, "KEPT=a b", "SAFENODE_API_KEY=one", "FLEET_KEY=two", "SEATBELT_TOKEN=three")
	stdout, stderr := w.run(3, "wrap", "--", "sh", "-c", `echo "$KEPT|$SAFENODE_API_KEY|$FLEET_KEY|$SEATBELT_TOKEN|$1" >&2; exit 3`, "sh", "--help")
	if stdout != "" || stderr != "a b||||--help\n" {
		t.Errorf("got %q and %q", stdout, stderr)
	}
	w.run(128+9, "wrap", "--", "sh", "-c", "kill -9 $$")
}

func alive(pid string) bool {
	state, err := exec.Command("ps", "-o", "stat=", "-p", pid).Output()
	return err == nil && !strings.HasPrefix(strings.TrimSpace(string(state)), "Z")
}

func TestTheWholeTreeEnds(t *testing.T) {
	t.Parallel()
	// Every process ignores SIGTERM and the end of its input.
	const stubborn = `trap '' TERM; sleep 600 & echo $$ $! >>pids; `
	for name, c := range map[string]struct {
		script string
		end    func(*process) error
	}{
		"end of input":    {stubborn + "set -m; sleep 600 & echo $! >>pids; touch ready; wait", func(p *process) error { return p.Close() }},
		"SIGINT":          {stubborn + "set -m; sleep 600 & echo $! >>pids; touch ready; wait", func(p *process) error { return p.cmd.Process.Signal(os.Interrupt) }},
		"SIGTERM":         {stubborn + "touch ready; wait", func(p *process) error { return p.cmd.Process.Signal(syscall.SIGTERM) }},
		"the server ends": {stubborn + "touch ready", func(*process) error { return nil }},
		"the client stops reading": {
			stubborn + `touch ready; while sleep 0.1; do echo '{"jsonrpc":"2.0","method":"tick"}'; done`,
			func(p *process) error { return p.source.(io.Closer).Close() },
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			w := newWorld(t).policy(allowAll)
			client := w.start("wrap", "--", "bash", "-c", c.script)
			eventually(t, "the server", func() bool { _, err := os.Stat(w.project + "/ready"); return err == nil })
			must(t, c.end(client))
			if code := client.wait(); code < 0 {
				t.Fatal("seatbelt did not end by itself")
			}
			for pid := range strings.FieldsSeq(w.read("project/pids")) {
				eventually(t, "the end of process "+pid, func() bool { return !alive(pid) })
			}
		})
	}
}

func TestKillingSeatbeltEndsTheServer(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("only Linux tells a child that its parent has died")
	}
	t.Parallel()
	w := newWorld(t).policy(allowAll)
	client := w.start("wrap", "--", "sh", "-c", "echo $$ >pid; exec sleep 600")
	eventually(t, "the server", func() bool { return w.read("project/pid") != "" })
	must(t, client.cmd.Process.Kill())
	eventually(t, "its end", func() bool { return !alive(strings.TrimSpace(w.read("project/pid"))) })
}

func TestAClientThatStopsReadingLosesNothing(t *testing.T) {
	t.Parallel()
	client, server := newWorld(t).policy(allowAll).wrap()
	const calls = 8
	text := strings.Repeat("x", 1<<20)
	for id := range calls {
		client.send(toolCall(id, "get", "{}"))
		server.next()
	}
	go func() {
		for id := range calls {
			_, _ = io.WriteString(server, textResult(id, text)+"\n") // the client checks
		}
	}()
	eventually(t, "the notice", func() bool { return strings.Contains(client.stderr.String(), "the client has read nothing") })
	for id := range calls {
		client.expect(textResult(id, text))
	}
}
