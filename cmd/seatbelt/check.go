package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/seatbelt/seatbelt/install"
	"github.com/seatbelt/seatbelt/proxy"
	"github.com/seatbelt/seatbelt/proxy/gate"
	"github.com/seatbelt/seatbelt/schema"
	"github.com/seatbelt/seatbelt/schema/jsontree"
	"github.com/seatbelt/seatbelt/schema/load"
)

type checkCmd struct {
	policyFlags
	Connect     bool   `help:"Start the policy's servers, and hold the rules against their real tools."`
	Servers     string `placeholder:"FILE" help:"Do that with the servers of a client's config, wrapped or not."`
	ServerLabel string `placeholder:"LABEL" help:"What rules call the server given after -- or by --url."`
	jsonFlag
	remoteFlags
	commandArg
}

func (*checkCmd) Help() string {
	return `Exits 1 if a policy is invalid or has a rule that cannot do what it says. Given servers, it lists their tools, calls none, and shows what each would get.

Examples:

  seatbelt check
  seatbelt check --policy servers.yaml --connect
  seatbelt check --server-label files -- npx -y @modelcontextprotocol/server-filesystem .`
}

func (c *checkCmd) Run(ctx context.Context, t *terminal) error {
	if len(c.Command) > 0 && slices.Contains([]string{".yaml", ".yml", ".json", ".jsonc", ".cue"}, strings.ToLower(filepath.Ext(c.Command[0]))) {
		return fmt.Errorf("to check a policy, name it with a flag: seatbelt check -p %s", c.Command[0])
	}
	report, err := c.examine(ctx, t)
	if err != nil {
		return err
	}
	unreached := slices.ContainsFunc(report.Servers, func(s checkedServer) bool { return s.Error != "" })
	report.OK = len(report.Problems) == 0 && !unreached
	if c.JSON {
		err = report.printJSON(t)
	} else {
		report.print(t)
	}
	switch {
	case err != nil:
		return err
	case unreached:
		return couldNotRun
	case !report.OK:
		return checkFailed
	}
	return nil
}

func (c *checkCmd) examine(ctx context.Context, t *terminal) (*checkReport, error) {
	policies, err := load.Policies(t.env, c.named())
	if err != nil {
		return &checkReport{Problems: findings(load.Problems(err), func(s string) string { return s })}, nil
	}
	servers, err := c.servers(t, policies.Base)
	if err != nil {
		return nil, err
	}
	g := gate.Offline(t.env, policies, "")
	defer g.Close()
	rules := g.Rulebook()
	report := newCheckReport(policies)
	problems, notes := rules.Policy.Lint(), policies.Notes
	if e := policies.Base.Evaluator; e.Kind == schema.SafeNode && e.APIKey == "" {
		notes = append(notes, schema.Problem{
			Pos:     schema.Pos{File: policies.Base.File},
			Message: "there is no key for SafeNode here; where the proxy runs, set SAFENODE_API_KEY or apiKeyFile",
		})
	}
	if len(servers) > 0 {
		var tools map[string][]jsontree.Value
		report.Servers, tools = listServers(ctx, &proxy.Proxy{Env: t.env, Gate: g, Stderr: t.stderr}, servers)
		// With a server missing, a rule for its tools would seem to name none.
		if len(tools) == len(servers) {
			problems = append(problems, rules.Policy.LintTools(tools)...)
			notes = append(notes, unusedToolSettings(policies.Base, tools)...)
		}
	}
	report.Problems, report.Notes = findings(problems, rules.Redactor.Text), findings(notes, rules.Redactor.Text)
	return report, nil
}

// servers returns all that the flags ask to connect to.
func (c *checkCmd) servers(t *terminal, base *schema.Config) (servers []schema.Server, err error) {
	single, err := c.server(t.env)
	if err != nil {
		return nil, err
	}
	if local := c.local(); local.Command != "" {
		if single.URL != "" {
			return nil, errors.New("give either --url or a command after --")
		}
		single = local
	}
	switch {
	case single.Command != "" || single.URL != "":
		single.Name = c.ServerLabel
		return []schema.Server{single}, nil
	case c.ServerLabel != "":
		return nil, errors.New("--server-label needs a server: a command after --, or --url")
	case c.Servers != "":
		servers, skipped, err := install.Servers(t.env, t.env.Abs(c.Servers))
		for _, reason := range skipped {
			t.say("skipping " + reason)
		}
		if err == nil && len(servers) == 0 {
			err = fmt.Errorf("%s has no server to connect to", c.Servers)
		}
		return servers, err
	case c.Connect && len(base.Servers) == 0:
		return nil, errors.New("the policy has no servers to connect to; give a server's command after --, or a client's config with --servers")
	case c.Connect:
		return base.Servers, nil
	}
	return nil, nil
}

// listServers asks all the servers for their tools at once. tools has an entry
// for each server that answered.
func listServers(ctx context.Context, p *proxy.Proxy, servers []schema.Server) (checked []checkedServer, tools map[string][]jsontree.Value) {
	lists, errs := make([][]jsontree.Value, len(servers)), make([]error, len(servers))
	var listing sync.WaitGroup
	for i, server := range servers {
		listing.Go(func() { lists[i], errs[i] = p.ListTools(ctx, server) })
	}
	listing.Wait()

	rules, tools := p.Gate.Rulebook(), map[string][]jsontree.Value{}
	for i, server := range servers {
		label := p.Label(server)
		result := checkedServer{Name: rules.Redactor.Text(label)}
		if errs[i] != nil {
			result.Error = rules.Redactor.Text(errs[i].Error())
		} else {
			tools[label] = lists[i]
			for _, definition := range lists[i] {
				result.Tools = append(result.Tools, checkTool(rules, label, definition))
			}
		}
		checked = append(checked, result)
	}
	return checked, tools
}

func checkTool(rules *gate.Rulebook, server string, definition jsontree.Value) checkedTool {
	name, hints := definition.Get("name").Text(), schema.ReadHints(definition.Get("annotations"))
	outlook := rules.Policy.Outlook(server, name, &hints)
	tool := checkedTool{Name: rules.Redactor.Text(name), Verdicts: outlook.Verdicts, Hidden: outlook.Hidden}
	for _, rule := range outlook.Rules {
		tool.Rules = append(tool.Rules, checkedRule{rules.Redactor.Text(rule.Label), rule.Action})
	}
	return tool
}

// unusedToolSettings reports the entries under tools that no real tool has.
func unusedToolSettings(config *schema.Config, servers map[string][]jsontree.Value) (notes []schema.Problem) {
	var names []string
	for _, label := range slices.Sorted(maps.Keys(servers)) {
		for _, definition := range servers[label] {
			name := definition.Get("name").Text()
			names = append(names, name, label+"__"+name)
		}
	}
	for name, entry := range config.Tools {
		if !slices.Contains(names, name) {
			notes = append(notes, schema.Problem{Pos: entry.Pos, Message: fmt.Sprintf("no connected server has the tool %q%s", name, schema.DidYouMean(name, names))})
		}
	}
	slices.SortFunc(notes, func(a, b schema.Problem) int { return cmp.Or(a.Pos.Line-b.Pos.Line, a.Pos.Column-b.Pos.Column) })
	return notes
}
