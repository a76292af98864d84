package suggest_test

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/seatbelt/seatbelt/schema"
	"github.com/seatbelt/seatbelt/schema/jsontree"
	"github.com/seatbelt/seatbelt/schema/load"
	"github.com/seatbelt/seatbelt/simulate"
	"github.com/seatbelt/seatbelt/simulate/record"
	"github.com/seatbelt/seatbelt/simulate/suggest"
)

// suggested learns from calls, and returns the policy with a function that checks its verdicts.
func suggested(t *testing.T, calls []string) (policy string, want func(schema.Verdict, ...string)) {
	t.Helper()
	env := schema.Env{UserHome: t.TempDir()}
	env.Dir = filepath.Join(env.UserHome, "project")
	learner, err := suggest.New(env, new(schema.Config))
	if err != nil || os.Mkdir(env.Dir, 0o700) != nil {
		t.Fatal(err)
	}
	each := func(calls []string, do func(*record.Record)) {
		for r := range (&record.Source{Env: env}).Read("calls", strings.NewReader(strings.Join(calls, "\n"))) {
			if r.Err != nil {
				t.Fatalf("%s: %v", calls[r.Line-1], r.Err)
			}
			do(r)
		}
	}
	var learned []string
	each(calls, func(r *record.Record) {
		before := learner.Learned
		if learner.Learn(r); learner.Learned > before && !strings.Contains(calls[r.Line-1], "[CUT:") {
			learned = append(learned, calls[r.Line-1])
		}
	})
	policy = string(learner.Policy())
	config, err := load.Text(env, "policy.yaml", []byte(policy))
	if err != nil {
		t.Fatalf("%v\n%s", err, policy)
	}
	s := simulate.New(env, schema.Policies{Base: config, Named: true})
	if problems := s.Rulebook().Policy.Lint(); len(problems) > 0 {
		t.Fatalf("%v\n%s", problems, policy)
	}
	want = func(verdict schema.Verdict, calls ...string) {
		t.Helper()
		each(calls, func(r *record.Record) {
			r.Call.Hints = &schema.Hints{ReadOnly: true}
			if got := s.Judge(t.Context(), r); got.Verdict != verdict {
				t.Fatalf("%s: %s (%s), want %s\n%s", calls[r.Line-1], got.Verdict, got.Reasons, verdict, policy)
			}
		})
	}
	want(schema.Allow, learned...)
	return policy, want
}

func call(server, tool, arguments string) string {
	return fmt.Sprintf(`{"server":%s,"tool":%s,"arguments":{%s}}`, jsontree.Quote(server), jsontree.Quote(tool), arguments)
}

func TestAllowsItsCallsAndNoOtherPlace(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 1))
	pick := func(choices ...string) string { return choices[r.IntN(len(choices))] }
	path := func() string {
		return `"` + pick("src/", "./docs/", "/srv/my files/", "~/notes/${X}/", "/srv/é#: '/", "", "/", "~/") + pick("a.txt", "b.go", "Makefile") + `"`
	}
	url := func() string { return `"https://` + pick("example.com", "api.example.org:8443", "192.0.2.1") + `/a?b"` }
	for range 60 {
		var calls, outside []string
		for range 1 + r.IntN(25) {
			server, template := pick("fs", "web #1", "true"), r.IntN(5)
			tool := []string{"read_file", "move_file", "fetch", "batch", "open"}[template]
			arguments := []string{
				`"path":PATH` + pick("", `,"encoding":"utf8"`), `"source":PATH,"destination":"src/x"`,
				`"url":URL,"method":"` + pick("GET", "HEAD") + `"` + pick("", `,"options":{"saveTo":"src/page.html"}`),
				`"edits":[{"filePath":"src/a.go","n":1},{"filePath":PATH}],"content":"` + pick("/etc/x", "some text") + `"`,
				`"what":` + pick(`"word"`, "URL", `"src/a.go"`),
			}[template]
			calls = append(calls, call(server, tool, strings.NewReplacer("PATH", path(), "URL", url()).Replace(arguments)))
			if other := strings.NewReplacer("PATH", pick(`"/etc/passwd"`, `"~/other.txt"`, `"../x"`, `"/srv/x"`), "URL", `"https://example.net/"`).Replace(arguments); other != arguments {
				outside = append(outside, call(server, tool, other))
			}
			outside = append(outside, call(server, "other", ""), call("other", tool, strings.NewReplacer("PATH", path(), "URL", url()).Replace(arguments)))
		}
		_, want := suggested(t, calls)
		want(schema.Allow, calls...)
		want(schema.Ask, outside...)
	}
}

// Whatever is learned from must be allowed, which suggested checks.
func TestAllowsOddCalls(t *testing.T) {
	r := rand.New(rand.NewPCG(2, 2))
	pick := func(choices ...string) string { return choices[r.IntN(len(choices))] }
	text := func() string {
		piece := func() string {
			return pick("", "", "", "a", "src/", "/", "/srv/", "~/", "../", ".", "b.txt", " ", "https://example.com/", "https://", "select 1",
				"${project}", "$HOME/", "[x]", "é", "\n", "file:///", "'", `\`, "*", ":")
		}
		return string(jsontree.Quote(piece() + piece() + piece()))
	}
	member := func(keys ...string) string {
		key := pick(keys...)
		switch key {
		case "paths":
			return `"paths":[` + text() + pick("", ","+text()) + "]"
		case "edits":
			return `"edits":[{"path":` + text() + "}" + pick("", ",{}", `,{"path":`+text()+"}") + "]"
		}
		return `"` + key + `":` + text()
	}
	for range 100 {
		var calls []string
		for range 1 + r.IntN(8) {
			calls = append(calls, logged(pick("move_file", "t"), member("path", "paths", "edits", "url", "what")+pick("", ","+member("sql", "query", "command", "repo", "owner", "ref", "to")), pick("", `,"bases":["/srv/a"]`, `,"bases":["/srv/a","/srv/b"]`)))
		}
		suggested(t, calls)
	}
}

func TestSmallSetsAndText(t *testing.T) {
	var calls []string
	for i := range 12 {
		calls = append(calls, call("s", "deploy", fmt.Sprintf(`"env":%q,"force":false,"build":"b%d","message":"ok"`, []string{"dev", "staging"}[i%2], i)))
	}
	policy, want := suggested(t, calls)
	if !strings.Contains(policy, "action: allow # with any build, message\n") || !strings.Contains(policy, "env: {oneOf: [dev, staging]}") {
		t.Errorf("got\n%s", policy)
	}
	want(schema.Allow, call("s", "deploy", `"env":"dev","force":false,"build":"new","message":"other"`))
	want(schema.Ask, call("s", "deploy", `"env":"prod","force":false`), call("s", "deploy", `"env":"dev","force":true`))
}

func TestLearnsNothingDeniedOrSecret(t *testing.T) {
	const token, address = "ghp_" + "a1B2c3D4e5F6g7H8i9J0k1L2m3N4o5P6q7R8", "ann@example.com"
	mail := call("s", "mail", `"to":"`+address+`"`)
	stopped := []string{
		call("s", "post", `"key":"`+token+`"`), call("s", "tool_"+address, ""), call("s", "*", ""), call("s", "read", `"path":"/srv/`+address+`/a"`),
		`{"server":"s","tool":"wipe","expect":"deny"}`,
		`{"seq":1,"server":"s","tool":"drop","decision":"ask-deny","prevHash":"0","hash":"0"}`,
		`{"seq":2,"server":"s","tool":"observed","decision":"deny","forwarded":true,"prevHash":"0","hash":"0"}`,
	}
	keys := call("s", "read", `"path":"~/.ssh/id"`)
	policy, want := suggested(t, append([]string{mail, mail, mail, keys, call("cmd --token "+token, "x\n\u202e- y", "")}, stopped...))
	want(schema.Allow, mail)
	want(schema.Ask, stopped...)
	want(schema.Deny, keys)
	if strings.Contains(policy, token) || strings.Contains(policy, address) || strings.Contains(policy, "\u202e") {
		t.Errorf("got\n%s", policy)
	}
}

func TestALabelWithASecretMatchesLiveAndLogged(t *testing.T) {
	_, want := suggested(t, []string{
		call("mail --as ann@example.com", "send", ""), call("mail --as root", "send", ""),
		call("[REDACTED:email]", "list", ""), call("", "list", ""), call("mail", "list", ""),
	})
	want(schema.Allow, call("mail --as [REDACTED:email]", "send", ""), call("ann@example.com", "list", ""))
	want(schema.Ask, call("chat --as ann@example.com", "send", ""))
}

// logged returns a line of seatbelt's audit log.
func logged(tool, arguments, more string) string {
	return fmt.Sprintf(`{"v":1,"seq":1,"sessionId":"s","server":"s","tool":%q,"arguments":{%s},"decision":"allow","forwarded":true%s,"prevHash":"0","hash":"0"}`, tool, arguments, more)
}

func TestARelativePathOpensNoOtherBaseToAbsolutePaths(t *testing.T) {
	write := func(paths string) string {
		return logged("write", `"paths":[`+paths+`]`, `,"project":"/srv/app","bases":["/srv/app","/srv/private"]`)
	}
	calls := []string{write(`"README.md"`), write(`"/srv/app/src/a.go","été/b.go"`)}
	_, want := suggested(t, calls)
	want(schema.Allow, append(calls, write(`"docs/new.md"`), write(`"/srv/app/src/b.go"`))...)
	want(schema.Ask, write(`"/srv/private/a"`), write(`"../private/a"`), write(`"a/../../private/a"`), write(`"a","file:///srv/private/a"`), write(`" /srv/private/a"`))
}

func TestCodeIsHeldToWhatRan(t *testing.T) {
	calls := []string{
		call("s", "run", `"command":"npm test"`), call("s", "run", `"command":"cat ${X}/a"`),
		call("s", "query", `"sql":"SELECT 1;"`), call("s", "query", `"sql":"begin; select 1"`),
		call("s", "ask", `"query":"select a\nfrom b"`), call("s", "ask", `"query":"-- count\nselect 1"`),
		call("s", "search", `"query":"select a tool"`), call("s", "search", `"query":"other words"`),
	}
	_, want := suggested(t, calls)
	want(schema.Allow, append(calls, call("s", "query", `"sql":" select * from t"`), call("s", "search", `"query":"drop it"`))...)
	want(schema.Ask, call("s", "run", `"command":"cat ~/a"`), call("s", "query", `"sql":"DROP TABLE t"`),
		call("s", "query", `"sql":"select 1; drop table t"`), call("s", "ask", `"query":"delete from b"`))
}

func TestPathsInARepositoryOrOnAnotherMachine(t *testing.T) {
	get := func(repo, path string) string {
		return call("gh", "get", fmt.Sprintf(`"owner":"acme","repo":%q,"path":%q,"ref":"docs/v1.2"`, repo, path))
	}
	remote := func(path string) string { return logged("read", fmt.Sprintf(`"path":%q`, path), "") }
	calls := []string{get("shop", "src/[id]/a.ts"), get("shop", "README.md"), remote("notes/a.md"), remote("notes/old/b.md")}
	policy, want := suggested(t, calls)
	want(schema.Allow, append(calls, get("shop", "src/[id]/b.ts"), remote("notes/new.md"))...)
	want(schema.Ask, get("other", "README.md"), get("shop", ".github/ci.yml"), remote("notes/../a"), remote("/notes/a.md"), remote(".."))
	if !strings.Contains(policy, `path: {glob: ["notes/**"]}`) || strings.Contains(policy, "~/project") {
		t.Errorf("got\n%s", policy)
	}
}

func TestLearnsFromACutValueButNotFromAHashOrACountedSecret(t *testing.T) {
	cut := `"path":"/srv/a/b","content":"words[CUT:9000 bytes:sha256:` + strings.Repeat("ab", 32) + `]"`
	_, want := suggested(t, []string{
		logged("write", cut, ""), logged("leak", cut, `,"redactions":{"private_key":1}`), logged("open", `"what":"sha256:6b86b273ff34fce1"`, ""),
	})
	want(schema.Allow, call("s", "write", `"path":"/srv/a/c","content":"x"`))
	want(schema.Ask, call("s", "leak", `"path":"/srv/a/c"`), call("s", "open", `"what":"/etc/passwd"`))
}
