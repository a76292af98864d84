package main

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/seatbelt/seatbelt/schema/load"
)

type initCmd struct {
	Policy string `short:"p" xor:"where" placeholder:"FILE" help:"Write the starter policy to this file, for use with --policy."`
	Config string `short:"c" xor:"where" hidden:""`
	User   bool   `xor:"where" help:"Write the starter policy as your own, for every project."`
	Force  bool   `short:"f" help:"Replace the file if there is one."`
}

func (*initCmd) Help() string {
	return "With no flags, writes a short .mcp-seatbelt/policy.yaml for the project in this folder, and trusts the project."
}

func (c *initCmd) Run(t *terminal) error {
	if c.User {
		return c.writeStarter(t, load.UserFile(t.env), "It applies in every project.")
	}
	if named := cmp.Or(c.Policy, c.Config); named != "" {
		return c.writeStarter(t, t.env.Abs(named), "To use it, name it with --policy.")
	}
	project := t.env.Project()
	switch {
	case project == "":
		return errors.New(`this folder is not a project; run "seatbelt init" in one, or "seatbelt init --user" for a policy of your own`)
	case load.Linked(project):
		return fmt.Errorf("%s is reached through a link, so writing it could replace a file elsewhere; remove the link first", t.short(load.ProjectFile(project)))
	}
	if err := c.write(t, load.ProjectFile(project), load.ProjectStarter()); err != nil {
		return err
	}
	if _, err := load.SetTrust(t.env, project, true); err != nil {
		return err
	}
	fmt.Fprintf(t.stdout, "Wrote %s, and trusted this project.\nIt lets an agent edit the project's files without asking. After changing it, run \"seatbelt check\".\n", t.short(load.ProjectFile(project)))
	return nil
}

func (c *initCmd) writeStarter(t *terminal, path, use string) error {
	text, err := load.StarterFor(path)
	if err != nil {
		return err
	}
	if err := c.write(t, path, text); err != nil {
		return err
	}
	fmt.Fprintf(t.stdout, "Wrote the starter policy to %s. %s\n", t.short(path), use)
	return nil
}

// write makes the file private only in seatbelt's home: elsewhere it is likely to be shared.
func (c *initCmd) write(t *terminal, path string, text []byte) error {
	if _, err := os.Lstat(path); !errors.Is(err, fs.ErrNotExist) && !c.Force {
		t.fail(cmp.Or(err, fmt.Errorf("%s already exists; to replace it, add --force", t.short(path))))
		return checkFailed
	}
	folderMode, fileMode := fs.FileMode(0o755), fs.FileMode(0o644)
	if filepath.Dir(path) == t.env.Home() {
		folderMode, fileMode = 0o700, 0o600
	}
	if err := os.MkdirAll(filepath.Dir(path), folderMode); err != nil {
		return err
	}
	return os.WriteFile(path, text, fileMode)
}
