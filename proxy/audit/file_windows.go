package audit

import (
	"errors"
	"math"
	"os"

	"golang.org/x/sys/windows"
)

// openFile shares the file for deletion, as os.OpenFile does not: a log must
// be able to rotate while others have it open.
func openFile(path string, flag int) (*os.File, error) {
	var access, creation uint32 = windows.GENERIC_READ, windows.OPEN_EXISTING
	if flag&os.O_RDWR != 0 {
		access |= windows.GENERIC_WRITE
	}
	if flag&os.O_CREATE != 0 {
		creation = windows.OPEN_ALWAYS
	}
	name, err := windows.UTF16PtrFromString(path)
	if err != nil {
		return nil, &os.PathError{Op: "open", Path: path, Err: err}
	}
	const share = windows.FILE_SHARE_READ | windows.FILE_SHARE_WRITE | windows.FILE_SHARE_DELETE
	handle, err := windows.CreateFile(name, access, share, nil, creation, windows.FILE_ATTRIBUTE_NORMAL, 0)
	if err != nil {
		return nil, &os.PathError{Op: "open", Path: path, Err: err}
	}
	return os.NewFile(uintptr(handle), path), nil
}

// lockedByte lies past any log's end, since a lock keeps readers out of its range.
func lockedByte() *windows.Overlapped { return &windows.Overlapped{OffsetHigh: math.MaxInt32} }

// lockFile takes a file's lock, or without wait reports whether it was free.
func lockFile(fd uintptr, wait bool) (bool, error) {
	var how uint32 = windows.LOCKFILE_EXCLUSIVE_LOCK
	if !wait {
		how |= windows.LOCKFILE_FAIL_IMMEDIATELY
	}
	err := windows.LockFileEx(windows.Handle(fd), how, 0, 1, 0, lockedByte())
	if errors.Is(err, windows.ERROR_LOCK_VIOLATION) {
		return false, nil
	}
	return err == nil, os.NewSyscallError("LockFileEx", err)
}

func unlockFile(fd uintptr) { _ = windows.UnlockFileEx(windows.Handle(fd), 0, 1, 0, lockedByte()) }

// A view reads and writes a small file in place.
type view struct{ file *os.File }

// newView takes f over.
func newView(f *os.File, _ int) (*view, error) { return &view{f}, nil }

func (v *view) readAt(p []byte, offset int) error {
	_, err := v.file.ReadAt(p, int64(offset))
	return err
}

func (v *view) writeAt(p []byte, offset int) error {
	_, err := v.file.WriteAt(p, int64(offset))
	return err
}

func (v *view) close() { _ = v.file.Close() }
