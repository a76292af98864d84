package approval

import (
	"bytes"
	"cmp"
	"context"
	_ "embed"
	"errors"
	"fmt"
	"html"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

// A dialog is a program that can ask on the user's desktop.
type dialog struct {
	program string
	vars    []string // its environment, display included
	invoke  func(text string, offers []answer) invocation
}

// An invocation is one run of a dialog program. The question is always data:
// an argument or a variable of its own, never part of a script.
type invocation struct {
	args, vars []string
	// codes are the exit codes that stand for an answer. Any other answer is printed, as its label.
	codes map[int]answer
}

const (
	dialogTitle = "Seatbelt"
	dialogWidth = 88 // characters
)

// show returns the answer, or "" if the dialog was closed without one.
func (d *dialog) show(ctx context.Context, text string, offers []answer) (answer, error) {
	run := d.invoke(text, offers)
	cmd, err := tethered(ctx, d.program, run.args)
	if err != nil {
		return "", err
	}
	var stderr bytes.Buffer
	cmd.Env, cmd.Stderr, cmd.WaitDelay = slices.Concat(d.vars, cmd.Env, run.vars), &stderr, time.Second
	cmd.Dir = filepath.Dir(d.program) // not the project, where the agent writes
	out, err := cmd.Output()
	if ctx.Err() != nil || cmd.ProcessState == nil {
		return "", cmp.Or(ctx.Err(), err)
	}
	for _, a := range offers {
		if strings.TrimSpace(string(out)) == a.label() {
			return a, nil
		}
	}
	if a, ok := run.codes[cmd.ProcessState.ExitCode()]; ok {
		return a, nil
	}
	if _, exited := errors.AsType[*exec.ExitError](err); exited && stderr.Len() > 0 {
		lines := strings.Split(strings.TrimSpace(stderr.String()), "\n")
		return "", fmt.Errorf("%s: %s", d.program, clip(lines[len(lines)-1], lineLength))
	}
	return "", nil
}

func labels(offers []answer) (labels []string) {
	for _, a := range offers {
		labels = append(labels, a.label())
	}
	return labels
}

// zenity exits with 1 for Cancel, for Escape and for a missing display alike,
// unless variables give them codes of their own.
func zenity(text string, offers []answer) invocation {
	run := invocation{
		args: []string{"--question", "--title=" + dialogTitle, "--no-markup", "--no-wrap", "--text=" + fold(text, dialogWidth),
			"--default-cancel", "--cancel-label=" + deny.label(), "--ok-label=" + once.label()},
		// In any locale but a UTF-8 one, zenity rejects an argument that is not ASCII.
		vars:  []string{"LC_ALL=C.UTF-8", "ZENITY_OK=0", "ZENITY_CANCEL=10", "ZENITY_ESC=11", "ZENITY_EXTRA=12", "ZENITY_ERROR=13"},
		codes: map[int]answer{0: once, 10: deny, 11: ""},
	}
	for _, label := range labels(offers[2:]) {
		run.args = append(run.args, "--extra-button="+label)
	}
	return run
}

// kdialog's message boxes have three buttons at most, so this is its menu, with
// Deny selected. It reads backslash escapes, then takes as HTML whatever looks like it.
func kdialog(text string, offers []answer) invocation {
	text = `<qt><p align="left" style="white-space:pre">` + strings.ReplaceAll(html.EscapeString(fold(text, dialogWidth)), `\`, `\\`) + `</p></qt>`
	// A typed letter selects the item that starts with it. With bullets, typing meant for another window selects none.
	const bullet = "• "
	run := invocation{
		args:  []string{"--title", dialogTitle, "--default", bullet + deny.label(), "--menu", text},
		vars:  []string{"LC_ALL=C.UTF-8"},
		codes: map[int]answer{1: ""},
	}
	for _, label := range labels(offers) {
		run.args = append(run.args, label, bullet+label)
	}
	return run
}

//go:embed dialog.applescript
var appleScript string

func osascript(text string, offers []answer) invocation {
	return invocation{args: append([]string{"-e", appleScript, dialogTitle, text}, labels(offers)...)}
}

//go:embed dialog.ps1
var powerShellScript string

// powershell gets its script in a variable too, which no rule of command-line quoting can touch.
func powershell(text string, offers []answer) invocation {
	return invocation{
		args: []string{"-NoProfile", "-NonInteractive", "-STA", "-Command", "& ([scriptblock]::Create($env:SEATBELT_SCRIPT))"},
		vars: []string{"SEATBELT_SCRIPT=" + powerShellScript, "SEATBELT_TITLE=" + dialogTitle,
			"SEATBELT_TEXT=" + fold(text, dialogWidth), "SEATBELT_ANSWERS=" + strings.Join(labels(offers), "|")},
	}
}
