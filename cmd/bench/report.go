package main

import (
	"fmt"
	"io"
	"slices"
	"strings"
	"text/tabwriter"
	"time"
)

// A report has a column for each contender. The first is the direct connection.
type report struct {
	names  []string
	rows   []*row
	memory []string
}

type row struct {
	name     string
	times    [][]time.Duration
	refusals []error
}

func newReport(contenders []contender) *report {
	r := new(report)
	for _, c := range contenders {
		r.names = append(r.names, c.name)
	}
	return r
}

func (r *report) add(name string) *row {
	added := &row{name, make([][]time.Duration, len(r.names)), make([]error, len(r.names))}
	r.rows = append(r.rows, added)
	return added
}

func (r *report) addMemory(name string, all []*running) {
	cells := []string{name + ", MB"}
	for _, running := range all {
		cells = append(cells, fmt.Sprintf("%.1f", float64(running.resident())*1024/1e6))
	}
	r.memory = append(r.memory, strings.Join(cells, "\t"))
}

// quantile returns a column's quantile in microseconds, or false if it has no timings that count.
func (r *row) quantile(column int, q float64) (float64, bool) {
	times := r.times[column]
	if r.refusals[column] != nil || len(times) == 0 {
		return 0, false
	}
	slices.Sort(times)
	return float64(times[int(q*float64(len(times)-1))]) / float64(time.Microsecond), true
}

// share returns the time that a column adds to the direct median, over what another adds.
func (r *row) share(column, against int) (float64, bool) {
	direct, _ := r.quantile(0, 0.5)
	own, timed := r.quantile(column, 0.5)
	other, otherTimed := r.quantile(against, 0.5)
	return (own - direct) / (other - direct), timed && otherTimed
}

func (r *report) print(out io.Writer, against string) error {
	base := len(r.names) - 1
	if against != "" {
		if base = slices.Index(r.names, against); base < 1 {
			return fmt.Errorf("--against %s is not one of %s", against, strings.Join(r.names[1:], ", "))
		}
	}
	w := tabwriter.NewWriter(out, 0, 0, 2, ' ', tabwriter.AlignRight)
	line := func(name, format string, cell func(column int) (float64, bool)) {
		for i := range r.names {
			if value, ok := cell(i); ok {
				name += fmt.Sprintf("\t"+format, value)
			} else {
				name += "\trefused"
			}
		}
		fmt.Fprintln(w, name+"\t")
	}
	heading := func(title string) { fmt.Fprintf(w, "%s\t%s\t\n", title, strings.Join(r.names, "\t")) }

	heading("median, µs")
	for i, row := range r.rows {
		line(row.name, "%.1f", func(column int) (float64, bool) { return row.quantile(column, 0.5) })
		if i == 0 {
			line(row.name+", p99", "%.1f", func(column int) (float64, bool) { return row.quantile(column, 0.99) })
		}
	}
	for _, memory := range r.memory {
		fmt.Fprintln(w, memory+"\t")
	}
	fmt.Fprintln(w)
	heading("added, of what " + r.names[base] + " adds")
	for _, row := range r.rows {
		line(row.name, "%.2f", func(column int) (float64, bool) { return row.share(column, base) })
	}
	for _, row := range r.rows {
		for i, refusal := range row.refusals {
			if refusal != nil {
				first, _, _ := strings.Cut(refusal.Error(), "\n")
				fmt.Fprintf(w, "\n%s, %s: %q\n", r.names[i], row.name, first)
			}
		}
	}
	return w.Flush()
}
