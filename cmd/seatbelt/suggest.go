package main

import (
	"context"
	"errors"
	"fmt"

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

  seatbelt suggest --history claude-code > suggested.yaml
  seatbelt suggest ~/.seatbelt/audit.jsonl > suggested.yaml`
}

func (c *suggestCmd) Run(ctx context.Context, t *terminal) error {
	policies, err := load.Policies(t.env, c.named())
	if err != nil {
		return err
	}
	learner, err := suggest.New(t.env, policies.Base)
	if err != nil {
		return err
	}
	stream, err := c.open(t, learner.Simulator)
	if err != nil {
		return err
	}
	for r := range stream.calls() {
		learner.Learn(ctx, r)
	}
	if learner.Learned == 0 {
		return errors.Join(fmt.Errorf("the input holds no MCP call to learn from (%d denied, failed or unusable)", learner.Refused+learner.Unusable), stream.status())
	}
	if _, err := t.stdout.Write(learner.Policy()); err != nil {
		return err
	}
	return stream.status()
}
