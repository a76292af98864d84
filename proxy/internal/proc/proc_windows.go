package proc

import (
	"os"
	"path/filepath"
	"strings"
	"unsafe"

	"golang.org/x/sys/windows"
)

func (p Process) open() (windows.Handle, error) {
	return windows.OpenProcess(windows.PROCESS_QUERY_LIMITED_INFORMATION, false, uint32(p.PID))
}

// Find returns the running process with this PID.
func Find(pid int) (Process, error) {
	handle, err := Process{PID: pid}.open()
	if err != nil {
		return Process{}, err
	}
	defer windows.CloseHandle(handle)
	var created, exited, kernel, user windows.Filetime
	if err := windows.GetProcessTimes(handle, &created, &exited, &kernel, &user); err != nil {
		return Process{}, err
	}
	var info windows.PROCESS_BASIC_INFORMATION
	err = windows.NtQueryInformationProcess(handle, windows.ProcessBasicInformation, unsafe.Pointer(&info), uint32(unsafe.Sizeof(info)), nil)
	if err != nil {
		return Process{}, err
	}
	if info.ExitStatus != windows.STATUS_PENDING {
		return Process{}, os.ErrProcessDone
	}
	return Process{PID: pid, parent: int(info.InheritedFromUniqueProcessId), started: uint64(created.Nanoseconds() / 1000)}, nil
}

// launcher reports whether p is cmd.exe, which clients start servers through.
func (p Process) launcher() bool {
	handle, err := p.open()
	if err != nil {
		return false
	}
	defer windows.CloseHandle(handle)
	path := make([]uint16, windows.MAX_PATH)
	size := uint32(len(path))
	err = windows.QueryFullProcessImageName(handle, 0, &path[0], &size)
	return err == nil && strings.EqualFold(filepath.Base(windows.UTF16ToString(path)), "cmd.exe")
}
