package main

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strconv"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/seatbelt/seatbelt/proxy/audit"
	"github.com/seatbelt/seatbelt/redact"
	"github.com/seatbelt/seatbelt/schema"
	"github.com/seatbelt/seatbelt/schema/load"
)

// findLogFlags say which log a command reads.
type findLogFlags struct {
	logFlags
	policyFlags
}

// find returns the log's path. A log that is named needs no policy.
func (f findLogFlags) find(env schema.Env) (string, error) {
	var policies schema.Policies
	var err error
	if f.AuditLog == "" {
		policies, err = load.Policies(env, f.named())
	}
	return policies.Base.AuditLog(env, f.AuditLog), err
}

// extentFlags say how much of a log there is to verify.
type extentFlags struct {
	Archive []string `sep:"none" placeholder:"DIR" help:"Look for rotated files in this folder too."`
	From    uint64   `placeholder:"SEQ" help:"Start at this entry: earlier files were discarded, or their damage is known."`
}

func (f extentFlags) options(env schema.Env) (audit.Options, error) {
	o := audit.Options{Home: env.Home(), From: f.From}
	for _, dir := range f.Archive {
		if _, err := os.Stat(env.Abs(dir)); err != nil {
			return o, fmt.Errorf("--archive: %w", err)
		}
		o.Archives = append(o.Archives, env.Abs(dir))
	}
	return o, nil
}

type verifyLogCmd struct {
	findLogFlags
	extentFlags
	Copy       bool   `help:"The log was written elsewhere: check it without a head."`
	Checkpoint string `placeholder:"FILE" help:"Hold the log to this output of \"seatbelt checkpoint\"."`
	Key        string `placeholder:"KEY" help:"The public key that must have signed the checkpoint. Default: the one in seatbelt's home."`
	jsonFlag
}

func (c *verifyLogCmd) Run(t *terminal) error {
	reports, err := c.verify(t)
	for _, r := range reports {
		if !c.JSON {
			printReport(t, t.stdout, r)
		} else if err := json.MarshalEncode(jsontext.NewEncoder(t.stdout, jsontext.AllowInvalidUTF8(true)), r); err != nil {
			return err
		}
		if !r.OK && err == nil {
			err = checkFailed
		}
	}
	return err
}

func (c *verifyLogCmd) verify(t *terminal) (reports []*audit.Report, err error) {
	path, err := c.find(t.env)
	if err != nil {
		return nil, err
	}
	o, err := c.options(t.env)
	if err != nil {
		return nil, err
	}
	o.Copy, o.Key = c.Copy, c.Key
	if c.Checkpoint != "" {
		if o.Checkpoint, err = audit.ReadCheckpoint(t.env.Abs(c.Checkpoint)); err != nil {
			return nil, err
		}
	} else if c.Key != "" {
		return nil, errors.New("--key needs --checkpoint")
	}
	report, err := audit.Verify(path, o)
	if err == nil {
		reports = append(reports, report)
	}

	local := filepath.Join(t.env.Dir, ".mcp-seatbelt", "audit.jsonl")
	bare := c.AuditLog+c.named()+c.Checkpoint == "" && c.From == 0
	if !bare || local == path || err != nil && !errors.Is(err, audit.ErrNoLog) {
		return reports, err
	}
	report, localErr := audit.Verify(local, audit.Options{Home: o.Home, Copy: o.Copy})
	switch {
	case errors.Is(localErr, audit.ErrNoLog):
		return reports, err
	case localErr != nil:
		return reports, localErr
	}
	return append(reports, report), nil
}

func printReport(t *terminal, out *os.File, r *audit.Report) {
	p := t.palette(out)
	printFindings := func(label string, findings []audit.Finding) {
		for _, f := range findings {
			place := t.short(f.File)
			if f.Line > 0 {
				place += ":" + strconv.Itoa(f.Line)
			}
			fmt.Fprintf(out, "%s: %s%s\n", place, label, redact.Visible(f.Message))
		}
	}
	printFindings("", r.Problems)
	printFindings(p.faint("note: "), r.Notes)
	if r.Omitted > 0 {
		fmt.Fprintf(out, "and %d more\n", r.Omitted)
	}
	if !r.OK {
		fmt.Fprintf(out, "%s %s does not verify.\n", p.bad("FAILED"), t.short(r.Log))
		if r.IntactFrom > 0 {
			fmt.Fprintf(out, "It is intact from entry %d on. Once you know the cause, --from %[1]d checks only that part.\n", r.IntactFrom)
		}
		return
	}
	entries := fmt.Sprintf("%d entries", r.Entries)
	if r.Entries == 1 {
		entries = "1 entry"
	}
	if r.Files > 1 {
		entries += " in " + count(r.Files, "file")
	}
	fmt.Fprintf(out, "%s %s: %s, chain intact.\n", p.good("OK"), t.short(r.Log), entries)
}
