package main

import (
	"fmt"
	"slices"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/seatbelt/seatbelt/install"
	"github.com/seatbelt/seatbelt/install/clients"
)

type statusCmd struct {
	clientFlags
	jsonFlag
	Strict bool `help:"Also exit with 1 if any server is unguarded."`
}

func (c *statusCmd) Help() string {
	return "It exits with 1 if a config cannot be read, or a server is behind a seatbelt that is missing or has a broken policy."
}

// A configStatus is a line of "status --json".
type configStatus struct {
	Client   string           `json:"client"`
	File     string           `json:"file"`
	Servers  []install.Server `json:"servers"`
	Warnings []string         `json:"warnings,omitempty"`
	Error    string           `json:"error,omitzero"`
}

func (c *statusCmd) Run(t *terminal) error {
	files, err := c.selection().ToUninstall(t.env)
	if err != nil {
		return err
	}
	all, covered := slices.Concat(files.Chosen, files.Shared), newCoverage(t)
	failed := files.Unreadable != nil
	for _, file := range all {
		report, err := install.Inspect(t.env, file)
		failed = failed || err != nil || slices.ContainsFunc(report.Servers, func(s install.Server) bool {
			return s.Standing == install.Broken || c.Strict && s.Standing == install.Unguarded
		})
		if err := c.show(covered, file, report, err); err != nil {
			return err
		}
	}
	switch {
	case c.JSON:
	case all == nil:
		fmt.Fprintln(t.stdout, c.noConfig(t))
	default:
		covered.sumUp("guarded")
	}
	if files.Unreadable != nil {
		t.fail(files.Unreadable)
	}
	if failed {
		return checkFailed
	}
	return nil
}

func (c *statusCmd) show(covered *coverage, file clients.File, report install.Report, unreadable error) error {
	t := covered.t
	status := configStatus{file.Client.ID, file.Path, report.Servers, report.Warnings, ""}
	if unreadable != nil {
		status.Error = unreadable.Error()
	}
	switch {
	case c.JSON:
		line, err := json.Marshal(status, jsontext.AllowInvalidUTF8(true))
		fmt.Fprintf(t.stdout, "%s\n", line)
		return err
	case unreadable != nil:
		t.heading(file)
		fmt.Fprintf(t.stdout, "  %s\n\n", t.palette(t.stdout).bad(t.homely(status.Error)))
	default:
		covered.add(file, report, lastStart)
	}
	return nil
}

func lastStart(s install.Server) string {
	switch since := time.Since(s.LastStart); {
	case s.LastStart.IsZero():
		return "not yet started through seatbelt"
	case since < time.Minute:
		return "last started just now"
	case since < time.Hour:
		return "last started " + count(int(since.Minutes()), "minute") + " ago"
	case since < 48*time.Hour:
		return "last started " + count(int(since.Hours()), "hour") + " ago"
	default:
		return "last started " + count(int(since.Hours()/24), "day") + " ago"
	}
}
