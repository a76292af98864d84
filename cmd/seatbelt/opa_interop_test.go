//go:build interop

package main_test

import (
	"net"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestInteropOPA(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	examples, err := filepath.Abs("../../examples/opa")
	must(t, err)
	example, err := os.ReadFile(filepath.Join(examples, "policy.yaml"))
	must(t, err)
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	address := listener.Addr().String()
	must(t, listener.Close())
	booleans := w.write("yes.rego", "package yes\ndefault allow := false\nallow if input.context.tool_name == \"read\"\n")
	opa := w.command(program(t, "opa"), "run", "--server", "--skip-version-check", "--addr", address, filepath.Join(examples, "fleet.rego"), booleans)
	must(t, opa.Start())
	t.Cleanup(func() { _, _ = opa.Process.Kill(), opa.Wait() })
	eventually(t, "OPA", func() bool {
		conn, err := net.Dial("tcp", address)
		return err == nil && conn.Close() == nil
	})
	wrap := func(decision string) (*process, *peer) {
		policy := strings.ReplaceAll(string(example), "127.0.0.1:8181/v1/data/fleet/verdict", address+"/v1/data/"+decision)
		return w.wrap("-p", w.write(filepath.Join(decision, "policy.yaml"), policy))
	}

	client, server := wrap("fleet/verdict")
	passes(client, server, 1, "refund", `{"amount":20}`)
	wantText(t, blocked(client, server, 2, "refund", `{"amount":900}`), "OPA held this call for review", "second pair of eyes")
	wantText(t, blocked(client, server, 3, "deploy_site", `{"card":"4111 1111 1111 1111"}`), "OPA denied this call", "Card numbers", "platform team")
	wantText(t, blocked(client, server, 4, "delete_all", `{}`), "no-deletes")
	client.send(toolCall(5, "mail", `{"to":"ann@example.com"}`))
	server.answer("tools/call", `{"content":[]}`)
	wantText(t, client.next(), "[OPA warning] This call names a customer.")

	client, server = wrap("yes/allow")
	passes(client, server, 1, "read", "{}")
	wantText(t, blocked(client, server, 2, "write", "{}"), "OPA denied this call")

	client, server = wrap("fleet/verdcit")
	wantText(t, blocked(client, server, 1, "search_docs", "{}"), "OPA has no decision at this path") // though it is fail_open
}
