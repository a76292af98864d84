package proc

import (
	"bytes"
	"fmt"
	"hash/crc32"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
)

// Find returns the running process with this PID.
func Find(pid int) (Process, error) {
	stat, err := os.ReadFile(fmt.Sprintf("/proc/%d/stat", pid))
	if err != nil {
		return Process{}, err
	}
	// The name, in parentheses, may hold anything. proc_pid_stat(5) numbers the
	// fields after it from 3: state, ppid and, as 22, starttime.
	fields := strings.Fields(string(stat[bytes.LastIndexByte(stat, ')')+1:]))
	if len(fields) < 20 || fields[0] == "Z" {
		return Process{}, os.ErrProcessDone
	}
	parent, _ := strconv.Atoi(fields[1])
	ticks, _ := strconv.ParseUint(fields[19], 10, 64)
	return Process{PID: pid, parent: parent, started: ticks + boot()}, nil
}

// boot tells start times, which count from the boot, apart across boots.
var boot = sync.OnceValue(func() uint64 {
	id, _ := os.ReadFile("/proc/sys/kernel/random/boot_id")
	return uint64(crc32.ChecksumIEEE(id))
})

// Children returns the processes that p started and that still run.
func (p Process) Children() (children []Process) {
	if !p.Running() {
		return nil
	}
	lists, _ := filepath.Glob(fmt.Sprintf("/proc/%d/task/*/children", p.PID))
	for _, list := range lists {
		pids, _ := os.ReadFile(list) // its thread may have ended
		for field := range strings.FieldsSeq(string(pids)) {
			pid, _ := strconv.Atoi(field)
			if child, err := Find(pid); err == nil {
				children = append(children, child)
			}
		}
	}
	return children
}

// launcher reports whether p merely handed its own pipes on to this process.
func (p Process) launcher() bool {
	for _, fd := range []string{"0", "1"} {
		ours, _ := os.Readlink("/proc/self/fd/" + fd)
		theirs, _ := os.Readlink(fmt.Sprintf("/proc/%d/fd/%s", p.PID, fd))
		if ours != theirs || !strings.HasPrefix(ours, "pipe:") && !strings.HasPrefix(ours, "socket:") {
			return false
		}
	}
	return true
}
