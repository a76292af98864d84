package audit

import (
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

// keptOfTornLine is how much of a torn line its event quotes.
const keptOfTornLine = 4 << 10

// A survey is what a writer finds when it compares a log with its head.
type survey struct {
	head    head   // where the chain goes on; its offset is the end of the last whole line
	matches bool   // the log holds the head's entry where the head says
	adopted int64  // entries that chain on from the head
	strays  bool   // lines after the head that do not
	torn    []byte // what follows the last whole line
	after   string // the rotated file to go on from, if the current one has no lines yet
}

// reconcile brings a file that was just opened and locked into line with its
// head, and records what that took. It returns false if the file had to be
// moved aside. A kill at any point leaves a state that it can start from again.
func (l *Log) reconcile(size int64) (ready bool, err error) {
	if l.headFile, err = openHead(headPath(l.path, l.home)); err != nil {
		return false, err
	}
	segments, pending, err := siblings(l.path)
	if err != nil {
		return false, err
	}
	from, stored := l.headFile.read()
	if from.seq < l.head.seq { // the head was removed or set back under this process
		from = l.head
	}
	if from.seq == 0 {
		from = head{tip: genesis()}
	}
	if (from.seq == 0 || !l.file.endsEntry(from)) && l.file.foreign() {
		return false, moveAside(l.file)
	}
	found, err := l.survey(from, segments, size, !stored && from.seq == 0)
	if err != nil {
		return false, err
	}

	events := found.events(stored)
	for _, name := range pending {
		e, err := describeFile(name)
		if err != nil {
			return false, err
		}
		e.File = filepath.Base(strings.TrimSuffix(name, pendingSuffix))
		events = append(events, e)
	}
	if err := l.record(found, events, size); err != nil {
		return false, err
	}
	for _, name := range pending {
		err = errors.Join(err, os.Rename(name, strings.TrimSuffix(name, pendingSuffix)))
	}
	return true, err
}

// survey follows the chain from a head to the end of the log, through any files
// rotated since. With no head to trust, it takes the last entry that it finds.
func (l *Log) survey(from head, segments []segment, size int64, blind bool) (survey, error) {
	found := survey{head: from}
	if blind {
		segments = segments[max(0, len(segments)-1):]
	}
	inCurrent := l.file.endsEntry(from)
	segments = slices.DeleteFunc(segments, func(s segment) bool { return inCurrent || s.last < from.seq })
	for i := range len(segments) + 1 {
		s := scanner{file: l.file, end: size}
		if i < len(segments) {
			f, err := openLog(segments[i].path, os.O_RDONLY)
			if err != nil {
				return found, err
			}
			defer f.Close()
			s = scanner{file: f, end: f.info.Size()}
		}
		if i == 0 {
			if found.matches = from.seq == 0 || s.endsEntry(from); found.matches {
				s.offset = from.offset
			}
		}
		for line, ok := s.next(); ok; line, ok = s.next() {
			if k, _ := parseLink(tidy(line)); k.intact && (blind || k.follows(found.head.tip)) {
				found.head.advance(k.tip, 0)
				found.adopted++
			} else {
				found.strays = true
			}
		}
		if s.err != nil {
			return found, s.err
		}
		found.head.offset, found.torn = s.offset, s.rest
	}
	if len(segments) > 0 && found.head.offset == 0 {
		found.after = filepath.Base(segments[len(segments)-1].path)
	}
	return found, nil
}

func (s *survey) events(headStored bool) (events []Event) {
	if !s.matches || s.strays && headStored {
		events = append(events, Event{Kind: gap})
	}
	if s.after != "" {
		events = append(events, Event{Kind: rotated, File: s.after})
	}
	if len(s.torn) > 0 && s.matches {
		sum := digestOf(s.torn)
		events = append(events, Event{Kind: torn, Bytes: int64(len(s.torn)), SHA256: string(sum[:]), Text: string(s.torn[:min(len(s.torn), keptOfTornLine)])})
	}
	if !headStored && s.head.seq > 0 {
		return append(events, Event{Kind: headless})
	}
	if s.adopted > 0 {
		events = append(events, Event{Kind: adopted, Entries: s.adopted})
	}
	return events
}

// record writes events after what a survey found, and stores the head. They
// take the place of a torn line, so that every line of a log stays JSON; a line
// that someone cut is left as evidence.
func (l *Log) record(found survey, events []Event, size int64) error {
	next, at := found.head, found.head.offset
	if next.seq == 0 { // a head is there before the first line is
		if err := l.headFile.write(&next); err != nil {
			return err
		}
	}
	if len(events) == 0 {
		l.head = next
		return nil
	}
	var text []byte
	if len(found.torn) > 0 && !found.matches {
		text, at = []byte("\n"), size
	}
	for _, e := range events {
		e.Timestamp = time.Now()
		line, t := next.seal(e.appendMembers(next.begin(nil)))
		text = append(text, line...)
		next.advance(t, at+int64(len(text)))
	}
	if err := l.file.put(text, at, size); err != nil {
		return err
	}
	l.head = next
	if err := l.file.Truncate(next.offset); err != nil {
		return err
	}
	return l.headFile.write(&l.head)
}

// endsEntry reports whether f has h's entry where h says.
func (f *file) endsEntry(h head) bool {
	end := hashKey + string(h.hash[:]) + lineEnd + "\n"
	return f.holds(end, h.offset-int64(len(end)))
}

// foreign reports whether f starts as no log of seatbelt's does.
func (f *file) foreign() bool {
	start := make([]byte, 64)
	n, _ := f.ReadAt(start, 0)
	return !startsOurs(start[:n])
}

// moveAside gives another tool's log a name that marks it as not yet recorded.
// The name holds its digest, so it can replace only a file with the same content.
func moveAside(f *file) error {
	e, err := describeFile(f.Name())
	if err != nil {
		return err
	}
	return os.Rename(f.Name(), f.Name()+foreignSuffix+e.SHA256[:16]+pendingSuffix)
}

// describeFile returns the event for a moved file, without its name.
func describeFile(path string) (Event, error) {
	f, err := openLog(path, os.O_RDONLY)
	if err != nil {
		return Event{}, err
	}
	defer f.Close()
	sum := sha256.New()
	size, err := io.Copy(sum, f)
	return Event{Kind: moved, Bytes: size, SHA256: hex.EncodeToString(sum.Sum(nil))}, err
}
