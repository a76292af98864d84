package main

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/seatbelt/seatbelt/install"
	"github.com/seatbelt/seatbelt/install/clients"
	"github.com/seatbelt/seatbelt/redact"
)

// clientFlags choose the configs that install, uninstall and status act on.
type clientFlags struct {
	Client       *string `enum:"${clients}" placeholder:"CLIENT" help:"Only this client: ${clients}. Default: every one found."`
	ClientConfig string  `placeholder:"FILE" help:"Only this config file."`
	Project      bool    `help:"This project's shared configs, in place of your own."`
}

func (f clientFlags) selection() install.Selection {
	s := install.Selection{File: f.ClientConfig, Project: f.Project}
	if f.Client != nil {
		s.Client = *f.Client
	}
	return s
}

// noConfig says that the flags found nothing, and where they looked.
func (f clientFlags) noConfig(t *terminal) string {
	var places []string
	for _, c := range clients.All() {
		file, ok := c.Shared(t.env.Project())
		if !f.Project {
			file, ok = c.Files(t.env)[0], true
		}
		if ok && (f.Client == nil || c.ID == *f.Client) {
			places = append(places, t.short(file.Path))
		}
	}
	return "No client config found. Looked for:\n  " + strings.Join(places, "\n  ") + "\nName another with --client-config FILE."
}

// A coverage prints how the servers of configs stand, and adds them up.
type coverage struct {
	t       *terminal
	counts  map[install.Standing]int
	clients []clients.Client // those with servers
}

func newCoverage(t *terminal) *coverage { return &coverage{t: t, counts: map[install.Standing]int{}} }

// add prints one config. detail says more of a guarded server.
func (c *coverage) add(file clients.File, report install.Report, detail func(install.Server) string) {
	t, colours := c.t, c.t.palette(c.t.stdout)
	t.heading(file)
	var rows []serverRow
	for _, s := range report.Servers {
		c.counts[s.Standing]++
		row := serverRow{string(s.Standing), colours.bad, s.Name, s.Project, s.Why}
		switch s.Standing {
		case install.Unguarded:
			row.paint = colours.caution
		case install.Guarded:
			details := []string{detail(s)}
			if s.Gateway {
				details = append(details, "through the gateway")
			}
			if s.Observed {
				details = append(details, "observe mode: recorded, not stopped")
			}
			row.paint, row.detail = colours.good, strings.Join(slices.DeleteFunc(details, func(d string) bool { return d == "" }), "; ")
		}
		rows = append(rows, row)
	}
	t.serverRows(rows)
	if rows == nil {
		fmt.Fprintln(t.stdout, "  no servers")
	} else if !slices.ContainsFunc(c.clients, func(seen clients.Client) bool { return seen.ID == file.Client.ID }) {
		c.clients = append(c.clients, file.Client)
	}
	for _, warning := range report.Warnings {
		fmt.Fprintln(t.stdout, "  "+colours.caution(t.homely(warning)))
	}
	fmt.Fprintln(t.stdout)
}

// sumUp prints the totals, and what no config shows.
func (c *coverage) sumUp(verb string) {
	guarded, broken := c.counts[install.Guarded], c.counts[install.Broken]
	total := fmt.Sprintf("%d of %s %s", guarded, count(guarded+broken+c.counts[install.Unguarded], "server"), verb)
	if broken > 0 {
		total += fmt.Sprintf(", %d broken", broken)
	}
	fmt.Fprintln(c.t.stdout, c.t.palette(c.t.stdout).bold(total+"."))
	fmt.Fprintln(c.t.stdout, "Seatbelt never sees a client's built-in tools, such as its own shell, reads and edits.")
	for _, client := range c.clients {
		if client.Bypass != "" {
			fmt.Fprintf(c.t.stdout, "Nor does it see the servers that %s gets from %s.\n", client.Name, client.Bypass)
		}
	}
}

func (t *terminal) heading(file clients.File) {
	fmt.Fprintf(t.stdout, "%s  %s\n", t.palette(t.stdout).bold(file.Client.Name), t.short(file.Path))
}

// A serverRow is a line about one entry of a config.
type serverRow struct {
	state                 string
	paint                 func(string) string
	name, project, detail string
}

func (t *terminal) serverRows(rows []serverRow) {
	width := 0
	for i, row := range rows {
		if row.project != "" {
			row.name += " (" + row.project + ")"
		}
		rows[i].name = t.homely(row.name)
		width = min(max(width, utf8.RuneCountInString(rows[i].name)), 40)
	}
	for _, row := range rows {
		line := fmt.Sprintf("  %s  %-*s  %s", row.paint(fmt.Sprintf("%-9s", row.state)), width, row.name, t.homely(row.detail))
		fmt.Fprintln(t.stdout, strings.TrimRight(line, " "))
	}
}

// homely makes text from a config fit to print, with ~ for the user's home in any path.
func (t *terminal) homely(text string) string {
	separator := string(filepath.Separator)
	home := filepath.Clean(t.env.UserHome) + separator
	return redact.Visible(strings.NewReplacer(" "+home, " ~"+separator, "("+home, "(~"+separator).Replace(" " + text)[1:])
}

func (t *terminal) printDiff(lines []string) {
	colours := t.palette(t.stdout)
	for _, line := range lines {
		fmt.Fprintln(t.stdout, colours.diffLine(redact.Visible(line)))
	}
	if lines != nil {
		fmt.Fprintln(t.stdout)
	}
}

// listed joins words as a sentence would.
func listed(words []string) string {
	if len(words) < 2 {
		return strings.Join(words, "")
	}
	return strings.Join(words[:len(words)-1], ", ") + " and " + words[len(words)-1]
}

// changedClients names the clients whose configs the plans change.
func changedClients(plans []*install.Plan) string {
	var names []string
	for _, plan := range plans {
		name := plan.File.Client.Name
		if plan.File.Client.ID == "other" {
			name = "your " + name
		}
		if plan.Changed() && !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	return listed(names)
}
