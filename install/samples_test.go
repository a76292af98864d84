package install

import (
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/seatbelt/seatbelt/install/clients"
	"github.com/seatbelt/seatbelt/redact"
	"github.com/seatbelt/seatbelt/schema"
)

func TestSamples(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		client, name, standings string
		holds                   []string // parts of the installed file
		lost                    []string // parts of the sample that uninstall does not bring back, each with what it brings
	}{
		{"cursor", "comments-trailing-commas", "jotter guarded, tidepool guarded", []string{`"--", "tidepool-mcp" /* none yet */ ],`}, nil},
		{"cursor", "command-line-in-command", "Lantern Docs guarded, kiln guarded, pantry guarded, sketchpad guarded", []string{
			`"--", "env", "PANTRY_KEY=FAKE-KEY-0001", "pantry-mcp", "--dir", "/Users/marit/My Recipes"]`,
			`"--", "/Applications/Sketch Pad.app/Contents/MacOS/sketchpad-mcp", "--stdio"]`}, nil},
		{"cursor", "remote-entries", "tickets unguarded, metrics guarded, moodboard unguarded, scratch guarded", []string{
			`"--header-env", "X-Api-Key=SEATBELT_HEADER_X_API_KEY"]`, `"SEATBELT_HEADER_AUTHORIZATION": "Bearer ${env:METRICS_TOKEN}"`}, nil},
		{"cursor", "empty-file", "", nil, nil},
		{"claude-desktop", "no-mcpservers", "", nil, nil},
		{"claude-desktop", "bom-crlf", "stockroom guarded", []string{`"O\u0027Dell"` + "\r\n"}, []string{clients.BOM, ""}},
		{"claude-code", "user-projects-big-integers", "jotter guarded, jotter guarded, tickets unguarded, burrow guarded", []string{
			`"decoy": { "command": "not-a-server" }`, "18446744073709551617", `\ud83d"`, "1.50"}, nil},
		{"claude-code", "project-variables-remote", "ledger guarded, handbook guarded, payroll unguarded, events unguarded, forgot-type unguarded", []string{
			`"--", "${LEDGER_BIN:-ledger-mcp}", "--root"`, `"SEATBELT_URL": "${HANDBOOK_URL:-https://handbook.invalid}/mcp"`, `"alwaysLoad": true`}, nil},
		{"claude-code", "project-rewrap-duplicate-key", "jotter guarded, car-parts guarded, abacus guarded", []string{
			`"args": ["wrap", "--server-label", "jotter", "--", "jotter-mcp", "--added-by-hand-later"]`, `"args": ["--v1"]`, `"abacus-mcp", "--v2"]`},
			[]string{"/opt/homebrew/Cellar/seatbelt/0.0.1/bin/seatbelt", "jotter-mcp", `"wrap", "--server-label", "jotter", "--", "jotter-mcp", `, ""}},
	} {
		t.Run(c.client+"-"+c.name, func(t *testing.T) {
			t.Parallel()
			original := sample(t, c.client+"-"+c.name)
			u := newUser(t, c.client, original)
			u.env.Vars = []string{"PATH=" + filepath.Dir(u.env.Executable)}
			if strings.HasPrefix(c.name, "project") {
				u.file, _ = u.file.Client.Shared(filepath.Join(u.env.UserHome, "project"))
				u.write(u.file.Path, original)
			}
			plan := u.install(Options{})
			installed := u.text()
			if got := u.standings(); got != c.standings {
				t.Errorf("got %q, want %q", got, c.standings)
			}
			comments := regexp.MustCompile(`(?m)(^| )(// .*|/\* .* \*/)`).FindAllString(original, -1)
			for _, part := range slices.Concat(c.holds, comments) {
				if !strings.Contains(installed, part) {
					t.Errorf("no %s in\n%s", part, installed)
				}
			}
			if u.file.Project != "" && strings.Contains(installed, u.env.UserHome) {
				t.Errorf("a personal path in\n%s", installed)
			}
			if strings.Contains(original, "\r\n") && strings.Count(installed, "\n") != strings.Count(installed, "\r\n") {
				t.Errorf("mixed line endings in %q", installed)
			}
			if c.standings == "" && (installed != original || exists(u.env.Home())) {
				t.Error("something was written")
			}
			r := redact.New(schema.Redact{})
			printed, _ := plan.Print(r)
			if shown := strings.Join(plan.Diff(r), "\n") + string(printed); strings.Contains(shown, "FAKE-") {
				t.Errorf("a secret in\n%s", shown)
			}
			if u.install(Options{}).Changed() {
				t.Error("a second install changed the file")
			}
			u.uninstall()
			u.want(strings.NewReplacer(c.lost...).Replace(original))

			before, err := read(u.env, u.file)
			u.must(err)
			u.install(Options{Remote: true})
			u.must(os.RemoveAll(u.env.Home()))
			u.uninstall()
			after, err := read(u.env, u.file)
			u.must(err)
			if !maps.Equal(meaning(before), meaning(after)) || strings.Contains(u.text(), `"wrap"`) {
				t.Errorf("without its record, uninstall left\n%s", u.text())
			}
		})
	}
}

func TestUnreadableConfigsAreNeverWritten(t *testing.T) {
	t.Parallel()
	for _, c := range []struct{ client, text, message string }{
		{"cursor", sample(t, "cursor-missing-comma"), "mcp.json:7:5: invalid JSON: a comma or closing bracket is missing"},
		{"cursor", `{"mcpServers": {"a": {"command": "x"`, "still open"},
		{"cursor", `{"mcpServers": {"a": {"command": "C:\Users\x"}}}`, `mcp.json:1:34: invalid JSON: text needs double quotes around it, and each \ in it written as \\`},
		{"cursor", `{"mcpServers": [{"command": "x"}]}`, `"mcpServers" must be an object`},
		{"cursor", `[]`, "must hold a JSON object"},
		{"cursor", "\xff\xfe{\x00}\x00", "save it as UTF-8"},
		{"claude-code", "{\n\"mcpServers\": {\"a\": {\"command\": \"x\"},}}", ".claude.json:2:37: Claude Code does not read a file with a comment or trailing comma"},
	} {
		newUser(t, c.client, c.text).refused(Options{}, c.message)
	}
}

func TestMasking(t *testing.T) {
	t.Parallel()
	m := newMasker(redact.New(schema.Redact{}))
	for _, entry := range []string{
		`{"command": "x --token hush"}`,
		`{"command": "env A_B=\"very hush\" x"}`,
		`{"args": ["-e", "PLAIN=hush", "--api-key=hush", "--password", "hush", "--header", "X-Thing: hush", "sh -c 'PLAIN=hush x'"]}`,
		`{"args": ["postgres://me:hush@db/x", "https://a.invalid/?k=hush", "https://a.invalid/s/hush01234567/mcp", ["hush"]]}`,
		`{"url": "https://hush@a.invalid/", "headers": {"A": "hush"}, "auth": {"B": ["hush"]}, "apiKey": "hush"}`,
		"{\"env\": {\"A\": \"${A:-hush}\", // \"B\": \"hush\"\n /* hush */}}",
		`"hush"`,
	} {
		if shown := string(m.entry([]byte(entry))); shown == "" || strings.Contains(shown, "hush") {
			t.Errorf("%s is shown as %s", entry, shown)
		}
	}
	plain := `{"type": "stdio", "command": "npx", "args": ["-y", "--dir=/a b", "https://a.invalid/mcp"], "env": {"A": "${A}"}, "timeout": 5}`
	if shown := string(m.entry([]byte(plain))); shown != plain {
		t.Errorf("got %s", shown)
	}
}
