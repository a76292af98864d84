package load

import (
	"cmp"
	"errors"
	"slices"
	"strconv"
	"strings"

	"github.com/seatbelt/seatbelt/schema"
)

// maxReported bounds the problems, and the notes, reported for one file.
const maxReported = 50

// A report collects what there is to say about one file. Any value in a file
// may be a secret, so messages give its position and never the value.
type report struct {
	file            string
	problems, notes []schema.Problem
}

func (r *report) pos(n *node) schema.Pos {
	if n == nil {
		return schema.Pos{File: r.file}
	}
	return schema.Pos{File: r.file, Line: n.line, Column: n.column}
}

// refuse records something that makes the file invalid.
func (r *report) refuse(at *node, message string) {
	r.problems = append(r.problems, schema.Problem{Pos: r.pos(at), Message: message})
}

// note records something valid that will not do what its author meant.
func (r *report) note(at *node, message string) {
	r.notes = append(r.notes, schema.Problem{Pos: r.pos(at), Message: message})
}

// overwhelmed reports whether looking for more problems would be wasted work.
func (r *report) overwhelmed() bool { return len(r.problems) > 10*maxReported }

func (r *report) err() error {
	var errs []error
	for _, problem := range r.tidy(r.problems) {
		errs = append(errs, problem)
	}
	return errors.Join(errs...)
}

// tidy sorts findings, drops those that an alias repeats, and bounds the rest.
func (r *report) tidy(found []schema.Problem) []schema.Problem {
	slices.SortFunc(found, func(a, b schema.Problem) int {
		return cmp.Or(a.Pos.Line-b.Pos.Line, a.Pos.Column-b.Pos.Column, strings.Compare(a.Message, b.Message))
	})
	found = slices.Compact(found)
	if len(found) > maxReported {
		found = append(found[:maxReported:maxReported], schema.Problem{Pos: r.pos(nil), Message: "there is more; mend these first"})
	}
	return found
}

// Problems returns the problems that an error from this package consists of.
func Problems(err error) []schema.Problem {
	if joined, ok := err.(interface{ Unwrap() []error }); ok {
		var all []schema.Problem
		for _, err := range joined.Unwrap() {
			all = append(all, Problems(err)...)
		}
		return all
	}
	if problem, ok := errors.AsType[schema.Problem](err); ok {
		return []schema.Problem{problem}
	}
	return nil
}

// quoted returns a key for a message, after a space, or "" unless it looks like
// a key. A slip such as {apiKey:hunter2} makes a secret part of one.
func quoted(key string) string {
	if len(key) > 24 || strings.Trim(strings.ToLower(key), "abcdefghijklmnopqrstuvwxyz_-$*.[]") != "" {
		return ""
	}
	return " " + strconv.Quote(key)
}

// either returns "a, b or c".
func either(words []string) string {
	last := len(words) - 1
	if last < 1 {
		return strings.Join(words, "")
	}
	return strings.Join(words[:last], ", ") + " or " + words[last]
}
