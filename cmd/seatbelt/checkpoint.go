package main

import (
	"time"

	"github.com/seatbelt/seatbelt/proxy/audit"
)

type checkpointCmd struct {
	findLogFlags
	extentFlags
}

func (c *checkpointCmd) Run(t *terminal) error {
	path, err := c.find(t.env)
	if err != nil {
		return err
	}
	o, err := c.options(t.env)
	if err != nil {
		return err
	}
	report, err := audit.Verify(path, o)
	if err != nil {
		return err
	}
	if !report.OK {
		printReport(t, t.stderr, report)
		return checkFailed
	}
	note, err := audit.Sign(report, o.Home, time.Now())
	if err != nil {
		return err
	}
	_, err = t.stdout.Write(note)
	return err
}
