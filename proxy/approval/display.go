package approval

import (
	"cmp"
	"context"
	"fmt"
	"iter"
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/seatbelt/seatbelt/schema"
)

// findDialog returns the way to ask on the user's desktop, or nil.
//
// A display that the environment names is used. Any other is looked for only
// in the account's own home: a run with a scratch HOME, as in a test, must not
// put a window before whoever sits at the machine.
func findDialog(ctx context.Context, env schema.Env) *dialog {
	switch runtime.GOOS {
	case "darwin":
		if atOwnDesk(env) {
			return &dialog{"/usr/bin/osascript", env.Vars, osascript}
		}
	case "windows":
		if atOwnDesk(env) {
			root := cmp.Or(env.Get("SystemRoot"), `C:\Windows`)
			return &dialog{filepath.Join(root, `System32\WindowsPowerShell\v1.0\powershell.exe`), env.Vars, powershell}
		}
	default:
		if !hasDisplay(env) && atOwnDesk(env) {
			env = withDisplay(env, ancestors(os.Getppid()), func() schema.Env { return sessionManager(ctx) })
		}
		if hasDisplay(env) {
			return freeDesktopDialog(env)
		}
	}
	return nil
}

func atOwnDesk(env schema.Env) bool {
	account, err := user.Current()
	return err == nil && !remote(env) && sameFile(account.HomeDir, env.UserHome)
}

func sameFile(a, b string) bool {
	aInfo, aErr := os.Stat(a)
	bInfo, bErr := os.Stat(b)
	return aErr == nil && bErr == nil && os.SameFile(aInfo, bInfo)
}

func hasDisplay(env schema.Env) bool { return env.Get("DISPLAY")+env.Get("WAYLAND_DISPLAY") != "" }

func remote(env schema.Env) bool { return env.Get("SSH_CONNECTION") != "" }

// withDisplay gives env back the display that a client stripped from it: that
// of the nearest ancestor with one, or else the session's. Electron overwrites
// its own environment, and a Wayland shell names its display only after it starts.
func withDisplay(env schema.Env, ancestors iter.Seq[schema.Env], session func() schema.Env) schema.Env {
	var source schema.Env
	for source = range ancestors {
		if hasDisplay(source) || remote(source) {
			break
		}
	}
	if !hasDisplay(source) && !remote(source) {
		source = session()
	}
	if !sameFile(source.Get("HOME"), env.UserHome) {
		return env
	}
	env.Vars = slices.Clone(env.Vars)
	for _, name := range []string{"DISPLAY", "WAYLAND_DISPLAY", "XAUTHORITY", "XDG_RUNTIME_DIR", "XDG_CURRENT_DESKTOP", "DBUS_SESSION_BUS_ADDRESS"} {
		if value := source.Get(name); value != "" {
			env.Vars = append(env.Vars, name+"="+value)
		}
	}
	return env
}

// ancestors yields the environment of a process and of each one above it, as far as Linux shows them.
func ancestors(pid int) iter.Seq[schema.Env] {
	return func(yield func(schema.Env) bool) {
		for pid > 1 {
			environ, _ := os.ReadFile(fmt.Sprintf("/proc/%d/environ", pid))
			if !yield(schema.Env{Vars: strings.Split(string(environ), "\x00")}) {
				return
			}
			status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", pid))
			_, parent, _ := strings.Cut(string(status), "\nPPid:\t")
			parent, _, _ = strings.Cut(parent, "\n")
			pid, _ = strconv.Atoi(parent)
		}
	}
}

// sessionManager returns the environment that desktops hand to the user's systemd.
func sessionManager(ctx context.Context) schema.Env {
	ctx, cancel := context.WithTimeout(ctx, time.Second)
	defer cancel()
	cmd := exec.CommandContext(ctx, "/usr/bin/systemctl", "--user", "show-environment")
	cmd.Env = []string{"XDG_RUNTIME_DIR=/run/user/" + strconv.Itoa(os.Getuid())}
	out, _ := cmd.Output() // no systemd, no display
	return schema.Env{Vars: strings.Split(string(out), "\n")}
}

// freeDesktopDialog prefers the program that belongs to the desktop.
func freeDesktopDialog(env schema.Env) *dialog {
	choices := []dialog{{lookPath(env, "zenity"), env.Vars, zenity}, {lookPath(env, "kdialog"), env.Vars, kdialog}}
	if strings.Contains(env.Get("XDG_CURRENT_DESKTOP"), "KDE") {
		slices.Reverse(choices)
	}
	for _, d := range choices {
		if d.program != "" {
			return &d
		}
	}
	return nil
}

// lookPath finds a program, or returns "". It passes over the project's
// folders, where the agent could put one that says yes.
func lookPath(env schema.Env, name string) string {
	for _, dir := range filepath.SplitList(cmp.Or(env.Get("PATH"), "/usr/bin")) {
		rel, err := filepath.Rel(env.Project(), dir)
		if !filepath.IsAbs(dir) || err == nil && filepath.IsLocal(rel) {
			continue
		}
		if path, err := exec.LookPath(filepath.Join(dir, name)); err == nil {
			return path
		}
	}
	return ""
}
