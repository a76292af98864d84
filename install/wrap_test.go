package install

import (
	"path/filepath"
	"testing"

	"github.com/seatbelt/seatbelt/install/clients"
)

// TestEntries gives the exact text of an entry once installed, and then once
// uninstalled with no record to go by.
func TestEntries(t *testing.T) {
	t.Parallel()
	const seatbelt = `"command": "/my bin/seatbelt"`
	const sandboxed, socket = `{"command": "x", "sandboxEnabled": true}`, `{"url": "unix:///run/a.sock#/mcp", "headers": {"X-Key": "k"}}`
	const oddHeader = `{"url": "https://a.invalid", "headers": {"Key(1)": "k"}}`
	for _, c := range []struct{ client, policy, entry, installed, uninstalled string }{
		{"cursor", "", `{"command":"x","args":["a"]}`, `{"command":"/my bin/seatbelt","args":["wrap","--server-label","a","--","x","a"]}`, ""},
		{"cursor", "", "{\"command\": \"x\", \"args\": [\n\t// why\n\t\"a\",\n]}",
			"{" + seatbelt + ", \"args\": [\n\t\"wrap\",\n\t\"--server-label\",\n\t\"a\",\n\t\"--\",\n\t\"x\",\n\t// why\n\t\"a\",\n]}", ""},
		{"cursor", "", `{"command": "uv run", "args": ["a"]}`,
			`{` + seatbelt + `, "args": ["wrap", "--server-label", "a", "--", "uv", "run", "a"]}`, `{"command": "uv", "args": ["run", "a"]}`},
		{"cursor", "", `{"command": "'/a b/c'"}`,
			`{` + seatbelt + `, "args": ["wrap", "--server-label", "a", "--", "/a b/c"]}`, `{"command": "\"/a b/c\"", "args": []}`},
		{"claude-code", "", `{"command": "/a b/c", "args": []}`, `{` + seatbelt + `, "args": ["wrap", "--server-label", "a", "--", "/a b/c"]}`, ""},
		{"cursor", "", `{"command": "seatbelt-docs", "args": ["gateway"]}`,
			`{` + seatbelt + `, "args": ["wrap", "--server-label", "a", "--", "seatbelt-docs", "gateway"]}`, ""},
		{"cursor", "", `{"command": "/old/seatbelt_v1.2_linux", "args": ["wrap", "--", "x"]}`,
			`{` + seatbelt + `, "args": ["wrap", "--", "x"]}`, `{"command": "x", "args": []}`},
		{"cursor", "", "{\"command\": \"caf\xe9\", \"args\": []}", `{` + seatbelt + `, "args": ["wrap", "--server-label", "a", "--", "caf` + "\xe9" + `"]}`, ""},

		// What would stop working is left alone.
		{"cursor", "", sandboxed, sandboxed, ""},
		{"cursor", "", socket, socket, ""},
		{"cursor", "", oddHeader, oddHeader, ""},

		// What was written by hand keeps its flags.
		{"cursor", "", `{"command": "seatbelt wrap --non-interactive -- x"}`,
			`{` + seatbelt + `, "args": ["wrap", "--non-interactive", "--", "x"]}`, `{"command": "x", "args": []}`},
		{"cursor", "/new", `{"command": "C:\\bin\\Seatbelt.exe", "args": ["wrap", "-p", "old", "x", "y"]}`,
			`{` + seatbelt + `, "args": ["wrap", "-p", "/new", "x", "y"]}`, `{"command": "x", "args": ["y"]}`},
		{"cursor", "/new", `{"command": "seatbelt", "args": ["wrap", "--", "seatbelt", "wrap", "--", "x"]}`,
			`{` + seatbelt + `, "args": ["wrap", "--policy", "/new", "--", "seatbelt", "wrap", "--", "x"]}`, `{"command": "x", "args": []}`},
		{"cursor", "/new", `{"command": "seatbelt", "args": ["gateway", "--config=mine"]}`,
			`{` + seatbelt + `, "args": ["gateway", "--config=mine"]}`, `{` + seatbelt + `, "args": ["gateway", "--config=mine"]}`},

		{"cursor", "", `{"url": "https://a.invalid/abcdefgh", "headers": {"X-Key": "k"}}`,
			`{` + seatbelt + `, "args": ["wrap", "--server-label", "a", "--url-env", "SEATBELT_URL", "--header-env", "X-Key=SEATBELT_HEADER_X_KEY"], ` +
				`"env": {"SEATBELT_HEADER_X_KEY": "k", "SEATBELT_URL": "https://a.invalid/abcdefgh"}}`, ""},
		{"claude-code", "", `{"type": "sse", "url": "https://a.invalid/s/secretword", "headers": {"X-Key": "k"}}`,
			`{"type": "stdio", ` + seatbelt + `, "args": ["wrap", "--server-label", "a", "--url-env", "SEATBELT_URL", "--header-env", "X-Key=SEATBELT_HEADER_X_KEY"], ` +
				`"env": {"SEATBELT_HEADER_X_KEY": "k", "SEATBELT_URL": "https://a.invalid/s/secretword", "SEATBELT_REMOTE_TYPE": "sse"}}`, ""},
	} {
		m := inMemory{t, clients.File{Client: named(c.client), Path: filepath.Join(t.TempDir(), "mcp.json")}, Options{Policy: c.policy}}
		config := func(entry string) []byte { return []byte(`{"mcpServers": {"a": ` + entry + `}}`) }
		installed := m.install(m.state(state{text: config(c.entry)}, unedited)).new
		m.same("install", installed.text, config(c.installed))
		installed.record = record{}
		plan, err := uninstall(installed)
		if err != nil {
			t.Fatal(err)
		}
		if c.uninstalled == "" {
			c.uninstalled = c.entry
		}
		m.same("uninstall", plan.new.text, config(c.uninstalled))
	}
}
