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
	each(calls, func(r *record.Record) { learner.Learn(t.Context(), r) })
	policy = string(learner.Policy())
	config, err := load.Text(env, "policy.yaml", []byte(policy))
	if err != nil {
		t.Fatalf("%v\n%s", err, policy)
	}
	s := simulate.New(env, schema.Policies{Base: config, Named: true})
	if problems := s.Rulebook().Policy.Lint(); len(problems) > 0 {
		t.Fatalf("%v\n%s", problems, policy)
	}
	return policy, func(verdict schema.Verdict, calls ...string) {
		t.Helper()
		each(calls, func(r *record.Record) {
			r.Call.Hints = &schema.Hints{ReadOnly: true}
			if got := s.Judge(t.Context(), r); got.Verdict != verdict {
				t.Fatalf("%s: %s (%s), want %s\n%s", calls[r.Line-1], got.Verdict, got.Reasons, verdict, policy)
			}
		})
	}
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

func TestSmallSetsAndText(t *testing.T) {
	var calls []string
	for i := range 12 {
		calls = append(calls, call("s", "deploy", fmt.Sprintf(`"env":%q,"force":false,"build":"b%d","message":"ok"`, []string{"dev", "staging"}[i%2], i)))
	}
	policy, want := suggested(t, calls)
	if !strings.Contains(policy, "env: {oneOf: [dev, staging]}") {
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
