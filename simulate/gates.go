package simulate

import (
	"os"
	"slices"
	"strings"

	"github.com/seatbelt/seatbelt/proxy/gate"
	"github.com/seatbelt/seatbelt/proxy/memory"
	"github.com/seatbelt/seatbelt/schema"
	"github.com/seatbelt/seatbelt/schema/load"
)

// gates holds a gate for each project that has a policy. They share their
// limits and marks, as a user's proxies do.
type gates struct {
	env        schema.Env
	ledger     *memory.Ledger
	bare       *gate.Gate            // with the base policy alone
	byProject  map[string]*gate.Gate // nil if the base is the whole policy
	remembered map[string]bool       // the names in rules with a limit or mark; "*" for any wildcard
}

func newGates(env schema.Env, policies schema.Policies) *gates {
	g := &gates{env: env, ledger: memory.Scratch(), remembered: map[string]bool{}}
	g.bare = g.open(schema.Policies{Base: policies.Base, Named: policies.Named}, nil)
	if !policies.Named {
		g.byProject = map[string]*gate.Gate{}
	}
	return g
}

func (g *gates) open(policies schema.Policies, broken error) *gate.Gate {
	opened := gate.New(g.env, "", g.ledger)
	opened.Use(policies, broken)
	for _, config := range []*schema.Config{policies.Base, policies.Project} {
		if config == nil {
			continue
		}
		for _, rule := range config.Rules {
			for _, name := range rule.Match {
				if strings.ContainsAny(name, "*?") {
					name = "*"
				}
				g.remembered[name] = g.remembered[name] || rule.Limit != nil || len(rule.Marks)+len(rule.After) > 0
			}
		}
	}
	return opened
}

// remembers reports whether a limit or mark could have to do with calls of this name.
func (g *gates) remembers(name string) bool {
	return g.remembered[name] || g.remembered["*"]
}

// of returns the gate that a proxy started in a project would have.
func (g *gates) of(project string) *gate.Gate {
	const mostProjects = 1000
	if g.byProject == nil || project == "" {
		return g.bare
	}
	found := g.byProject[project]
	if found != nil {
		return found
	}
	found = g.bare
	if _, err := os.Lstat(load.ProjectFile(project)); err == nil {
		env := g.env
		env.Vars = append(slices.Clip(env.Vars), "CLAUDE_PROJECT_DIR="+project)
		found = g.open(load.Policies(env, ""))
	}
	if len(g.byProject) == mostProjects {
		clear(g.byProject)
	}
	g.byProject[project] = found
	return found
}
