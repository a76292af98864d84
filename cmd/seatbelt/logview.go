package main

import (
	"bufio"
	"bytes"
	"cmp"
	"errors"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/seatbelt/seatbelt/proxy/audit"
	"github.com/seatbelt/seatbelt/redact"
	"github.com/seatbelt/seatbelt/schema"
	"github.com/seatbelt/seatbelt/schema/jsontree"
)

// A logView prints the calls of a log, or counts them.
type logView struct {
	*logCmd
	out               *bufio.Writer
	palette           palette
	terminal          bool
	redactor          *redact.Redactor
	calls, unreadable int
	tally             tally
}

func newLogView(t *terminal, c *logCmd, out *bufio.Writer) *logView {
	return &logView{
		logCmd: c, out: out, palette: t.palette(t.stdout), terminal: isTerminal(t.stdout),
		redactor: redact.New(schema.Redact{}),
	}
}

func (v *logView) call(line []byte, e *audit.Entry) {
	if !bytes.HasPrefix(line, []byte(`{"v":`)) { // mcpseatbelt writes secrets into its log
		whole, _ := new(jsontree.Doc).Parse(line, jsontree.Lenient)
		line = v.redactor.Find(whole, redact.All).AppendLogged(nil, schema.Redacted)
		whole, _ = jsontree.Parse(line)
		*e, _ = audit.ParseEntry(whole)
	}
	v.calls++
	switch {
	case v.Summary:
		v.tally.add(e)
	case !v.JSON:
		v.printCall(e)
	case v.terminal:
		v.print(redact.Visible(string(line)), "\n")
	default:
		_, _ = v.out.Write(line)
		v.print("\n")
	}
}

// print leaves errors to Flush.
func (v *logView) print(texts ...string) {
	for _, text := range texts {
		_, _ = v.out.WriteString(text)
	}
}

func (v *logView) printCall(e *audit.Entry) {
	const width = len("ask-allow")
	var verdict schema.Verdict
	_ = verdict.UnmarshalText([]byte(strings.TrimPrefix(e.Decision, "ask-"))) // any other is shown as a denial
	decision := v.shown(e.Decision)
	v.print(v.palette.faint(e.Timestamp.Local().Format(time.DateTime)), "  ",
		v.palette.verdict(verdict, decision), strings.Repeat(" ", max(0, width-len(decision))), "  ",
		v.shown(e.Server), "  ", v.palette.bold(v.shown(e.Tool)), "  ", v.shown(cmp.Or(string(e.Arguments), "{}")))

	var remarks []string
	if e.Rule != "" {
		remarks = append(remarks, v.shown(e.Rule))
	}
	if e.Kind != schema.Tool {
		remarks = append(remarks, v.shown(string(e.Kind)))
	}
	if e.Degraded {
		remarks = append(remarks, "degraded")
	}
	if e.Forwarded && !verdict.Forwards() {
		remarks = append(remarks, "forwarded")
	} else if !e.Forwarded && verdict.Forwards() {
		remarks = append(remarks, "not forwarded")
	}
	if len(remarks) > 0 {
		v.print("  ", v.palette.faint("["+strings.Join(remarks, ", ")+"]"))
	}
	v.print("\n")
	for _, reason := range e.Reasons {
		v.print(strings.Repeat(" ", len(time.DateTime)+2+width+2), redact.Visible(reason), "\n")
	}
}

// shown returns text from the log as a person may see it.
func (v *logView) shown(text string) string {
	if v.Full {
		return redact.Visible(text)
	}
	return brief(text)
}

func (v *logView) event(e audit.Event) {
	if !v.JSON && !v.Summary {
		v.print(v.palette.faint(e.Timestamp.Local().Format(time.DateTime)), "  ", v.palette.caution("-- "+redact.Visible(e.String())), "\n")
	}
}

func (v *logView) printSummary() (err error) {
	if v.JSON {
		encoder := jsontext.NewEncoder(v.out, jsontext.AllowInvalidUTF8(true))
		for _, row := range v.tally.sorted() {
			err = cmp.Or(err, json.MarshalEncode(encoder, row, json.Deterministic(true)))
		}
	} else {
		v.tally.print(v.out, v.shown, mostRows)
	}
	return errors.Join(err, v.out.Flush())
}
