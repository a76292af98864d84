package audit

import (
	"fmt"
	"os"
	"time"
)

// A file is one open file of a log. The lock that writers share is on the file
// itself, so that neither another spelling of its path nor another home can
// get round it. Whoever takes it must then see that the file is still in place.
type file struct {
	*os.File
	info os.FileInfo
	fd   uintptr
}

func openLog(path string, flag int) (*file, error) {
	f, err := openFile(path, flag)
	if err != nil {
		return nil, err
	}
	info, err := f.Stat()
	switch {
	case err != nil:
	case !info.Mode().IsRegular():
		err = fmt.Errorf("%s is not a regular file", path)
	case flag != os.O_RDONLY && info.Mode()&0o222 == 0: // root is held to it too
		err = &os.PathError{Op: "open", Path: path, Err: os.ErrPermission}
	}
	if err != nil {
		_ = f.Close()
		return nil, err
	}
	return &file{f, info, f.Fd()}, nil
}

// stat returns f's size if its path still names it, with the same permissions.
func (f *file) stat() (size int64, ok bool) {
	now, err := os.Stat(f.Name())
	if err != nil {
		return 0, false
	}
	return now.Size(), os.SameFile(now, f.info) && now.Mode() == f.info.Mode()
}

// holds reports whether text stands at an offset in f.
func (f *file) holds(text string, offset int64) bool {
	found := make([]byte, len(text))
	_, err := f.ReadAt(found, offset)
	return err == nil && string(found) == text
}

// put writes text at an offset. If it cannot, it cuts f back to the size that it
// had, and if that fails too, what is left is a torn line.
func (f *file) put(text []byte, offset, size int64) error {
	_, err := f.WriteAt(text, offset)
	if err != nil {
		_ = f.Truncate(size)
	}
	return err
}

// lock takes f's lock. If the holder outlasts the timeout, f is given up: the
// channel is closed, and f with it, once the holder lets go.
func (f *file) lock(timeout time.Duration) (givenUp <-chan struct{}, err error) {
	// A holder needs microseconds, so a few tries are cheaper than sleeping.
	const tries = 16
	for range tries {
		if locked, err := lockFile(f.fd, false); locked || err != nil {
			return nil, err
		}
	}
	// Waiting in the kernel wakes us at once, but cannot be interrupted.
	result := make(chan error, 1)
	go func() {
		_, err := lockFile(f.fd, true)
		result <- err
	}()
	select {
	case err := <-result:
		return nil, err
	case <-time.After(timeout):
	}
	released := make(chan struct{})
	go func() {
		<-result
		f.release()
		close(released)
	}()
	return released, nil
}

// release unlocks and closes f. Closing alone would leave the lock with a child
// that is between fork and exec.
func (f *file) release() {
	unlockFile(f.fd)
	_ = f.Close()
}
