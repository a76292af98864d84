package main

import (
	"fmt"
	"strings"
	"unicode/utf8"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/seatbelt/seatbelt/proxy"
	"github.com/seatbelt/seatbelt/redact"
	"github.com/seatbelt/seatbelt/schema"
)

// A checkReport is what check found, in the form that --json prints.
type checkReport struct {
	OK        bool              `json:"ok"`
	Valid     bool              `json:"valid"` // the policies load
	Files     []checkedFile     `json:"files"`
	Evaluator *checkedEvaluator `json:"evaluator"`
	Problems  []finding         `json:"problems"`
	Notes     []finding         `json:"notes"`
	Servers   []checkedServer   `json:"servers"`
}

type checkedFile struct {
	Role    string         `json:"role"` // named, user, starter or project
	Path    string         `json:"path,omitzero"`
	Rules   int            `json:"rules"`
	Default schema.Verdict `json:"default,omitzero"`
	Observe bool           `json:"observe,omitzero"`
	Trusted *bool          `json:"trusted,omitzero"`
}

type checkedEvaluator struct {
	Kind schema.EvaluatorKind `json:"kind"`
	URL  string               `json:"url"`
}

type finding struct {
	File    string `json:"file"`
	Line    int    `json:"line,omitzero"`
	Column  int    `json:"column,omitzero"`
	Message string `json:"message"`
}

type checkedServer struct {
	Name  string        `json:"name"`
	Error string        `json:"error,omitzero"`
	Tools []checkedTool `json:"tools"`
}

type checkedTool struct {
	Name     string           `json:"name"`
	Verdicts []schema.Verdict `json:"verdicts"` // from lax to strict
	Hidden   bool             `json:"hidden"`
	Rules    []checkedRule    `json:"rules"` // each that could apply, in order
}

type checkedRule struct {
	Name   string         `json:"name"`
	Action schema.Verdict `json:"action"`
}

func newCheckReport(p schema.Policies) *checkReport {
	base := checkedFile{Role: "user", Path: p.Base.File, Rules: len(p.Base.Rules), Default: p.Base.Default, Observe: p.Base.Observe}
	if p.Named {
		base.Role = "named"
	} else if p.Base.Embedded {
		base.Role, base.Path = "starter", ""
	}
	report := &checkReport{Valid: true, Files: []checkedFile{base}}
	if c := p.Project; c != nil {
		report.Files = append(report.Files, checkedFile{Role: "project", Path: c.File, Rules: len(c.Rules), Default: c.Default, Trusted: &p.Trusted})
	}
	if e := p.Base.Evaluator; e.Kind != "" {
		url, _ := proxy.ShowURL(e.BaseURL) // loading has checked it
		report.Evaluator = &checkedEvaluator{e.Kind, url}
	}
	return report
}

// findings converts problems, whose messages may quote a rule, through mask.
func findings(problems []schema.Problem, mask func(string) string) (found []finding) {
	for _, p := range problems {
		found = append(found, finding{p.Pos.File, p.Pos.Line, p.Pos.Column, mask(p.Message)})
	}
	return found
}

func (r *checkReport) printJSON(t *terminal) error {
	if err := json.MarshalWrite(t.stdout, r, jsontext.AllowInvalidUTF8(true)); err != nil {
		return err
	}
	_, err := fmt.Fprintln(t.stdout)
	return err
}

func (r *checkReport) print(t *terminal) {
	p := t.palette(t.stdout)
	for _, file := range r.Files {
		fmt.Fprintln(t.stdout, file.describe(t, p))
	}
	if e := r.Evaluator; e != nil {
		fmt.Fprintf(t.stdout, "%s %s at %s\n", p.bold("Evaluator:"), e.Kind, redact.Visible(e.URL))
	}
	for _, server := range r.Servers {
		server.print(t, p)
	}
	if r.Valid {
		fmt.Fprintln(t.stdout)
	}
	for _, note := range r.Notes {
		note.print(t, p.caution("note: "))
	}
	for _, problem := range r.Problems {
		problem.print(t, "")
	}
	switch {
	case len(r.Problems) > 0:
		fmt.Fprintln(t.stdout, p.bad(count(len(r.Problems), "problem")+"."))
	case r.OK:
		fmt.Fprintln(t.stdout, p.good("No problems."))
	default:
		fmt.Fprintln(t.stdout, p.bad("Not every server could be listed, so the rules were not held against real tools."))
	}
}

func (f checkedFile) describe(t *terminal, p palette) string {
	title, name, facts := "Policy:", t.short(f.Path), []string{count(f.Rules, "rule")}
	if f.Default != schema.Undecided {
		facts = append(facts, "default "+f.Default.String())
	}
	switch {
	case f.Role == "starter":
		name = "the built-in starter"
	case f.Observe:
		facts = append(facts, p.caution("only observing"))
	case f.Trusted != nil && *f.Trusted:
		title, facts = "Project:", append(facts, "trusted")
	case f.Trusted != nil:
		title, facts = "Project:", append(facts, p.caution(`it can allow no call until you run "seatbelt trust"`))
	}
	return fmt.Sprintf("%s %s (%s)", p.bold(title), name, strings.Join(facts, ", "))
}

func (f finding) print(t *terminal, prefix string) {
	file := f.File
	if strings.ContainsAny(file, `/\`) {
		file = t.short(file)
	}
	fmt.Fprintf(t.stdout, "%s: %s%s\n", schema.Pos{File: file, Line: f.Line, Column: f.Column}, prefix, redact.Visible(f.Message))
}

// print shows for each tool the verdicts that it can get, and the rules that may apply.
func (s checkedServer) print(t *terminal, p palette) {
	name := p.bold(redact.Visible(s.Name))
	if s.Error != "" {
		fmt.Fprintf(t.stdout, "\n%s: %s\n", name, p.bad(redact.Visible(s.Error)))
		return
	}
	fmt.Fprintf(t.stdout, "\n%s: %s\n", name, count(len(s.Tools), "tool"))
	var nameWidth, verdictWidth int
	for _, tool := range s.Tools {
		nameWidth = max(nameWidth, min(40, utf8.RuneCountInString(redact.Visible(tool.Name))))
		verdictWidth = max(verdictWidth, len(tool.verdicts(false)))
	}
	for _, tool := range s.Tools {
		var rules []string
		for _, rule := range tool.Rules {
			name := redact.Visible(rule.Name)
			if len(tool.Verdicts) > 1 && name != "default:"+rule.Action.String() {
				name += ":" + rule.Action.String()
			}
			rules = append(rules, name)
		}
		padding := strings.Repeat(" ", verdictWidth-len(tool.verdicts(false)))
		fmt.Fprintf(t.stdout, "  %-*s  %s%s  %s\n", nameWidth, redact.Visible(tool.Name), tool.verdicts(p), padding, p.faint(strings.Join(rules, ", ")))
	}
}

func (c checkedTool) verdicts(p palette) string {
	if c.Hidden {
		return p.bad("hidden")
	}
	var words []string
	for _, verdict := range c.Verdicts {
		words = append(words, p.verdict(verdict, verdict.String()))
	}
	return strings.Join(words, "/")
}
