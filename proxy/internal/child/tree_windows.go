package child

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"unsafe"

	"golang.org/x/sys/windows"
)

// A tree is a job object. Windows ends its processes when its handle closes,
// and so also when seatbelt is killed.
type tree struct{ job windows.Handle }

func startTree(cmd *exec.Cmd) (*tree, error) {
	// Suspended, the server cannot start a process before it is in the job.
	cmd.SysProcAttr = &syscall.SysProcAttr{CreationFlags: windows.CREATE_SUSPENDED | windows.CREATE_NO_WINDOW}
	if isBatchFile(cmd.Path) {
		system, err := windows.GetSystemDirectory() // Claude Desktop strips COMSPEC
		if err != nil {
			return nil, err
		}
		if cmd.SysProcAttr.CmdLine, err = batchCommandLine(cmd.Path, cmd.Args[1:]); err != nil {
			return nil, err
		}
		cmd.Path = filepath.Join(system, "cmd.exe")
	}
	job, err := windows.CreateJobObject(nil, nil)
	if err != nil {
		return nil, err
	}
	t := &tree{job}
	if err = cmd.Start(); err == nil {
		if err = t.adopt(cmd.Process.Pid); err == nil {
			return t, nil
		}
		err = errors.Join(err, cmd.Process.Kill())
	}
	t.end()
	return nil, err
}

// adopt puts a suspended process into the job and lets it run.
func (t *tree) adopt(pid int) error {
	var limits windows.JOBOBJECT_EXTENDED_LIMIT_INFORMATION
	limits.BasicLimitInformation.LimitFlags = windows.JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE
	_, err := windows.SetInformationJobObject(t.job, windows.JobObjectExtendedLimitInformation,
		uintptr(unsafe.Pointer(&limits)), uint32(unsafe.Sizeof(limits)))
	if err != nil {
		return err
	}
	process, err := windows.OpenProcess(windows.PROCESS_SET_QUOTA|windows.PROCESS_TERMINATE|windows.PROCESS_SUSPEND_RESUME, false, uint32(pid))
	if err != nil {
		return err
	}
	defer windows.CloseHandle(process)
	if err := windows.AssignProcessToJobObject(t.job, process); err != nil {
		return err
	}
	if status, _, _ := windows.NewLazySystemDLL("ntdll.dll").NewProc("NtResumeProcess").Call(uintptr(process)); status != 0 {
		return fmt.Errorf("cannot resume it: %w", windows.NTStatus(status))
	}
	return nil
}

// remember has nothing to do: no process can leave the job.
func (t *tree) remember() {}

func (t *tree) end() { _ = windows.CloseHandle(t.job) }

func exitStatus(state *os.ProcessState) int { return state.ExitCode() }

func pipe() (r, w *os.File, err error) { return os.Pipe() }
