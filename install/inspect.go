package install

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/seatbelt/seatbelt/install/clients"
	"github.com/seatbelt/seatbelt/schema"
	"github.com/seatbelt/seatbelt/schema/load"
)

// A Standing says whether seatbelt judges a server's calls.
type Standing string

// The standings.
const (
	Guarded   Standing = "guarded"
	Unguarded Standing = "unguarded"
	Broken    Standing = "broken" // behind a seatbelt that cannot start, or that will deny every call
)

// A Server is how one entry of a config stands. Its texts come from the config.
type Server struct {
	Name     string   `json:"name"`
	Project  string   `json:"project,omitzero"` // the one project that the entry is for
	Standing Standing `json:"standing"`
	Why      string   `json:"why,omitzero"` // it is not guarded
	Gateway  bool     `json:"gateway,omitzero"`
	// Observed is set if its policy only records verdicts.
	Observed bool `json:"observed,omitzero"`
	// Login is the command for a server that may need one, less anything secret.
	Login     string    `json:"-"`
	LastStart time.Time `json:"lastStart,omitzero"`
}

// A Report is how a config's servers stand.
type Report struct {
	Servers  []Server
	Warnings []string
}

// Inspect reports on a config as it is.
func Inspect(env schema.Env, file clients.File) (Report, error) {
	s, err := read(env, file)
	if err != nil {
		return Report{}, err
	}
	return report(env, s, false, true), readable(s.config)
}

// Report reports on the config as an install's plan leaves it.
func (p *Plan) Report(env schema.Env) Report {
	// A dry run has placed no launcher, and the plan's notes speak of a shared config's.
	return report(env, p.new, p.options.Remote, !p.options.DryRun && p.File.Project == "")
}

func report(env schema.Env, s state, remote, checkBinary bool) (r Report) {
	file := s.config.File
	eligible := newEligibility(env, s.config, remote)
	doctor := doctor{env, file, checkBinary, map[string]checkup{}}
	if s.config.HasBOM && file.Client.Desktop {
		r.Warnings = append(r.Warnings, `The file starts with a byte order mark, with which Claude Desktop wipes its servers; "seatbelt install" removes it.`)
	}
	for _, name := range []string{"SEATBELT_HOME", "SEATBELT_POLICY"} {
		if env.Get(name) != "" && !file.Client.PassesOn(name) && len(s.config.Tables) > 0 {
			r.Warnings = append(r.Warnings, fmt.Sprintf(`%s does not pass on $%s, so it counts only for an entry that has it in its "env".`, file.Client.Name, name))
		}
	}
	for _, e := range s.entries() {
		server := Server{Name: e.Name, Project: e.scope, Standing: Unguarded, Gateway: e.gateway != nil}
		runner := e
		if server.Gateway {
			runner.Entry = *e.gateway
		}
		if e.Repeated {
			r.Warnings = append(r.Warnings, fmt.Sprintf("%q is defined more than once. Only the last counts; remove the others.", e.Name))
		}
		w := runner.Wrapper()
		switch {
		case e.gateway == nil && e.scope == "" && isGateway(file, e.Entry):
			continue
		case w == nil:
			server.Why = cmp.Or(eligible.obstacle(e.Entry, e.scope), neglect(s, eligible.advice))
		case server.Gateway && e.Fault != nil:
			server.Standing, server.Why = Broken, e.Fault.Error()
		case server.Gateway && s.serversText == nil:
			server.Standing, server.Why = Broken, fmt.Sprintf("%s is missing; %q brings it back", s.servers.Path, eligible.advice)
		default:
			server.Standing = Guarded
			if server.Observed, server.Why = doctor.examine(runner, eligible.advice); server.Why != "" {
				server.Standing = Broken
			}
			label := cmp.Or(w.Flag("--server-label").Value, w.Flag("--server").Value, e.Name)
			server.LastStart = file.Client.LastStart(launchEnv(env, file, runner), label, cmp.Or(e.scope, file.Project))
			if remote, _, ok := behind(file.Client, e.Entry); ok && remote.URL != "" && needsLogin(remote) {
				server.Login = loginCommand(remote)
			}
		}
		r.Servers = append(r.Servers, server)
	}
	return r
}

// neglect explains an entry that could be behind seatbelt and is not.
func neglect(s state, advice string) string {
	why := "not behind seatbelt"
	if s.config.Project != "" && len(s.record.Tables) == 0 {
		why = "the project shares this file"
	}
	return fmt.Sprintf("%s; %q wraps it", why, advice)
}

// A doctor finds what would go wrong when a client starts an entry that runs seatbelt.
type doctor struct {
	env         schema.Env
	file        clients.File
	checkBinary bool
	loaded      map[string]checkup // by the surroundings, which many entries share
}

type checkup struct {
	policies schema.Policies
	err      error
}

func (d doctor) examine(e placed, advice string) (observed bool, fault string) {
	env, w := launchEnv(d.env, d.file, e), e.Wrapper()
	expand := func(text string) string { return expandOrKeep(env, d.file, text) }
	if program := expand(e.Words[0]); d.checkBinary && !startable(env, program) {
		if d.file.Project != "" && program == "seatbelt" {
			return false, "seatbelt is not on the PATH; put it there"
		}
		return false, fmt.Sprintf("%s is missing; %q mends the path", program, advice)
	}
	named := expand(w.Flag("--policy").Value)
	key := strings.Join(append([]string{named, env.Dir}, env.Vars...), "\x00")
	c, done := d.loaded[key]
	if !done {
		c.policies, c.err = load.Policies(env, named)
		d.loaded[key] = c
	}
	if c.err != nil {
		first, _, _ := strings.Cut(c.err.Error(), "\n")
		if _, err := load.Policies(d.env, named); err == nil {
			return false, fmt.Sprintf("every call is denied, as the policy does not load in %s's environment: %s", d.file.Client.Name, first)
		}
		return false, "every call is denied: " + first
	}
	server := w.Flag("--server").Value
	if server != "" && !slices.ContainsFunc(c.policies.Base.Servers, func(s schema.Server) bool { return s.Name == server }) {
		return false, fmt.Sprintf("%s has no server %q; install from it again", c.policies.Base.File, server)
	}
	return c.policies.Base.Observe, ""
}

// launchEnv returns the surroundings in which a client would start an entry,
// given those of the user's terminal.
func launchEnv(env schema.Env, file clients.File, e placed) schema.Env {
	launch := env
	launch.Dir = cmp.Or(e.scope, file.Project, env.Project(), env.UserHome)
	if file.Client.Desktop {
		launch.Dir = env.UserHome // it has no project
	}
	launch.Vars = slices.DeleteFunc(slices.Clone(env.Vars), func(variable string) bool {
		name, _, _ := strings.Cut(variable, "=")
		return !file.Client.PassesOn(name)
	})
	for _, name := range slices.Sorted(maps.Keys(e.Env)) {
		launch.Vars = append(launch.Vars, name+"="+expandOrKeep(env, file, e.Env[name]))
	}
	return launch
}
