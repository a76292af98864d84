//go:build unix

package policy_test

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/seatbelt/seatbelt/proxy/policy"
	"github.com/seatbelt/seatbelt/schema"
)

func one[T string | bool | *schema.Hints](r *rand.Rand, options ...T) T {
	return options[r.IntN(len(options))]
}

// resolved returns where a path leads, or "" if nowhere.
func resolved(path string) string {
	if _, err := os.Stat(path); err != nil { // the kernel gives up on a loop much sooner
		return ""
	}
	path, _ = filepath.EvalSymlinks(path)
	return path
}

// The kernel is the judge here: in a random and changing maze of folders and
// links, a file is really written, and then looked for inside the folder.
func TestUnderAgreesWithTheFileSystem(t *testing.T) {
	t.Parallel()
	counts := map[policy.Truth]int{}
	for seed := range uint64(12) {
		r := rand.New(rand.NewPCG(seed, 1))
		w := newWorld(t)
		maze := filepath.Join(w.root, "up", "maze")
		must(t, os.MkdirAll(filepath.Join(maze, "a", "b"), 0o700))
		w.place = schema.Place{Bases: []string{maze}}
		path := func(most int) string {
			names := make([]string, 1+r.IntN(most))
			for i := range names {
				names[i] = one(r, "a", "a", "b", "c", "g", "g", "..", ".")
			}
			return one(r, "", "", maze+"/") + strings.Join(names, "/")
		}
		absolute := func(path string) string {
			if filepath.IsAbs(path) {
				return path
			}
			return maze + "/" + path
		}
		scratch := func(path string) bool {
			return strings.HasPrefix(resolved(path), w.root+"/")
		}
		p := w.policy(rules("ask", `{match: t, action: allow, when: {path: {under: ["`+maze+`/g"]}}}`))
		for range 300 {
			if dir := absolute(path(2)); r.IntN(8) == 0 && scratch(dir) { // many of these fail, which is fine
				switch place := dir + "/" + one(r, "a", "b", "c", "g"); r.IntN(4) {
				case 0:
					_ = os.Mkdir(place, 0o700)
				case 1:
					_ = os.Remove(place)
				default:
					_ = os.Symlink(path(3), place)
				}
			}
			text := path(4) + "/file"
			got := p.Explain(w.call("t", pathArgs(text), readOnly))[0].Applies
			for _, written := range []string{absolute(text), filepath.Clean(absolute(text))} {
				if !scratch(strings.TrimSuffix(written, "/file")) || os.WriteFile(written, nil, 0o600) != nil {
					continue
				}
				file, folder := resolved(written), resolved(maze+"/g")
				inside := folder != "" && strings.HasPrefix(file, folder+"/")
				// Where the kernel finds no folder, it is read on by name, as in missing/../a.
				if inside && got == policy.No || !inside && folder != "" && got == policy.Yes {
					t.Fatalf("seed %d: %s is %s, and the folder %s, but the answer is %s", seed, text, file, folder, got)
				}
				counts[got]++
				must(t, os.Remove(file))
			}
		}
	}
	if counts[policy.Yes] < 100 || counts[policy.No] < 100 || counts[policy.Unclear] == 0 || counts[policy.Unclear] > counts[policy.Yes] {
		t.Errorf("the answers are too one-sided to show anything: %v", counts)
	}
}

func randomRules(r *rand.Rand, count int) string {
	list := make([]string, count)
	for i := range list {
		n := fmt.Sprint(r.IntN(count))
		test := strings.ReplaceAll(one(r, `{equals: v#}`, `{equals: #}`, `{oneOf: [v#, #]}`, `{under: ["~/v#"]}`, `{host: [v#.test]}`, `{matches: "^v#$"}`,
			`{matches: "v#.t"}`, `{under: ["~/v#/x"], not: {glob: "**/y"}}`, `{glob: "**/v#/*"}`, `{matches: "v#", not: {under: ["~/v#/x"]}}`), "#", n)
		if r.IntN(count) < 2 {
			test = one(r, `{min: 2}`, `{not: {equals: v1}}`, `{exists: false}`)
		}
		list[i] = fmt.Sprintf(`{name: r%d, match: t, action: %s, when: {%s: %s}%s}`, i, one(r, "allow", "warn", "ask", "deny"), one(r, "a", "a", "b", `"**"`), test,
			one(r, "", "", ", hints: {readOnly: true}", ", hints: {destructive: true}", ", after: [m]"))
	}
	return rules(one(r, "allow", "ask", "deny"), list...)
}

func randomValue(r *rand.Rand, count int) string {
	return strings.ReplaceAll(one(r, `"v#"`, `#`, `"~/v#"`, `"~/v#/x/y"`, `"https://v#.test/"`, `null`), "#", fmt.Sprint(r.IntN(count)))
}

func TestDoubtNeverMakesAVerdictLaxer(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	for seed := range uint64(20) {
		r := rand.New(rand.NewPCG(seed, 2))
		project := w.config(randomRules(r, 3))
		if one(r, true, false) {
			project.Default = schema.Undecided
		}
		p := w.compile(schema.Policies{Base: w.config(randomRules(r, 5)), Project: project, Trusted: one(r, true, false)})
		for range 150 {
			values, b := []string{randomValue(r, 5), randomValue(r, 5)}, randomValue(r, 5)
			args := func(key, a string) string { return fmt.Sprintf(`{%q:%s,"b":%s}`, key, a, b) }
			judge := func(args string, hints *schema.Hints, set, known bool) policy.Decision {
				c := w.call("t", args, hints)
				c.Marked = func(string) (bool, bool) { return set, known }
				return p.Judge(c)
			}
			hints, set := one(r, readOnly, writes), one(r, true, false)
			plain := judge(args("a", values[0]), hints, set, true)
			factless := judge(args("a", values[0]), nil, false, false)
			for what, doubtful := range map[string]policy.Decision{
				"a second value": judge(args("a", "["+strings.Join(values, ",")+"]"), hints, set, true),
				"another case":   judge(args("A", values[0]), hints, set, true),
				"missing facts":  factless,
			} {
				// A null is no string, so on ** a second value is then the only one.
				if doubtful.Verdict < plain.Verdict && (what != "a second value" || strings.HasPrefix(values[0], `"`)) {
					t.Fatalf("seed %d: %s, %s: %s by %s, but with %s only %s", seed, values, b, plain.Verdict, plain.Rule.Label, what, doubtful.Verdict)
				}
			}
			if !factless.Uncertain && factless.Verdict != plain.Verdict {
				t.Fatalf("seed %d: %s, %s: %s is called certain, but the facts make it %s", seed, values, b, factless.Verdict, plain.Verdict)
			}
			if hintless := judge(args("a", values[0]), nil, set, true); !hintless.NeedsHints && hintless.Verdict != plain.Verdict {
				t.Fatalf("seed %d: %s, %s: hints change the verdict, but are not asked for", seed, values, b)
			}
		}
	}
}

// Judge passes over runs of rules at once. Explain tries each of those, and must find none that may apply.
func TestScreensPassOverNoRuleThatMayApply(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	for seed := range uint64(6) {
		r := rand.New(rand.NewPCG(seed, 3))
		p := w.policy(randomRules(r, 80))
		for range 200 {
			c := w.call("t", fmt.Sprintf(`{"a":%s,"b":[%s],"~/v%d/k":1}`, randomValue(r, 90), randomValue(r, 90), r.IntN(90)), one(r, readOnly, writes, nil))
			judgesAsExplained(t, p, c)
		}
	}
}

func judgesAsExplained(t *testing.T, p *policy.Policy, c *policy.Call) policy.Decision {
	t.Helper()
	var want []*policy.Rule
	for _, step := range p.Explain(c) {
		if step.Applies != policy.No {
			want = append(want, step.Rule)
		}
	}
	d := p.Judge(c)
	if !slices.Equal(d.Applied, want) {
		t.Fatalf("%s: applied %s, want %s", c.Args.Raw(), labels(d.Applied), labels(want))
	}
	return d
}

func TestScreensPassOverNoGlobOrURIThatMayMatch(t *testing.T) {
	t.Parallel()
	w := newWorld(t).make("home/qa/", "home/qb -> qa", "home/project/qc -> ../qa/qd", "home/project/qe/")
	project, counts := w.place.Project, map[bool]int{}
	for seed := range uint64(100) {
		r := rand.New(rand.NewPCG(seed, 4))
		path := func(names ...string) string {
			return strings.Join([]string{one(r, names...), one(r, names...), one(r, names...)}[r.IntN(3):], "/")
		}
		list := make([]string, 9+r.IntN(4))
		for i := range list {
			glob := one(r, "", "**/", "~/", "${project}/", "@ROOT/home/") + path("qa", "qb", "qc", "qd", "Qe", "q?", "*d", "**", "q{a,e}", "{qa,x}", "[p-r]b", `q\\*`, "é", "qk")
			rule := one(r, `match: "*", when: {uri: {glob: "#"}}`, `match: "*", when: {"**": {glob: ["#", "**/zz"]}}`, `match: "*`+path("qa", "q?", "*", "qe")+`"`)
			list[i] = fmt.Sprintf(`{name: r%d, kind: resource, action: warn, %s}`, i, strings.ReplaceAll(rule, "#", glob))
		}
		p := w.policy(rules("allow", list...))
		for range 40 {
			w.place.Project = one(r, project, project, project, "")
			uri := one(r, "", "~/", "@ROOT/home/", "file://@ROOT/home/", "https://h/") + path("qa", "qb", "qc", "qd", "qe", "Qe", "..", "x", "q*", "q%61", "e\u0301", "q\u212a", "a\nb")
			counts[judgesAsExplained(t, p, w.read(uri)).Verdict == schema.Warn]++
		}
	}
	if counts[true] < 500 || counts[false] < 500 {
		t.Errorf("the verdicts are too one-sided to show anything: %v", counts)
	}
}

func FuzzPathsAndURLs(f *testing.F) {
	for _, seed := range []string{"~/.ssh", "file://localhost/%2e%2e/a?b", `https://a@b\c:1/`, "http://[::1%25x]/", "'$HOME/../ß'\x00", "0x7f.1"} {
		f.Add(seed)
	}
	w := newWorld(f).make("home/.ssh/")
	p := w.policy(rules("allow",
		`{name: host, match: t, action: warn, when: {path: {host: ["*.example.com"]}}}`,
		`{name: glob, match: t, action: warn, when: {path: {glob: ["**/.env", "~/a/*"]}}}`,
		`{name: keys, match: "*", action: deny, when: {"**": {under: ["~/.ssh"]}}}`))
	f.Fuzz(func(t *testing.T, text string) {
		w.t = t
		c := w.call("t", pathArgs(text), writes)
		p.Judge(c)
		p.Targets(c)
		// Whatever a name is, .. cancels it.
		if hidden := "./" + text + "x/../../.ssh/id"; !strings.Contains(w.expand(text), "/") {
			decides(t, p, w.call("read", pathArgs(hidden), readOnly), "deny keys")
		}
	})
}
