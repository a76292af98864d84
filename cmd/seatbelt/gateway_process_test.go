//go:build unix

package main_test

import (
	"fmt"
	"strconv"
	"strings"
	"syscall"
	"testing"
)

func TestGatewayLosesNothingToADeadOrFrozenServer(t *testing.T) {
	t.Parallel()
	for _, signal := range []syscall.Signal{syscall.SIGKILL, syscall.SIGSTOP} {
		t.Run(signal.String(), func(t *testing.T) {
			t.Parallel()
			server := func(name string) string {
				return serverEntry(name, "sh", "-c", `sleep 600 >/dev/null & echo $$ $! >>../$0.pids; exec toyserver ../$0.got`, name)
			}
			w := newWorld(t).policy(allowAll + "servers:\n" + server("victim") + server("a") + server("b"))
			client := w.start("gateway")
			client.send(gatewayHandshake)
			client.next()
			victim, err := strconv.Atoi(strings.Fields(w.read("victim.pids"))[0])
			must(t, err)

			const calls = 900
			sent := make(chan struct{})
			go func() {
				defer close(sent)
				for id := range calls {
					arguments := fmt.Sprintf(`{"pad":"%*s"}`, id*7, "")
					if _, err := fmt.Fprintln(client, toolCall(id, []string{"victim", "a", "b"}[id%3]+"__read_file", arguments)); err != nil {
						t.Error(err)
					}
				}
			}()
			answered, healthy := map[int]bool{}, 0
			take := func() {
				reply := parse(t, client.next())
				id, isReply := reply.Get("id").Float()
				if !isReply {
					return
				}
				if answered[int(id)] {
					t.Fatalf("two replies to %v", id)
				}
				if answered[int(id)] = true; len(answered) == 30 {
					must(t, syscall.Kill(victim, signal))
				}
				if text := string(reply.Raw()); int(id)%3 != 0 {
					healthy++
					wantText(t, text, "ran read_file")
				} else if !strings.Contains(text, "ran read_file") {
					wantText(t, text, `"isError":true`, "victim")
				}
			}
			for healthy < calls*2/3 {
				take()
			}
			<-sent
			must(t, client.cmd.Process.Signal(syscall.SIGTERM))
			for len(answered) < calls {
				take()
			}
			client.wait()

			if entries := len(w.entries()); entries != calls {
				t.Errorf("%d calls are recorded, want %d", entries, calls)
			}
			seen := map[string]bool{}
			for line := range strings.Lines(w.read("victim.got")) {
				if seen[line] && strings.Contains(line, "tools/call") {
					t.Errorf("sent twice: %.100s", line)
				}
				seen[line] = true
			}
			for pid := range strings.FieldsSeq(w.read("victim.pids") + w.read("a.pids") + w.read("b.pids")) {
				eventually(t, "the end of process "+pid, func() bool { return !alive(pid) })
			}
		})
	}
}

func TestGatewayKeepsSecretsFromOtherServers(t *testing.T) {
	t.Parallel()
	w := newWorld(t).policy(allowAll)
	w.vars = append(w.vars, "FAR_TOKEN=for-far", "SAFENODE_API_KEY=for-seatbelt", "PLAIN=for-all")
	servers := w.write("mcp.json", `{"mcpServers":{
		"near": {"command":"sh","args":["-c","env >../env; exec toyserver"],"env":{"OWN":"for-near"}},
		"far":  {"type":"http","url":"http://127.0.0.1:1/mcp","headers":{"Authorization":"Bearer ${FAR_TOKEN}"}}}}`)
	client := w.start("gateway", "--servers", servers)
	client.send(gatewayHandshake)
	wantText(t, client.next(), `"result"`)
	env := w.read("env")
	wantText(t, env, "OWN=for-near", "PLAIN=for-all")
	if strings.Contains(env, "for-far") || strings.Contains(env, "for-seatbelt") {
		t.Errorf("the server inherited a secret:\n%s", env)
	}
}

func TestGatewayThatStartsItself(t *testing.T) {
	t.Parallel()
	w := newWorld(t).policy(allowAll + "servers:\n" + serverEntry("loop", "sh", "-c", "exec seatbelt gateway"))
	client := w.start("gateway")
	if code := client.wait(); code != 2 {
		t.Errorf("exit code %d, want 2", code)
	}
	wantText(t, client.stderr.String(), "starts the gateway for that same file; take its entry out", `no server could start: server "loop" has stopped`)
}
