package main

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/seatbelt/seatbelt/proxy/audit"
	"github.com/seatbelt/seatbelt/proxy/policy"
	"github.com/seatbelt/seatbelt/schema/jsontree"
)

// A logFilter picks the calls that "seatbelt log" shows. What is unset picks all.
type logFilter struct {
	server, tool []string
	decisions    []string
	since, until time.Time
	doc          jsontree.Doc
}

func (c *logCmd) filter(now time.Time) (f *logFilter, err error) {
	f = &logFilter{server: c.Server, tool: c.Tool, decisions: c.Decision}
	if f.since, _, err = parseMoment(c.Since, now); err != nil {
		return nil, fmt.Errorf("--since: %w", err)
	}
	var isDate bool
	if f.until, isDate, err = parseMoment(c.Until, now); err != nil {
		return nil, fmt.Errorf("--until: %w", err)
	}
	if isDate {
		f.until = f.until.AddDate(0, 0, 1)
	}
	if c.Until != "" && f.until.Before(f.since) {
		return nil, errors.New("--until is earlier than --since")
	}
	return f, nil
}

// parseMoment reads a time as a person types it. One with no zone is local.
func parseMoment(text string, now time.Time) (moment time.Time, isDate bool, err error) {
	if text == "" {
		return moment, false, nil
	}
	if ago, err := time.ParseDuration(text); err == nil {
		return now.Add(-ago.Abs()), false, nil
	}
	if number, ok := strings.CutSuffix(text, "d"); ok {
		if days, err := strconv.ParseUint(number, 10, 16); err == nil {
			return now.AddDate(0, 0, -int(days)), false, nil
		}
	}
	for _, layout := range []string{time.DateOnly, "2006-01-02T15:04", "2006-01-02T15:04:05", time.RFC3339} {
		if moment, err := time.ParseInLocation(layout, strings.Replace(text, " ", "T", 1), now.Location()); err == nil {
			return moment, layout == time.DateOnly, nil
		}
	}
	return moment, false, fmt.Errorf("%q is not a time; write 30m, 2h, 7d, 2027-01-31 or \"2027-01-31 14:00\"", text)
}

// parse reads a call, which is valid until the next one is read.
func (f *logFilter) parse(line []byte) (audit.Entry, bool) {
	v, _ := f.doc.Parse(line, jsontree.Lenient) // what is not JSON is no entry either
	return audit.ParseEntry(v)
}

func (f *logFilter) keeps(line []byte) bool {
	e, ok := f.parse(line)
	return ok && f.matches(&e)
}

func (f *logFilter) matches(e *audit.Entry) bool {
	asked, answer, _ := strings.Cut(e.Decision, "-")
	decided := func(d string) bool { return d == e.Decision || d == asked || d == answer }
	return f.during(e.Timestamp) &&
		(len(f.decisions) == 0 || slices.ContainsFunc(f.decisions, decided)) &&
		(len(f.tool) == 0 || policy.AnyWildcard(f.tool, e.Tool)) &&
		(len(f.server) == 0 || policy.AnyWildcard(f.server, e.Server))
}

func (f *logFilter) matchesEvent(e audit.Event) bool {
	return len(f.server)+len(f.tool)+len(f.decisions) == 0 && f.during(e.Timestamp)
}

func (f *logFilter) during(t time.Time) bool {
	return !t.Before(f.since) && (f.until.IsZero() || t.Before(f.until))
}
