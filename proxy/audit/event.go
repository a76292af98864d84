package audit

import (
	"bytes"
	"fmt"
	"slices"
	"strconv"
	"time"

	"github.com/go-json-experiment/json"
)

// An Event is a line about the log itself. It is chained like a call.
type Event struct {
	Kind      string    `json:"event"`
	Timestamp time.Time `json:"timestamp"`
	File      string    `json:"file"`    // the file that was rotated or moved aside
	Entries   int64     `json:"entries"` // how many were adopted
	Bytes     int64     `json:"bytes"`   // the size of a torn line or of a moved file
	SHA256    string    `json:"sha256"`  // and its digest
	Text      string    `json:"text"`    // the start of a torn line
}

// The kinds of event.
const (
	rotated  = "rotated"
	moved    = "moved"
	adopted  = "adopted"
	torn     = "torn"
	gap      = "gap"
	headless = "headless"
)

const eventKey = `,"event":`

func (e *Event) appendMembers(b []byte) []byte {
	b = appendTimestamp(appendText(b, eventKey, e.Kind), e.Timestamp)
	b = appendOptional(b, `,"file":`, e.File)
	if e.Entries > 0 {
		b = strconv.AppendInt(append(b, `,"entries":`...), e.Entries, 10)
	}
	if e.Bytes > 0 {
		b = strconv.AppendInt(append(b, `,"bytes":`...), e.Bytes, 10)
	}
	return appendOptional(appendOptional(b, `,"sha256":`, e.SHA256), `,"text":`, e.Text)
}

// ParseEvent reads an event from a line, and returns false for any other line.
func ParseEvent(line []byte) (Event, bool) {
	l, _ := parseLink(line)
	return l.event()
}

func (l *link) event() (Event, bool) {
	if !bytes.HasPrefix(l.members, []byte(eventKey)) {
		return Event{}, false
	}
	var e Event
	err := json.Unmarshal(slices.Concat([]byte("{"), l.members[1:], []byte("}")), &e)
	return e, err == nil
}

// String says what happened. It may hold any text from the log.
func (e Event) String() string {
	switch e.Kind {
	case rotated:
		return "the log was full, and goes on from " + e.File
	case moved:
		return "another tool's log was moved aside to " + e.File
	case adopted:
		return fmt.Sprintf("recovered after a crash: the head was %d behind the log", e.Entries)
	case torn:
		return fmt.Sprintf("recovered after a crash: a line was torn at byte %d, and its call was not forwarded", e.Bytes)
	case gap:
		return "a writer found that the log did not match its head, and went on from the head"
	case headless:
		return "a writer found no head for this log, and went on from its last entry"
	}
	return e.Kind
}
