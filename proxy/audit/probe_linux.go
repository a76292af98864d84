package audit

import (
	"syscall"
	"unsafe"

	"golang.org/x/sys/unix"
)

// probe is stat without allocating, and without asking for times: once they
// have been read, Linux gives the next write a fine-grained one, and so has to
// journal the inode for every entry.
func (f *file) probe() (size int64, ok bool) {
	var now unix.Statx_t
	cwd := unix.AT_FDCWD
	_, _, errno := unix.Syscall6(unix.SYS_STATX, uintptr(cwd), uintptr(unsafe.Pointer(&f.cName[0])), 0,
		unix.STATX_INO|unix.STATX_SIZE|unix.STATX_MODE, uintptr(unsafe.Pointer(&now)), 0)
	if errno != 0 { // also from a kernel or a sandbox without statx
		return f.stat()
	}
	was := f.info.Sys().(*syscall.Stat_t)
	same := now.Ino == was.Ino && unix.Mkdev(now.Dev_major, now.Dev_minor) == was.Dev && uint32(now.Mode) == was.Mode
	return int64(now.Size), same
}
