// Package proc looks at other processes: whose child they are, and whether
// they still run.
package proc

import (
	"fmt"
	"os"
)

// A Process is a running program. Its start tells it from a later one with the same PID.
type Process struct {
	PID     int
	started uint64
	parent  int
}

// Same reports whether p and other are one process.
func (p Process) Same(other Process) bool { return p.PID == other.PID && p.started == other.started }

// Running reports whether p has not ended.
func (p Process) Running() bool {
	now, err := Find(p.PID)
	return err == nil && p.Same(now)
}

// Ended reports whether p is known to be over. That is not so for one which
// could never be looked at, such as a parent outside this container.
func (p Process) Ended() bool { return p.started != 0 && !p.Running() }

// String returns a name for p that no other process has had. [Parse] reads it.
func (p Process) String() string { return fmt.Sprintf("%d-%x", p.PID, p.started) }

// Parse reads the process whose name starts text.
func Parse(text string) (p Process, err error) {
	_, err = fmt.Sscanf(text, "%d-%x", &p.PID, &p.started)
	return p, err
}

// Client returns the process that started this one to talk to it: the parent,
// or its parent if that is only a launcher such as a shell script.
func Client() Process {
	p, err := Find(os.Getppid())
	if err != nil {
		return Process{PID: os.Getppid()} // all the clients that cannot be looked at may share this
	}
	for p.launcher() {
		parent, err := Find(p.parent)
		if err != nil {
			break
		}
		p = parent
	}
	return p
}
