package policy_test

import (
	"fmt"
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/seatbelt/seatbelt/schema"
	"github.com/seatbelt/seatbelt/schema/jsontree"
)

func wantProblems(t *testing.T, problems []schema.Problem, want ...string) {
	t.Helper()
	var got []string
	for _, problem := range problems {
		got = append(got, fmt.Sprintf("%d: %s", problem.Pos.Line, problem.Message))
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("problems (-want +got):\n%s", diff)
	}
}

func TestLintFindsShadowedRules(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	for _, c := range []struct {
		first, second string
		shadowed      bool
	}{
		{`match: "read_*"`, `match: [read_a, "read_b*"]`, true},
		{`match: "*"`, `match: t, server: s, hints: {readOnly: true}, when: {a: {min: 1}}`, true},
		{`match: t, when: {a: {under: ["~/a"]}}`, `match: t, when: {a: {under: ["~/a/b"]}, b: {exists: true}}`, true},
		{`match: t, when: {a: {oneOf: [1, 2]}}`, `match: t, when: {a: {equals: 2}}`, true},
		{`match: t, when: {a: {host: ["*.a.test"]}}`, `match: t, when: {a: {host: [b.a.test, "*.c.a.test"]}}`, true},
		{`match: t, when: {a: {max: 9}}`, `match: t, when: {a: {min: 1, max: 5}}`, true},
		{`match: "?e*"`, `match: "re?d"`, true},
		{`match: t, when: {a: {under: ["/"]}}`, `match: t, when: {a: {under: ["/b", "/c/"]}}`, true},
		{`match: t, when: {a: {glob: ["*.a", "*.b"]}}`, `match: t, when: {b: {equals: 1}, a: {glob: "*.b"}}`, true},
		{`match: t, when: {a: {matches: "x.y"}}`, `match: t, when: {a: {matches: "x.y", glob: "x*"}}`, true},
		{`match: "read_*"`, `match: [read_a, write]`, false},
		{`match: "a?"`, `match: "a*"`, false},
		{`match: "*"`, `match: t, kind: [tool, prompt]`, false},
		{`match: "*", server: s`, `match: t`, false},
		{`match: "*", hints: {readOnly: true}`, `match: t`, false},
		{`match: t, when: {a: {under: ["~/a"]}}`, `match: t, when: {a: {under: ["~/ab"]}}`, false},
		{`match: t, when: {a: {host: ["*.a.test"]}}`, `match: t, when: {a: {host: [a.test]}}`, false},
		{`match: t, when: {a: {max: 5}}`, `match: t, when: {a: {max: 9}}`, false},
		{`match: t, when: {a: {not: {oneOf: [1, 2]}}}`, `match: t, when: {a: {not: {equals: 1}}}`, false},
		{`match: t, when: {"**": {holds: [credentials]}}`, `match: t, when: {"**": {holds: [jwt]}}`, false},
	} {
		var want []string
		if c.shadowed {
			want = []string{`5: rule "b" is shadowed by "a" (line 4), and the first rule that applies wins; move it up or remove it`}
		}
		t.Log(c)
		wantProblems(t, w.policy(rules("ask", `{name: a, action: ask, `+c.first+`}`, `{name: b, action: deny, `+c.second+`}`)).Lint(), want...)
	}
	wantProblems(t, w.starter().Lint())
}

func TestLintFindsRulesThatCannotWork(t *testing.T) {
	t.Parallel()
	wantProblems(t, newWorld(t).policy(rules("ask",
		`{match: a, action: deny, when: {n: {min: 5, max: 1}}}`,
		`{match: b, action: deny, when: {n: {exists: false, matches: x}}}`,
		`{match: c, action: deny, when: {n: {not: {exists: true}}}}`,
		`{match: d, action: deny, when: {n: {under: ["~/a/b"], not: {under: ["~/a"]}}}}`,
		`{match: e, action: deny, when: {n: {equals: x, min: 1}}}`,
		`{match: f, action: deny, kind: resource, when: {path: {under: ["~/a"]}}}`,
		`{match: g, action: deny, hints: {readOnly: true, destructive: true}}`,
		`{match: h, action: deny, hide: true, when: {n: {min: 1}}}`,
		`{match: i, action: allow, mark: private}`,
		`{match: j, action: ask, after: [private, privat]}`,
		`{match: k, action: deny, when: {n: {under: ["~/a"], not: {under: ["~/a/b"]}}}}`,
	)).Lint(),
		`4: rule "a" has a condition on n that can never hold: min is above max`,
		`5: rule "b" has a condition on n that can never hold: exists: false rules out the other operators`,
		`6: rule "c" has a condition on n that can never hold: a missing value fails every not; write exists: false`,
		`7: rule "d" has a condition on n that can never hold: what stands under not rules out the rest`,
		`8: rule "e" has a condition on n that can never hold: its operators need different types`,
		`9: rule "f" has a condition on path that can never hold: a resource's only argument is uri`,
		`10: rule "g" can never apply: a read-only tool is never destructive`,
		`11: rule "h" hides nothing: a tool is hidden only if it is always denied, so hide cannot go with when or after`,
		`13: rule "j" waits for the mark "privat", which no rule here sets on a forwarded call; did you mean "private"?`)
}

func TestLintTools(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	tools, err := jsontree.Parse([]byte(`[
		{"name":"write_file","inputSchema":{"properties":{"path":{"type":"string"},"force":{"type":"boolean"},"size":{"type":["integer","null"]},
			"edits":{"type":"array","items":{"properties":{"old":{"type":"string"}},"required":["old"]}}},"required":["path","edits"]}},
		{"name":"push","inputSchema":{"properties":{"branch":{"type":"string"},"remote":{"type":"string","default":"origin"}}}},
		{"name":"free","inputSchema":{"type":"object","additionalProperties":true}}]`))
	must(t, err)
	servers := map[string][]jsontree.Value{"files": slices.Collect(tools.Items())}
	wantProblems(t, w.policy(rules("allow",
		`{name: a, match: [write_flie, "delete_*"], action: deny}`,
		`{name: b, match: write_file, action: ask, when: {pth: {under: ["/"]}}}`,
		`{name: c, match: write_file, action: ask, when: {force: {equals: "true"}}}`,
		`{name: d, match: write_file, action: ask, when: {"edits[*].olf": {matches: x}}}`,
		`{name: e, match: push, action: deny, when: {branch: {equals: main}}}`,
		`{name: f, match: push, server: filse, action: deny}`,
		`{name: fine, match: write_file, action: deny, when: {force: {equals: true}, path: {under: ["/etc"]}, "edits[*].old": {matches: x}}}`,
		`{name: fine2, match: push, action: deny, when: {remote: {equals: prod}}}`,
		`{name: fine3, match: [free, write_file], action: ask, when: {anything: {min: 1}, size: {min: 1}}}`,
		`{name: fine4, match: query, server: database, action: deny}`,
	)).LintTools(servers),
		`4: rule "a" names the tool "write_flie", which no connected server has; did you mean "write_file"?`,
		`5: rule "b" tests pth, which is no argument of "write_file"; did you mean "path"?`,
		`6: rule "c" tests force for another type than it has in "write_file", which is boolean`,
		`7: rule "d" tests edits[*].olf, which is no argument of "write_file"; did you mean "old"?`,
		`8: rule "e" does not stop a call to "push" that leaves out the optional branch; add a rule with exists: false`,
		`9: rule "f" names the server "filse", which is not among those connected; did you mean "files"?`)

	const main = `{match: push, action: deny, when: {branch: {equals: main}}}`
	wantProblems(t, w.policy(rules("allow", main, `{match: push, action: deny, when: {branch: {exists: false}}}`)).LintTools(servers))
	wantProblems(t, w.policy(rules("deny", main, `{match: push, action: allow, when: {branch: {matches: .}}}`)).LintTools(servers))
	wantProblems(t, w.starter().LintTools(servers))
}
