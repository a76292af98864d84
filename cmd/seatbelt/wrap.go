package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/seatbelt/seatbelt/proxy"
	"github.com/seatbelt/seatbelt/schema"
)

type wrapCmd struct {
	ServerLabel string `placeholder:"LABEL" help:"What rules and the log call the server. Default: its command line or URL."`
	Server      string `placeholder:"NAME" help:"Guard this entry of the policy's servers."`
	remoteFlags
	proxyFlags
	commandArg
}

// commandArg is a server's command line, after --.
type commandArg struct {
	Command []string `arg:"" optional:"" passthrough:"partial" help:"The server's command line, after --."`
}

// local returns the server that the command line starts, whose Command is "" if there is none.
func (a commandArg) local() schema.Server {
	words := a.Command
	if len(words) > 0 && words[0] == "--" {
		words = words[1:]
	}
	if len(words) == 0 {
		return schema.Server{}
	}
	return schema.Server{Command: words[0], Args: words[1:]}
}

func (*wrapCmd) Help() string {
	return `Put this in a client's config in place of the server's own command; "seatbelt install" does that for you.

Examples:

  seatbelt wrap --server-label files -- npx -y @modelcontextprotocol/server-filesystem ~/src
  seatbelt wrap --url https://example.com/mcp --header-env Authorization=MCP_AUTH
  seatbelt wrap --policy servers.yaml --server files`
}

func (c *wrapCmd) Run(ctx context.Context, t *terminal) error {
	remote, err := c.server(t.env)
	if err != nil {
		return err
	}
	server := c.local()
	if given := slices.DeleteFunc([]string{server.Command, remote.URL, c.Server}, func(s string) bool { return s == "" }); len(given) != 1 {
		return errors.New("wrap takes exactly one server: a command after --, or --url URL, or --server NAME")
	}
	if remote.URL != "" {
		server = remote
	}
	err = c.run(ctx, t, c.Server != "", func(ctx context.Context, p *proxy.Proxy) (err error) {
		if c.Server != "" {
			if server, err = serverNamed(p.Gate.Rulebook().Config, c.Server); err != nil {
				return err
			}
		}
		server.Name = cmp.Or(c.ServerLabel, server.Name)
		return p.Wrap(ctx, server)
	})
	if exit, ok := errors.AsType[*proxy.ExitError](err); ok {
		return exitStatus(exit.Status)
	}
	return err
}

// serverNamed returns an entry of a policy's servers.
func serverNamed(config *schema.Config, name string) (schema.Server, error) {
	var names []string
	for _, server := range config.Servers {
		if server.Name == name {
			return server, nil
		}
		names = append(names, server.Name)
	}
	if len(names) == 0 {
		return schema.Server{}, fmt.Errorf("%s has no servers; name a policy that has them with --policy", config.File)
	}
	return schema.Server{}, fmt.Errorf("%s has no server %q; it has %s", config.File, name, strings.Join(names, ", "))
}
