package main

import (
	"fmt"
	"slices"

	"github.com/seatbelt/seatbelt/install"
	"github.com/seatbelt/seatbelt/install/clients"
	"github.com/seatbelt/seatbelt/redact"
	"github.com/seatbelt/seatbelt/schema"
	"github.com/seatbelt/seatbelt/schema/load"
)

type uninstallCmd struct {
	clientFlags
	Purge  bool `help:"Also delete the backups of the configs, which hold their tokens."`
	DryRun bool `help:"Show the diff, with secrets masked, and change nothing."`
}

func (c *uninstallCmd) Help() string {
	return "It edits each config that install changed, so your own edits since then are kept. Your policy and audit log stay."
}

func (c *uninstallCmd) Run(t *terminal) error {
	files, err := c.selection().ToUninstall(t.env)
	if err != nil {
		return err
	}
	var secrets schema.Redact
	if policies, err := load.Policies(t.env, ""); err == nil { // a broken policy must not stand in the way
		secrets = policies.Base.Redact
	}
	var plans []*install.Plan
	failures := []error{files.Unreadable}
	for _, file := range files.Chosen {
		plan, err := install.Uninstall(t.env, file, c.DryRun)
		if failures = append(failures, err); err == nil {
			plans = append(plans, plan)
			c.show(t, plan, redact.New(secrets))
		}
	}
	for _, file := range files.Shared {
		if plan, err := install.Uninstall(t.env, file, true); err == nil && plan.Changed() {
			fmt.Fprintf(t.stdout, "%s is shared, and you did not install into it; \"seatbelt uninstall --project\" takes seatbelt out.\n\n", t.short(file.Path))
		}
	}
	failed := slices.ContainsFunc(failures, func(err error) bool { return err != nil })
	switch changed := changedClients(plans); {
	case changed != "" && c.DryRun:
		fmt.Fprintln(t.stdout, "This was a dry run: nothing was changed.")
	case changed != "":
		fmt.Fprintf(t.stdout, "Seatbelt is out. Restart %s.\n", changed)
	case !failed:
		fmt.Fprintln(t.stdout, "There was nothing to take out.")
	}
	var of []clients.File // nil: every config
	if c.clientFlags != (clientFlags{}) {
		of = append([]clients.File{}, files.Chosen...)
	}
	return t.failAll(append(failures, c.backups(t, of, c.Purge && !failed && !c.DryRun)))
}

func (c *uninstallCmd) show(t *terminal, plan *install.Plan, r *redact.Redactor) {
	colours := t.palette(t.stdout)
	var rows []serverRow
	for _, e := range plan.Edits() {
		if e.Verb == "added" {
			e.Verb = "restored" // from the gateway
		}
		if !e.InGateway {
			rows = append(rows, serverRow{e.Verb, colours.good, e.Name, e.Project, ""})
		}
	}
	for _, name := range plan.Remaining() {
		rows = append(rows, serverRow{"left", colours.caution, name, "", "it runs seatbelt in a way that install does not write; edit it by hand"})
	}
	if c.DryRun {
		t.printDiff(plan.Diff(r))
	}
	if rows != nil {
		t.heading(plan.File)
		t.serverRows(rows)
		fmt.Fprintln(t.stdout)
	}
}

func (c *uninstallCmd) backups(t *terminal, of []clients.File, purge bool) error {
	backups := install.Backups(t.env, of)
	switch {
	case purge:
		if err := install.Purge(t.env, of); err != nil {
			return err
		}
		fmt.Fprintf(t.stdout, "Deleted %s.\n", count(len(backups), "backup"))
		return nil
	case len(backups) == 0:
		return nil
	case !c.Purge:
		fmt.Fprintln(t.stdout, "\nThese backups hold any tokens that the configs held; \"seatbelt uninstall --purge\" deletes them:")
	case c.DryRun:
		fmt.Fprintln(t.stdout, "\nThese backups would be deleted:")
	default:
		fmt.Fprintln(t.stdout, "\nThese backups are kept until every config is mended:")
	}
	for _, path := range backups {
		fmt.Fprintln(t.stdout, "  "+t.short(path))
	}
	return nil
}
