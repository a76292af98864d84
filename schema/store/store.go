// Package store keeps the small private files in seatbelt's home, which many
// processes share. A reader sees a whole file, old or new, and needs no lock.
package store

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"
	"github.com/natefinch/atomic"
)

// LockTimeout bounds the wait for another process, which may be frozen.
const LockTimeout = 10 * time.Second

// Read returns a file's content, or nil if there is no such file.
func Read(path string) ([]byte, error) {
	data, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	return data, err
}

// Write replaces a file in one step, and keeps its mode. A new file, and any
// new folder above it, is private to the user.
func Write(path string, data []byte) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	return atomic.WriteFile(path, bytes.NewReader(data))
}

// Update passes a file's content (nil if there is none) to change and writes
// what that returns, while no other Update of the file runs in any process. If
// change fails, the file stays as it was.
func Update(path string, change func(old []byte) ([]byte, error)) error {
	unlock, err := Lock(path)
	if err != nil {
		return err
	}
	defer unlock()
	old, err := Read(path)
	if err != nil {
		return err
	}
	data, err := change(old)
	if err != nil || bytes.Equal(data, old) {
		return err
	}
	return Write(path, data)
}

// Lock takes the lock that guards path, a file beside it. The system releases
// it if the process dies.
func Lock(path string) (unlock func(), err error) {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(context.Background(), LockTimeout)
	defer cancel()
	lock := flock.New(path + ".lock")
	_, err = lock.TryLockContext(ctx, time.Millisecond)
	if errors.Is(err, context.DeadlineExceeded) {
		return nil, fmt.Errorf("another process has held %s for %s; resume or end it", lock.Path(), LockTimeout)
	}
	if err != nil {
		return nil, err
	}
	return func() { _ = lock.Unlock() }, nil // closing the file releases the lock even if unlocking fails
}
