// Package simulate judges recorded or hand-written calls on the live pipeline,
// without running them. Package record reads the calls, and package suggest
// writes a policy for them.
package simulate

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/seatbelt/seatbelt/proxy/evaluator"
	"github.com/seatbelt/seatbelt/proxy/gate"
	"github.com/seatbelt/seatbelt/schema"
	"github.com/seatbelt/seatbelt/simulate/record"
)

// A Simulator judges records in order, and replays their limits and marks in memory.
type Simulator struct {
	// Online asks the real evaluator about each call whose answer is not scripted.
	Online bool

	env      schema.Env
	gates    *gates
	baseline *gate.Gate
	doubts   doubts
	user     *user // nil if the user's own state plays no part
	places   map[string]schema.Place
	here     schema.Place
	now      time.Time // of the last call, for one that has no time
	file     [2]string // the last file name, and how it is shown
}

// New returns a simulator for policies. Unless they were named, the user's
// pins and standing approvals count, and each call is judged with the policy of
// its own project, as it would be in a proxy.
func New(env schema.Env, policies schema.Policies) *Simulator {
	s := &Simulator{
		env: env, gates: newGates(env, policies), doubts: doubts{}, here: env.Place(schema.Server{}),
		places: map[string]schema.Place{}, now: time.Now(),
	}
	for _, server := range policies.Base.Servers {
		s.places[server.Name] = env.Place(server)
	}
	if !policies.Named {
		s.user = readUser(env, s.gates.bare.Pins())
	}
	return s
}

// Compare has every call judged under other policies too, for [Result.Baseline].
func (s *Simulator) Compare(env schema.Env, baseline schema.Policies) {
	s.baseline = gate.Offline(env, baseline, "")
}

// Rulebook returns the base policy as it was compiled.
func (s *Simulator) Rulebook() *gate.Rulebook { return s.gates.bare.Rulebook() }

// Servers returns the labels that are known to be in use.
func (s *Simulator) Servers() (labels []string) {
	for label := range s.places {
		labels = append(labels, label)
	}
	for _, rule := range s.Rulebook().Config.Rules {
		labels = append(labels, rule.Server...)
	}
	if s.user != nil {
		for label := range s.user.identities {
			labels = append(labels, label)
		}
	}
	slices.Sort(labels)
	return slices.Compact(labels)
}

// A Result is what would become of a recorded call.
type Result struct {
	*gate.Outcome
	Record   *record.Record
	Baseline *gate.Outcome // nil without one
}

// Judge decides a record that has no Err.
func (s *Simulator) Judge(ctx context.Context, r *record.Record) Result {
	call := &r.Call
	call.Link = &gate.Link{Server: r.Server, ServerID: r.ServerID, Client: r.Client}
	if s.user != nil {
		s.user.inform(call)
	}
	if call.Time.IsZero() {
		call.Time = s.now
	}
	s.now = call.Time
	s.Place(r)
	if s.Online && r.Recorded != "" {
		r.Answer = nil // what it says now, not what it said then
	}
	g := s.gates.of(call.Place.Project)
	result := Result{Record: r, Outcome: g.Decide(ctx, call, s.evaluate(r))}
	if s.baseline != nil {
		result.Baseline = s.baseline.Decide(ctx, call, s.evaluate(r))
	}
	if call.Logged {
		result.Redactions = r.Redactions // the secrets are gone from the arguments, but were counted
	}
	result.Uncertain = result.Uncertain || r.Guessed || gate.Circumstantial(r.RecordedRule) || r.Placeless && s.restsOnPlace(g.Rulebook(), r) ||
		result.Changed() && (result.Baseline.Uncertain || r.Placeless && s.restsOnPlace(s.baseline.Rulebook(), r))
	if s.gates.remembers(call.Name) {
		result.Uncertain = s.doubts.follow(result) || result.Uncertain
	}
	return result
}

// Place puts a call whose record gives no place where its server would run now.
func (s *Simulator) Place(r *record.Record) {
	if place, configured := s.places[r.Server]; !r.Placed {
		if r.Call.Place = s.here; configured {
			r.Call.Place = place
		}
	}
}

// evaluate returns what stands in for the evaluator. The real one is asked at most once a record.
func (s *Simulator) evaluate(r *record.Record) gate.Evaluate {
	if r.Answer == nil && !s.Online {
		return gate.DoNotAsk
	}
	return func(c *evaluator.Client, ctx context.Context, body []byte, timeout time.Duration) (evaluator.Reply, error) {
		if r.Answer == nil {
			r.Answer = new(record.Answer)
			r.Answer.Reply, r.Answer.Err = c.Evaluate(ctx, body, timeout)
		}
		return r.Answer.Reply, r.Answer.Err
	}
}

// Missed reports whether the record expects something else. An expected ask is
// met also where a standing approval answers it.
func (r Result) Missed() bool {
	expect, rule := r.Record.Expect, r.Record.ExpectRule
	return expect != "" && expect != r.Decision && expect != r.Verdict.String() || rule != "" && rule != r.Rule
}

// Changed reports whether the baseline gives another verdict.
func (r Result) Changed() bool { return r.Baseline != nil && r.Baseline.Verdict != r.Verdict }

// Departs reports whether the record shows another verdict.
func (r Result) Departs() bool {
	recorded, _, _ := strings.Cut(r.Record.Recorded, "-") // ask-allow and ask-deny were asks
	return recorded != "" && recorded != r.Verdict.String()
}
