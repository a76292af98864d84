package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/seatbelt/seatbelt/proxy/gate"
	"github.com/seatbelt/seatbelt/redact"
	"github.com/seatbelt/seatbelt/schema"
	"github.com/seatbelt/seatbelt/schema/jsontree"
	"github.com/seatbelt/seatbelt/schema/load"
)

type dryRunCmd struct {
	Server string `placeholder:"LABEL" help:"The server's label. Default: the policy's first server."`
	Tool   string `placeholder:"NAME" help:"The tool's name."`
	Args   string `placeholder:"JSON" help:"Its arguments, as a JSON object; - reads them from stdin. With no --tool either, a sample is used."`
	policyFlags
	logFlags
}

func (*dryRunCmd) Help() string {
	return `Stdout is the body that an evaluator would be sent. Stderr says where it would go, and what the server and the log would get. Nothing is started, written or sent, and no key is needed.`
}

// The sample's secrets are the published test values of their kinds.
const (
	sampleTool = "send_invoice"
	sampleArgs = `{"to":"customer@example.com","card":"4111 1111 1111 1111","amount":120,"note":"Uploaded with key AKIA` + `IOSFODNN7EXAMPLE"}`
)

func (c *dryRunCmd) Run(ctx context.Context, t *terminal) error {
	args, err := c.arguments(t.stdin)
	if err != nil {
		return err
	}
	policies, err := load.Policies(t.env, c.named())
	if err != nil {
		return err
	}
	t.sayPolicy(policies, nil)
	server := schema.Server{Name: cmp.Or(c.Server, "example")}
	for i, s := range policies.Base.Servers {
		if s.Name == c.Server || c.Server == "" && i == 0 {
			server = s
		}
	}
	call := &gate.Call{
		Link: &gate.Link{Server: server.Name}, Kind: schema.Tool, Name: cmp.Or(c.Tool, sampleTool),
		Args: args, Place: t.env.Place(server), Time: time.Now(),
	}
	if policies.Base.PrefixTools {
		call.Alias = call.Link.Server + "__" + call.Name
	}
	g := gate.Offline(t.env, policies, c.AuditLog)
	o := g.Decide(ctx, call, gate.DoNotAsk)
	if payload := o.Payload(); payload != nil {
		fmt.Fprintf(t.stdout, "%s\n", payload)
	}
	c.explain(t, policies, o)
	return nil
}

func (c *dryRunCmd) arguments(stdin io.Reader) (args jsontree.Value, err error) {
	text := []byte(cmp.Or(c.Args, "{}"))
	switch {
	case c.Args == "-":
		if text, err = io.ReadAll(stdin); err != nil {
			return args, err
		}
	case c.Args == "" && c.Tool == "":
		text = []byte(sampleArgs)
	}
	if args, err = jsontree.Parse([]byte(strings.TrimPrefix(string(text), "\uFEFF"))); err != nil {
		return args, fmt.Errorf("--args has %w", err)
	}
	if args.Kind() != jsontree.Object && args.Kind() != jsontree.Null {
		return args, errors.New(`--args must be a JSON object, such as {"path":"a.txt"}`)
	}
	return args, nil
}

func (c *dryRunCmd) explain(t *terminal, policies schema.Policies, o *gate.Outcome) {
	p := t.palette(t.stderr)
	row := func(name, text string) {
		fmt.Fprintf(t.stderr, "%s %s\n", p.bold(fmt.Sprintf("%-10s", name)), redact.Visible(text))
	}
	call := o.Tool + " on " + o.Server
	if c.Tool == "" && c.Args == "" {
		call += " (a sample; give your own with --server, --tool and --args)"
	}
	row("Policy", t.filesInForce(policies))
	row("Call", call)
	row("Verdict", strings.TrimSpace(fmt.Sprintf("%s, by rule %q. %s", o.Verdict, o.Rule, strings.Join(o.Reasons, " "))))

	mode := " (payloadMode: " + string(o.Settings.PayloadMode) + ")"
	switch {
	case o.Payload() == nil:
		row("Evaluator", "gets nothing: a local deny is final")
	case o.SentTo() != "":
		row("Evaluator", "gets the body on stdout, by POST "+o.SentTo()+mode)
	case policies.Base.Evaluator.Kind != "":
		row("Evaluator", "gets nothing: this tool bypasses it. Otherwise it would get the body on stdout"+mode)
	default:
		row("Evaluator", "none is set, so nothing is sent. One would get the body on stdout"+mode)
	}

	row("Server", serverGets(o))
	row("Log", t.short(policies.Base.AuditLog(t.env, c.AuditLog))+" gets "+string(o.Arguments))
}

// serverGets says what a call's server would get.
func serverGets(o *gate.Outcome) string {
	gets := "gets the arguments as they are"
	if len(o.Redactions) > 0 {
		gets += ", secrets included"
	}
	switch {
	case o.Verdict == schema.Ask && !o.Forwarded:
		return gets + ", if a person approves"
	case !o.Forwarded:
		return "gets nothing"
	case o.Observed && !o.Verdict.Forwards():
		return gets + ", since the policy only observes"
	case o.SentTo() != "" && o.Evaluator == "" && !o.Observed:
		return gets + ", if the evaluator agrees"
	}
	return gets
}
