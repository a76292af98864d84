package install

import (
	"os"
	"slices"

	"golang.org/x/sys/unix"

	"github.com/seatbelt/seatbelt/schema"
)

// desktopRunning reports whether Claude Desktop runs for this user. Claude
// Code's process is "claude", and is another matter.
func desktopRunning(schema.Env) bool {
	processes, _ := unix.SysctlKinfoProcSlice("kern.proc.uid", os.Getuid())
	return slices.ContainsFunc(processes, func(p unix.KinfoProc) bool {
		return unix.ByteSliceToString(p.Proc.P_comm[:]) == "Claude"
	})
}
