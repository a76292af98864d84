package main

import (
	"bufio"
	"cmp"
	"fmt"
	"strings"

	"github.com/seatbelt/seatbelt/proxy/policy"
	"github.com/seatbelt/seatbelt/redact"
	"github.com/seatbelt/seatbelt/schema"
	"github.com/seatbelt/seatbelt/simulate"
)

// Without --all, a long run shows its first calls, then each tool's first with
// each verdict, and every miss.
const (
	firstCalls  = 30
	mostShown   = 200
	summaryRows = 40
)

// A simulateView prints the results of a simulation, and counts them.
type simulateView struct {
	*simulateCmd
	t       *terminal
	stream  *recordStream
	out     *bufio.Writer
	palette palette

	tally                                                   tally
	calls, shown, left, uncertain, departed, tested, missed int
}

// count counts a result, and reports whether to print it.
func (v *simulateView) count(r simulate.Result) bool {
	note := func(n *int, holds bool) {
		if holds {
			*n++
		}
	}
	v.calls++
	note(&v.tested, r.Record.Expect != "" || r.Record.ExpectRule != "")
	note(&v.missed, r.Missed())
	if v.Baseline != "" && !r.Changed() {
		return r.Missed()
	}
	if v.JSON {
		return true
	}
	note(&v.uncertain, r.Uncertain)
	note(&v.departed, r.Departs())
	counted := r.Entry
	if r.Changed() {
		counted.Decision = r.Baseline.Decision + " -> " + r.Decision
	}
	first := v.tally.add(&counted)
	show := v.All || r.Missed() || v.shown < firstCalls || first && v.shown < mostShown
	note(&v.shown, show)
	note(&v.left, !show)
	return show
}

func (v *simulateView) text(text string) string {
	if v.All {
		return redact.Visible(text)
	}
	return brief(text)
}

func (v *simulateView) printCall(r simulate.Result) {
	p := v.palette
	row := func(name, text string) { fmt.Fprintf(v.out, "  %s %s\n", p.faint(fmt.Sprintf("%-9s", name)), text) }
	verdict := p.verdict(r.Verdict, r.Decision)
	if r.Changed() {
		verdict = p.verdict(r.Baseline.Verdict, r.Baseline.Decision) + " -> " + verdict
	}
	subject := p.bold(brief(r.Tool))
	if r.Kind != schema.Tool {
		subject = string(r.Kind) + " " + subject
	}
	if r.Server != "" {
		subject += " on " + brief(r.Server)
	}
	fmt.Fprintf(v.out, "\n%s  %s  %s\n", p.faint(v.stream.at(r.Record)), verdict, subject)

	if r.Record.Note != "" {
		row("note", v.text(v.stream.redactor.Text(r.Record.Note)))
	}
	if r.Missed() {
		expected := cmp.Or(r.Record.Expect, "a verdict")
		if r.Record.ExpectRule != "" {
			expected += " by the rule " + brief(v.stream.redactor.Text(r.Record.ExpectRule))
		}
		row("MISS", p.bad("expected "+expected))
	}
	row("rule", v.rule(r.Rule, r.RulePos))
	if r.Changed() {
		row("baseline", v.rule(r.Baseline.Rule, r.Baseline.RulePos))
	}
	for _, reason := range r.Reasons {
		row("reason", redact.Visible(reason))
	}
	if r.Channel != "" {
		row("approved", `by a standing approval; "seatbelt approve --list" shows them`)
	}
	if r.Uncertain {
		row("uncertain", p.caution("the verdict rests on something that the record lacks"))
	}
	if r.Departs() {
		row("recorded", brief(v.stream.redactor.Text(r.Record.Recorded)))
	}
	if len(r.Marks) > 0 && r.Verdict <= schema.Ask {
		row("marks", redact.Visible(strings.Join(r.Marks, ", ")))
	}
	row("server", serverGets(r.Outcome))
	switch url := redact.Visible(r.SentTo()); {
	case url == "":
	case r.Settings.PayloadMode == schema.Full && len(r.Redactions) > 0:
		row("evaluator", url+" gets the arguments as they are, secrets included (payloadMode: full)")
	default:
		row("evaluator", url+" gets "+v.text(string(r.Payload())))
	}
	row("log", "gets "+v.text(string(r.Arguments)))
	if v.Explain {
		v.printSteps(r.Explain(), row)
	}
}

func (v *simulateView) rule(label string, pos schema.Pos) string {
	if pos.File == "" {
		return redact.Visible(label)
	}
	return redact.Visible(label) + " " + v.palette.faint("("+v.t.place(pos)+")")
}

func (v *simulateView) printSteps(steps []policy.Step, row func(name, text string)) {
	name := "explain"
	for _, step := range steps {
		verb := [...]string{policy.No: "does not apply", policy.Unclear: "may apply", policy.Yes: "applies"}[step.Applies]
		if step.Applies != policy.No {
			verb = v.palette.verdict(step.Rule.Action, verb+", and says "+step.Rule.Action.String())
		}
		if step.Why != "" {
			verb += ": " + redact.Visible(step.Why)
		}
		row(name, v.rule(step.Rule.Label, step.Rule.Pos)+" "+verb)
		name = ""
	}
}

func (v *simulateView) printSummary() {
	say := func(holds bool, text string) {
		if holds {
			fmt.Fprintln(v.out, text)
		}
	}
	say(v.left > 0, "\n"+v.palette.faint(count(v.left, "more call")+" not shown; --all or --json shows each."))
	fmt.Fprintln(v.out)
	if v.shown+v.left > 0 {
		rows := summaryRows
		if v.All {
			rows = mostRows + 1
		}
		v.tally.print(v.out, brief, rows)
	}
	say(v.calls == 0, "The input holds no MCP calls.")
	say(v.calls > 0 && v.Baseline != "", fmt.Sprintf("The verdict changes for %d of %s.", v.shown+v.left, count(v.calls, "call")))
	say(v.uncertain > 0, fmt.Sprintf("Uncertain: %d, for want of a fact such as a redacted or cut value, or a tool's hints.", v.uncertain))
	say(v.departed > 0, fmt.Sprintf("Other than recorded: %d.", v.departed))
	say(v.stream.Skipped > 0, "Skipped: "+count(v.stream.Skipped, "line")+" with no MCP call to judge.")
	say(v.missed > 0, v.palette.bad(v.testResult()))
	say(v.missed == 0 && v.tested > 0, v.palette.good(v.testResult()))
}

func (v *simulateView) testResult() string {
	return fmt.Sprintf("Expectations: %d met, %d missed.", v.tested-v.missed, v.missed)
}
