package main

import (
	"errors"
	"fmt"
	"os"

	"github.com/seatbelt/seatbelt/schema"
	"github.com/seatbelt/seatbelt/schema/load"
	"github.com/seatbelt/seatbelt/simulate/suggest"
)

type suggestCmd struct {
	recordFlags
	policyFlags
}

func (*suggestCmd) Help() string {
	return `The policy keeps the starter's protections, allows the tools, folders and hosts that the calls used, and asks about everything else. Read it before you use it.

Examples:

  seatbelt suggest > suggested.yaml
  seatbelt suggest --history claude-code > suggested.yaml`
}

func (c *suggestCmd) Run(t *terminal) error {
	own, err := c.ownPolicy(t)
	if err != nil {
		return err
	}
	learner, err := suggest.New(t.env, own)
	if err != nil {
		return err
	}
	stream, err := c.open(t, learner.Simulator, own)
	if err != nil {
		return err
	}
	for r := range stream.calls() {
		learner.Learn(r)
	}
	if learner.Learned == 0 {
		return errors.Join(fmt.Errorf("the input holds no MCP call to learn from (%d denied, failed or unusable)", learner.Refused+learner.Unusable), stream.status())
	}
	if _, err := t.stdout.Write(learner.Policy()); err != nil {
		return err
	}
	return stream.status()
}

// ownPolicy returns the base policy, for its secret patterns, servers and log. It
// reads no project's, nor a file that the shell has just emptied to take the output.
func (c *suggestCmd) ownPolicy(t *terminal) (*schema.Config, error) {
	path := load.NewSource(t.env, c.named()).BasePath()
	file, err := os.Stat(path)
	out, _ := t.stdout.Stat() // without it, no file is the same
	if errors.Is(err, os.ErrNotExist) && path == load.UserFile(t.env) || os.SameFile(file, out) {
		return new(schema.Config), nil
	}
	return load.File(t.env, path)
}
