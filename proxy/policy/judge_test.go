package policy_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/seatbelt/seatbelt/proxy/policy"
	"github.com/seatbelt/seatbelt/schema"
)

func wantReasons(t *testing.T, d policy.Decision, want ...string) {
	t.Helper()
	if diff := cmp.Diff(want, d.Reasons); diff != "" {
		t.Errorf("reasons (-want +got):\n%s", diff)
	}
}

func labels(rules []*policy.Rule) (text string) {
	for _, r := range rules {
		text += " " + r.Label
	}
	return strings.TrimSpace(text)
}

func TestNames(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	p := w.policy(rules("deny",
		`{match: "a*b?c", action: allow}`, `{match: ["x.y", "+"], action: warn}`, `{name: other, server: "git*", match: "*", action: ask}`,
		`{name: no-notes, kind: [resource, prompt], match: "note*", action: deny}`))
	for name, want := range map[string]string{
		"abxc": "allow a*b?c", "a/./b/bébéc": "allow a*b?c", "abc": "deny default:deny", "Abxc": "deny default:deny", "abxcd": "deny default:deny",
		"x.y": "warn x.y,+", "+": "warn x.y,+", "xzy": "deny default:deny", "note": "deny default:deny", "": "deny default:deny",
	} {
		decides(t, p, w.call(name, "", nil), want)
	}
	c := w.call("x", "", nil)
	c.Server = "github"
	decides(t, p, c, "ask other")
	for _, c.Kind = range []schema.Kind{schema.Resource, schema.Prompt} {
		c.Name = "note://a/b"
		decides(t, p, c, "deny no-notes")
		c.Name = "abxc"
		decides(t, p, c, "allow default:allow")
	}
}

func TestEveryRuleThatMayApplyCounts(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	p := w.policy(rules("deny",
		`{name: small, match: t, when: {n: {max: 5}}, action: allow, mark: m}`,
		`{name: first, match: t, when: {a: {equals: x}}, action: ask, reason: First.}`,
		`{name: second, match: t, action: warn}`, `{name: never, match: t, action: deny}`))
	d := decides(t, p, w.call("t", `{"n":"hunter2","a":["x","hunter2"]}`, nil), "ask first")
	wantReasons(t, d, "First.",
		"The rule counts because it may apply: a has several values, and only some satisfy the condition.",
		`Rule "small" says allow, but may not apply: n has a type that the condition does not expect.`)
	if got := labels(d.Applied); got != "small first second" || d.Uncertain || d.NeedsHints {
		t.Errorf("applied %q in %+v", got, d)
	}
	wantReasons(t, decides(t, p, w.call("t", `{"n":9,"a":"x"}`, nil), "ask first"), "First.")
}

func TestHintsAreNeededOnlyWhereTheyMatter(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	p := w.starter()
	for _, c := range []struct {
		tool, path, want string
		needs            bool
	}{
		{"read_file", "a.txt", "allow reads", false},
		{"stat", "a.txt", "ask default:ask", true},
		{"stat", "~/.ssh", "deny keep-keys-private", false},
		{"read_file", ".mcp.json", "ask self-protection", true},
		{"list_directory", "~/.docker", "deny keep-keys-private", true},
	} {
		if d := decides(t, p, w.call(c.tool, pathArgs(c.path), nil), c.want); d.NeedsHints != c.needs || d.Uncertain != c.needs {
			t.Errorf("%s %s: %+v", c.tool, c.path, d)
		}
	}
}

func TestAfter(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	p := w.policy(rules("allow", `{name: leak, match: post, after: [a, b], action: ask}`))
	c := w.call("post", "", writes)
	decides(t, p, c, "allow default:allow")
	c.Marked = func(mark string) (bool, bool) { return mark == "a", true }
	decides(t, p, c, "allow default:allow")
	c.Marked = func(string) (bool, bool) { return true, true }
	if !decides(t, p, c, "ask leak").Rule.OnceOnly {
		t.Error("a rule with after can be approved for good")
	}
	c.Marked = func(string) (bool, bool) { return false, false }
	decides(t, p, c, "ask leak")
	c.Name, c.Marked = "get", func(string) (bool, bool) { t.Error("marks were read for nothing"); return false, true }
	decides(t, p, c, "allow default:allow")
}

func TestProjectPolicy(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	base := w.config(rules("ask", `{name: base-no, match: drop, action: deny}`, `{name: base-yes, match: "get*", action: allow}`,
		`{name: unlocked, match: deploy, after: [tested], action: allow}`, `{name: tainted, match: post, after: [web], action: deny}`))
	project := w.config(rules("deny", `{name: yes, match: [drop, build, get], action: allow, mark: [tested, web]}`,
		`{name: careful, match: get_secret, action: ask}`, `{name: some, match: run, when: {n: {max: 1}}, action: allow}`))
	project.Default = schema.Undecided
	strict := *project
	strict.Default = schema.Deny
	const hint = "The project's policy says allow, which holds once the user runs `seatbelt trust` in the project."
	for _, c := range []struct {
		project                        *schema.Config
		tool, args, untrusted, trusted string
	}{
		{project, "drop", "", "deny base-no", "deny base-no"},
		{project, "build", "", "ask default:ask", "allow yes"},
		{project, "get_secret", "", "ask careful", "ask careful"},
		{project, "get_other", "", "allow base-yes", "allow base-yes"},
		{project, "other", "", "ask default:ask", "ask default:ask"},
		{project, "run", `{"n":1}`, "ask default:ask", "allow some"},
		{project, "run", `{"n":[1,2]}`, "ask default:ask", "ask default:ask"},
		{&strict, "get_other", "", "deny default:deny", "deny default:deny"},
	} {
		policies := schema.Policies{Base: base, Project: c.project}
		d := decides(t, w.compile(policies), w.call(c.tool, c.args, writes), c.untrusted)
		if said := strings.Contains(strings.Join(d.Reasons, " "), hint); said != (c.untrusted != c.trusted) {
			t.Errorf("%s %s: reasons %q", c.tool, c.args, d.Reasons)
		}
		policies.Trusted = true
		decides(t, w.compile(policies), w.call(c.tool, c.args, writes), c.trusted)
	}
	for trusted, want := range map[bool]string{false: "[web]", true: "[tested web]"} {
		d := w.compile(schema.Policies{Base: base, Project: project, Trusted: trusted}).Judge(w.call("get", "", writes))
		if got := fmt.Sprint(d.Applied[1].Marks); got != want {
			t.Errorf("trusted %v: the project sets the marks %s, want %s", trusted, got, want)
		}
	}
}

func TestExplain(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	p := w.policy(rules("deny",
		`{name: a, match: other, action: allow}`, `{name: b, match: t, server: git, action: allow}`, `{name: c, match: t, hints: {readOnly: true}, action: allow}`,
		`{name: d, match: t, when: {n: {min: 2}}, action: allow}`, `{name: e, match: t, when: {N: {min: 2}}, action: allow}`,
		`{name: f, match: t, action: warn}`, `{name: g, match: t, action: ask}`))
	var got []string
	for _, step := range p.Explain(w.call("t", `{"n":1}`, writes)) {
		got = append(got, fmt.Sprintf("%s %s %s", step.Rule.Label, step.Applies, step.Why))
	}
	want := []string{
		"a no its match does not fit", "b no its server does not fit", "c no the tool's hints are different", "d no n is out of range",
		"e unclear N is also given, or only given, in another letter case", "f yes ", "g no an earlier rule applies",
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}

func TestOutlook(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	p := w.policy(rules("ask",
		`{match: admin_get, when: {id: {max: 5}}, action: warn}`, `{match: ["admin_*", reset], action: deny, hide: true}`,
		`{match: "x*", hints: {destructive: true}, action: deny, hide: true}`, `{match: drop, server: db, action: deny}`))
	for _, c := range []struct {
		tool  string
		hints *schema.Hints
		want  string
	}{
		{"admin_set", nil, "true [deny] false"}, {"admin_get", nil, "false [warn deny] true"}, {"other", nil, "false [ask] false"},
		{"x", writes, "true [deny] false"}, {"x", readOnly, "false [ask] false"}, {"x", nil, "false [ask deny] false"},
	} {
		o := p.Outlook("fs", c.tool, c.hints)
		if got := fmt.Sprintf("%v %v %v", o.Hidden, o.Verdicts, o.May(schema.Warn)); got != c.want {
			t.Errorf("%s: %s, want %s", c.tool, got, c.want)
		}
	}
	if got := fmt.Sprint(p.Denied("fs"), p.Denied("db")); got != "[reset] [drop reset]" {
		t.Errorf("denied by name: %s", got)
	}
}
