package load_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"golang.org/x/text/encoding/unicode"

	"github.com/seatbelt/seatbelt/schema"
	"github.com/seatbelt/seatbelt/schema/load"
)

// newEnv returns the surroundings of a user who stands in an empty project.
func newEnv(t *testing.T, vars ...string) schema.Env {
	t.Helper()
	return schema.Env{UserHome: t.TempDir(), Dir: t.TempDir(), Vars: vars}
}

func write(t *testing.T, path, text string) {
	t.Helper()
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
}

func mustLoad(t *testing.T, env schema.Env, name, text string) *schema.Config {
	t.Helper()
	config, err := load.Text(env, name, []byte(text))
	if err != nil {
		t.Fatal(err)
	}
	return config
}

func sample(t *testing.T, name string) string {
	t.Helper()
	text, err := os.ReadFile(filepath.Join("testdata", name))
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

// meaning compares what configs say, wherever they say it.
var meaning = cmp.Options{
	cmpopts.IgnoreTypes(schema.Pos{}),
	cmpopts.IgnoreFields(schema.Config{}, "File"),
	cmp.Transformer("text", func(p *schema.Pattern) []string {
		if p == nil {
			return nil
		}
		return []string{p.Text}
	}),
	cmp.Transformer("text", func(s schema.Selector) string { return s.Text }),
}

func expect[T comparable](t *testing.T, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("%s = %v, want %v", what, got, want)
	}
}

func TestEverySettingInEveryFormat(t *testing.T) {
	t.Parallel()
	env := newEnv(t, "DATA=/srv/[a]", "TOKEN=t0ken", "SAFENODE_API_KEY=not-for-opa")
	folder := filepath.Join(env.UserHome, "policies")
	write(t, filepath.Join(folder, "opa.key"), "\uFEFFkey-from-file\r\n")
	when := func(selector string, o schema.Operators) schema.Condition {
		return schema.Condition{Selector: schema.Selector{Text: selector}, Operators: o}
	}
	want := &schema.Config{
		Default: schema.Ask, Observe: true, OnToolChange: schema.Warn, AskTimeout: 20 * time.Second, PrefixTools: true,
		LogFile: filepath.Join(folder, "logs", "audit.jsonl"),
		Redact:  schema.Redact{Patterns: []schema.SecretPattern{{Type: "ticket", Pattern: `T-\d{6}`}}, Allow: []string{"4111111111111111"}},
		Evaluator: schema.Evaluator{
			Kind: schema.OPA, BaseURL: "http://[::1]:8181/v1/data/a", APIKey: "key-from-file", KeyFile: filepath.Join(folder, "opa.key"),
		},
		Settings: schema.Settings{
			FailMode: schema.Raise, PayloadMode: schema.Full, Timeout: 250 * time.Millisecond, Bypass: new(false),
			Context: map[string]jsontext.Value{"team": []byte(`{"id":7}`)}, RedactResults: []string{"credentials", "ticket"},
		},
		Servers: []schema.Server{
			{
				Name: "fs", Command: "npx", Args: []string{"--port", "8080", env.Dir, "${KEPT}", "fallback"}, Env: map[string]string{"DEBUG": "true"},
				Cwd: filepath.Join(env.UserHome, "work"), Settings: schema.Settings{RedactResults: []string{}},
			},
			{Name: "web", URL: "https://mcp.example/mcp", Headers: map[string]string{"Authorization": "Bearer t0ken"}, Private: []string{"TOKEN"}},
		},
		Tools: map[string]schema.ToolSettings{"fs__read_file": {Settings: schema.Settings{Bypass: new(true)}}},
		Rules: []schema.Rule{
			{
				Name: "all", Match: []string{"a", "b*"}, Server: []string{"fs"}, Kinds: []schema.Kind{schema.Tool, schema.Resource},
				Hints: schema.HintTests{ReadOnly: new(false)}, After: []string{"x", "y"}, Action: schema.Warn, Reason: "Costs ${MONEY}.",
				Limit: &schema.Limit{Calls: 5, Per: 36 * time.Hour}, Marks: []string{"z"},
				When: []schema.Condition{
					when("path", schema.Operators{Under: []string{"${project}", "/srv/[a]", "~"}, Not: &schema.Operators{Glob: []string{`/srv/\[a\]/**`}}}),
					when("id", schema.Operators{OneOf: []jsontext.Value{[]byte("12345678901234567890123"), []byte(`"/srv/[a]"`), []byte("[1,true]")}}),
					when("o.force", schema.Operators{Equals: []byte("null"), Exists: new(true)}),
					when("n", schema.Operators{Min: new(-1.5), Max: new(10.0)}),
					when("**", schema.Operators{Matches: &schema.Pattern{Text: `^(?!a)\d`}, Host: []string{"*.example.com"}, Holds: []string{"ticket"}}),
				},
			},
			{Match: []string{"admin_*"}, Kinds: []schema.Kind{schema.Tool}, Action: schema.Deny, Hide: true},
		},
	}
	for _, name := range []string{"every.yaml", "every.json", "every.cue"} {
		text := sample(t, name)
		utf16, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(text)
		for form, text := range map[string]string{
			"as it is": text, "BOM and CRLF": "\uFEFF" + strings.ReplaceAll(text, "\n", "\r\n"), "UTF-16": utf16, "no last newline": strings.TrimSpace(text),
		} {
			got := mustLoad(t, env, filepath.Join(folder, name), text)
			for i := range min(len(got.Rules), len(want.Rules)) { // the first form sets the digests that the rest must have
				if want.Rules[i].Digest == "" {
					want.Rules[i].Digest = got.Rules[i].Digest
				}
			}
			if diff := cmp.Diff(want, got, meaning); diff != "" {
				t.Errorf("%s, %s (-want +got):\n%s", name, form, diff)
			}
		}
	}
}

func TestDefaults(t *testing.T) {
	t.Parallel()
	want := &schema.Config{
		Default: schema.Deny, ProtectSelf: true, OnToolChange: schema.Allow, AskTimeout: 50 * time.Second,
		Settings: schema.Settings{FailMode: schema.FailClosed, PayloadMode: schema.Redacted, Timeout: 5 * time.Second, Bypass: new(false)},
	}
	for _, text := range []string{"version: 1", "{version: 1.0, askTimeoutMs: 50000.0}", "{}", "rules:\n# - none yet", "---\nrules: []\n---\n", "$schema: ./schema.json"} {
		if diff := cmp.Diff(want, mustLoad(t, schema.Env{}, "p.yaml", text), meaning, cmpopts.EquateEmpty()); diff != "" {
			t.Errorf("%q (-want +got):\n%s", text, diff)
		}
	}
}

func TestAnchorsAndMergeKeys(t *testing.T) {
	t.Parallel()
	env := newEnv(t, "DIR=/a$${b}")
	short := mustLoad(t, env, "p.yaml", `
x-deny: &deny {action: deny, reason: first}
x-more: &more {reason: second, hide: true, match: never}
rules:
  - {match: a, <<: [*deny, *more], when: &in {path: {under: "${DIR}"}}}
  - {<<: *deny, match: b, action: ask, when: *in}`)
	long := mustLoad(t, env, "p.yaml", `
rules:
  - {match: a, action: deny, reason: first, hide: true, when: {path: {under: "${DIR}"}}}
  - {match: b, action: ask, reason: first, when: {path: {under: "${DIR}"}}}`)
	if diff := cmp.Diff(long, short, meaning); diff != "" {
		t.Error(diff)
	}
	expect(t, "a value that looks like a variable", short.Rules[1].When[0].Under[0], "/a$${b}")
}

func TestBlockScalars(t *testing.T) {
	t.Parallel()
	config := mustLoad(t, schema.Env{}, "p.yaml", `
rules:
  - match: a
    action: deny
    when:
      command:
        matches: >
          ^rm
        equals: |
          rm
`)
	expect(t, "a pattern", config.Rules[0].When[0].Matches.Text, "^rm")
	expect(t, "a value", string(config.Rules[0].When[0].Equals), `"rm\n"`)
}

func TestDigestFollowsMeaning(t *testing.T) {
	t.Parallel()
	digest := func(rules string, vars ...string) string {
		all := mustLoad(t, schema.Env{Vars: vars}, "p.yaml", "rules: "+rules).Rules
		return all[len(all)-1].Digest
	}
	const rule = `{match: a, action: ask, when: {p: {under: "${DIR}", max: 10}}}`
	original := digest("["+rule+"]", "DIR=/a")
	expect(t, "moved", digest("[{match: b, action: deny},\n"+rule+"]", "DIR=/a"), original)
	expect(t, "reformatted", digest(`[{when: {p: {max: 10.0, under: [/a]}}, kind: tool, action: "ask", match: [a]}]`), original)
	if digest("["+rule+"]", "DIR=/b") == original || digest("["+strings.Replace(rule, "10", "11", 1)+"]", "DIR=/a") == original {
		t.Error("a rule that says something else has the same digest")
	}
}

func TestKeywordsInAnyCase(t *testing.T) {
	t.Parallel()
	const policy = `{default: %q, mode: %q, redactResults: [%q], rules: [{match: a, kind: %q, when: {a: {holds: %[3]q}}, action: %[1]q}]}`
	typed := mustLoad(t, schema.Env{}, "p.yaml", fmt.Sprintf(policy, "Ask ", "OBSERVE", "PII", "Prompt"))
	expect(t, "the default", typed.Default, schema.Ask)
	expect(t, "the mode", typed.Observe, true)
	expect(t, "the secrets", typed.Settings.RedactResults[0], "pii")
	clean := mustLoad(t, schema.Env{}, "p.yaml", fmt.Sprintf(policy, "ask", "observe", "pii", "prompt"))
	expect(t, "the rule", typed.Rules[0].Digest, clean.Rules[0].Digest)
}

func TestEmptyVariableInRule(t *testing.T) {
	t.Parallel()
	_, err := load.Text(schema.Env{Vars: []string{"DIR="}}, "p.yaml", []byte(`rules: [{match: a, action: allow, when: {p: {under: "${DIR}/"}}}]`))
	if err == nil || err.Error() != "p.yaml:1:53: the variable DIR is empty, which would change what the rule means" {
		t.Errorf("got %v", err)
	}
}

func TestSafeNodeFile(t *testing.T) {
	t.Parallel()
	const text = `{"_comment": "demo", "apiKey": "from-file", "logFile": "./decisions.jsonl", "reviewTimeoutMs": 0,
		"context": {"a": 1, "b": 1, "c": 1},
		"servers": [{"name": "fs", "command": "npx", "cwd": "sub", "payloadMode": "full", "failMode": "raise", "context": {"b": 2, "c": 2}},
		            {"name": "other", "command": "other"}],
		"tools": {"read": {"failMode": "fail_open", "context": {"c": 3}}, "fs__read": {"timeoutMs": 9, "bypass": true}}}`
	env := newEnv(t)
	name := filepath.Join(env.UserHome, "safenode-gateway.json")
	config := mustLoad(t, env, name, text)
	expect(t, "evaluator", config.Evaluator, schema.Evaluator{Kind: schema.SafeNode, BaseURL: "https://safenode.tech", APIKey: "from-file"})
	expect(t, "default", config.Default, schema.Allow)
	expect(t, "notes", len(config.Notes), 0)
	expect(t, "log", config.AuditLog(env, ""), filepath.Join(env.Dir, "decisions.jsonl"))
	expect(t, "cwd", config.Servers[0].Cwd, filepath.Join(env.Dir, "sub"))

	want := schema.Settings{
		FailMode: schema.FailOpen, PayloadMode: schema.Full, Timeout: 9 * time.Millisecond, Bypass: new(true),
		Context: map[string]jsontext.Value{"a": []byte("1"), "b": []byte("2"), "c": []byte("3")},
	}
	if diff := cmp.Diff(want, config.Resolve("fs", "read")); diff != "" {
		t.Error(diff)
	}
	if diff := cmp.Diff(config.Settings, config.Resolve("other", "fs__read")); diff != "" {
		t.Errorf("a tool named like another server's got its settings:\n%s", diff)
	}
	expect(t, "the global context after a merge", string(config.Settings.Context["c"]), "1")

	env.Vars = []string{"SAFENODE_API_KEY=from-env", "SAFENODE_BASE_URL=http://localhost:1/"}
	expect(t, "with variables", mustLoad(t, env, name, text).Evaluator, schema.Evaluator{Kind: schema.SafeNode, BaseURL: "http://localhost:1", APIKey: "from-env"})
	expect(t, "baseUrl", mustLoad(t, env, name, `{"baseUrl": "https://a.example", "logFile": null,`+strings.Replace(text[1:], `"logFile"`, `"_old"`, 1)).Evaluator.BaseURL, "https://a.example")
	expect(t, "with a version", mustLoad(t, env, name, `{"version": 1,`+text[1:]).Evaluator, schema.Evaluator{})

	env.Vars = []string{"SAFENODE_BASE_URL=http://a.example"}
	if _, err := load.Text(env, name, []byte(text)); err == nil || !strings.Contains(err.Error(), "SAFENODE_BASE_URL must use https") {
		t.Errorf("plain http from the environment: got %v", err)
	}
}

func TestStarterInEveryFormat(t *testing.T) {
	t.Parallel()
	want := mustLoad(t, schema.Env{}, "p.yaml", string(load.Starter()))
	expect(t, "rules", len(want.Rules), 4)
	expect(t, "notes", len(want.Notes), 0)
	for _, name := range []string{"p.json", "p.CUE"} {
		text, err := load.StarterFor(name)
		if err != nil {
			t.Fatal(err)
		}
		if diff := cmp.Diff(want, mustLoad(t, schema.Env{}, name, string(text)), meaning); diff != "" {
			t.Errorf("%s: %s", name, diff)
		}
	}
	_, examples, _ := strings.Cut(string(load.Starter()), "For example:")
	expect(t, "rules with the examples switched on", len(mustLoad(t, schema.Env{}, "p.yaml", "rules:"+strings.ReplaceAll(examples, "\n  # ", "\n  ")).Rules), 5)
}
