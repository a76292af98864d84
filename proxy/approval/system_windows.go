package approval

import (
	"context"
	"os"
	"os/exec"
	"strconv"
	"syscall"

	"golang.org/x/sys/windows"
)

func inForeground(*os.File) bool { return true }

// discardInput drops the keys that have been pressed and not yet read.
func discardInput(terminal *os.File) error {
	return windows.FlushConsoleInputBuffer(windows.Handle(terminal.Fd()))
}

// tethered returns a command that ends with ctx. The script watches for the end of this process.
func tethered(ctx context.Context, program string, args []string) (*exec.Cmd, error) {
	cmd := exec.CommandContext(ctx, program, args...)
	cmd.SysProcAttr = &syscall.SysProcAttr{CreationFlags: windows.CREATE_NO_WINDOW}
	cmd.Env = []string{"SEATBELT_PID=" + strconv.Itoa(os.Getpid())}
	return cmd, nil
}
