//go:build unix

package child

import (
	"os"
	"os/exec"
	"slices"
	"sync"
	"syscall"
	"time"

	"github.com/seatbelt/seatbelt/proxy/internal/proc"
)

// A tree is a server's process group, and any descendants that left it.
type tree struct {
	mu      sync.Mutex
	root    proc.Process
	members []proc.Process
}

func startTree(cmd *exec.Cmd) (*tree, error) {
	cmd.SysProcAttr = attributes()
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	root, _ := proc.Find(cmd.Process.Pid) // without its start time, only its group is ended
	root.PID = cmd.Process.Pid
	return &tree{root: root}, nil
}

// remember notes the tree's processes while their parents can still be traced.
func (t *tree) remember() {
	t.mu.Lock()
	defer t.mu.Unlock()
	if len(t.members) == 0 {
		t.members = []proc.Process{t.root}
	}
	for i := 0; i < len(t.members); i++ {
		for _, child := range t.members[i].Children() {
			if !slices.ContainsFunc(t.members, child.Same) {
				t.members = append(t.members, child)
			}
		}
	}
}

// end asks the tree to stop, and kills what is left of it after killAfter.
func (t *tree) end() {
	t.signal(syscall.SIGTERM)
	for deadline := time.Now().Add(killAfter); t.signal(0) && time.Now().Before(deadline); {
		time.Sleep(2 * time.Millisecond)
	}
	t.remember()
	t.signal(syscall.SIGKILL)
}

// signal sends each process one signal, and reports whether there was any.
func (t *tree) signal(sig syscall.Signal) bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	found := syscall.Kill(-t.root.PID, sig) == nil
	for _, member := range t.members {
		if group, err := syscall.Getpgid(member.PID); err == nil && group != t.root.PID && member.Running() {
			found = syscall.Kill(member.PID, sig) == nil || found
		}
	}
	return found
}

func exitStatus(state *os.ProcessState) int {
	if status, ok := state.Sys().(syscall.WaitStatus); ok && status.Signaled() {
		return 128 + int(status.Signal())
	}
	return state.ExitCode()
}

// pipe makes a pipe that blocks and is kept out of Go's poller, unlike
// os.Pipe's. Beside a blocking stdin, the poller can be milliseconds late.
func pipe() (r, w *os.File, err error) {
	var fds [2]int
	syscall.ForkLock.RLock()
	defer syscall.ForkLock.RUnlock()
	if err := syscall.Pipe(fds[:]); err != nil {
		return nil, nil, os.NewSyscallError("pipe", err)
	}
	syscall.CloseOnExec(fds[0])
	syscall.CloseOnExec(fds[1])
	return os.NewFile(uintptr(fds[0]), "pipe"), os.NewFile(uintptr(fds[1]), "pipe"), nil
}
