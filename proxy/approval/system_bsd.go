//go:build darwin || dragonfly || freebsd || netbsd || openbsd

package approval

import (
	"os"

	"golang.org/x/sys/unix"
)

// discardInput drops what has been typed and not yet read, half a line included.
func discardInput(terminal *os.File) error {
	return unix.IoctlSetPointerInt(int(terminal.Fd()), unix.TIOCFLUSH, unix.TCIFLUSH)
}
