package main

import (
	"embed"
	"fmt"
	"slices"
	"strings"

	"github.com/alecthomas/kong"
)

//go:embed completions
var completionScripts embed.FS

type completionCmd struct {
	Shell string `arg:"" enum:"bash,zsh,fish" help:"bash, zsh or fish."`
}

func (*completionCmd) Help() string {
	return `Add one line to the shell's start-up file:

  source <(seatbelt completion bash)
  source <(seatbelt completion zsh)
  seatbelt completion fish | source`
}

func (c *completionCmd) Run(t *terminal) error {
	script, err := completionScripts.ReadFile("completions/" + c.Shell)
	if err == nil {
		_, err = t.stdout.Write(script)
	}
	return err
}

// completeCmd is what the scripts call. It prints the choices for the last of
// its words; with none, the shell offers files.
type completeCmd struct {
	Words []string `arg:""`
}

func (c *completeCmd) Run(t *terminal, parsed *kong.Context) error {
	before, current := c.Words[:len(c.Words)-1], c.Words[len(c.Words)-1]
	fitting := slices.DeleteFunc(choices(parsed.Model.Node, before, current), func(choice string) bool {
		return choice == "" || !strings.HasPrefix(choice, current)
	})
	_, err := fmt.Fprint(t.stdout, strings.Join(append(fitting, ""), "\n"))
	return err
}

func choices(node *kong.Node, before []string, current string) (all []string) {
	if slices.Contains(before, "--") { // the rest is a server's command line
		return nil
	}
	for _, child := range node.Children {
		if len(before) > 0 && child.Name == before[0] {
			return choices(child, before[1:], current)
		}
		if !child.Hidden && len(before) == 0 {
			all = append(all, child.Name)
		}
	}
	for _, flag := range slices.Concat(node.AllFlags(true)...) {
		names := []string{"--" + flag.Name, "-" + string(flag.Short)}
		if len(before) > 0 && slices.Contains(names, before[len(before)-1]) && !flag.IsBool() {
			return flag.EnumSlice()
		}
		if strings.HasPrefix(current, "-") {
			all = append(all, names[0])
		}
	}
	for _, argument := range node.Positional {
		all = append(all, argument.EnumSlice()...)
	}
	return all
}
