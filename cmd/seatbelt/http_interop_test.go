//go:build interop

package main_test

import (
	"bufio"
	"io"
	"net/http"
	"strings"
	"testing"
)

// The v2 client first tries the modern era, which this server does not speak.
func TestInteropTypeScriptClientsOverHTTP(t *testing.T) {
	t.Parallel()
	const token = "a-token-for-this-test"
	w := newWorld(t).policy(allowAll)
	w.vars = append(w.vars, "SEATBELT_TOKEN="+token)
	url := w.listen("wrap", append([]string{"--"}, npmServer(t, "everything")...)...)
	for _, sdk := range []string{"v1", "v2"} {
		output, err := w.command(program(t, "node"), interopFile(t, "http-client.mjs"), sdk, url, token).CombinedOutput()
		if err != nil || strings.Contains(string(output), token) {
			t.Fatalf("%s: %v\n%s", sdk, err, output)
		}
		wantText(t, string(output), `"errors":[]`, `"progress":[1`, "operation completed", "sampled text", "USERPROFILE")
	}
}

func TestInteropLogin(t *testing.T) {
	t.Parallel()
	w := newWorld(t).policy(allowAll)
	server := w.command(program(t, "node"), interopFile(t, "oauth-server.mjs"))
	stdout, err := server.StdoutPipe()
	must(t, err)
	server.Stderr = t.Output()
	must(t, server.Start())
	t.Cleanup(func() { _, _ = server.Process.Kill(), server.Wait() })
	url, err := bufio.NewReader(stdout).ReadString('\n')
	must(t, err)
	url = strings.TrimSpace(url)
	control := func(path string) string {
		resp, err := http.Post(strings.TrimSuffix(url, "/mcp")+path, "", nil)
		must(t, err)
		defer resp.Body.Close()
		body, err := io.ReadAll(resp.Body)
		must(t, err)
		return string(body)
	}
	client := w.start("wrap", "--url", url)
	whoami := func() string { return client.ask(toolCall(1, "whoami", "{}")) }

	wantText(t, whoami(), "it needs a login", "seatbelt login "+url)
	w.login(url)
	wantText(t, whoami(), "token 1")
	for _, want := range []string{"token 2", "token 3"} {
		control("/expire")
		wantText(t, client.ask(pingRequest), `"result":{}`)
		wantText(t, whoami(), want)
	}
	control("/revoke-all")
	wantText(t, whoami(), "its login has expired or been revoked", "seatbelt login "+url)
	w.login(url)
	wantText(t, whoami(), "token 4")
	printed, _ := w.run(0, "logout", url)
	wantText(t, printed, "and revoked its token")
	wantText(t, control("/count"), "0 tokens")
}
