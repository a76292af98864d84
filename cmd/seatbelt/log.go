package main

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/seatbelt/seatbelt/proxy/audit"
)

type logCmd struct {
	Server   []string `sep:"none" placeholder:"LABEL" help:"Only calls to this server; * and ? are wildcards. May be repeated."`
	Tool     []string `sep:"none" placeholder:"NAME" help:"Only calls to this tool; * and ? are wildcards. May be repeated."`
	Decision []string `enum:"allow,warn,ask,ask-allow,ask-deny,review,deny" placeholder:"DECISION" help:"Only these: allow, warn, review, deny, ask, ask-allow, ask-deny. allow, ask and deny take in ask-allow and ask-deny."`
	Since    string   `placeholder:"TIME" help:"Only calls from this time on: 30m, 2h or 7d ago, 2027-01-31, \"2027-01-31 14:00\" or RFC 3339."`
	Until    string   `placeholder:"TIME" help:"Only calls before this time. A date takes in that day."`
	Last     *uint32  `short:"n" placeholder:"N" help:"Only the last N calls that match."`
	Follow   bool     `short:"f" xor:"end" help:"Go on printing calls as they are made."`
	Summary  bool     `xor:"end" help:"Count the calls by server, tool and decision."`
	Full     bool     `help:"Do not shorten long arguments."`
	findLogFlags
	jsonFlag
}

// followEvery is how often --follow looks for new entries.
const followEvery = 100 * time.Millisecond

func (c *logCmd) Run(ctx context.Context, t *terminal) error {
	filter, err := c.filter(time.Now())
	if err != nil {
		return err
	}
	path, err := c.find(t.env)
	if err != nil {
		return err
	}
	reader := audit.NewReader(path)
	defer reader.Close()
	if c.Last != nil {
		if err := reader.Rewind(int(*c.Last), filter.keeps); err != nil {
			return err
		}
	}
	view := newLogView(t, c, bufio.NewWriterSize(t.stdout, 64<<10))
	for {
		err := c.show(reader, filter, view)
		if err = errors.Join(err, view.out.Flush()); err != nil {
			return err
		}
		if view.unreadable > 0 {
			fmt.Fprintf(t.stderr, "seatbelt: could not read %s; \"seatbelt verify-log\" says where\n", count(view.unreadable, "line"))
			view.unreadable = 0
		}
		if !c.Follow {
			break
		}
		select {
		case <-ctx.Done():
			return nil
		case <-time.After(followEvery):
		}
	}
	switch {
	case reader.File() == "" && c.AuditLog != "":
		return fmt.Errorf("there is no log in %s", path)
	case view.calls == 0:
		fmt.Fprintf(t.stderr, "No calls to show in %s.\n", t.short(path))
	case c.Summary:
		return view.printSummary()
	}
	return nil
}

// show hands the view every line up to the log's present end.
func (c *logCmd) show(reader *audit.Reader, filter *logFilter, view *logView) error {
	for {
		line, err := reader.Next()
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err != nil {
			return err
		}
		if entry, ok := filter.parse(line); ok {
			if filter.matches(&entry) {
				view.call(line, &entry)
			}
		} else if event, ok := audit.ParseEvent(line); !ok {
			view.unreadable++
		} else if filter.matchesEvent(event) {
			view.event(event)
		}
	}
}
