package install

import (
	"io/fs"
	"os"
	"strings"
	"unsafe"

	"golang.org/x/sys/windows"

	"github.com/seatbelt/seatbelt/schema"
)

// keepOwner does nothing: the new file takes its access from its folder.
func keepOwner(*os.File, fs.FileInfo) {}

// desktopRunning reports whether Claude Desktop runs. Claude Code is also
// claude.exe, so the program's folder decides.
func desktopRunning(schema.Env) bool {
	list, err := windows.CreateToolhelp32Snapshot(windows.TH32CS_SNAPPROCESS, 0)
	if err != nil {
		return false
	}
	defer windows.CloseHandle(list) //nolint:errcheck // nothing was written
	p := windows.ProcessEntry32{Size: uint32(unsafe.Sizeof(windows.ProcessEntry32{}))}
	for err := windows.Process32First(list, &p); err == nil; err = windows.Process32Next(list, &p) {
		if !strings.EqualFold(windows.UTF16ToString(p.ExeFile[:]), "claude.exe") {
			continue
		}
		path := strings.ToLower(programOf(p.ProcessID))
		if strings.Contains(path, `\anthropicclaude\`) || strings.Contains(path, `\windowsapps\claude_`) {
			return true
		}
	}
	return false
}

// programOf returns the path of a process's program, or "" if the user may not know it.
func programOf(id uint32) string {
	process, err := windows.OpenProcess(windows.PROCESS_QUERY_LIMITED_INFORMATION, false, id)
	if err != nil {
		return ""
	}
	defer windows.CloseHandle(process) //nolint:errcheck // nothing was written
	path := make([]uint16, windows.MAX_LONG_PATH)
	size := uint32(len(path))
	if windows.QueryFullProcessImageName(process, 0, &path[0], &size) != nil {
		return ""
	}
	return windows.UTF16ToString(path[:size])
}
