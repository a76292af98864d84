//go:build interop

package main_test

import (
	"path/filepath"
	"strings"
	"testing"
)

func TestInteropFilesystemExampleFitsTheRealServer(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	check := func(status int, policy string) string {
		out, _ := w.run(status, append([]string{"check", "-p", policy, "--"}, npmServer(t, "filesystem", w.project)...)...)
		return out
	}
	example, err := filepath.Abs("../../examples/filesystem/policy.yaml")
	must(t, err)
	out := check(0, example)
	wantText(t, out, "write_file", "No problems.")
	for line := range strings.Lines(out) {
		if strings.HasPrefix(line, "  ") && !strings.Contains(line, " allow") {
			t.Errorf("no rule allows this tool: %s", line)
		}
	}
	misspelt := w.write("misspelt.yaml", "version: 1\nrules:\n- {match: write_fiel, action: deny}\n- {match: move_file, when: {sorce: {under: /etc}}, action: deny}")
	wantText(t, check(1, misspelt), `did you mean "write_file"?`, `did you mean "source"?`)
}
