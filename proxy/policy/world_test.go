package policy_test

import (
	"cmp"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/seatbelt/seatbelt/proxy/policy"
	"github.com/seatbelt/seatbelt/redact"
	"github.com/seatbelt/seatbelt/schema"
	"github.com/seatbelt/seatbelt/schema/jsontree"
	"github.com/seatbelt/seatbelt/schema/load"
)

var (
	readOnly = &schema.Hints{ReadOnly: true}
	writes   = &schema.Hints{Destructive: true}
)

// A world is a scratch user with a project. In texts, @ROOT stands for the folder that holds the home.
type world struct {
	t        testing.TB
	root     string
	env      schema.Env
	place    schema.Place
	redactor *redact.Redactor
}

func newWorld(t testing.TB) *world {
	root, err := filepath.EvalSymlinks(t.TempDir())
	must(t, err)
	home := filepath.Join(root, "home")
	project := filepath.Join(home, "project")
	must(t, os.MkdirAll(project, 0o700))
	return &world{
		t: t, root: filepath.ToSlash(root), redactor: redact.New(schema.Redact{}),
		env:   schema.Env{UserHome: home, Dir: project, Executable: filepath.Join(root, "bin", "seatbelt"), Vars: []string{"HOME=" + home}},
		place: schema.Place{Project: project, Bases: []string{project}},
	}
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func (w *world) expand(text string) string { return strings.ReplaceAll(text, "@ROOT", w.root) }

// make creates, below the root, "folder/", "file" and "link -> target".
func (w *world) make(entries ...string) *world {
	w.t.Helper()
	for _, entry := range entries {
		name, target, isLink := strings.Cut(entry, " -> ")
		path := filepath.Join(w.root, name)
		must(w.t, os.MkdirAll(filepath.Dir(path), 0o700))
		switch {
		case isLink:
			must(w.t, os.Symlink(w.expand(target), path))
		case strings.HasSuffix(name, "/"):
			must(w.t, os.MkdirAll(path, 0o700))
		default:
			must(w.t, os.WriteFile(path, nil, 0o600))
		}
	}
	return w
}

func (w *world) config(text string) *schema.Config {
	w.t.Helper()
	config, err := load.Text(w.env, "policy.yaml", []byte(w.expand(text)))
	must(w.t, err)
	config.File = filepath.Join(w.env.Home(), "policy.yaml")
	return config
}

func (w *world) compile(policies schema.Policies) *policy.Policy {
	return policy.Compile(policies, w.env, w.redactor, filepath.Join(w.root, "logs", "audit.jsonl"))
}

func (w *world) policy(text string) *policy.Policy {
	w.t.Helper()
	return w.compile(schema.Policies{Base: w.config(text)})
}

func (w *world) starter() *policy.Policy { return w.policy(string(load.Starter())) }

// rules returns a policy with a default and rules in YAML's flow style.
func rules(fallback string, rules ...string) string {
	return "version: 1\ndefault: " + fallback + "\nrules: [\n  " + strings.Join(rules, ",\n  ") + "\n  ]\n"
}

func (w *world) call(tool, args string, hints *schema.Hints) *policy.Call {
	w.t.Helper()
	v, err := jsontree.Parse([]byte(w.expand(cmp.Or(args, "{}"))))
	must(w.t, err)
	return &policy.Call{Kind: schema.Tool, Server: "fs", Name: tool, Args: v, Hints: hints, Place: w.place, Secrets: w.redactor.Find(v, redact.All)}
}

func (w *world) read(uri string) *policy.Call {
	w.t.Helper()
	c := w.call(w.expand(uri), `{"uri":`+string(jsontree.Quote(uri))+`}`, nil)
	c.Kind = schema.Resource
	return c
}

func pathArgs(path string) string { return `{"path":` + string(jsontree.Quote(path)) + `}` }

// A trial is a call's arguments, and how a condition should come out for them.
type trial struct {
	args string
	want policy.Truth
}

// condition checks a when by the verdicts of an allow rule and of a deny rule.
func (w *world) condition(when string, trials ...trial) {
	w.t.Helper()
	allows := w.policy(rules("ask", `{match: t, action: allow, when: {`+when+`}}`))
	denies := w.policy(rules("allow", `{match: t, action: deny, when: {`+when+`}}`))
	for _, trial := range trials {
		call := w.call("t", trial.args, writes)
		allowed, denied := allows.Judge(call).Verdict == schema.Allow, denies.Judge(call).Verdict == schema.Deny
		step := denies.Explain(call)[0]
		if step.Applies != trial.want || allowed != (trial.want == policy.Yes) || denied != (trial.want != policy.No) {
			w.t.Errorf("{%s} on %.200s: %s (%s), allowed %v, denied %v; want %s", when, trial.args, step.Applies, step.Why, allowed, denied, trial.want)
		}
	}
}

func yes(args string) trial     { return trial{args, policy.Yes} }
func no(args string) trial      { return trial{args, policy.No} }
func unclear(args string) trial { return trial{args, policy.Unclear} }

// decides demands a verdict and rule, written as "deny keep-keys-private".
func decides(t testing.TB, p *policy.Policy, c *policy.Call, want string) policy.Decision {
	t.Helper()
	d := p.Judge(c)
	if got := d.Verdict.String() + " " + d.Rule.Label; got != want {
		t.Errorf("%s %.200s: %s %q, want %s", c.Name, c.Args.Raw(), got, d.Reasons, want)
	}
	return d
}
