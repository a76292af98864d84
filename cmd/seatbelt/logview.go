package main

import (
	"bufio"
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/seatbelt/seatbelt/proxy/audit"
	"github.com/seatbelt/seatbelt/redact"
	"github.com/seatbelt/seatbelt/schema"
	"github.com/seatbelt/seatbelt/schema/jsontree"
)

const (
	// shownOfText is how much of a call's arguments, or of a name, is shown without --full.
	shownOfText = 120
	// mostRows bounds a summary, since an agent can make up any number of tool names.
	mostRows = 10000
)

// A logView prints the calls of a log, or counts them.
type logView struct {
	*logCmd
	out               *bufio.Writer
	palette           palette
	terminal          bool
	redactor          *redact.Redactor
	calls, unreadable int
	rows              map[[2]string]*logRow
}

// A logRow counts the calls to one tool.
type logRow struct {
	Server    string         `json:"server"`
	Tool      string         `json:"tool"`
	Calls     int            `json:"calls"`
	Forwarded int            `json:"forwarded"`
	Decisions map[string]int `json:"decisions"`
}

func newLogView(t *terminal, c *logCmd, out *bufio.Writer) *logView {
	return &logView{
		logCmd: c, out: out, palette: t.palette(t.stdout), terminal: isTerminal(t.stdout),
		redactor: redact.New(schema.Redact{}), rows: map[[2]string]*logRow{},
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
		v.tally(e)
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
	if !v.Full && len(text) > shownOfText {
		text = strings.ToValidUTF8(text[:shownOfText], "") + "…"
	}
	return redact.Visible(text)
}

func (v *logView) event(e audit.Event) {
	if !v.JSON && !v.Summary {
		v.print(v.palette.faint(e.Timestamp.Local().Format(time.DateTime)), "  ", v.palette.caution("-- "+redact.Visible(e.String())), "\n")
	}
}

func (v *logView) tally(e *audit.Entry) {
	key := [2]string{e.Server, e.Tool}
	if v.rows[key] == nil && len(v.rows) >= mostRows {
		key = [2]string{"(others)", "(others)"}
	}
	row := v.rows[key]
	if row == nil {
		row = &logRow{Server: key[0], Tool: key[1], Decisions: map[string]int{}}
		v.rows[key] = row
	}
	row.Calls++
	row.Decisions[e.Decision]++
	if e.Forwarded {
		row.Forwarded++
	}
}

// printSummary prints a row a tool, the most called first.
func (v *logView) printSummary() (err error) {
	rows := slices.SortedFunc(maps.Values(v.rows), func(a, b *logRow) int {
		return cmp.Or(b.Calls-a.Calls, cmp.Compare(a.Server, b.Server), cmp.Compare(a.Tool, b.Tool))
	})
	if v.JSON {
		encoder := jsontext.NewEncoder(v.out, jsontext.AllowInvalidUTF8(true))
		for _, row := range rows {
			err = cmp.Or(err, json.MarshalEncode(encoder, row, json.Deterministic(true)))
		}
		return errors.Join(err, v.out.Flush())
	}
	table := tabwriter.NewWriter(v.out, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "SERVER\tTOOL\tCALLS\tDECISIONS")
	total := logRow{Decisions: map[string]int{}}
	for _, row := range rows {
		fmt.Fprintf(table, "%s\t%s\t%d\t%s\n", v.shown(row.Server), v.shown(row.Tool), row.Calls, row.decisions())
		total.Forwarded += row.Forwarded
		for decision, n := range row.Decisions {
			total.Decisions[decision] += n
		}
	}
	fmt.Fprintf(table, "\n%s, %d forwarded: %s\n", count(v.calls, "call"), total.Forwarded, total.decisions())
	return errors.Join(table.Flush(), v.out.Flush())
}

func (r *logRow) decisions() string {
	var counts []string
	for _, decision := range slices.Sorted(maps.Keys(r.Decisions)) {
		counts = append(counts, fmt.Sprintf("%d %s", r.Decisions[decision], redact.Visible(decision)))
	}
	return strings.Join(counts, ", ")
}
