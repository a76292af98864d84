package main

import (
	"context"
	"errors"
	"fmt"
	"os"

	"github.com/seatbelt/seatbelt/install/clients"
	"github.com/seatbelt/seatbelt/proxy"
	"github.com/seatbelt/seatbelt/schema"
)

type gatewayCmd struct {
	Servers string `placeholder:"FILE" help:"Take the servers from this MCP config of any client, not from the policy."`
	DryRun  bool   `help:"Start nothing: print what would leave the machine for a sample call, as dry-run does."`
	proxyFlags
}

func (*gatewayCmd) Help() string {
	return `The client sees one server with the tools, prompts and resources of all. "seatbelt install --gateway" sets that up for you.

Examples:

  seatbelt gateway --policy gateway.yaml
  seatbelt gateway --servers ~/.cursor/mcp.json`
}

func (c *gatewayCmd) Run(ctx context.Context, t *terminal) error {
	roster, err := c.readServers(t)
	if err != nil {
		return err
	}
	if c.DryRun {
		dryRun := dryRunCmd{policyFlags: c.policyFlags, logFlags: c.logFlags}
		if c.Servers != "" {
			dryRun.Server = roster.Servers[0].Name
		}
		return dryRun.Run(ctx, t)
	}
	return c.run(ctx, t, c.Servers == "", func(ctx context.Context, p *proxy.Proxy) error {
		if c.Servers == "" {
			config := p.Gate.Rulebook().Config
			if len(config.Servers) == 0 {
				return noServers(t, config)
			}
			roster = proxy.Roster{File: config.File, Servers: config.Servers}
		}
		return p.Gateway(ctx, roster, currentVersion())
	})
}

// readServers returns the servers of --servers, at least one, or nothing without that flag.
func (c *gatewayCmd) readServers(t *terminal) (proxy.Roster, error) {
	if c.Servers == "" {
		return proxy.Roster{}, nil
	}
	file := t.env.Abs(c.Servers)
	servers, skipped, err := clients.ReadServers(t.env, file)
	if errors.Is(err, os.ErrNotExist) {
		return proxy.Roster{}, fmt.Errorf("%s does not exist; --servers takes a client's MCP config", t.short(file))
	}
	for _, entry := range skipped {
		t.say("leaving out " + entry)
	}
	if err == nil && len(servers) == 0 {
		err = fmt.Errorf("%s has no server to start", t.short(file))
	}
	return proxy.Roster{File: file, Servers: servers}, err
}

func noServers(t *terminal, config *schema.Config) error {
	const remedy = "name a policy that has them with --config FILE, or a client's MCP config with --servers FILE"
	if config.Embedded {
		return errors.New("there are no servers to start; " + remedy)
	}
	return fmt.Errorf("%s has no servers; %s", t.short(config.File), remedy)
}
