package audit

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"sync"
	"syscall"
	"time"

	"github.com/seatbelt/seatbelt/schema/store"
)

const (
	// fullSize is the size from which a file is rotated.
	fullSize = 64 << 20
	// recheck is how long a burst of entries may go on without looking up the
	// paths of the log and its head. A log that was deleted or cut is seen at
	// once; one that someone has renamed may get that many more entries.
	recheck = time.Millisecond
	// keptBuffer bounds the memory that one large entry leaves behind.
	keptBuffer = 1 << 20
)

// A Log appends to a log that any number of processes share. It is safe for
// concurrent use.
type Log struct {
	path, home  string
	fullSize    int64
	lockTimeout time.Duration
	recheck     time.Duration

	mu       sync.Mutex
	file     *file     // nil until needed, and after any failure
	headFile *headFile // nil until file has been reconciled with it
	checked  time.Time // when both were last seen in place
	head     head      // the newest that this process has seen
	frozen   <-chan struct{}
	lease    lease
	line     []byte
}

// Open returns the log at an absolute path, whose head is kept in seatbelt's
// home. It touches nothing until the first Append.
func Open(path, home string) *Log {
	return &Log{path: path, home: home, fullSize: fullSize, lockTimeout: store.LockTimeout, recheck: recheck}
}

// Append records a call, and sets its Seq. Once it returns nil, the entry
// outlives this process; it is not flushed to the disk. After an error the call
// must not be forwarded, and a later Append tries afresh.
//
// Arrived is when the call was read. What has been seen of the file since then is not checked again.
func (l *Log) Append(e *Entry, arrived time.Time) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	now := time.Now()
	var err error
	if !l.lease.held || !l.lease.probed.After(arrived) {
		err, l.lease.probed = l.acquire(now), now
	}
	if err == nil {
		err = l.write(e.appendMembers(l.head.begin(l.line[:0])))
	}
	if err != nil {
		l.release()
		return fmt.Errorf("cannot write the audit log: %w%s", err, advice(err))
	}
	// If the head cannot be stored the call is still on record, as after a
	// crash. The next Append finds the head behind, and mends it or fails.
	_ = l.headFile.write(&l.head)
	l.unlock(now)
	e.Seq = l.head.seq
	return nil
}

// Close lets go of the log's files. A later Append opens them again.
func (l *Log) Close() {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.release()
}

func (l *Log) release() {
	if l.file != nil {
		l.file.release()
	}
	if l.headFile != nil {
		l.headFile.view.close()
	}
	l.file, l.headFile, l.lease.held = nil, nil, false
}

// acquire locks the current file, and makes l.head the place for the next line.
func (l *Log) acquire(now time.Time) error {
	const attempts = 100 // each follows a change to the files by this or another process
	for range attempts {
		if err := l.lock(); err != nil {
			return err
		}
		if l.headFile != nil && now.Sub(l.checked) < l.recheck {
			if size, ok := l.file.probe(); ok && size < l.fullSize && l.agrees(size) {
				return nil
			}
		}
		if ready, err := l.examine(); ready || err != nil {
			return err
		}
		l.release()
	}
	return fmt.Errorf("something keeps replacing %s", l.path)
}

// examine makes the locked file ready for a line, or returns false if the files
// have to be opened afresh.
func (l *Log) examine() (ready bool, err error) {
	l.checked = time.Now()
	size, ready := l.file.stat()
	switch {
	case !ready:
	case l.headFile == nil:
		ready, err = l.reconcile(size)
	default:
		ready = l.headFile.inPlace() && l.agrees(size)
	}
	if ready && err == nil && size >= l.fullSize {
		return !l.rotate(), nil
	}
	return ready, err
}

// agrees takes over the stored head if the file ends where it says, as it does
// unless a writer was killed or someone else has touched either.
func (l *Log) agrees(size int64) bool {
	h, ok := l.headFile.read()
	if ok = ok && h.offset == size && h.seq >= l.head.seq; ok {
		l.head = h
	}
	return ok
}

func (l *Log) lock() (err error) {
	if l.lease.held {
		return nil
	}
	if l.frozen != nil {
		// The calls queued behind one that timed out do not each wait as long.
		select {
		case <-l.frozen:
			l.frozen = nil
		case <-time.After(l.lockTimeout / 100):
			return l.frozenError()
		}
	}
	if l.file == nil {
		if l.head.seq == 0 { // after that, l.head belongs to this path
			l.path = resolve(l.path)
		}
		if err := os.MkdirAll(filepath.Dir(l.path), 0o700); err != nil {
			return err
		}
		if l.file, err = openLog(l.path, os.O_RDWR|os.O_CREATE); err != nil {
			return err
		}
	}
	if l.frozen, err = l.file.lock(l.lockTimeout); l.frozen != nil {
		l.file = nil
		return l.frozenError()
	}
	return err
}

func (l *Log) frozenError() error {
	return fmt.Errorf("another process has held the lock on %s for %s; resume or end it", l.path, l.lockTimeout)
}

// write seals a line and puts it at l.head, which it advances but does not store.
func (l *Log) write(line []byte) error {
	line, next := l.head.seal(line)
	if cap(line) <= keptBuffer {
		l.line = line
	}
	if len(line) > maxLine {
		return fmt.Errorf("the entry is larger than %d MiB", maxLine>>20)
	}
	if err := l.file.put(line, l.head.offset, l.head.offset); err != nil {
		return err
	}
	l.head.advance(next, l.head.offset+int64(len(line)))
	return nil
}

// rotate renames a full file. Whoever next locks a file at the path carries the
// chain over, so a rotation has no middle in which to be killed. If the name is
// taken or the file cannot be renamed, as while an editor on Windows has it open,
// the file grows and the next entry tries again.
func (l *Log) rotate() (done bool) {
	name := segmentPath(l.path, l.head.seq)
	return absent(name) && os.Rename(l.path, name) == nil
}

func advice(err error) string {
	switch {
	case errors.Is(err, syscall.ENOSPC), errors.Is(err, syscall.EDQUOT):
		return "; free some space"
	case errors.Is(err, fs.ErrPermission), errors.Is(err, syscall.EROFS):
		return "; make it writable, or name another log with --audit-log"
	}
	return ""
}
