//go:build unix

package approval

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/seatbelt/seatbelt/schema"
)

// standIn returns a desk whose zenity is a script, which notes each start in ~/opened.
func standIn(env schema.Env, script string, o Options) *Desk {
	desk := NewDesk(env, o)
	desk.desktop.find = func(context.Context) *dialog {
		return &dialog{"/bin/sh", []string{"HOME=" + env.UserHome, "PATH=" + os.Getenv("PATH")}, func(text string, offers []answer) invocation {
			run := zenity(text, offers)
			run.args = append([]string{"-c", `echo $$ >>"$HOME/opened"; ` + script, "zenity"}, run.args...)
			return run
		}}
	}
	return desk
}

func opened(env schema.Env) []string {
	pids, _ := os.ReadFile(filepath.Join(env.UserHome, "opened"))
	return strings.Fields(string(pids))
}

func TestWhatADialogAnswers(t *testing.T) {
	t.Parallel()
	for script, want := range map[string]string{
		`exit $ZENITY_OK`:                       "once/dialog",
		`echo Always allow; exit $ZENITY_EXTRA`: "always/dialog",
		`sleep 0.6; exit $ZENITY_CANCEL`:        "deny/dialog",
		`sleep 0.6; exit $ZENITY_ESC`:           "nobody/",
		`echo always; exit 1`:                   "nobody/",
		`kill -9 $$`:                            "nobody/",
	} {
		t.Run(script, func(t *testing.T) {
			t.Parallel()
			cancels := replies(t, `{"action":"cancel"}`, 0)
			wantOutcome(t, ask(t, standIn(scratch(t), script, Options{}).Connect(), write(t), cancels), want)
		})
	}
}

func TestAnAnswerInTheClientOpensNoDialog(t *testing.T) {
	t.Parallel()
	env := scratch(t)
	wantOutcome(t, ask(t, standIn(env, `exit 0`, Options{}).Connect(), write(t), picks(t, deny)), "deny/elicitation")
	if len(opened(env)) > 0 {
		t.Fatal("a dialog opened")
	}
}

func TestABrokenDialogIsReported(t *testing.T) {
	t.Parallel()
	var stderr strings.Builder
	desk := standIn(scratch(t), `echo >&2; echo cannot open display >&2; exit 1`, Options{Stderr: &stderr})
	wantOutcome(t, ask(t, desk.Connect(), write(t), nil), "nobody/")
	if want := "seatbelt: cannot ask with a dialog: /bin/sh: cannot open display\n"; stderr.String() != want {
		t.Fatalf("got %q, want %q", &stderr, want)
	}
}

func TestADialogClosesWhenTheCallIsSettled(t *testing.T) {
	t.Parallel()
	for want, settle := range map[string]func(Board, string, context.CancelFunc){
		"context canceled/": func(_ Board, _ string, cancel context.CancelFunc) { cancel() },
		"deny/approve":      func(b Board, id string, _ context.CancelFunc) { must(t, b.move(id, waiting, id, string(deny))) },
	} {
		env := scratch(t)
		desk := standIn(env, `exec sleep 600`, Options{})
		ctx, cancel := context.WithCancel(t.Context())
		outcome := askAside(ctx, desk.Connect(), write(t), nil)
		eventually(t, "the dialog", func() bool { return len(opened(env)) == 1 })
		settle(desk.board, waitForCalls(t, desk.board, 1)[0].ID, cancel)
		wantOutcome(t, outcome(), want)
		if exec.Command("/bin/sh", "-c", "kill -0 "+opened(env)[0]).Run() == nil {
			t.Errorf("the dialog is still open after %s", want)
		}
		cancel()
	}
}

func TestProxiesTakeTurnsAtTheDesktop(t *testing.T) {
	t.Parallel()
	env := scratch(t)
	const alone = `mkdir "$HOME/open" || exit 1; sleep 0.2; rmdir "$HOME/open"`
	var outcomes []func() Outcome
	for range 3 {
		outcomes = append(outcomes, askAside(t.Context(), standIn(env, alone, Options{}).Connect(), write(t), nil))
	}
	for _, outcome := range outcomes {
		wantOutcome(t, outcome(), "once/dialog")
	}
}

func TestAFloodOpensFewDialogs(t *testing.T) {
	t.Parallel()
	for script, want := range map[string]int{
		`exit $ZENITY_ESC`:                                          1,
		`sleep 0.6; exit $ZENITY_CANCEL`:                            mostDenials,
		`echo Allow until this connection ends; exit $ZENITY_EXTRA`: 1,
	} {
		t.Run(script, func(t *testing.T) {
			t.Parallel()
			env := scratch(t)
			desk := standIn(env, `until [ -e "$HOME/go" ]; do sleep 0.05; done; `+script, Options{})
			c := desk.Connect()
			var outcomes []func() Outcome
			for i := range 30 {
				outcomes = append(outcomes, askAside(t.Context(), c, question(t, fmt.Sprintf(`{"n":%d}`, i)), nil))
			}
			waitForCalls(t, desk.board, len(outcomes))
			must(t, os.WriteFile(filepath.Join(env.UserHome, "go"), nil, 0o600))
			for _, outcome := range outcomes {
				if o := outcome(); o.Approved != strings.Contains(script, "Allow") || o.Answer == "timeout" {
					t.Errorf("got %+v", o)
				}
			}
			if got := len(opened(env)); got != want {
				t.Errorf("%d dialogs opened, want %d", got, want)
			}
		})
	}
}

// program makes a file that could be run.
func program(t *testing.T, dir, name string) string {
	must(t, os.MkdirAll(dir, 0o700))
	must(t, os.WriteFile(filepath.Join(dir, name), nil, 0o700))
	return filepath.Join(dir, name)
}

func TestAScratchHomeHasNoDesktop(t *testing.T) {
	t.Parallel()
	env := scratch(t)
	env.Vars = []string{"HOME=" + env.UserHome, "PATH=" + filepath.Dir(program(t, t.TempDir(), "zenity"))}
	if d := findDialog(t.Context(), env); d != nil || atOwnDesk(env) {
		t.Fatalf("found %+v", d)
	}
}

func TestWhichProgramAsks(t *testing.T) {
	t.Parallel()
	env := scratch(t)
	env.Dir = filepath.Join(env.UserHome, "project")
	bin, planted := t.TempDir(), filepath.Join(env.Dir, ".venv", "bin")
	program(t, planted, "zenity")
	for desktop, want := range map[string]string{"GNOME": program(t, bin, "zenity"), "KDE": program(t, bin, "kdialog")} {
		env.Vars = []string{"PATH=.:" + planted + ":" + bin, "XDG_CURRENT_DESKTOP=" + desktop}
		if got := freeDesktopDialog(env).program; got != want {
			t.Errorf("on %s got %s, want %s", desktop, got, want)
		}
	}
}

func TestAStrippedDisplayIsFoundAgain(t *testing.T) {
	t.Parallel()
	env := scratch(t)
	home := "HOME=" + env.UserHome
	for _, c := range []struct {
		name          string
		ancestors     []string
		session, want string
	}{
		{"the nearest ancestor", []string{"", home + " TOKEN=x DISPLAY=:1 XAUTHORITY=/x", home + " DISPLAY=:2"}, home + " DISPLAY=:3", "DISPLAY=:1 XAUTHORITY=/x"},
		{"the session", []string{"", home}, home + " WAYLAND_DISPLAY=w XDG_RUNTIME_DIR=/r", "WAYLAND_DISPLAY=w XDG_RUNTIME_DIR=/r"},
		{"not over SSH", []string{home + " SSH_CONNECTION=x"}, home + " DISPLAY=:3", ""},
		{"forwarded by SSH", []string{home + " SSH_CONNECTION=x DISPLAY=:10"}, home + " DISPLAY=:3", "DISPLAY=:10"},
		{"not another home's", []string{"HOME=/ DISPLAY=:1"}, "", ""},
		{"not another home's session", nil, "HOME=/ DISPLAY=:1", ""},
	} {
		var above []schema.Env
		for _, vars := range c.ancestors {
			above = append(above, schema.Env{Vars: strings.Fields(vars)})
		}
		got := withDisplay(env, slices.Values(above), func() schema.Env { return schema.Env{Vars: strings.Fields(c.session)} })
		if got := strings.Join(got.Vars, " "); got != c.want {
			t.Errorf("%s: got %q, want %q", c.name, got, c.want)
		}
	}
}

func TestAncestorsAreReadFromProc(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("only Linux has /proc/PID/environ")
	}
	t.Parallel()
	parent := exec.Command("/bin/sh", "-c", `LEVEL=child /bin/sh -c 'echo $$; read _'; exit`)
	parent.Env = []string{"LEVEL=parent"}
	stdin, err := parent.StdinPipe()
	must(t, err)
	stdout, err := parent.StdoutPipe()
	must(t, err)
	must(t, parent.Start())
	defer func() { _, _ = stdin.Close(), parent.Wait() }()
	var pid int
	_, err = fmt.Fscan(stdout, &pid)
	must(t, err)
	var levels []string
	for env := range ancestors(pid) {
		if levels = append(levels, env.Get("LEVEL")); len(levels) == 2 {
			break
		}
	}
	if !slices.Equal(levels, []string{"child", "parent"}) {
		t.Fatalf("got %q", levels)
	}
}

func TestTheQuestionIsNeverPartOfAScript(t *testing.T) {
	t.Parallel()
	const text = `Allow "; $(touch x) & do shell script "x"?`
	if args := osascript(text, answers()).args; args[1] != appleScript || args[3] != text {
		t.Errorf("osascript gets %q", args)
	}
	run := powershell(text, answers())
	if strings.Contains(strings.Join(run.args, " "), "touch") || run.vars[0] != "SEATBELT_SCRIPT="+powerShellScript || run.vars[2] != "SEATBELT_TEXT="+text {
		t.Errorf("PowerShell gets %q", run.args)
	}
}
