package audit

import (
	"syscall"
	"unsafe"

	"golang.org/x/sys/unix"
)

// probe is a cheaper stat, which sees all that it does but a rename. It asks
// for no times: once they have been read, Linux gives the next write a
// fine-grained one, and so has to journal the inode for every entry.
func (f *file) probe() (size int64, ok bool) {
	var now unix.Statx_t
	var noPath byte // unix.Statx would allocate it
	_, _, errno := unix.Syscall6(unix.SYS_STATX, f.fd, uintptr(unsafe.Pointer(&noPath)), unix.AT_EMPTY_PATH,
		unix.STATX_NLINK|unix.STATX_SIZE|unix.STATX_MODE, uintptr(unsafe.Pointer(&now)), 0)
	if errno != 0 { // a kernel or a sandbox without statx
		return f.stat()
	}
	return int64(now.Size), now.Nlink > 0 && uint32(now.Mode) == f.info.Sys().(*syscall.Stat_t).Mode
}
