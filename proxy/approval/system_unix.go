//go:build unix

package approval

import (
	"context"
	"os"
	"os/exec"
	"syscall"

	"golang.org/x/sys/unix"
)

// inForeground reports whether reading the terminal is allowed. Only a
// process's controlling terminal has a foreground to be out of.
func inForeground(terminal *os.File) bool {
	group, err := unix.IoctlGetInt(int(terminal.Fd()), unix.TIOCGPGRP)
	return err != nil || group == 0 || group == syscall.Getpgrp()
}

// tether runs its arguments beside a subshell, which ends their process group
// when stdin closes. That happens however the proxy dies, on Linux and macOS alike.
const tether = `exec 3<&0 </dev/null; (read -r _ <&3; kill -s KILL -- -$$) >/dev/null 2>&1 & exec "$@" 3<&-`

// tethered returns a command that ends with ctx, and with this process.
func tethered(ctx context.Context, program string, args []string) (*exec.Cmd, error) {
	cmd := exec.CommandContext(ctx, "/bin/sh", append([]string{"-c", tether, "sh", program}, args...)...)
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	stdin, err := cmd.StdinPipe() // Wait closes it too
	cmd.Cancel = func() error { return stdin.Close() }
	return cmd, err
}
