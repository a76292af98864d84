package main

import (
	"errors"
	"fmt"
	"io/fs"
	"iter"
	"os"
	"sync/atomic"
	"time"

	"github.com/seatbelt/seatbelt/install/clients"
	"github.com/seatbelt/seatbelt/proxy/audit"
	"github.com/seatbelt/seatbelt/redact"
	"github.com/seatbelt/seatbelt/schema"
	"github.com/seatbelt/seatbelt/simulate"
	"github.com/seatbelt/seatbelt/simulate/record"
)

// recordFlags say where simulate and suggest find calls.
type recordFlags struct {
	Files   []string `arg:"" optional:"" name:"file" help:"Files of calls, audit logs, transcripts, or folders of them. - is stdin. With none: stdin or, if that is a terminal, your audit log."`
	History []string `placeholder:"CLIENT" help:"Read a client's transcripts: claude-code or cursor."`
}

// A recordStream is the calls in all of a command's inputs.
type recordStream struct {
	record.Source
	t        *terminal
	paths    []string
	redactor *redact.Redactor
	bad      int // lines and files that could not be read

	objects  int
	nextTick time.Time
	ticking  atomic.Bool // the progress line is on the screen
}

func (f recordFlags) open(t *terminal, s *simulate.Simulator, config *schema.Config) (*recordStream, error) {
	stream := &recordStream{Source: record.Source{Env: t.env, Servers: s.Servers()}, t: t, paths: f.Files, redactor: s.Rulebook().Redactor}
	for _, client := range f.History {
		dir, err := clients.HistoryDir(t.env, client)
		if err != nil {
			return nil, err
		}
		if _, err := os.Stat(dir); errors.Is(err, fs.ErrNotExist) {
			return nil, fmt.Errorf("%s has no history here: there is no %s", client, t.short(dir))
		}
		stream.paths = append(stream.paths, dir)
	}
	if len(stream.paths) == 0 && !isTerminal(t.stdin) {
		stream.paths = []string{"-"}
	}
	if len(stream.paths) == 0 {
		log := config.AuditLog(t.env, "")
		var err error
		if stream.paths, err = audit.Files(log); err != nil {
			return nil, err
		}
		if len(stream.paths) == 0 {
			return nil, fmt.Errorf("%s has no calls yet; name a file of calls, or use --history claude-code or --history cursor", t.short(log))
		}
	}
	if isTerminal(t.stderr) {
		stream.Progress, stream.nextTick = stream.tick, time.Now().Add(time.Second)
	}
	return stream, nil
}

// calls yields each call, and reports each bad line on stderr.
func (s *recordStream) calls() iter.Seq[*record.Record] {
	return func(yield func(*record.Record) bool) {
		defer s.clearProgress()
		for _, path := range s.paths {
			records := s.Read("stdin", s.t.stdin)
			if path != "-" {
				records = s.ReadPath(path)
			}
			for r := range records {
				if r.Err != nil {
					s.report(r)
				} else if !yield(r) {
					return
				}
			}
		}
	}
}

func (s *recordStream) report(r *record.Record) {
	const mostReported = 100
	s.clearProgress()
	if s.bad++; s.bad <= mostReported {
		s.t.say(s.at(r) + ": " + brief(s.redactor.Text(r.Err.Error())))
	} else if s.bad == mostReported+1 {
		s.t.say("there are more bad lines, which are only counted")
	}
}

// at returns where a record stands, as FILE:LINE.
func (s *recordStream) at(r *record.Record) string {
	return s.t.place(schema.Pos{File: s.redactor.Text(r.File), Line: r.Line})
}

// status returns how a command ends once its input has been read.
func (s *recordStream) status() error {
	if s.bad > 0 {
		return fmt.Errorf("%s of the input could not be read", count(s.bad, "line"))
	}
	return nil
}

func (s *recordStream) tick() {
	if s.objects++; s.objects%64 == 0 && time.Now().After(s.nextTick) {
		s.nextTick = time.Now().Add(time.Second / 5)
		s.ticking.Store(true)
		fmt.Fprintf(s.t.stderr, "\r%d lines read\x1b[K", s.objects)
	}
}

func (s *recordStream) clearProgress() {
	if s.ticking.Swap(false) {
		fmt.Fprint(s.t.stderr, "\r\x1b[K")
	}
}

// Write writes to stdout, which may share the screen with the progress line.
func (s *recordStream) Write(p []byte) (int, error) {
	if s.ticking.Load() && isTerminal(s.t.stdout) {
		s.clearProgress()
	}
	return s.t.stdout.Write(p)
}
