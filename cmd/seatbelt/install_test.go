package main_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/mark3labs/mcp-go/mcp"
	"github.com/mark3labs/mcp-go/server"

	"github.com/seatbelt/seatbelt/schema/jsontree"
)

const cursorConfig = ".cursor/mcp.json"

// launch starts an entry of a config as Claude Desktop would: in the root
// folder, with a short list of variables and those of the entry.
func (w *world) launch(config, name string) *process {
	w.t.Helper()
	entry := parse(w.t, w.read(config)).Get("mcpServers").Get(name)
	if !sameBinary(entry.Get("command").Text()) {
		w.t.Fatalf("%s does not run seatbelt", entry.Raw())
	}
	client := &world{t: w.t, home: w.home, project: string(filepath.Separator), vars: scratchVars(w.home)}
	for key, value := range entry.Get("env").Members() {
		client.vars = append(client.vars, key.Text()+"="+value.Text())
	}
	var args []string
	for arg := range entry.Get("args").Items() {
		args = append(args, arg.Text())
	}
	p := client.start(args...)
	p.send(`{"jsonrpc":"2.0","id":0,"method":"initialize","params":{"protocolVersion":"2025-11-25","capabilities":{},"clientInfo":{"name":"test","version":"1"}}}`)
	wantText(w.t, p.next(), `"serverInfo"`)
	p.send(`{"jsonrpc":"2.0","method":"notifications/initialized"}`)
	return p
}

func sameBinary(path string) bool {
	a, errA := os.Stat(path)
	b, errB := os.Stat(binary)
	return errA == nil && errB == nil && os.SameFile(a, b)
}

func TestInstalledEntriesRun(t *testing.T) {
	t.Parallel()
	for entry, flags := range map[string][]string{"-toy": nil, "seatbelt": {"--gateway"}} {
		w := newWorld(t).policy("version: 1\nrules: [{server: -toy, match: read_file, action: allow}]")
		w.write("mcp.json", fmt.Sprintf(`{"mcpServers": {"-toy": {"command": "toyserver", "args": [%s]}}}`, jsontree.Quote(filepath.Join(w.home, "received"))))
		w.run(0, append([]string{"install", "--client-config", "~/mcp.json"}, flags...)...)
		stdout, _ := w.run(0, "status")
		wantText(t, stdout, "not yet started")

		client := w.launch("mcp.json", entry)
		client.send(toolCall(1, "write_file", `{"path":"a"}`))
		toolError(t, client.next(), 1)
		client.send(toolCall(2, "read_file", `{"path":"a"}`))
		wantText(t, client.next(), "ran read_file")
		if strings.Contains(w.read("received"), "write_file") {
			t.Error("the denied call reached the server")
		}
		stdout, _ = w.run(0, "status", "--strict")
		wantText(t, stdout, "last started ")
	}
}

func TestInstalledRemoteEntryKeepsItsCredentials(t *testing.T) {
	t.Parallel()
	tools := server.NewMCPServer("remote", "1")
	tools.AddTool(mcp.NewTool("read_file"), nil)
	handler := server.NewStreamableHTTPServer(tools)
	remote := httptest.NewServer(http.HandlerFunc(func(rw http.ResponseWriter, r *http.Request) {
		if r.Header.Get("X-Api-Key") != "hush" || r.URL.Query().Get("k") != "hush" {
			http.Error(rw, "who are you?", http.StatusForbidden)
			return
		}
		handler.ServeHTTP(rw, r)
	}))
	t.Cleanup(remote.Close)
	w := newWorld(t)
	w.write(cursorConfig, fmt.Sprintf(`{"mcpServers": {"far": {"url": "%s/mcp?k=hush", "headers": {"X-Api-Key": "hush"}}}}`, remote.URL))
	stdout, _ := w.run(0, "install")
	client := w.launch(cursorConfig, "far")
	client.send(`{"jsonrpc":"2.0","id":1,"method":"tools/list"}`)
	wantText(t, client.next(), `"read_file"`)
	if shown := stdout + strings.Join(client.cmd.Args, " "); strings.Contains(shown, "hush") {
		t.Errorf("a secret in %s", shown)
	}
}

func TestInstallWaitsForClaudeDesktopToQuit(t *testing.T) {
	t.Parallel()
	if runtime.GOOS != "linux" {
		t.Skip("only on Linux is the stand-in kept from other tests, by its home")
	}
	const config, text = ".config/Claude/claude_desktop_config.json", `{"mcpServers": {"a": {"command": "x"}}}`
	w := newWorld(t)
	w.write(config, text)
	w.write(cursorConfig, text)
	app := filepath.Join(w.home, "claude-desktop")
	must(t, os.Symlink(binary, app))
	desktop := w.command(app, "wrap", "--", "toyserver")
	stdin, err := desktop.StdinPipe()
	must(t, err)
	must(t, desktop.Start())
	t.Cleanup(func() { _ = stdin.Close() })
	eventually(t, "the stand-in", func() bool { _, err := os.Stat(filepath.Join(w.home, ".seatbelt", "starts")); return err == nil })

	_, stderr := w.run(2, "install")
	wantText(t, stderr, "seatbelt: Claude Desktop is running, and would overwrite the edit; quit it")
	if w.read(config) != text || w.read(cursorConfig) == text {
		t.Error("only the other client's config should have changed")
	}
	must(t, stdin.Close())
	must(t, desktop.Wait())
	w.run(0, "install")
	w.run(0, "status", "--strict")
}

func TestInstallKilledWhileWriting(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	original := `{"mcpServers": {"a": {"command": "x"}}, "state": "` + strings.Repeat("x", 16<<20) + `"}`
	staged := w.write(cursorConfig, original) + ".seatbelt-new"
	install := w.command("seatbelt", "install")
	must(t, install.Start())
	ended := make(chan error, 1)
	go func() { ended <- install.Wait() }()
	for len(ended) == 0 {
		if _, err := os.Stat(staged); err == nil {
			_ = install.Process.Kill() // it may just have ended
		}
	}
	left := w.read(cursorConfig)
	w.run(0, "install")
	if installed := w.read(cursorConfig); left != original && left != installed || w.read(cursorConfig+".seatbelt-new") != "" {
		t.Fatalf("the kill left %d bytes, or a staged file stays", len(left))
	}
	if w.run(0, "uninstall"); w.read(cursorConfig) != original {
		t.Error("uninstall did not restore the config")
	}
}
