//go:build unix

package audit

import (
	"errors"
	"os"
	"runtime/debug"

	"golang.org/x/sys/unix"
)

// openFile does not wait for the other end of a pipe that stands in a file's place.
func openFile(path string, flag int) (*os.File, error) {
	return os.OpenFile(path, flag|unix.O_NONBLOCK, 0o600)
}

// lockFile takes a file's lock, or without wait reports whether it was free.
func lockFile(fd uintptr, wait bool) (bool, error) {
	how := unix.LOCK_EX
	if !wait {
		how |= unix.LOCK_NB
	}
	for {
		switch err := unix.Flock(int(fd), how); {
		case err == nil:
			return true, nil
		case errors.Is(err, unix.EWOULDBLOCK):
			return false, nil
		case !errors.Is(err, unix.EINTR):
			return false, os.NewSyscallError("flock", err)
		}
	}
}

func unlockFile(fd uintptr) { _ = unix.Flock(int(fd), unix.LOCK_UN) }

// A view is a small file mapped into memory, where an update costs no system
// call and outlives the process all the same.
type view struct{ mapped []byte }

// newView takes f over if it succeeds.
func newView(f *os.File, size int) (*view, error) {
	mapped, err := unix.Mmap(int(f.Fd()), 0, size, unix.PROT_READ|unix.PROT_WRITE, unix.MAP_SHARED)
	if err != nil {
		return nil, &os.PathError{Op: "map", Path: f.Name(), Err: err}
	}
	_ = f.Close() // the mapping holds the file
	return &view{mapped}, nil
}

func (v *view) readAt(p []byte, offset int) error  { return copyMapped(p, v.mapped[offset:]) }
func (v *view) writeAt(p []byte, offset int) error { return copyMapped(v.mapped[offset:], p) }
func (v *view) close()                             { _ = unix.Munmap(v.mapped) }

// copyMapped turns into an error the SIGBUS that a mapping gives when its file
// was emptied, or when a copy-on-write file system is full.
func copyMapped(dst, src []byte) (err error) {
	defer debug.SetPanicOnFault(debug.SetPanicOnFault(true))
	defer func() {
		if recover() != nil {
			err = errors.New("the file was emptied, or its disk is full")
		}
	}()
	copy(dst, src)
	return nil
}
