//go:build interop

package main_test

import (
	"bytes"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"testing"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/seatbelt/seatbelt/schema/jsontree"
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

// A tsPlan is what the TypeScript SDK's client is to do.
type tsPlan struct {
	SDK     string           `json:"sdk"` // v1, v2-legacy or v2-modern
	Command []string         `json:"command"`
	Steps   []tsStep         `json:"steps"`
	Answers []jsontext.Value `json:"answers"` // to elicitations, in order; with none it offers no forms
	ThinkMs int              `json:"thinkMs"` // before each answer
	Roots   []string         `json:"roots"`
}

// A tsStep calls a tool, or a method of the SDK's Client such as listTools, or runs steps at once.
type tsStep struct {
	Tool      string         `json:"tool,omitzero"`
	Method    string         `json:"method,omitzero"`
	Arguments jsontext.Value `json:"arguments,omitzero"`
	Together  []tsStep       `json:"together,omitzero"`
}

// driveTS runs a plan. It returns each step's result, or {"threw": ...}, and an
// object of what the client was sent: elicited, sampled and progress.
func (w *world) driveTS(plan tsPlan) (steps []jsontree.Value, seen jsontree.Value) {
	w.t.Helper()
	input, err := json.Marshal(plan)
	must(w.t, err)
	var stderr bytes.Buffer
	cmd := w.command(program(w.t, "node"), interopFile(w.t, "client.mjs"))
	cmd.Stdin, cmd.Stderr = bytes.NewReader(input), &stderr
	out, err := cmd.Output()
	if err != nil {
		w.t.Fatalf("%v\n%s", err, &stderr)
	}
	seen = parse(w.t, string(out))
	return slices.Collect(seen.Get("steps").Items()), seen
}
