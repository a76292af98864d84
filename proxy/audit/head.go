package audit

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"os"
	"path/filepath"
)

// A head says where a log's chain ends.
type head struct {
	tip
	offset int64   // the end of that entry in its file
	origin [8]byte // the start of entry 1's hash, if known: it tells another log from a cut one
}

// advance moves h past an entry that ends at offset.
func (h *head) advance(t tip, offset int64) {
	h.tip, h.offset = t, offset
	if t.seq == 1 {
		copy(h.origin[:], t.hash[:])
	}
}

// A head's file is a title and two slots. An update goes to the older slot, so
// a process killed in the middle of one leaves the other whole.
const (
	headFormat = "seatbelt head v"
	headTitle  = headFormat + "1\n"
	slotSize   = 8 + 8 + 8 + len(digest{}) + crc32.Size
	headSize   = len(headTitle) + 2*slotSize
)

// decodeHead returns the newer whole slot of a file's content, or a slot of -1.
func decodeHead(data []byte) (h head, slot int) {
	slot = -1
	if len(data) != headSize || string(data[:len(headTitle)]) != headTitle {
		return h, slot
	}
	for i := range 2 {
		s := data[len(headTitle)+i*slotSize:][:slotSize]
		seq, body := binary.LittleEndian.Uint64(s), s[:slotSize-crc32.Size]
		if (slot < 0 || seq > h.seq) && crc32.ChecksumIEEE(body) == binary.LittleEndian.Uint32(s[len(body):]) {
			h, slot = head{tip{seq, digest(s[24:])}, int64(binary.LittleEndian.Uint64(s[8:])), [8]byte(s[16:])}, i
		}
	}
	return h, slot
}

func (h *head) appendSlot(b []byte) []byte {
	b = binary.LittleEndian.AppendUint64(b, h.seq)
	b = binary.LittleEndian.AppendUint64(b, uint64(h.offset))
	b = append(append(b, h.origin[:]...), h.hash[:]...)
	return binary.LittleEndian.AppendUint32(b, crc32.ChecksumIEEE(b))
}

func checkHeadVersion(path string, data []byte) error {
	if rest, ok := bytes.CutPrefix(data, []byte(headFormat)); ok && len(rest) > 0 && '1' < rest[0] && rest[0] <= '9' {
		return fmt.Errorf("%s was written by a newer seatbelt; upgrade this one, or use another log with --audit-log", path)
	}
	return nil
}

// A headFile is a writer's open head. It is used only under the log's lock.
type headFile struct {
	path string
	info os.FileInfo
	view *view
	slot int // the newer one
	data [headSize]byte
}

// openHead opens a head. One that is missing or damaged becomes a file with no
// whole slot, which also reserves its space on the disk.
func openHead(path string) (_ *headFile, err error) {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return nil, err
	}
	f, err := openFile(path, os.O_RDWR|os.O_CREATE)
	if err != nil {
		return nil, err
	}
	defer func() {
		if err != nil {
			_ = f.Close()
		}
	}()
	data, err := io.ReadAll(io.LimitReader(f, int64(headSize)+1))
	if err = errors.Join(err, checkHeadVersion(path, data)); err != nil {
		return nil, err
	}
	h := &headFile{path: path}
	if _, slot := decodeHead(data); slot < 0 {
		copy(h.data[:], headTitle)
		if _, err := f.WriteAt(h.data[:], 0); err != nil {
			return nil, err
		}
		if err := f.Truncate(int64(headSize)); err != nil {
			return nil, err
		}
	}
	if h.info, err = f.Stat(); err != nil {
		return nil, err
	}
	h.view, err = newView(f, headSize)
	return h, err
}

func (f *headFile) read() (h head, ok bool) {
	if f.view.readAt(f.data[:], 0) != nil {
		return h, false
	}
	h, f.slot = decodeHead(f.data[:])
	return h, f.slot >= 0
}

// write stores h. A read must have come before it under the same lock.
func (f *headFile) write(h *head) error {
	f.slot = (f.slot + 1) % 2
	if err := f.view.writeAt(h.appendSlot(f.data[:0]), len(headTitle)+f.slot*slotSize); err != nil {
		return fmt.Errorf("write %s: %w", f.path, err)
	}
	return nil
}

// inPlace reports whether f is still the file that its path names.
func (f *headFile) inPlace() bool {
	now, err := os.Stat(f.path)
	return err == nil && os.SameFile(now, f.info) && now.Size() == int64(headSize)
}
