package main

import "cmp"

// policyFlags name the one policy to use, in place of the user's and the project's.
type policyFlags struct {
	Policy string `short:"p" xor:"policy" placeholder:"FILE" help:"Use this file as the whole policy (also -c, --config, or $$SEATBELT_POLICY)."`
	Config string `short:"c" xor:"policy" hidden:""`
}

// named returns the file given on the command line, or "".
func (f policyFlags) named() string { return cmp.Or(f.Policy, f.Config) }

type logFlags struct {
	AuditLog string `short:"a" placeholder:"FILE" help:"The audit log. Default: the policy's logFile, else audit.jsonl in seatbelt's home."`
}

type jsonFlag struct {
	JSON bool `name:"json" help:"Print JSON, for scripts."`
}
