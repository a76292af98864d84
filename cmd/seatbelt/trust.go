package main

import (
	"errors"
	"fmt"
	"os"

	"github.com/seatbelt/seatbelt/schema/load"
)

type trustCmd struct {
	Revoke bool `help:"Stop trusting this project."`
}

func (*trustCmd) Help() string {
	return "A trusted project's .mcp-seatbelt/policy.yaml decides the calls that would otherwise get your own policy's default. " +
		"It never overrides one of your rules. Trust is for the folder, and outlasts edits of the file."
}

func (c *trustCmd) Run(t *terminal) error {
	project := t.env.Project()
	if project == "" {
		return errors.New(`this folder is not a project; run "seatbelt trust" in the one that holds .mcp-seatbelt`)
	}
	file := load.ProjectFile(project)
	if _, err := os.Stat(file); err != nil && !c.Revoke {
		return fmt.Errorf(`there is no %s here to trust; "seatbelt init" writes one`, t.short(file))
	}
	changed, err := load.SetTrust(t.env, project, !c.Revoke)
	switch {
	case err != nil:
		return err
	case c.Revoke && changed:
		fmt.Fprintf(t.stdout, "This project is no longer trusted: %s can stop calls, but not allow them.\n", t.short(file))
	case c.Revoke:
		fmt.Fprintln(t.stdout, "This project was not trusted.")
	case changed:
		fmt.Fprintf(t.stdout, "Trusted this project: %s can now allow calls that none of your own rules decides.\n"+
			"That holds for later edits of the file too, until you run \"seatbelt trust --revoke\".\n", t.short(file))
	default:
		fmt.Fprintln(t.stdout, "This project is already trusted.")
	}
	return nil
}
