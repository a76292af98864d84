package policy

import (
	"path/filepath"
	"slices"
	"strings"

	"github.com/seatbelt/seatbelt/install/clients"
	"github.com/seatbelt/seatbelt/proxy/policy/internal/paths"
	"github.com/seatbelt/seatbelt/schema"
)

// selfProtection returns the rules that keep an agent from changing what judges it.
func (p *Policy) selfProtection(config *schema.Config, env schema.Env, auditLog string) []*Rule {
	own := &paths.Folders{Paths: append(clients.UserFiles(env), env.Home(), env.Executable, auditLog, config.Evaluator.KeyFile)}
	if !config.Embedded {
		own.Paths = append(own.Paths, config.File)
	}
	own.Paths = slices.DeleteFunc(own.Paths, func(path string) bool { return !filepath.IsAbs(path) })
	if auditLog != "" {
		own.Stem, own.Suffixes = auditLog, []string{".0", ".foreign-"} // rotated, and moved aside
	}
	projects := &paths.Folders{}
	for _, name := range append(clients.ProjectFiles(), ".mcp-seatbelt", ".mcp-seatbelt/policy.yaml") {
		projects.Anywhere = append(projects.Anywhere, strings.ToLower(name))
	}

	everyString := p.selector(schema.Selector{Text: "**", Steps: []schema.Step{{Kind: schema.EveryString}}})
	guard := func(source schema.Rule, folders *paths.Folders) *Rule {
		source.Match, source.Digest = []string{"*"}, digest(source.Reason)
		source.Reason += " Only the user can lift this, with protectSelf: false."
		r := newRule(source, "self-protection")
		r.Guard, r.OnceOnly = true, true
		r.when = []condition{{everyString, &test{under: folders}}}
		return r
	}
	return []*Rule{
		guard(schema.Rule{
			Kinds:  []schema.Kind{schema.Tool, schema.Resource, schema.Prompt},
			Action: schema.Deny,
			Reason: "The call names seatbelt's policy, log, home or binary, or a client's MCP config.",
		}, own),
		guard(schema.Rule{
			Hints:  schema.HintTests{ReadOnly: new(false)},
			Action: schema.Ask,
			Reason: "The call may change a project's seatbelt policy or MCP config.",
		}, projects),
	}
}
