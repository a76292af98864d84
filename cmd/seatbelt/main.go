// Seatbelt stands between an agent's MCP client and its MCP servers, and
// judges every tool call against a policy. Run "seatbelt --help".
package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"runtime/debug"

	"github.com/alecthomas/kong"

	"github.com/seatbelt/seatbelt/schema"
)

// version is set for a release by the linker.
var version string

type cli struct {
	Version kong.VersionFlag `help:"Print the version."`
}

// commands is filled by each command's file.
var commands []kong.Option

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
	parser, err := kong.New(new(cli), append(commands,
		kong.Name("seatbelt"),
		kong.Description("Judge every MCP tool call against a policy, and keep a tamper-evident log."),
		kong.Vars{"version": "seatbelt " + currentVersion()},
		kong.ConfigureHelp(kong.HelpOptions{Compact: true, FlagsLast: true}),
		kong.BindFor(context.Background()),
		kong.Bind(t, t.env),
	)...)
	if err != nil {
		return err
	}
	if len(args) == 0 {
		args = []string{"--help"}
	}
	command, err := parser.Parse(args)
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
