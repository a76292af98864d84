//go:build interop && linux

package main_test

import (
	"bufio"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/go-json-experiment/json/jsontext"
)

func TestAskWithTheTypeScriptSDK(t *testing.T) {
	t.Parallel()
	for _, sdk := range []string{"v1", "v2-legacy", "v2-modern"} {
		t.Run(sdk, func(t *testing.T) {
			t.Parallel()
			w := newWorld(t).policy(askAboutWrites)
			greeter := newPuppet(t)
			ran := serveGreeter(greeter)
			plan := tsPlan{SDK: sdk, Command: append([]string{binary, "wrap", "--"}, greeter.command...), ThinkMs: int(pondering.Milliseconds())}
			for _, call := range askedCalls {
				plan.Steps = append(plan.Steps, tsStep{Tool: call.tool})
				for _, reply := range call.replies {
					plan.Answers = append(plan.Answers, jsontext.Value(reply))
				}
			}
			results, seen := w.driveTS(plan)
			for i, call := range askedCalls {
				wantText(t, string(results[i].Get("content").Raw()), call.want)
			}
			if forms := slices.Collect(seen.Get("elicited").Items()); ran() != askedCallsRun || len(forms) != len(plan.Answers) {
				t.Fatalf("the server ran %q, after %d forms", ran(), len(forms))
			}
		})
	}
}

// A display is an X server of the test's own.
type display struct{ w *world }

// newDisplay starts Xvfb, and gives it to everything that the world runs.
func (w *world) newDisplay() display {
	w.t.Helper()
	// Xvfb picks a number that no other server has, and prints it once it listens.
	xvfb := w.command(program(w.t, "Xvfb"), "-displayfd", "1", "-noreset", "-nolisten", "tcp", "-nolisten", "unix", "-screen", "0", "1280x800x24")
	stdout, err := xvfb.StdoutPipe()
	must(w.t, err)
	must(w.t, xvfb.Start())
	w.t.Cleanup(func() { _, _ = xvfb.Process.Signal(os.Interrupt), xvfb.Wait() })
	number, err := bufio.NewReader(stdout).ReadString('\n')
	must(w.t, err)
	w.vars = append(w.vars, "DISPLAY=:"+strings.TrimSpace(number), "DBUS_SESSION_BUS_ADDRESS=disabled:", "NO_AT_BRIDGE=1")
	return display{w}
}

func (d display) xdotool(args ...string) *exec.Cmd {
	return d.w.command(program(d.w.t, "xdotool"), args...)
}

// dialogs waits until so many of seatbelt's windows are open, and returns them.
func (d display) dialogs(n int) (windows []string) {
	d.w.t.Helper()
	eventually(d.w.t, "dialogs to open or close", func() bool {
		out, _ := d.xdotool("search", "--onlyvisible", "--name", "^Seatbelt$").Output() // fails if there is none
		windows = strings.Fields(string(out))
		return len(windows) == n
	})
	return windows
}

// press waits for the one dialog, and presses keys in it.
func (d display) press(keys ...string) {
	d.w.t.Helper()
	must(d.w.t, d.xdotool("windowfocus", "--sync", d.dialogs(1)[0]).Run())
	time.Sleep(pondering)
	must(d.w.t, d.xdotool(append([]string{"key"}, keys...)...).Run())
}

func TestAskWithZenity(t *testing.T) {
	t.Parallel()
	program(t, "zenity")
	w := newWorld(t).policy(askAboutWrites)
	desktop := w.newDisplay()
	client, server := offerForms(w.wrap())
	call := toolCall(1, "write_file", `{"content":"<b>é & \\ --help","n":1}`)
	ask := func(call string) {
		t.Helper()
		client.send(call)
		client.answer("elicitation/create", `{"action":"cancel"}`)
	}

	ask(call)
	desktop.press("Return") // the default button
	wantRefusal(client, server, "denied this call")
	ask(call)
	desktop.press("Escape")
	wantRefusal(client, server, "seatbelt approve ")
	ask(call)
	desktop.press("Right", "Return")
	wantRun(client, server, 1, call)
	ask(call)
	desktop.press("Left", "Return")
	wantRun(client, server, 1, call)
	w.wantAnswers("ask-deny deny dialog", "ask-deny nobody", "ask-allow once dialog", "ask-allow always dialog")

	// The dialog closes when the call is answered elsewhere, when it is cancelled, and when the proxy is killed.
	other := toolCall(2, "move_file", "{}")
	for _, settle := range []func(){
		func() { w.watch().answer("y"); wantRun(client, server, 2, other) },
		func() { client.send(cancellation(2)) },
		func() { must(t, client.cmd.Process.Kill()) },
	} {
		ask(other)
		desktop.dialogs(1)
		settle()
		desktop.dialogs(0)
	}
}
