package main

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/seatbelt/seatbelt/install"
	"github.com/seatbelt/seatbelt/install/clients"
	"github.com/seatbelt/seatbelt/redact"
	"github.com/seatbelt/seatbelt/schema"
	"github.com/seatbelt/seatbelt/schema/load"
	"github.com/seatbelt/seatbelt/schema/store"
)

type installCmd struct {
	clientFlags
	policyFlags
	From    string `placeholder:"FILE" xor:"policy,shape,remote" help:"Generate an entry for each of the servers in this seatbelt config, and leave other entries alone."`
	Gateway bool   `xor:"shape" help:"Leave one entry, and move the servers to a private file beside the config."`
	Remote  bool   `xor:"remote" help:"Also wrap remote servers that you sign in to; each then needs \"seatbelt login\"."`
	Observe bool   `xor:"policy" help:"Start your first policy in observe mode: calls are judged and recorded, not stopped."`
	DryRun  bool   `xor:"preview" help:"Show the diff, with secrets masked, and change nothing."`
	Print   bool   `xor:"preview" help:"Print the servers as they would be, with secrets masked, and change nothing."`
}

func (c *installCmd) Help() string {
	return `Each server keeps its name and settings. A config is backed up first, and "seatbelt uninstall" undoes the edit.`
}

func (c *installCmd) Run(t *terminal) error {
	options := install.Options{Gateway: c.Gateway, Remote: c.Remote, DryRun: c.DryRun || c.Print}
	named := cmp.Or(c.From, c.named())
	policies, err := load.Policies(t.env, named)
	if err != nil {
		return err
	}
	if c.From != "" {
		options.From = policies.Base
	} else if named != "" {
		options.Policy = policies.Base.File
	}
	files, err := c.selection().ToInstall(t.env, c.From != "")
	if err != nil {
		return err
	}
	var plans []*install.Plan
	var failures []error
	for _, file := range files.Chosen {
		if plan, err := install.Install(t.env, file, options); err != nil {
			failures = append(failures, err)
		} else {
			plans = append(plans, plan)
		}
	}
	switch {
	case c.Print:
		c.print(t, plans, redact.New(policies.Base.Redact))
	case files.Chosen == nil && files.Shared == nil:
		fmt.Fprintln(t.stdout, c.noConfig(t))
	default:
		failures = append(failures, c.report(t, plans, files.Shared, policies))
	}
	return t.failAll(failures)
}

// failAll prints each error, and returns the gravest exit status among them.
func (t *terminal) failAll(errs []error) error {
	var worst exitStatus
	said := map[string]bool{}
	for _, err := range errs {
		status, silent := errors.AsType[exitStatus](err)
		if err != nil && !silent {
			if !said[err.Error()] {
				t.fail(err)
			}
			status, said[err.Error()] = couldNotRun, true
		}
		worst = max(worst, status)
	}
	if worst == 0 {
		return nil
	}
	return worst
}

func (c *installCmd) print(t *terminal, plans []*install.Plan, r *redact.Redactor) {
	if plans == nil {
		fmt.Fprintln(t.stderr, "Nothing to print. Choose a config with --client, --client-config or --project.")
	}
	for _, plan := range plans {
		text, masked := plan.Print(r)
		note := "."
		if masked {
			note = ", with values that may be secret masked."
		}
		fmt.Fprintf(t.stderr, "The servers for %s%s\n", t.short(plan.File.Path), note)
		fmt.Fprintf(t.stdout, "%s\n", text)
	}
}

func (c *installCmd) report(t *terminal, plans []*install.Plan, shared []clients.File, policies schema.Policies) error {
	policy, err := c.startPolicy(t, plans, policies)
	if err != nil {
		return err
	}
	covered := newCoverage(t)
	var logins []install.Server
	gateway := false
	for _, plan := range plans {
		if c.DryRun {
			t.printDiff(plan.Diff(redact.New(policies.Base.Redact)))
		}
		report, verbs := plan.Report(t.env), map[[2]string]string{}
		report.Warnings = append(report.Warnings, plan.Notes...)
		for _, e := range plan.Edits() {
			gateway = gateway || e.InGateway
			if verbs[[2]string{e.Project, e.Name}] = e.Verb; e.Verb == "removed" && c.From != "" {
				report.Warnings = append(report.Warnings, fmt.Sprintf("%q is removed, as it is no longer in %s.", e.Name, policies.Base.File))
			}
		}
		covered.add(plan.File, report, func(s install.Server) string {
			verb, changed := verbs[[2]string{s.Project, s.Name}]
			if changed && s.Login != "" {
				logins = append(logins, s)
			}
			switch {
			case s.Gateway:
				return ""
			case c.Gateway:
				return "wrapped in place, as it needs its client or its own flags"
			}
			return cmp.Or(verb, "unchanged")
		})
	}
	for _, file := range shared {
		report, err := install.Inspect(t.env, file)
		if err != nil {
			report.Warnings = append(report.Warnings, err.Error())
		}
		covered.add(file, report, func(install.Server) string { return "unchanged" })
	}
	if covered.clients == nil {
		if plans != nil && changedClients(plans) == "" {
			fmt.Fprintln(t.stdout, "There are no servers to guard, so nothing was changed. Add one to your client, then install again.")
		}
		return nil
	}
	if c.DryRun {
		covered.sumUp("would be guarded")
		fmt.Fprintln(t.stdout, "\nThis was a dry run: nothing was changed.")
		return nil
	}
	covered.sumUp("guarded")
	c.advise(t, plans, policy, logins, gateway)
	if covered.counts[install.Broken] > 0 {
		return checkFailed
	}
	return nil
}

// startPolicy writes the user's policy if the entries need one and there is
// none, and says which policy they follow.
func (c *installCmd) startPolicy(t *terminal, plans []*install.Plan, policies schema.Policies) (string, error) {
	path := policies.Base.File
	switch {
	case c.DryRun || !slices.ContainsFunc(plans, func(p *install.Plan) bool { return p.Remaining() != nil }):
		return "", nil
	case !policies.Base.Embedded && c.Observe && !policies.Base.Observe:
		return fmt.Sprintf(`Your policy, %s, was already there, so --observe did nothing. To observe, put "mode: observe" in it.`, t.short(path)), nil
	case !policies.Base.Embedded:
		return fmt.Sprintf("The policy is %s.", t.short(path)), nil
	}
	path, text := load.UserFile(t.env), load.Starter()
	summary := "Reading is allowed, your keys are off limits, and anything else asks you first."
	if c.Observe {
		text = bytes.Replace(text, []byte("\nversion: 1\n"), []byte("\nversion: 1\n\n# Calls are judged and recorded, but not stopped. Delete this to enforce the rules.\nmode: observe\n"), 1)
		summary = `It is in observe mode: calls are judged and recorded, but not stopped.`
	}
	return fmt.Sprintf("Wrote your policy, %s.\n%s", t.short(path), summary), store.Write(path, text)
}

// advise ends an install with what the user should know and do.
func (c *installCmd) advise(t *terminal, plans []*install.Plan, policy string, logins []install.Server, gateway bool) {
	say := func(paragraph string) { fmt.Fprintln(t.stdout, "\n"+paragraph) }
	if policy != "" {
		say(policy)
	}
	changed := changedClients(plans)
	if changed == "" {
		say("No config was changed.")
		return
	}
	if gateway {
		say("The gateway's servers are now in a private file beside each config, *.seatbelt-servers.json.\n" +
			"Their tools all belong to the one server \"seatbelt\", so your client's permissions and on/off switches for each server no longer apply.")
	}
	if c.Project {
		needs := "seatbelt on their PATH; without it these servers will not start for them"
		if gateway {
			needs += ".\nThey also need the gateway's file: check it for secrets before you commit it"
		}
		say("Teammates will need " + needs + ".\nTheir clients may ask them to approve the changed servers again.")
	}
	var steps []string
	for _, s := range logins {
		steps = append(steps, redact.Visible(fmt.Sprintf("If %s needs a sign-in: %s", s.Name, s.Login)))
	}
	steps = append(steps, "Restart "+changed+".")
	steps = append(steps, `Run "seatbelt status" to see that each server has started, and "seatbelt log" to see its calls.`)
	if c.Observe {
		steps = append(steps, `Work as usual for a while. "seatbelt suggest" then writes a policy from what was recorded.`)
	}
	say("Next:")
	for i, step := range steps {
		fmt.Fprintf(t.stdout, "  %d. %s\n", i+1, step)
	}
	undo := `"seatbelt uninstall" undoes this.`
	if slices.ContainsFunc(plans, func(p *install.Plan) bool { return p.BackedUp }) {
		undo += " Backups are in " + t.short(install.BackupsDir(t.env)) + "."
	}
	say(undo)
}
