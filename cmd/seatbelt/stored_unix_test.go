//go:build unix

package main_test

import (
	"os"
	"path/filepath"
	"testing"
)

// Each folder in testdata/stored is a home that a release left, and is never
// edited. Besides the formats, this holds still the digests that tie approvals
// and pins to their rules and servers.
func TestStoredHomesStillOpen(t *testing.T) {
	t.Parallel()
	homes, err := os.ReadDir("testdata/stored")
	must(t, err)
	for _, home := range homes {
		t.Run(home.Name(), func(t *testing.T) {
			w := newWorld(t)
			must(t, os.CopyFS(w.home, os.DirFS(filepath.Join("testdata/stored", home.Name()))))
			w.project, w.vars = w.home, append(w.vars, "MORE=Changed")
			listed, _ := w.run(0, "log")
			wantText(t, listed, "ask-allow", "Buy rope", "wipe")

			client := w.start("wrap", "--non-interactive", "--server-label", "notes", "--", "sh", "server.sh")
			client.send(`{"jsonrpc":"2.0","id":1,"method":"tools/list"}`)
			client.next()
			client.send(toolCall(2, "add_note", `{"text":"Fix the sail"}`))
			wantText(t, client.next(), `"text":"done"`)
			client.send(toolCall(3, "count_notes", "{}"))
			wantText(t, client.next(), `"isError":true`, "has changed since it was pinned")

			verified, _ := w.run(0, "verify-log", "--checkpoint", "checkpoint.txt")
			wantText(t, verified, "4 entries")
		})
	}
}
