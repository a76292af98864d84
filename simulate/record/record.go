// Package record reads calls from wherever they were written down: hand-written
// lines, raw requests, audit logs and clients' transcripts.
//
// Each object of the input is recognised by itself. Start with a [Source].
package record

import (
	"errors"
	"fmt"
	"io"
	"iter"
	"slices"

	"github.com/tailscale/hujson"

	"github.com/seatbelt/seatbelt/proxy/evaluator"
	"github.com/seatbelt/seatbelt/proxy/gate"
	"github.com/seatbelt/seatbelt/schema"
	"github.com/seatbelt/seatbelt/schema/jsontree"
)

// A Record is one call as its input tells it.
type Record struct {
	File string
	Line int
	Size int  // of its text, in bytes
	Last bool // nothing more has come yet, so it should not wait for others
	// Err says why the line is no call. Nothing else is then set. It may quote
	// a key of the input, so redact it.
	Err error

	// Call has no Link, and a zero Time or Place where the input gives none.
	Call             gate.Call
	Server, ServerID string
	Client           string
	Placed           bool // Call.Place is known, even if it is empty
	Placeless        bool // the call was really made, and the record does not say where
	Timeless         bool // nor when
	Guessed          bool // the record leaves it open what was called

	Answer             *Answer // the evaluator's, scripted or recorded
	Expect, ExpectRule string
	Note               string

	// What became of it, if the input says.
	Recorded, RecordedRule string
	Redactions             map[string]int
	Failed                 bool // it was refused, or ended in an error
}

// An Answer is what an evaluator says, or how it fails.
type Answer struct {
	Reply evaluator.Reply
	Err   error
}

// A Source reads records. It keeps what it must to tell repeated calls across
// files, so one run uses one Source.
type Source struct {
	Env schema.Env
	// Servers are labels that are known to be in use, to find a server's name in a transcript.
	Servers []string
	// Progress, if set, is called for each object read.
	Progress func()
	// Skipped counts the objects that were recognised, and hold no call to judge.
	Skipped int

	seen recentIDs
}

// Read yields the records in a stream.
func (s *Source) Read(name string, in io.Reader) iter.Seq[*Record] {
	return func(yield func(*Record) bool) {
		r := s.newReader(name, in)
		for record := r.next(); record != nil && yield(record); record = r.next() {
		}
	}
}

type reader struct {
	*Source
	name       string
	split      *splitter
	transcript transcript
	ended      bool
}

func (s *Source) newReader(name string, in io.Reader) *reader {
	return &reader{Source: s, name: name, split: newSplitter(in)}
}

// next returns the next record, or nil.
func (r *reader) next() *Record {
	for {
		if record := r.transcript.release(r.ended); record != nil || r.ended {
			return record
		}
		text, line, err := r.split.next()
		if r.ended = line == 0; errors.Is(err, io.EOF) {
			continue
		}
		if r.Progress != nil {
			r.Progress()
		}
		record, call := &Record{File: r.name, Line: line, Size: len(text), Last: r.split.drained(), Client: r.name}, false
		if err == nil {
			call, err = r.recognise(text, record)
		}
		switch {
		case err != nil:
			record = &Record{File: r.name, Line: line, Err: err}
		case !call:
			continue
		}
		if len(r.transcript.waiting) == 0 {
			return record
		}
		// It keeps its place behind the calls that wait for their results.
		r.transcript.waiting = append(r.transcript.waiting, &use{Record: record, settled: true})
	}
}

// recognise fills in a record, if the object is one call to judge.
func (r *reader) recognise(text []byte, record *Record) (call bool, err error) {
	v, err := jsontree.Parse(slices.Clone(text))
	if err != nil {
		standard, stillWrong := hujson.Standardize(slices.Clone(text)) // without trailing commas
		if stillWrong == nil {
			v, err = jsontree.Parse(standard)
		}
		if err != nil {
			return false, fmt.Errorf("the object has %w", err)
		}
	}
	has := func(key string) bool { return v.Get(key).Exists() }
	switch {
	case has("prevHash"):
		call, err = record.readEntry(v)
	case has("method"), has("jsonrpc"):
		call, err = r.readRequest(v, record)
	case has("tool"), has("resource"), has("prompt"), has("arguments"), has("expect"), has("expectRule"):
		return true, r.readWritten(v, record)
	case v.Get("type").Kind() == jsontree.String, has("role"):
		if r.readTranscript(v, record) {
			return false, nil
		}
	default:
		return true, r.readWritten(v, record) // which says what it lacks
	}
	if !call && err == nil {
		r.Skipped++
	}
	return call, err
}
