//go:build interop

package main_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"
)

// program returns the path of an outside program. A missing one fails the test.
func program(t *testing.T, name string) string {
	t.Helper()
	path, err := exec.LookPath(name)
	if err != nil {
		t.Fatalf("%v; .ci/run installs it", err)
	}
	return path
}

// interopFile returns the path of a file below testdata/interop, where the npm packages are.
func interopFile(t *testing.T, name string) string {
	t.Helper()
	path, err := filepath.Abs(filepath.Join("testdata", "interop", name))
	must(t, err)
	if _, err := os.Stat(path); err != nil {
		t.Fatalf("%v; .ci/run installs the npm packages", err)
	}
	return path
}

// npmServer returns the command line of a reference server: filesystem, memory or everything.
func npmServer(t *testing.T, name string, args ...string) []string {
	t.Helper()
	script := interopFile(t, "node_modules/@modelcontextprotocol/server-"+name+"/dist/index.js")
	return append([]string{program(t, "node"), script}, args...)
}
