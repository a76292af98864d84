// Seatbelt stands between an agent's MCP client and its MCP servers, and
// judges every tool call against a policy. Run "seatbelt --help".
package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"runtime/debug"
	"strings"

	"github.com/alecthomas/kong"

	"github.com/seatbelt/seatbelt/install/clients"
	"github.com/seatbelt/seatbelt/schema"
)

// version is set for a release by the linker.
var version string

type cli struct {
	Install   installCmd   `cmd:"" group:"Set up:" help:"Put your clients' MCP servers behind seatbelt."`
	Status    statusCmd    `cmd:"" group:"Set up:" help:"Show which of your clients' servers are guarded."`
	Uninstall uninstallCmd `cmd:"" group:"Set up:" help:"Take seatbelt out of your clients' configs."`
	Login     loginCmd     `cmd:"" group:"Set up:" help:"Sign in to a remote server with OAuth."`
	Logout    logoutCmd    `cmd:"" group:"Set up:" help:"Forget a remote server's login, and revoke its token."`

	Init     initCmd     `cmd:"" group:"Write a policy:" help:"Write a policy to start from."`
	Trust    trustCmd    `cmd:"" group:"Write a policy:" help:"Let this project's policy allow calls, not only stop them."`
	Check    checkCmd    `cmd:"" group:"Write a policy:" help:"Find mistakes in the policies in force."`
	Simulate simulateCmd `cmd:"" group:"Write a policy:" help:"Judge calls without running them."`
	Suggest  suggestCmd  `cmd:"" group:"Write a policy:" help:"Print a least-privilege policy for recorded calls."`
	DryRun   dryRunCmd   `cmd:"" group:"Write a policy:" help:"Print exactly what would leave the machine for one call."`
	Schema   schemaCmd   `cmd:"" group:"Write a policy:" help:"Print the JSON Schema of a policy, for editors."`

	Wrap    wrapCmd    `cmd:"" group:"Guard:" help:"Guard one server."`
	Gateway gatewayCmd `cmd:"" group:"Guard:" help:"Guard many servers behind one entry."`
	Approve approveCmd `cmd:"" group:"Guard:" help:"Answer waiting calls; list and revoke standing approvals."`
	Pins    pinsCmd    `cmd:"" group:"Guard:" help:"Review and accept changed tool definitions."`

	Log        logCmd        `cmd:"" group:"Look back:" help:"Show the calls in the audit log."`
	VerifyLog  verifyLogCmd  `cmd:"" group:"Look back:" help:"Check that the audit log has not been changed."`
	Checkpoint checkpointCmd `cmd:"" group:"Look back:" help:"Print the audit log's head as a signed note, to keep elsewhere."`

	Completion completionCmd `cmd:"" group:"Shell:" help:"Print a shell's completion script."`
	Complete   completeCmd   `cmd:"" hidden:""`

	Version kong.VersionFlag `help:"Print the version."`
}

func main() {
	t := &terminal{stdin: os.Stdin, stdout: os.Stdout, stderr: os.Stderr}
	err := run(t, os.Args[1:])
	status, silent := errors.AsType[exitStatus](err)
	if err != nil && !silent {
		t.fail(err)
		status = couldNotRun
	}
	os.Exit(int(status))
}

func run(t *terminal, args []string) error {
	var err error
	if t.env, err = surroundings(); err != nil {
		return err
	}
	parser, err := kong.New(new(cli),
		kong.Name("seatbelt"),
		kong.Description("Judge every MCP tool call against a policy, and keep a tamper-evident log."),
		kong.Vars{"version": "seatbelt " + currentVersion(), "clients": clients.IDs()},
		kong.ConfigureHelp(kong.HelpOptions{Compact: true, FlagsLast: true}),
		kong.BindFor(context.Background()),
		kong.Bind(t, t.env),
	)
	if err != nil {
		return err
	}
	if len(args) == 0 {
		args = []string{"--help"}
	}
	command, err := parser.Parse(args)
	if err != nil && strings.HasSuffix(err.Error(), "?") { // it offers a spelling
		return err
	}
	if err != nil {
		return fmt.Errorf("%w; see \"seatbelt --help\"", err)
	}
	return command.Run()
}

func surroundings() (env schema.Env, err error) {
	env.Vars = os.Environ()
	if env.UserHome, err = os.UserHomeDir(); err != nil {
		return env, fmt.Errorf("cannot find the home folder: %w", err)
	}
	if env.Dir, err = os.Getwd(); err != nil {
		return env, fmt.Errorf("cannot find the working folder: %w", err)
	}
	env.Executable, err = os.Executable()
	return env, err
}

func currentVersion() string {
	if info, ok := debug.ReadBuildInfo(); ok && version == "" {
		return info.Main.Version
	}
	return version
}

// An exitStatus ends a command that has already said what there is to say.
// Any other error is printed, and exits with couldNotRun.
type exitStatus int

const (
	checkFailed exitStatus = 1
	couldNotRun exitStatus = 2
)

func (s exitStatus) Error() string { return fmt.Sprintf("exit status %d", int(s)) }
