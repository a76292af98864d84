package install

import (
	"bytes"
	"fmt"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tailscale/hujson"

	"github.com/seatbelt/seatbelt/install/clients"
	"github.com/seatbelt/seatbelt/schema/jsontree"
)

const gatewayName = "seatbelt"

// isGateway reports whether e is the entry that "install --gateway" leaves in a file.
func isGateway(file clients.File, e clients.Entry) bool {
	w := e.Wrapper()
	return w != nil && w.Gateway &&
		path.Base(strings.ReplaceAll(w.Flag("--servers").Value, `\`, "/")) == filepath.Base(clients.ServersFile(file.Path))
}

func hasGateway(config *clients.Config) bool {
	return slices.ContainsFunc(config.Client.Entries(config.Root.Get(config.Client.Key)), func(e clients.Entry) bool { return isGateway(config.File, e) })
}

// parseServers reads the private file of a config's gateway, as the gateway will.
func parseServers(file clients.File, text []byte) (*clients.Config, error) {
	servers := clients.File{Client: file.Client, Path: clients.ServersFile(file.Path), Project: file.Project}
	servers.Client.Key = "mcpServers"
	config, err := servers.Parse(text)
	if err == nil && !config.Root.Get("mcpServers").Exists() {
		err = fmt.Errorf("%s, which holds the gateway's servers, is missing or empty; put it back, or remove the %q entry from %s", servers.Path, gatewayName, file.Path)
	}
	return config, err
}

// serversIn returns the table of a gateway's private file, which may be nil.
func serversIn(servers *clients.Config) object {
	if servers == nil {
		return parseObject(nil)
	}
	return parseObject(servers.Source(servers.Root.Get("mcpServers")))
}

// gather moves every server that it can from the main table to the gateway's
// private file, and returns the new text of that. bare is the table without seatbelt.
func (p *planner) gather(table, bare object, servers *clients.Config) ([]byte, error) {
	private, originals := serversIn(servers), bare.byName()
	taken := private.byName()
	var moved []int
	for _, e := range p.file.Client.Entries(plain(table.Object)) {
		m := table.Members[e.Index]
		m.Value.Value = originals[e.Name].Value
		if _, twice := taken[e.Name]; !twice && m.Value.Value != nil && p.movable(e, entryOf(p.file.Client, m)) {
			moved = append(moved, e.Index)
			private.splice(len(private.Members), len(private.Members), m)
		}
	}
	if servers == nil && moved == nil {
		return nil, nil
	}
	if servers == nil {
		if i := table.index(gatewayName); i >= 0 && !slices.Contains(moved, i) {
			return nil, fmt.Errorf("%s has an entry named %q, which is the name that the gateway needs; rename it", p.file.Path, gatewayName)
		}
		words := append([]string{p.command}, p.subcommand("gateway", flag("--servers", p.serversPath)...)...)
		table.add(moved[len(moved)-1]+1, gatewayName, p.file.Client.Typed, p.newline, words)
	}
	for _, i := range slices.Backward(moved) {
		table.splice(i, i+1)
	}
	if servers != nil {
		return withBOM(servers.HasBOM, edited(servers.Text, servers.Root.Get("mcpServers").Replace(private.pack()))), nil
	}
	private.AfterExtra = hujson.Extra(p.newline + "  ")
	return fmt.Appendf(nil, `{%s  "mcpServers": %s%[1]s}%[1]s`, p.newline, private.pack()), nil
}

// movable reports whether a gateway can stand in for the client in running an
// entry, which is bare once seatbelt is taken out of it.
func (p *planner) movable(e, bare clients.Entry) bool {
	if w := e.Wrapper(); w == nil && p.obstacle(e, "") != "" || w != nil && slices.ContainsFunc(w.Flags, p.ownSetting) {
		return false
	}
	if e.Repeated || bare.Fault != nil || bare.Wrapper() != nil || p.perProject[e.Name] || !p.restrictions.none() {
		return false
	}
	for v := range bare.Value.All() {
		if bytes.Contains(v.Bytes(), []byte("${")) {
			return false
		}
	}
	for key := range bare.Value.Members() {
		if !slices.Contains(definingKeys(), key.Text()) {
			return false
		}
	}
	return true
}

// ownSetting reports whether a flag of a wrapped entry would be lost in the gateway.
func (p *planner) ownSetting(f clients.Flag) bool {
	return !slices.Contains([]string{"--server-label", "--url", "--url-env", "--header-env"}, f.Name) && (f.Name != "--policy" || f.Value != p.policy)
}

// perProject returns the names that some project disables or defines for
// itself, which the client can do only to a server that it sees.
func perProject(config *clients.Config) map[string]bool {
	names := map[string]bool{}
	for _, project := range config.Root.Get("projects").Members() {
		for name := range project.Get("disabledMcpServers").Items() {
			names[name.Text()] = true
		}
		for name := range project.Get(config.Client.Key).Members() {
			names[name.Text()] = true
		}
	}
	return names
}

// dissolve puts the gateway's servers in place of its entry, which is at i.
func dissolve(c clients.Client, table object, i int, servers *clients.Config) {
	private := serversIn(servers)
	if c.Strict && servers.Loose != nil {
		private = parseObject(slices.Clone(servers.Root.Get("mcpServers").Raw()))
	}
	taken := namesBeside(c, plain(table.Object), nameOf(table.Members[i]))
	for j, m := range private.Members {
		if name := freeName(nameOf(m), taken); name != nameOf(m) {
			private.Members[j].Name.Value = literal(name)
		}
	}
	table.splice(i+1, i+1, private.Members...)
	table.removeAt(i)
}

// namesBeside returns the names in a table, other than that of its gateway.
func namesBeside(c clients.Client, table jsontree.Value, gateway string) map[string]bool {
	names := map[string]bool{}
	for _, e := range c.Entries(table) {
		names[e.Name] = e.Name != gateway
	}
	return names
}

// freeName returns the name under which a server comes back from a gateway, if the client has been given another of that name since.
func freeName(name string, taken map[string]bool) string {
	for taken[name] {
		name += "-from-gateway"
	}
	return name
}
