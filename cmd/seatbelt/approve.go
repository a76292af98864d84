package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"syscall"
	"text/tabwriter"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/seatbelt/seatbelt/proxy/approval"
	"github.com/seatbelt/seatbelt/redact"
)

type approveCmd struct {
	ID     string   `arg:"" optional:"" help:"The call to answer, as named in its denial."`
	List   bool     `short:"l" help:"List the calls that can be answered, and the standing approvals."`
	Revoke []string `placeholder:"ID" help:"Remove these standing approvals, or \"all\"."`
	jsonFlag
}

func (*approveCmd) Help() string {
	return "With no ID, shows the calls of all proxies as they arrive, until Ctrl-C. With an ID, shows that call, " +
		"also for ten minutes after it was denied for want of an answer. Approving needs a terminal."
}

func (c *approveCmd) Validate() error {
	listing := c.List || c.JSON
	if c.ID != "" && (listing || c.Revoke != nil) || listing && c.Revoke != nil {
		return errors.New("give only one of ID, --list (or --json) and --revoke ID,ID")
	}
	return nil
}

func (c *approveCmd) Run(ctx context.Context, t *terminal) error {
	switch {
	case c.Revoke != nil:
		return c.revoke(t)
	case c.List || c.JSON:
		return c.list(t)
	}
	person := approval.NewTerminal(t.stdin, t.stdout)
	if person == nil {
		return errors.New(`approving needs a person at a terminal, and this is not one; "seatbelt approve --list" works anywhere`)
	}
	person.Emphasize = t.palette(t.stdout).bold
	ctx, stop := signal.NotifyContext(ctx, os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	defer stop()
	board := approval.NewBoard(t.env)
	if c.ID == "" {
		calls, _ := board.Calls() // Watch reports what cannot be read
		printCalls(t, calls, true)
		return board.Watch(ctx, person)
	}
	approved, err := board.Answer(ctx, person, c.ID)
	if err == nil && !approved {
		return checkFailed
	}
	return err
}

func (c *approveCmd) revoke(t *terminal) error {
	revoked, err := approval.NewApprovals(t.env).Revoke(c.Revoke)
	if err == nil {
		fmt.Fprintf(t.stdout, "Revoked %s.\n", count(len(revoked), "standing approval"))
		printApprovals(t, revoked)
	}
	return err
}

func (c *approveCmd) list(t *terminal) error {
	calls, callsErr := approval.NewBoard(t.env).Calls()
	standing, err := approval.NewApprovals(t.env).List()
	if err != nil {
		return err
	}
	if c.JSON {
		data, err := json.Marshal(struct {
			Calls     []approval.Call     `json:"calls"`
			Approvals []approval.Approval `json:"approvals"`
		}{calls, standing})
		fmt.Fprintf(t.stdout, "%s\n", data)
		return cmp.Or(err, callsErr)
	}
	printCalls(t, calls, false)
	printCalls(t, calls, true)
	if len(standing) == 0 {
		fmt.Fprintln(t.stdout, "No standing approvals.")
	} else {
		fmt.Fprintln(t.stdout, t.palette(t.stdout).bold("Standing approvals")+" (remove one with: seatbelt approve --revoke ID)")
		printApprovals(t, standing)
	}
	return callsErr
}

// printCalls prints either the missed calls or the waiting ones.
func printCalls(t *terminal, calls []approval.Call, missed bool) {
	heading, printed := "Waiting", false
	if missed {
		heading = "Not answered in the last ten minutes"
	}
	for _, call := range calls {
		if call.Missed != missed {
			continue
		}
		if !printed {
			fmt.Fprintln(t.stdout, t.palette(t.stdout).bold(heading)+" (answer one with: seatbelt approve ID)")
			printed = true
		}
		fmt.Fprintf(t.stdout, "  %s  %s  %s\n", call.ID, call.Asked.Local().Format(time.TimeOnly), call.Summary)
	}
	if printed {
		fmt.Fprintln(t.stdout)
	}
}

func printApprovals(t *terminal, approvals []approval.Approval) {
	table := tabwriter.NewWriter(t.stdout, 0, 0, 2, ' ', 0)
	for _, a := range approvals {
		target := "no path or URL"
		if a.Target != "" {
			target = redact.Visible(a.Target)
		}
		fmt.Fprintf(table, "  %s\t%s\t%s\t%s\trule %s\n", redact.Visible(a.ID), a.Granted.Local().Format(time.DateOnly), a.Subject(), target, redact.Visible(a.Rule))
	}
	_ = table.Flush()
}
