// Package clients is the table of MCP clients: where their files are, and how
// an entry in one reads. It changes no config, and any package may import it.
//
// [Client.Files] and [FileAt] find a [File], and [File.Parse] reads one.
package clients

import (
	"fmt"
	"slices"
	"strings"
)

// A Client is a program that starts MCP servers.
type Client struct {
	ID, Name string
	Key      string // the config's key for its servers
	Bypass   string // the routes to tools that do not go through its files

	// ProjectFile is the config that a project shares, relative to the project.
	ProjectFile string
	// ProjectPrefix turns a path relative to the project into one for that file.
	ProjectPrefix string

	Strict  bool // it reads no comments or trailing commas
	Splits  bool // it takes a whole command line in "command"
	Typed   bool // its entries state their "type"
	Desktop bool // it has no remote entries, strips the environment, fails on a BOM, and overwrites edits while it runs
	Scoped  bool // its user file also holds servers for single projects, and is written under a lock

	variables dialect
	places    []place
	markers   []string // environment variables that it sets for its servers
	history   place

	settings        []place // where servers can be allowed or denied
	projectSettings []string
}

// All returns the known clients.
func All() []Client {
	return []Client{{
		ID: "claude-desktop", Name: "Claude Desktop", Key: "mcpServers",
		Bypass: "extensions and connectors",
		Strict: true, Desktop: true,
		places: []place{
			{root: appData, dir: "Claude", name: "claude_desktop_config.json"},
			{root: localAppData, dir: "Packages/Claude_*/LocalCache/Roaming/Claude", name: "claude_desktop_config.json"},
		},
	}, {
		ID: "claude-code", Name: "Claude Code", Key: "mcpServers",
		Bypass:      "plugins, connectors, --mcp-config and managed-mcp.json",
		ProjectFile: ".mcp.json",
		Strict:      true, Typed: true, Scoped: true,
		variables: shellVariables,
		places:    []place{{root: claudeHome, name: ".claude.json"}},
		markers:   []string{"CLAUDE_PROJECT_DIR", "CLAUDE_CODE_SESSION_ID"},
		history:   place{root: claudeData, dir: "projects"},
		settings: []place{
			{root: claudeData, name: "settings.json"},
			{root: claudeManaged, name: "managed-settings.json"},
			{root: claudeManaged, dir: "managed-settings.d/*.json"},
		},
		projectSettings: []string{".claude/settings.json", ".claude/settings.local.json"},
	}, {
		ID: "cursor", Name: "Cursor", Key: "mcpServers",
		Bypass:      "plugins and extensions",
		ProjectFile: ".cursor/mcp.json", ProjectPrefix: "${workspaceFolder}/",
		Splits:    true,
		variables: editorVariables,
		places:    []place{{root: home, dir: ".cursor", name: "mcp.json"}},
		markers:   []string{"WORKSPACE_FOLDER_PATHS"},
		history:   place{root: home, dir: ".cursor/projects"},
	}, {
		ID: "vscode", Name: "VS Code", Key: "servers",
		Bypass:      "extensions",
		ProjectFile: ".vscode/mcp.json", ProjectPrefix: "${workspaceFolder}/",
		variables: editorVariables,
		places: []place{
			{root: appData, dir: "Code/User", name: "mcp.json"},
			{root: appData, dir: "Code/User/profiles/*", name: "mcp.json"},
		},
	}}
}

// other stands for any client that is not in the table.
func other() Client {
	return Client{ID: "other", Name: "MCP client", Splits: true, variables: shellVariables | editorVariables}
}

// IDs returns all that [Named] takes, as a list for people to read.
func IDs() string {
	var ids []string
	for _, c := range append(All(), other()) {
		ids = append(ids, c.ID)
	}
	return strings.Join(ids, ", ")
}

// Named returns the client with an ID.
func Named(id string) (Client, error) {
	for _, c := range append(All(), other()) {
		if c.ID == id {
			return c, nil
		}
	}
	return Client{}, fmt.Errorf("unknown client %q; the clients are %s", id, IDs())
}

// PassesOn reports whether a variable of the user's terminal would reach the
// client's servers. One that names the terminal's own project would not.
func (c Client) PassesOn(variable string) bool {
	if c.Desktop {
		return slices.Contains(strings.Fields("HOME LOGNAME PATH SHELL TERM USER APPDATA HOMEDRIVE HOMEPATH LOCALAPPDATA "+
			"PROCESSOR_ARCHITECTURE PROGRAMFILES SYSTEMDRIVE SYSTEMROOT TEMP USERNAME USERPROFILE"), strings.ToUpper(variable))
	}
	return !slices.ContainsFunc(All(), func(c Client) bool { return slices.Contains(c.markers, variable) })
}
