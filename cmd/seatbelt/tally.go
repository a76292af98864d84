package main

import (
	"cmp"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
	"text/tabwriter"

	"github.com/seatbelt/seatbelt/proxy/audit"
	"github.com/seatbelt/seatbelt/redact"
)

// mostRows bounds a tally, since an agent can make up any number of tool names.
const mostRows = 10000

// A tally counts calls by tool and decision. The zero one is empty.
type tally struct{ rows map[[2]string]*tallyRow }

type tallyRow struct {
	Server    string         `json:"server"`
	Tool      string         `json:"tool"`
	Calls     int            `json:"calls"`
	Forwarded int            `json:"forwarded"`
	Decisions map[string]int `json:"decisions"`
}

// add counts a call, and reports whether it is its tool's first with that decision.
func (t *tally) add(e *audit.Entry) (first bool) {
	key := [2]string{e.Server, e.Tool}
	if t.rows[key] == nil && len(t.rows) >= mostRows {
		key = [2]string{"(others)", "(others)"}
	}
	row := t.rows[key]
	if row == nil {
		if t.rows == nil {
			t.rows = map[[2]string]*tallyRow{}
		}
		row = &tallyRow{Server: key[0], Tool: key[1], Decisions: map[string]int{}}
		t.rows[key] = row
	}
	row.Calls++
	row.Decisions[e.Decision]++
	if e.Forwarded {
		row.Forwarded++
	}
	return row.Decisions[e.Decision] == 1
}

// sorted returns the rows, the most called first.
func (t *tally) sorted() []*tallyRow {
	return slices.SortedFunc(maps.Values(t.rows), func(a, b *tallyRow) int {
		return cmp.Or(b.Calls-a.Calls, cmp.Compare(a.Server, b.Server), cmp.Compare(a.Tool, b.Tool))
	})
}

// print writes a table of at most so many tools, and the totals of all. It leaves errors to out.
func (t *tally) print(out io.Writer, shown func(string) string, most int) {
	table := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "SERVER\tTOOL\tCALLS\tDECISIONS")
	total := tallyRow{Decisions: map[string]int{}}
	for i, row := range t.sorted() {
		if i < most {
			fmt.Fprintf(table, "%s\t%s\t%d\t%s\n", cmp.Or(shown(row.Server), "-"), shown(row.Tool), row.Calls, row.decisions())
		}
		total.Calls, total.Forwarded = total.Calls+row.Calls, total.Forwarded+row.Forwarded
		for decision, n := range row.Decisions {
			total.Decisions[decision] += n
		}
	}
	if len(t.rows) > most {
		fmt.Fprintf(table, "and %s\n", count(len(t.rows)-most, "more tool"))
	}
	fmt.Fprintf(table, "\n%s, %d forwarded: %s\n", count(total.Calls, "call"), total.Forwarded, total.decisions())
	_ = table.Flush()
}

func (r *tallyRow) decisions() string {
	var counts []string
	for _, decision := range slices.Sorted(maps.Keys(r.Decisions)) {
		counts = append(counts, fmt.Sprintf("%d %s", r.Decisions[decision], redact.Visible(decision)))
	}
	return strings.Join(counts, ", ")
}
