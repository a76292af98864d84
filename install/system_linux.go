package install

import (
	"os"
	"path/filepath"
	"strings"

	"github.com/seatbelt/seatbelt/schema"
)

// desktopRunning reports whether Claude Desktop runs for this user's home.
// Claude Code's process is "claude", and is another matter.
func desktopRunning(env schema.Env) bool {
	for _, process := range glob("/proc", "[1-9]*") {
		name, _ := os.ReadFile(filepath.Join(process, "comm"))
		if string(name) != "claude-desktop\n" {
			continue
		}
		vars, err := os.ReadFile(filepath.Join(process, "environ")) // fails for another user's
		home := schema.Env{Vars: strings.Split(string(vars), "\x00")}.Get("HOME")
		if err == nil && len(vars) > 0 && (home == "" || resolve(home) == resolve(env.UserHome)) {
			return true
		}
	}
	return false
}
