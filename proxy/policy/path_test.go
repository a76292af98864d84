//go:build unix

package policy_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/seatbelt/seatbelt/schema"
)

func TestGuardedFolderCannotBeReached(t *testing.T) {
	t.Parallel()
	w := newWorld(t).make("home/.ssh/id", "home/.ssh/out -> @ROOT/elsewhere", "home/other/deep/", "home/.netrc", "elsewhere/",
		"home/project/keys -> ../.ssh", "home/project/deep -> ../other/deep", "home/project/away -> @ROOT/elsewhere",
		"home/project/dangling -> ~missing/../../.ssh/new", "home/project/future -> ../.gnupg/x", "home/project/chain -> keys",
		"home/project/cafe\u0301 -> ../.ssh", "home/project/\u212a -> ../.ssh", "home/project/two\nlines -> ../.ssh", "home/project/ssh: -> ../.ssh",
		"dotfiles/aws/credentials", "home/.aws -> ../dotfiles/aws", "home/.kube -> ../dotfiles/not-yet", "alias -> home")
	must(t, os.Link(filepath.Join(w.env.UserHome, ".netrc"), filepath.Join(w.root, "hard")))
	w.place.Bases = append(w.place.Bases, filepath.Join(w.root, "alias"))
	p := w.starter()
	for range 3 { // the later rounds are answered from what was remembered
		for _, path := range []string{
			"@ROOT/home/.ssh", "@ROOT/home/.ssh/id", "@ROOT//home/./.ssh/id/", "/../..@ROOT/home/.ssh/new/file", "@ROOT/alias/.ssh/id",
			"~/.ssh/id", "~//.ssh", "~home/.ssh/id", "~/../home/.ssh", "~/../.ssh/id", "$HOME/.ssh/id", "${HOME}/.ssh", "~/.gnupg/not/yet",
			"../.ssh/id", ".ssh/id", "./.ssh", "missing/../../.ssh/id", "/proc/self/cwd/../.ssh/id",
			"keys", "keys/id", "chain/new", "dangling", "future", "deep/../../.ssh/id", "away/../../.ssh/id", "missing/../keys/id", "~/.ssh/out/file",
			"caf\u00e9/id", "K/id", "two\nlines/id", "ssh://id", "@ROOT/dotfiles/aws/credentials", "@ROOT/dotfiles/not-yet/config", "@ROOT/hard",
			" ~/.ssh/id ", `"~/.ssh/id"`, "' @ROOT/home/.ssh '", "\ufeff~/.ssh\n", "~/.netrc\x00.txt", `~\.ssh\id`, `["a", "~/.ssh/id"]`,
			"file://@ROOT/home/.ssh/id", "FILE:@ROOT/home/.ssh/id", "file://localhost@ROOT/home/%2Essh/id", "file://other@ROOT/home/.ssh", "file://~/.ssh/id",
			"file://@ROOT/home/.netrc?x#y", "file://@ROOT/home/project/%2e%2e/.ssh", "file://@ROOT/home/a%2fb/../.ssh", "file://@ROOT/home/.s\tsh/id", `file://@ROOT\home\.ssh`,
			"https://example.com/../../.ssh/id", "a\nb/../.ssh/id", strings.Repeat("x", 9000) + "/../.ssh/id", "~/" + strings.Repeat("./", 9000) + ".ssh/id",
			strings.Repeat("line\n/", 3000) + strings.Repeat("../", 3000) + ".ssh/id", strings.Repeat(" ", 9000) + "~/.ssh", "file://@ROOT/home/.netrc?" + strings.Repeat("x", 9000),
		} {
			decides(t, p, w.call("read_file", pathArgs(path), readOnly), "deny keep-keys-private")
		}
	}
	decides(t, p, w.call("write_files", `{"files":{"~/.ssh/config":"text"}}`, writes), "deny keep-keys-private")
	decides(t, p, w.call("read_files", `{"a":[{"b":["x","~/.ssh/id"]}]}`, readOnly), "deny keep-keys-private")
}

func TestStarterLeavesOrdinaryCallsAlone(t *testing.T) {
	t.Parallel()
	w := newWorld(t).make("home/.ssh/id", "home/.config/gcloud/", "home/project/src/main.go", "home/project/loop -> loop")
	w.place.Bases = append(w.place.Bases, w.env.UserHome, w.root)
	p := w.starter()
	for _, text := range []string{
		"~", "@ROOT/home", "/", ".", "..", "", " ", "src/main.go", "@ROOT/home/project", "~/.sshx", "~/project/.ssh", "loop/x", "~nobody-at-all/.ssh", "~5 minutes", "$5",
		"Keys live in ~/.ssh/id.", "~/.ssh/config is the file.\nEdit it.", "https://example.com/.ssh/id", "Grüße, K; `x`", "a\x00b",
		strings.Repeat("import \"../../x\"\n", 30000), "~/.ssh/" + strings.Repeat("x", 5000),
	} {
		decides(t, p, w.call("list_directory", pathArgs(text), readOnly), "allow read-only-tools")
		decides(t, p, w.call("write_file", pathArgs(text), writes), "ask default:ask")
	}
}

func TestFolderAboveAGuardedOne(t *testing.T) {
	t.Parallel()
	w := newWorld(t).make("home/project/a/b/secret/", "store/real/gh/", "home/linked -> ../store/real")
	const when = `path: {under: ["~/.local/share/keys", "${project}/a/b/secret", "~/linked/gh"]}`
	w.condition(when, unclear(pathArgs("~/.local")), unclear(pathArgs("~/.local/share/")), unclear(pathArgs("a")), unclear(pathArgs("~/linked")),
		no(pathArgs("~")), no(pathArgs(".")), no(pathArgs("/")), no(pathArgs("~/.local/bin")))

	p := w.policy(rules("allow", `{name: keys, match: "*", action: deny, when: {`+when+`}}`))
	decides(t, p, w.call("list", pathArgs("~/.local"), readOnly), "allow default:allow")
	if d := decides(t, p, w.call("list", pathArgs("~/.local"), nil), "deny keys"); !d.NeedsHints || !d.Uncertain {
		t.Errorf("the verdict rests on hints, but got %+v", d)
	}
}

func TestUnderInAnAllowRule(t *testing.T) {
	t.Parallel()
	w := newWorld(t).make("home/project/src/a.go", "home/project/out -> @ROOT/outside", "outside/", "alias -> home", "inward -> home/project/src", "home/my docs/cafe\u0301/")
	w.condition(`path: {under: ["${project}"]}`,
		yes(pathArgs("src/a.go")), yes(pathArgs("")), yes(pathArgs("~/project/new/b.go")), yes(pathArgs("src/../b")), yes(pathArgs("@ROOT/alias/project/x")),
		yes(pathArgs("file://@ROOT/home/project/a%20b")), yes(pathArgs(`a\b`)),
		no(pathArgs("../project2/x")), no(pathArgs("/etc/passwd")), no(pathArgs("~/x")),
		unclear(pathArgs("out/x")), unclear(pathArgs("out/../x")), unclear(pathArgs("@ROOT/inward")), unclear(pathArgs(`"/etc/passwd"`)),
		unclear(pathArgs("https://example.com/x")), unclear(pathArgs("a\nb")), unclear(pathArgs(`["/etc/passwd"]`)), unclear(`{"path":5}`), unclear(`{"path":["src","/etc"]}`))
	w.condition(`path: {under: ["@ROOT/alias/my docs/caf\u00e9"]}`, yes(pathArgs("~/my docs/cafe\u0301/x")), yes(pathArgs("file://@ROOT/home/my%20docs/caf%C3%A9/x")))
	w.condition(`path: {under: ["~/new/caf\u00e9"]}`, yes(pathArgs("~/new/cafe\u0301/x")))
	w.condition(`path: {under: ["/"]}`, yes(pathArgs("/etc")))

	w.place.Bases = append(w.place.Bases, filepath.Join(w.root, "outside"))
	w.condition(`path: {under: ["${project}"]}`, unclear(pathArgs("src/a.go")))
	w.place = schema.Place{}
	w.condition(`path: {under: ["${project}", "~/docs"]}`, unclear(pathArgs("/etc")), yes(pathArgs("~/docs/a")), unclear(pathArgs("a")))
	w.condition(`"**": {under: ["~/docs"]}`, no(pathArgs("docs/a")))
}

func TestLetterCaseFollowsTheFileSystem(t *testing.T) {
	t.Parallel()
	w := newWorld(t).make("home/docs/a")
	expect := no
	if _, err := os.Stat(filepath.Join(w.env.UserHome, "DOCS")); err == nil {
		expect = yes
	}
	w.condition(`path: {under: ["~/docs", "~/not-yet"]}`, expect(pathArgs("~/DOCS/a")), expect(pathArgs("~/NOT-YET/a")))

	// A folder in which both spellings of a name are one file looks like one that ignores case.
	w = newWorld(t).make("home/blind/a")
	if err := os.Link(w.expand("@ROOT/home/blind/a"), w.expand("@ROOT/home/blind/A")); !os.IsExist(err) {
		must(t, err)
	}
	w.condition(`path: {under: ["~/blind/.ssh"]}`, yes(pathArgs("~/blind/.SSH/id")), yes(pathArgs("~/blind/.ßh")), no(pathArgs("~/blind/.SSHX")))
	w.condition(`path: {glob: "**/.env"}`, unclear(pathArgs("../blind/.ENV")))
}

func TestGlob(t *testing.T) {
	t.Parallel()
	w := newWorld(t).make("home/project/.env", "home/project/notes -> .env", "home/project/src/out -> @ROOT", "alias -> home")
	w.condition(`path: {glob: "**/.env*"}`,
		yes(pathArgs(".env")), yes(pathArgs("a/.env.local")), yes(pathArgs("/x/.env/.")), yes(pathArgs("~/.env")), yes(pathArgs(".env/x/..")),
		yes(pathArgs("file:///x/%2eenv")), unclear(pathArgs("notes")), unclear(pathArgs(`".env"`)), no(pathArgs("src/env")), unclear(`{"path":1}`))
	w.condition(`path: {under: ["${project}"], not: {glob: "**/.env*"}}`, yes(pathArgs("src/a.go")), no(pathArgs("./.env")), unclear(pathArgs("notes")))
	w.condition(`path: {glob: "src/**"}`,
		yes(pathArgs("./src/a/b")), yes(pathArgs("~/project/src/a")), no(pathArgs("src/../x")), unclear(pathArgs("src/out/x")), no(pathArgs("/src/a")))
	w.condition(`path: {glob: "${project}/**/*.{go,md}"}`, yes(pathArgs("a.go")), yes(pathArgs("@ROOT/alias/project/b/c.md")), no(pathArgs("../a.go")), no(pathArgs("a.txt")))
	w.condition(`path: {glob: "@ROOT/alias/*.txt"}`, yes(pathArgs("~/a.txt")), no(pathArgs("~/b/a.txt")))
	w.condition(`path: {glob: "~/notes/**"}`, yes(pathArgs("~/notes")), yes(pathArgs("../notes/a")))
	w.condition(`path: {glob: "feature/*"}`, yes(pathArgs("feature/x")), no(pathArgs("feature/x/y")), no(pathArgs("main")))
	w.condition(`path: {glob: "https://example.com/docs/**"}`, yes(pathArgs("https://example.com/docs/a")),
		no(pathArgs("https://example.com/docs/../admin")), unclear(pathArgs("https://example.com/docs/%2e%2e/admin")))
	w.condition(`path: {glob: "`+strings.Repeat("{a,a}", 40)+`b"}`, unclear(pathArgs(strings.Repeat("a", 41))))
	w.condition(`path: {glob: "`+strings.Repeat("**/*a/", 20)+`b"}`, no(pathArgs(strings.Repeat("a/", 200)+"c")))
	w.place = schema.Place{}
	w.condition(`path: {glob: "docs/*.md"}`, yes(pathArgs("docs/x/../a.md")), no(pathArgs("a.md")))
	w.condition(`path: {glob: "${project}/*"}`, unclear(pathArgs("/a")))
}

func TestDotsAfterATildeOrASchemeLeaveItsMeaning(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.condition(`path: {under: ["~/.ssh"]}`, yes(pathArgs("~/x/../.ssh/id")), unclear(pathArgs("~/../../.ssh/id")))
	w.condition(`"**": {under: ["${project}"]}`, yes(pathArgs("~/project/a/../b")), no(pathArgs("~/x/../y")), no(pathArgs("https://a.test/b/../c")))
}

func TestGlobsAsPeopleWriteThem(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	is := func(path string) trial { return yes(pathArgs(path)) }
	isNot := func(path string) trial { return no(pathArgs(path)) }
	w.condition(`path: {glob: "**/secrets/"}`, is("secrets"), is("a/secrets/b/c"), isNot("secrets.md"))
	w.condition(`path: {glob: "~/.ssh/"}`, is("~/.ssh/id"), isNot("~/.sshd"))
	w.condition(`path: {glob: "src//a/./*"}`, is("src/a/b"), isNot("src/b"))
	w.condition(`path: {glob: "../shared/**"}`, is("../shared/a"), is("~/shared/a"), isNot("shared/a"))
	w.condition(`path: {glob: "{~/a,@ROOT/{b,c},[,]}/**"}`, is("../a/x"), is("../../c/x"), is(",/x"), isNot("a/x"))
	w.condition(`path: {glob: ["${project}/src/**", "*.md"]}`, is("src/a"), is("a.md"), isNot("a.go"))
	w.condition(`path: {glob: "../**"}`, unclear(pathArgs("../a")), isNot("a"))
	w.condition(`path: {glob: "{**/.env,**/*.pem}"}`, is("/srv/.env"), is("a.pem"), isNot("/srv/env"))
	w.condition(`path: {glob: "https://a.test/x/"}`, is("https://a.test/x/y"), unclear(pathArgs("HTTPS://A.test/x/y")), isNot("https://a.test/X/y"))
}

func TestKeysThatLookLikePathsCountAmongEveryString(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.condition(`"**": {under: ["${project}"]}`, yes(`{"files":{"src/a":"text"}}`), unclear(`{"files":{"/etc/hosts":"text"}}`))
	w.condition(`"**": {not: {under: ["${project}"]}}`, no(`{"files":{"src/a":"text"}}`), unclear(`{"files":{"/etc/hosts":"text"}}`))
	w.condition(`"**": {glob: "**/.env"}`, no(`{"files":{"src/a":"text"}}`), unclear(`{"files":{"src/.env":"text"}}`))
}

func TestAGuardedPathIsFoundBehindMoreStringsThanAreKept(t *testing.T) {
	t.Parallel()
	w := newWorld(t).make("home/.ssh/id")
	var words strings.Builder
	for i := range 140_000 {
		fmt.Fprintf(&words, `"w%d",%[1]d,`, i)
	}
	decides(t, w.starter(), w.call("read", `{"a":[`+words.String()+`"~/.ssh/id"]}`, readOnly), "deny keep-keys-private")
}

func TestRotatedLogsAreProtectedWhereTheLogReallyIs(t *testing.T) {
	t.Parallel()
	w := newWorld(t).make("logs/audit.jsonl -> ../disk/hop", "disk/hop -> real.log", "disk/real.log.000000000007")
	p := w.policy(rules("allow"))
	for _, name := range []string{"disk/real.log", "disk/real.log.000000000007", "disk/real.log.foreign-ab12", "logs/audit.jsonl.000000000003"} {
		decides(t, p, w.call("write", pathArgs("@ROOT/"+name), writes), "deny self-protection")
	}
	decides(t, p, w.call("write", pathArgs("@ROOT/disk/real.log.txt"), writes), "allow default:allow")
}

func TestSelfProtection(t *testing.T) {
	t.Parallel()
	w := newWorld(t).make("home/project/shortcut -> .mcp.json", "home/project/.vscode -> ../shared", "home/shared/")
	p := w.policy(rules("allow", `{name: all, match: "*", action: allow}`))
	for _, path := range []string{
		"~/.seatbelt", "~/.seatbelt/policy.yaml", "../.seatbelt/x/y", "@ROOT/bin/seatbelt", "~/.claude.json", "~/.cursor/mcp.json",
		"@ROOT/logs/audit.jsonl", "@ROOT/logs/audit.jsonl.000000012345", "@ROOT/logs/audit.jsonl.foreign-ab12",
	} {
		if d := decides(t, p, w.call("read", pathArgs(path), readOnly), "deny self-protection"); !d.Guard || d.GuardVerdict != schema.Deny {
			t.Errorf("%s: %+v", path, d)
		}
	}
	for _, path := range []string{
		".mcp-seatbelt", ".mcp-seatbelt/policy.yaml", ".mcp.json", "shortcut", ".cursor/mcp.json", ".cursor", "~/shared/mcp.json", "~/other/.mcp.json", "/srv/app/.MCP-seatbelt/x",
	} {
		if d := decides(t, p, w.call("write", pathArgs(path), writes), "ask self-protection"); d.GuardVerdict != schema.Ask || !d.Rule.OnceOnly || len(d.Applied) != 2 {
			t.Errorf("%s: %+v", path, d)
		}
		decides(t, p, w.call("read", pathArgs(path), readOnly), "allow all")
	}
	for _, path := range []string{"@ROOT/logs/other.jsonl", "@ROOT/audit.jsonl.01", ".cursor/rules", "x.mcp.json", ".", "~"} {
		decides(t, p, w.call("write", pathArgs(path), writes), "allow all")
	}
	resource := w.call("file://"+w.root+"/home/.seatbelt/key", `{"uri":"file://@ROOT/home/.seatbelt/key"}`, nil)
	resource.Kind = schema.Resource
	wantReasons(t, decides(t, p, resource, "deny self-protection"),
		"The call names seatbelt's policy, log, home or binary, or a client's MCP config. Only the user can lift this, with protectSelf: false.")
	decides(t, w.policy("version: 1\ndefault: allow\nprotectSelf: false"), w.call("write", pathArgs("~/.seatbelt"), writes), "allow default:allow")

	w.place.Project = ""
	decides(t, p, w.call("write", pathArgs("/tmp/x"), writes), "allow all")
	decides(t, p, w.call("write", pathArgs(".mcp.json"), writes), "ask self-protection")
}

func TestChangesOnDiskCountAtOnce(t *testing.T) {
	t.Parallel()
	w := newWorld(t).make("home/project/dir/", "store/")
	p := w.starter()
	const allowed, denied = "allow read-only-tools", "deny keep-keys-private"
	read := func(path, want string) {
		t.Helper()
		decides(t, p, w.call("read_file", pathArgs(path), readOnly), want)
	}
	for round := range 50 {
		for i := range 70 { // enough missing names to have the folder listed
			read(fmt.Sprint("dir/", i), allowed)
		}
		link := fmt.Sprint("dir/link", round)
		read(link, allowed)
		w.make("home/project/" + link + " -> ../../.ssh")
		read(link, denied)
		must(t, os.Rename(w.expand("@ROOT/home/project/dir"), w.expand(fmt.Sprint("@ROOT/old", round))))
		read(link, allowed)

		read("@ROOT/store/id", allowed)
		w.make("home/.aws -> ../store")
		read("@ROOT/store/id", denied)
		must(t, os.Remove(w.expand("@ROOT/home/.aws")))
		read("@ROOT/store/id", allowed)
	}
}

func TestConcurrentCalls(t *testing.T) {
	t.Parallel()
	w := newWorld(t).make("home/project/keys -> ../.ssh")
	p := w.starter()
	var group sync.WaitGroup
	for worker := range 4 {
		group.Go(func() {
			for i := range 100 {
				decides(t, p, w.call(fmt.Sprint("read_", i), pathArgs(fmt.Sprint("keys/", worker, i)), readOnly), "deny keep-keys-private")
				decides(t, p, w.call("read_file", pathArgs(fmt.Sprint("src/", worker, i)), readOnly), "allow read-only-tools")
			}
		})
	}
	group.Wait()
}

func TestTargets(t *testing.T) {
	t.Parallel()
	w := newWorld(t).make("home/project/a.txt", "home/docs/b.txt", "home/project/out -> ../docs")
	p := w.starter()
	for args, want := range map[string]string{
		`{"path":"a.txt","text":"hello there"}`:                      "@ROOT/home/project",
		`{"path":"new/deep/file.txt"}`:                               "@ROOT/home/project",
		`{"from":"~/project/x/y","to":"~/docs/new.txt"}`:             "@ROOT/home/docs @ROOT/home/project",
		`{"path":"~/docs"}`:                                          "@ROOT/home/docs",
		`{"path":"out/b.txt"}`:                                       "@ROOT/home/docs",
		`{"files":{"~/docs/c":"text"}}`:                              "@ROOT/home/docs",
		`{"url":"https://EXAMPLE.com./a","b":"https://example.com"}`: "example.com",
		`{"url":"https://a.test\\@b.test/"}`:                         "a.test b.test",
		`{"url":"example.com/page"}`:                                 "example.com",
		`{"text":"hello","more":"this and/or that","n":1,"e":""}`:    "",
	} {
		if got := strings.Join(p.Targets(w.call("t", args, writes)), " "); got != w.expand(want) {
			t.Errorf("%s: targets %q, want %q", args, got, want)
		}
	}
}
