package main

import (
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"golang.org/x/term"

	"github.com/seatbelt/seatbelt/redact"
	"github.com/seatbelt/seatbelt/schema"
)

// A terminal is a command's streams, which may or may not reach a person.
type terminal struct {
	stdin, stdout, stderr *os.File
	env                   schema.Env
}

func isTerminal(f *os.File) bool { return term.IsTerminal(int(f.Fd())) }

// fail prints an error.
func (t *terminal) fail(err error) { t.say(err.Error()) }

// say prints a remark on stderr.
func (t *terminal) say(text string) {
	for i, line := range strings.Split(text, "\n") {
		if i == 0 {
			line = "seatbelt: " + line
		}
		fmt.Fprintln(t.stderr, redact.Visible(line))
	}
}

// short returns a path as a person would type it here.
func (t *terminal) short(path string) string {
	if rel, err := filepath.Rel(t.env.Dir, path); err == nil && filepath.IsLocal(rel) && t.env.Project() != "" {
		path = rel
	} else if rel, err := filepath.Rel(t.env.UserHome, path); err == nil && filepath.IsLocal(rel) {
		path = filepath.Join("~", rel)
	}
	return redact.Visible(path)
}

// A palette colours text for one stream, or leaves it alone.
type palette bool

func (t *terminal) palette(f *os.File) palette {
	return palette(isTerminal(f) && t.env.Get("NO_COLOR") == "" && t.env.Get("TERM") != "dumb")
}

func (p palette) paint(code, text string) string {
	if !p {
		return text
	}
	return "\x1b[" + code + "m" + text + "\x1b[0m"
}

func (p palette) bold(text string) string    { return p.paint("1", text) }
func (p palette) faint(text string) string   { return p.paint("2", text) }
func (p palette) bad(text string) string     { return p.paint("31", text) }
func (p palette) good(text string) string    { return p.paint("32", text) }
func (p palette) caution(text string) string { return p.paint("33", text) }

// verdict paints text in the colour of a verdict.
func (p palette) verdict(v schema.Verdict, text string) string {
	switch v {
	case schema.Allow:
		return p.good(text)
	case schema.Warn, schema.Ask:
		return p.caution(text)
	default:
		return p.bad(text)
	}
}

// count returns "1 rule" or "2 rules".
func count(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return strconv.Itoa(n) + " " + noun
}

// diffLine paints a line of a unified diff.
func (p palette) diffLine(line string) string {
	switch {
	case strings.HasPrefix(line, "+"):
		return p.good(line)
	case strings.HasPrefix(line, "-"):
		return p.bad(line)
	case strings.HasPrefix(line, "@@"):
		return p.faint(line)
	}
	return line
}

// brief returns the start of an agent's text, as a person may see it.
func brief(text string) string {
	const longest = 120
	if len(text) > longest {
		text = strings.ToValidUTF8(text[:longest], "") + "…"
	}
	return redact.Visible(text)
}

// place returns FILE:LINE, or the file alone if there is no line.
func (t *terminal) place(pos schema.Pos) string {
	if pos.Line == 0 {
		return t.short(pos.File)
	}
	return t.short(pos.File) + ":" + strconv.Itoa(pos.Line)
}

func (t *terminal) filesInForce(policies schema.Policies) string {
	if policies.Project == nil {
		return t.short(policies.Base.File)
	}
	return t.short(policies.Base.File) + " and " + t.short(policies.Project.File)
}
