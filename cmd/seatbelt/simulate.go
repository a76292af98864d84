package main

import (
	"bufio"
	"context"
	"fmt"
	"runtime/debug"

	"github.com/seatbelt/seatbelt/redact"
	"github.com/seatbelt/seatbelt/schema/load"
	"github.com/seatbelt/seatbelt/simulate"
)

type simulateCmd struct {
	recordFlags
	policyFlags
	Baseline string `placeholder:"POLICY" help:"Show only the calls whose verdict differs under this policy."`
	Explain  bool   `help:"Say for each rule why it did or did not apply."`
	All      bool   `help:"Show every call and tool, however many, and arguments in full."`
	Online   bool   `help:"Ask the real evaluator. Each evaluation may be metered."`
	jsonFlag
}

func (*simulateCmd) Help() string {
	return `Nothing is started, written or sent. A call is a JSON object; with "expect" it is a test, and a miss exits 1:

  {"server":"fs","tool":"write_file","arguments":{"path":"/etc/hosts"},"expect":"deny"}

Examples:

  seatbelt simulate --history claude-code
  seatbelt simulate -p policy.yaml calls.jsonl
  seatbelt simulate -p new.yaml --baseline old.yaml`
}

func (c *simulateCmd) Run(ctx context.Context, t *terminal) error {
	policies, err := load.Policies(t.env, c.named())
	if err != nil {
		return err
	}
	t.sayPolicy(policies, nil)
	s := simulate.New(t.env, policies)
	if s.Online = c.Online; c.Baseline != "" {
		baseline, err := load.Policies(t.env, c.Baseline)
		if err != nil {
			return err
		}
		s.Compare(t.env, baseline)
	}
	stream, err := c.open(t, s, policies.Base)
	if err != nil {
		return err
	}
	view := &simulateView{simulateCmd: c, t: t, stream: stream, out: bufio.NewWriterSize(stream, 64<<10), palette: t.palette(t.stdout)}
	if !c.JSON {
		fmt.Fprintf(view.out, "Policy: %s\n", t.filesInForce(policies))
	}
	onScreen := isTerminal(t.stdout)
	debug.SetGCPercent(300) // little lives long, so the heap stays small all the same
	for result := range s.Run(ctx, stream.calls()) {
		if !view.count(result) {
			continue
		}
		if c.JSON {
			line := s.AppendJSON(view.out.AvailableBuffer(), result, c.Explain)
			if onScreen {
				line = []byte(redact.Visible(string(line)))
			}
			_, err = view.out.Write(append(line, '\n'))
		} else {
			view.printCall(result)
		}
		if result.Record.Last || !c.JSON {
			err = view.out.Flush()
		}
		if err != nil {
			return err
		}
	}
	if !c.JSON {
		view.printSummary()
	}
	if err := view.out.Flush(); err != nil {
		return err
	}
	if c.JSON && view.calls == 0 {
		t.say("the input holds no MCP calls")
	}
	if err := stream.status(); err != nil || view.missed == 0 {
		return err
	}
	if c.JSON {
		t.say(view.testResult())
	}
	return checkFailed
}
