//go:build interop

package main_test

import (
	"fmt"
	"path/filepath"
	"testing"

	"github.com/seatbelt/seatbelt/install/clients"
	"github.com/seatbelt/seatbelt/schema"
	"github.com/seatbelt/seatbelt/schema/jsontree"
)

// TestInteropInstall follows a new user: the starter policy, and a real server
// launched from the generated entry.
func TestInteropInstall(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	desktop, err := clients.Named("claude-desktop")
	must(t, err)
	config, err := filepath.Rel(w.home, desktop.Files(schema.Env{UserHome: w.home})[0].Path)
	must(t, err)
	command := npmServer(t, "filesystem", w.home)
	original := fmt.Sprintf(`{"mcpServers": {"files": {"command": %s, "args": [%s, %s]}}}`, jsontree.Quote(command[0]), jsontree.Quote(command[1]), jsontree.Quote(command[2]))
	w.write(config, original)
	w.run(0, "install")

	client := w.launch(config, "files")
	read := func(id int, path string) string {
		client.send(toolCall(id, "read_text_file", fmt.Sprintf(`{"path":%s}`, jsontree.Quote(path))))
		return client.next()
	}
	wantText(t, read(1, w.write("notes.txt", "buy rope")), "buy rope")
	wantText(t, toolError(t, read(2, w.write(".ssh/id_ed25519", "private")), 2), "keep-keys-private")
	toolError(t, read(3, filepath.Join(w.home, config)), 3)
	stdout, _ := w.run(0, "status", "--strict")
	wantText(t, stdout, "guarded    files  last started")
	if w.run(0, "uninstall"); w.read(config) != original {
		t.Errorf("uninstall left %s", w.read(config))
	}
}
