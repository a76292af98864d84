package main

import (
	"fmt"
	"slices"
	"strings"

	"github.com/aymanbagabas/go-udiff"
	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/seatbelt/seatbelt/proxy/memory"
	"github.com/seatbelt/seatbelt/redact"
)

type pinsCmd struct {
	Servers []string `arg:"" optional:"" name:"server" help:"Only these servers, by label or id."`
	Accept  bool     `help:"Accept the changes shown."`
	jsonFlag
}

func (c *pinsCmd) Run(t *terminal) error {
	pins := memory.NewPins(t.env.Home())
	all, damage := pins.All()
	selected, err := c.choose(all)
	if err != nil {
		return err
	}
	if c.JSON {
		err = printPinsJSON(t, selected)
	} else {
		printPins(t, selected)
	}
	if err != nil {
		return err
	}
	changes := 0
	for _, pinned := range selected {
		changes += len(pinned.Changes)
		if c.Accept && len(pinned.Changes) > 0 {
			if err := pins.Accept(pinned); err != nil {
				return err
			}
		}
	}
	switch {
	case c.JSON || changes == 0:
	case c.Accept:
		fmt.Fprintf(t.stdout, "\nAccepted %s.\n", count(changes, "change"))
	default:
		fmt.Fprintf(t.stdout, "\nTo accept %s: seatbelt pins --accept [SERVER]\n", count(changes, "change"))
	}
	return damage
}

func (c *pinsCmd) choose(all []*memory.Pinned) (selected []*memory.Pinned, err error) {
	if len(c.Servers) == 0 {
		return all, nil
	}
	for _, name := range c.Servers {
		named := slices.DeleteFunc(slices.Clone(all), func(p *memory.Pinned) bool { return p.Server.Label != name && p.Server.ID != name })
		if len(named) == 0 {
			return nil, fmt.Errorf("no server %q has pins; \"seatbelt pins\" lists those that do", name)
		}
		selected = append(selected, named...)
	}
	return selected, nil
}

func printPins(t *terminal, all []*memory.Pinned) {
	if len(all) == 0 {
		fmt.Fprintln(t.stdout, "No tools are pinned yet. A server's are, when it first lists them through seatbelt.")
	}
	p := t.palette(t.stdout)
	for _, pinned := range all {
		state := p.good("unchanged")
		if n := len(pinned.Changes); n > 0 {
			state = p.caution(count(n, "change"))
		}
		fmt.Fprintf(t.stdout, "%s: %s pinned, %s  %s\n", p.bold(redact.Visible(pinned.Server.Label)), count(len(pinned.Tools), "tool"),
			state, p.faint("("+pinned.Server.ID+", "+redact.Visible(pinned.Server.Address)+")"))
		for _, name := range pinned.Changed() {
			fmt.Fprintf(t.stdout, "\n  %s (%s)\n", p.bold(redact.Visible(name)), pinned.Change(name))
			for line := range strings.Lines(definitionDiff(pinned.Tools[name], pinned.Changes[name])) {
				fmt.Fprintln(t.stdout, "  "+p.diffLine(redact.Visible(strings.TrimSuffix(line, "\n"))))
			}
		}
	}
}

// definitionDiff returns the hunks of a unified diff, with keys in one order on both sides.
func definitionDiff(before, after memory.Tool) string {
	text := func(tool memory.Tool) string {
		if tool.Digest == "" {
			return ""
		}
		v := jsontext.Value(tool.Tree().AppendCanonical(nil))
		_ = v.Indent(jsontext.WithIndent("  "), jsontext.AllowDuplicateNames(true)) // unindented, it still shows the change
		return string(v) + "\n"
	}
	_, hunks, differs := strings.Cut(udiff.Unified("pinned", "now", text(before), text(after)), "+++ now\n")
	if !differs {
		return "Only a redacted value differs.\n"
	}
	return hunks
}

func printPinsJSON(t *terminal, all []*memory.Pinned) error {
	type change struct {
		Tool   string         `json:"tool"`
		Change string         `json:"change"`
		Pinned jsontext.Value `json:"pinned"`
		Now    jsontext.Value `json:"now"`
	}
	out := jsontext.NewEncoder(t.stdout, jsontext.AllowInvalidUTF8(true), jsontext.AllowDuplicateNames(true))
	for _, pinned := range all {
		line := struct {
			memory.Server
			Tools   int      `json:"tools"`
			Changes []change `json:"changes"`
		}{Server: pinned.Server, Tools: len(pinned.Tools)}
		for _, name := range pinned.Changed() {
			line.Changes = append(line.Changes, change{name, pinned.Change(name), pinned.Tools[name].Definition, pinned.Changes[name].Definition})
		}
		if err := json.MarshalEncode(out, &line); err != nil {
			return err
		}
	}
	return nil
}
