package memory

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"time"

	"github.com/seatbelt/seatbelt/schema/store"
)

// Shared returns the ledger in seatbelt's home.
func Shared(home string) *Ledger { return &Ledger{disk(home)} }

// disk is the shelf in a home folder.
type disk string

// A counter's file is a header, then the time of each counted call in Unix
// nanoseconds. All lines have one width, so the nth latest is one read away.
const (
	counterHeader = "seatbelt counter v1\n"
	recordSize    = int64(len(counterHeader))
	// spareRecords is how many records a file may hold beyond twice what it
	// needs, before it is rewritten without the oldest.
	spareRecords = 1024
)

func (d disk) lock() (func(), error) { return store.Lock(filepath.Join(string(d), "ledger")) }

func (d disk) counterPath(counter string) string { return filepath.Join(string(d), "limits", counter) }

// openCounter returns a counter's file and its number of records.
func (d disk) openCounter(counter string, flag int) (*os.File, int64, error) {
	f, err := os.OpenFile(d.counterPath(counter), flag, 0)
	if err != nil {
		return nil, 0, err
	}
	header := make([]byte, recordSize)
	info, err := f.Stat()
	if err == nil {
		if _, err = f.ReadAt(header, 0); err != nil || string(header) != counterHeader || info.Size()%recordSize != 0 {
			err = damagedCounter(f)
		}
	}
	if err != nil {
		return nil, 0, errors.Join(err, f.Close())
	}
	return f, info.Size()/recordSize - 1, nil
}

func damagedCounter(f *os.File) error {
	return damaged(f.Name(), "delete it to count this rule's calls from zero")
}

func (d disk) nthLatest(counter string, n int) (time.Time, error) {
	f, records, err := d.openCounter(counter, os.O_RDONLY)
	if errors.Is(err, fs.ErrNotExist) {
		return time.Time{}, nil
	}
	if err != nil {
		return time.Time{}, err
	}
	defer f.Close()
	if records < int64(n) {
		return time.Time{}, nil
	}
	record := make([]byte, recordSize)
	if _, err := f.ReadAt(record, (records-int64(n)+1)*recordSize); err != nil {
		return time.Time{}, err
	}
	nanoseconds, err := strconv.ParseInt(string(bytes.TrimSpace(record)), 10, 64)
	if err != nil {
		return time.Time{}, damagedCounter(f)
	}
	return time.Unix(0, nanoseconds), nil
}

func (d disk) count(counter string, at time.Time, keep int) (func(), error) {
	path := d.counterPath(counter)
	record := fmt.Appendf(nil, "%0*d\n", recordSize-1, at.UnixNano())
	var kept []byte
	f, records, err := d.openCounter(counter, os.O_RDWR)
	switch {
	case errors.Is(err, fs.ErrNotExist):
	case err != nil:
		return nil, err
	case records < 2*int64(keep)+spareRecords:
		defer f.Close()
		size := (records + 1) * recordSize
		undo := func() { _ = os.Truncate(path, size) } // if this fails, one call too many is counted
		if _, err := f.WriteAt(record, size); err != nil {
			undo()
			return nil, err
		}
		return undo, nil
	default:
		kept = make([]byte, int64(keep+spareRecords/2)*recordSize)
		_, err := f.ReadAt(kept, (records+1)*recordSize-int64(len(kept)))
		if err := errors.Join(err, f.Close()); err != nil {
			return nil, err
		}
	}
	if err := store.Write(path, append([]byte(counterHeader), kept...)); err != nil {
		return nil, err
	}
	return d.count(counter, at, keep)
}

func damaged(path, recovery string) error {
	return fmt.Errorf("%s is damaged, or from a newer seatbelt; %s", path, recovery)
}
