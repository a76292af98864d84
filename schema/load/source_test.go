package load_test

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/seatbelt/seatbelt/schema"
	"github.com/seatbelt/seatbelt/schema/load"
)

func setTrust(t *testing.T, env schema.Env, trusted bool) {
	t.Helper()
	if _, err := load.SetTrust(env, env.Dir, trusted); err != nil {
		t.Fatal(err)
	}
}

func remove(t *testing.T, path string) {
	t.Helper()
	if err := os.RemoveAll(path); err != nil {
		t.Fatal(err)
	}
}

func link(t *testing.T, target, path string) {
	t.Helper()
	if err := os.Symlink(target, path); err != nil {
		t.Skipf("no links here: %v", err)
	}
}

// outline sums up a load.
func outline(p schema.Policies, err error) string {
	if err != nil {
		return load.Problems(err)[0].Message
	}
	text := fmt.Sprintf("%s/%d", p.Base.Default, len(p.Base.Rules))
	if key := p.Base.Evaluator.APIKey; key != "" {
		text += " key " + key
	}
	if p.Project != nil {
		text += fmt.Sprintf(" project %s trusted %t", p.Project.Default, p.Trusted)
	}
	return text
}

func TestWatch(t *testing.T) {
	t.Parallel()
	env := newEnv(t)
	user, project, key := load.UserFile(env), load.ProjectFile(env.Dir), filepath.Join(env.Home(), "key")
	synctest.Test(t, func(t *testing.T) {
		source := load.NewSource(env, "")
		expect(t, "at first", outline(source.Load()), "ask/4")
		ctx, stop := context.WithCancel(t.Context())
		defer stop()
		loads := make(chan string, 10)
		go source.Watch(ctx, func(p schema.Policies, err error) { loads <- outline(p, err) })
		within := func(what string, want ...string) {
			t.Helper()
			time.Sleep(time.Second)
			synctest.Wait()
			var got []string
			for len(loads) > 0 {
				got = append(got, <-loads)
			}
			expect(t, what, fmt.Sprint(got), fmt.Sprint(want))
		}
		within("with no change")

		write(t, user, "default: warn")
		within("a new user's file", "warn/0")

		before, _ := os.Stat(user)
		write(t, user, "default: deny")
		if err := os.Chtimes(user, time.Time{}, before.ModTime()); err != nil {
			t.Fatal(err)
		}
		within("an edit that keeps size and time", "deny/0")

		// A slow writer: the watcher sees each stage, and must deliver only the last.
		const whole = "default: allow\nrules:\n- {match: a, action: deny}\n"
		time.Sleep(100 * time.Millisecond)
		for _, stage := range []string{"", whole[:15], whole[:22], whole} {
			write(t, user, stage)
			time.Sleep(200 * time.Millisecond)
		}
		within("a file written in stages", "allow/1")

		write(t, user, "")
		within("an emptied file", `this file is empty; a policy needs at least "version: 1"`)
		write(t, user, "evaluator: safenode\napiKeyFile: key")
		within("a mended file", "allow/0")
		write(t, key, "one")
		within("a new key", "allow/0 key one")
		remove(t, user)
		within("a removed file", "ask/4")

		write(t, project, "version: 1")
		within("a new project's file", "ask/4 project undecided trusted false")
		setTrust(t, env, true)
		within("trust", "ask/4 project undecided trusted true")
		write(t, project, "default: allow")
		within("an edit of a trusted file", "ask/4 project allow trusted true")
		setTrust(t, env, false)
		within("revoked trust", "ask/4 project allow trusted false")
		remove(t, filepath.Dir(project))
		within("a removed project's file", "ask/4")
	})
}

func TestNamedPolicyStandsAlone(t *testing.T) {
	t.Parallel()
	env := newEnv(t, "SEATBELT_POLICY=variable.yaml")
	write(t, load.ProjectFile(env.Dir), "broken")
	write(t, load.UserFile(env), "broken")
	write(t, filepath.Join(env.Dir, "variable.yaml"), "default: warn")
	write(t, filepath.Join(env.UserHome, "flag.yaml"), "default: allow")
	expect(t, "the variable", outline(load.Policies(env, "")), "warn/0")
	expect(t, "the flag", outline(load.Policies(env, "~/flag.yaml")), "allow/0")
	expect(t, "a folder", outline(load.Policies(env, ".")), "cannot read this file: it is not a regular file")
	expect(t, "a missing file", outline(load.Policies(env, "no.yaml")), `there is no such file; "seatbelt init -p FILE" writes one`)
	expect(t, "its path", load.NewSource(env, "no.yaml").BasePath(), filepath.Join(env.Dir, "no.yaml"))
}

func TestUntrustedProjectIsBounded(t *testing.T) {
	t.Parallel()
	rule := func(operators string) string { return "- {match: a, action: deny, when: {a: {" + operators + "}}}\n" }
	const noVariables = `until you run "seatbelt trust", a project's policy can use only ${project} and ${HOME}`
	for name, c := range map[string]struct{ text, want string }{
		"a set variable":   {"rules:\n" + rule(`equals: "${SECRET}"`), noVariables},
		"a fallback":       {"rules:\n" + rule(`under: "${SECRET:-/a}"`), noVariables},
		"a large file":     {strings.Repeat("# a comment\n", 30_000) + "version: 1", "cannot read this file: it is larger than 256 KiB"},
		"growing patterns": {"rules:\n" + strings.Repeat(rule(`matches: "a{1000}"`), 60), `this project's patterns are too large to compile until you run "seatbelt trust"`},
	} {
		env := newEnv(t, "SECRET=hunter2")
		write(t, load.ProjectFile(env.Dir), c.text)
		expect(t, name, outline(load.Policies(env, "")), c.want)
		setTrust(t, env, true)
		expect(t, name+", trusted", outline(load.Policies(env, "")), "ask/4 project undecided trusted true")
	}
}

func TestProjectFileThatIsNoMap(t *testing.T) {
	t.Parallel()
	env := newEnv(t)
	write(t, load.ProjectFile(env.Dir), "- {match: a, action: deny}")
	expect(t, "the load", outline(load.Policies(env, "")), "a policy must be a map of keys and values")
}

func TestProjectSetsOnlyRulesAndDefault(t *testing.T) {
	t.Parallel()
	env := newEnv(t)
	write(t, filepath.Join(env.Dir, "key"), "hunter2")
	write(t, load.ProjectFile(env.Dir), "mode: observe\nevaluator: safenode\napiKeyFile: ../key\nservers: [{name: a, command: '${UNSET}'}]")
	setTrust(t, env, true)
	p, err := load.Policies(env, "")
	if err != nil {
		t.Fatal(err)
	}
	if c := p.Project; c.Observe || c.Evaluator != (schema.Evaluator{}) || c.Servers != nil || c.Default != schema.Undecided || len(p.Notes) != 4 {
		t.Errorf("got %+v with notes %v", c, p.Notes)
	}
}

func TestLinks(t *testing.T) {
	t.Parallel()
	env := newEnv(t)
	elsewhere := t.TempDir()
	write(t, filepath.Join(elsewhere, "policy.yaml"), "default: allow")
	const refused = `cannot read this file: it is reached through a link, which is followed only once you run "seatbelt trust"`
	folder := filepath.Dir(load.ProjectFile(env.Dir))
	link(t, elsewhere, folder)
	expect(t, "a linked folder", outline(load.Policies(env, "")), refused)
	remove(t, folder)
	write(t, filepath.Join(folder, "other"), "")
	link(t, filepath.Join(elsewhere, "policy.yaml"), load.ProjectFile(env.Dir))
	expect(t, "a linked file", outline(load.Policies(env, "")), refused)

	// Trust is for the folder itself, by whichever path it is reached.
	byLink := env
	byLink.Dir = filepath.Join(elsewhere, "current")
	link(t, env.Dir, byLink.Dir)
	setTrust(t, byLink, true)
	expect(t, "by its real path", outline(load.Policies(env, "")), "ask/4 project allow trusted true")
	other := t.TempDir()
	write(t, load.ProjectFile(other), "default: allow")
	remove(t, byLink.Dir)
	link(t, other, byLink.Dir)
	expect(t, "once the link leads elsewhere", outline(load.Policies(byLink, "")), "ask/4 project allow trusted false")

	link(t, filepath.Join(elsewhere, "gone"), load.UserFile(env))
	expect(t, "a user's file that leads nowhere", outline(load.Policies(env, "")), "cannot read this file: it is a link to a file that does not exist")
}

func TestUnreadableTrustGrantsNothing(t *testing.T) {
	t.Parallel()
	for content, want := range map[string]string{`{"version": 2, "projects": [%q]}`: "upgrade seatbelt", `{"version": 1, "projects": [%q]`: "delete it"} {
		env := newEnv(t)
		write(t, load.ProjectFile(env.Dir), "default: allow")
		write(t, filepath.Join(env.Home(), "trust.json"), fmt.Sprintf(content, env.Dir))
		p, err := load.Policies(env, "")
		expect(t, "the load", outline(p, err), "ask/4 project allow trusted false")
		if len(p.Notes) != 1 || !strings.Contains(p.Notes[0].Message, want) {
			t.Errorf("notes = %v, want one that says %q", p.Notes, want)
		}
		if _, err := load.SetTrust(env, env.Dir, true); err == nil {
			t.Error("SetTrust replaced a file that it could not read")
		}
	}
}
