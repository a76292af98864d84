package clients

import (
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/seatbelt/seatbelt/schema"
)

func write(t *testing.T, path, text string) string {
	t.Helper()
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func TestFilesOnEachSystem(t *testing.T) {
	t.Parallel()
	home := filepath.Join(t.TempDir(), "O'Dell [x]")
	const msix, desktop = "AppData/Local/Packages/Claude_pzs8/LocalCache/Roaming", "/Claude/claude_desktop_config.json"
	write(t, filepath.Join(home, msix+desktop), "")
	write(t, filepath.Join(home, ".config/Code/User/profiles/p1/mcp.json"), "")
	for _, c := range []struct {
		goos string
		vars []string
		want []string
	}{
		{"darwin", nil, []string{"Library/Application Support" + desktop, ".claude.json", ".cursor/mcp.json", "Library/Application Support/Code/User/mcp.json"}},
		{"linux", nil, []string{".config" + desktop, ".claude.json", ".cursor/mcp.json", ".config/Code/User/mcp.json", ".config/Code/User/profiles/p1/mcp.json"}},
		{"linux", []string{"XDG_CONFIG_HOME=~/x", "CLAUDE_CONFIG_DIR=~/c"}, []string{"x" + desktop, "c/.claude.json", ".cursor/mcp.json", "x/Code/User/mcp.json"}},
		{"windows", nil, []string{"AppData/Roaming" + desktop, msix + desktop, ".claude.json", ".cursor/mcp.json", "AppData/Roaming/Code/User/mcp.json"}},
		{"windows", []string{"APPDATA=~/r", "LOCALAPPDATA=~/l"}, []string{"r" + desktop, ".claude.json", ".cursor/mcp.json", "r/Code/User/mcp.json"}},
	} {
		var got []string
		for _, client := range All() {
			for _, file := range client.files(schema.Env{UserHome: home, Vars: c.vars}, c.goos) {
				got = append(got, filepath.ToSlash(strings.TrimPrefix(file.Path, home))[1:])
			}
		}
		if diff := cmp.Diff(c.want, got); diff != "" {
			t.Errorf("%s %q: %s", c.goos, c.vars, diff)
		}
	}
}

func TestProtectedFiles(t *testing.T) {
	t.Parallel()
	home := t.TempDir()
	files := UserFiles(schema.Env{UserHome: home, Vars: []string{"CLAUDE_CONFIG_DIR=~/c"}})
	for _, name := range []string{".claude.json", "c/.claude.json", ".claude.seatbelt-servers.json", ".cursor/mcp.seatbelt-servers.json"} {
		if !slices.Contains(files, filepath.Join(home, name)) {
			t.Errorf("no %s in %q", name, files)
		}
	}
	if files := ProjectFiles(); !slices.Contains(files, ".mcp.json") || !slices.Contains(files, ".vscode/mcp.seatbelt-servers.json") {
		t.Errorf("got %q", files)
	}
}

func TestFileAt(t *testing.T) {
	t.Parallel()
	env := schema.Env{UserHome: t.TempDir()}
	for path, want := range map[string]string{
		".cursor/mcp.json": "cursor", ".cursor/mcp.seatbelt-servers.json": "cursor", "p/.cursor/mcp.json": "cursor p", "p/.mcp.json": "claude-code p",
		"p/.vscode/mcp.json": "vscode p", "x/claude_desktop_config.json": "claude-desktop", "x/.claude.json": "claude-code", "x/mcp.json": "other",
	} {
		file := FileAt(env, "~/"+path)
		if got := strings.TrimSuffix(file.Client.ID+" "+filepath.Base(file.Project), " ."); got != want {
			t.Errorf("%s: got %q, want %q", path, got, want)
		}
	}
}

func TestSplit(t *testing.T) {
	t.Parallel()
	cases := map[string][]string{
		` npx  -y a#b `:             {"npx", "-y", "a#b"},
		`x --dir="a b" '' 'c "d"'`:  {"x", "--dir=a b", "", `c "d"`},
		`"C:\Program Files\x" C:\y`: {`C:\Program Files\x`, `C:\y`},
		`x "open`:                   nil,
	}
	if runtime.GOOS != "windows" {
		cases[`x a\ b "c\"d"`] = []string{"x", "a b", `c"d`}
	}
	for line, want := range cases {
		if got, err := Split(line); !slices.Equal(got, want) || (err != nil) != (want == nil) {
			t.Errorf("%s: got %q, %v", line, got, err)
		}
	}
}

func TestReadServers(t *testing.T) {
	t.Parallel()
	home := t.TempDir()
	project := filepath.Join(home, "p")
	env := schema.Env{UserHome: home, Dir: project, Vars: []string{"TOKEN=t"}}
	for _, c := range []struct {
		name, text string
		want       []schema.Server
		skipped    []string
	}{
		{".cursor/mcp.json", BOM + `{"mcpServers": { // mine
			"a": {"command": "old"}, "a": {"command": "npx -y ${workspaceFolder}", "env": {"N": 1, "S": "${SHELL_ONLY}"}},
			"b": {"url": "https://b.invalid", "headers": {"Authorization": "Bearer ${env:TOKEN}"}},
			"c": {"command": "/bin/seatbelt", "args": ["gateway"]}, "d": {"command": "x", "args": ["${input:key}"]},
			"e": {"command": "x", "envFile": ".env"}, "f": {"command": "x", "disabled": true},}}`,
			[]schema.Server{
				{Name: "a", Command: "npx", Args: []string{"-y", project}, Env: map[string]string{"N": "1", "S": "${SHELL_ONLY}"}},
				{Name: "b", URL: "https://b.invalid", Headers: map[string]string{"Authorization": "Bearer t"}, Private: []string{"TOKEN"}},
			},
			[]string{"c: it runs seatbelt itself", "d: ${input:key} has no value here", `e: only the client can act on its "envFile"`, "f: it is disabled"}},
		{".claude.json", `{"mcpServers": {"a": {"command": "user"}, "b": {"command": "${UNSET:-b c}", "args": ["${TOKEN}"]}}, "projects": {
			"` + filepath.ToSlash(project) + `": {"mcpServers": {"a": {"command": "local"}}}, "/elsewhere": {"mcpServers": {"z": {"command": "z"}}}}}`,
			[]schema.Server{{Name: "b", Command: "b c", Args: []string{"t"}}, {Name: "a", Command: "local"}}, nil},
		{"any.json", `{"servers": {"a": {"command": "x", "cwd": "~/w"}}}`, []schema.Server{{Name: "a", Command: "x", Cwd: filepath.Join(home, "w")}}, nil},
	} {
		got, skipped, err := ReadServers(env, write(t, filepath.Join(home, c.name), c.text))
		if diff := cmp.Diff(c.want, got, cmpopts.IgnoreTypes(schema.Pos{})) + cmp.Diff(c.skipped, skipped); diff != "" || err != nil {
			t.Errorf("%s: %v %s", c.name, err, diff)
		}
	}
}

func TestStartsTellClientsAndProjectsApart(t *testing.T) {
	t.Parallel()
	home := t.TempDir()
	boat, car := filepath.Join(home, "boat"), filepath.Join(home, "car")
	env := schema.Env{UserHome: home, Dir: home, Vars: []string{"WORKSPACE_FOLDER_PATHS=" + car, "CLAUDE_PROJECT_DIR=" + filepath.Join(boat, "src")}}
	NoteStart(env, "a/b")
	NoteStart(env, "a/b")
	for _, c := range []struct {
		client, label, project string
		want                   bool
	}{
		{"claude-code", "a/b", "", true}, {"claude-code", "a/b", boat, true}, {"claude-code", "a/b", car, false},
		{"claude-code", "a", "", false}, {"cursor", "a/b", "", false}, {"claude-desktop", "a/b", "", false},
	} {
		if client, _ := Named(c.client); client.LastStart(env, c.label, c.project).IsZero() == c.want {
			t.Errorf("%+v does not hold", c)
		}
	}
}
