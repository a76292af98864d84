package proc

import (
	"os"
	"slices"

	"golang.org/x/sys/unix"
)

// Find returns the running process with this PID.
func Find(pid int) (Process, error) {
	info, err := unix.SysctlKinfoProc("kern.proc.pid", pid)
	if err != nil {
		return Process{}, err
	}
	const zombie = 5 // SZOMB in sys/proc.h
	if info.Proc.P_stat == zombie {
		return Process{}, os.ErrProcessDone
	}
	return describe(info), nil
}

func describe(info *unix.KinfoProc) Process {
	return Process{PID: int(info.Proc.P_pid), parent: int(info.Eproc.Ppid), started: uint64(info.Proc.P_starttime.Nano() / 1000)}
}

// Children returns the processes that p started and that still run.
func (p Process) Children() (children []Process) {
	if !p.Running() {
		return nil
	}
	all, _ := unix.SysctlKinfoProcSlice("kern.proc.uid", os.Getuid())
	for i := range all {
		if child := describe(&all[i]); child.parent == p.PID {
			children = append(children, child)
		}
	}
	return children
}

// launcher reports whether p is a program that clients start servers through.
// Claude Desktop runs one "disclaimer" for each.
func (p Process) launcher() bool {
	info, err := unix.SysctlKinfoProc("kern.proc.pid", p.PID)
	return err == nil && slices.Contains([]string{"disclaimer", "sh", "go"}, unix.ByteSliceToString(info.Proc.P_comm[:]))
}
