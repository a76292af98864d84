package simulate

import (
	"slices"

	"github.com/seatbelt/seatbelt/proxy/gate"
	"github.com/seatbelt/seatbelt/proxy/policy"
	"github.com/seatbelt/seatbelt/redact"
	"github.com/seatbelt/seatbelt/schema"
	"github.com/seatbelt/seatbelt/simulate/record"
)

// restsOnPlace reports whether other rules would apply to a call if it had been
// made elsewhere: in no project or, if it has none, in the home folder.
func (s *Simulator) restsOnPlace(book *gate.Rulebook, r *record.Record) bool {
	call := policy.Call{
		Kind: r.Call.Kind, Server: r.Server, Name: r.Call.Name, Args: r.Call.Args, Hints: r.Call.Hints, Place: r.Call.Place,
		Secrets: book.Redactor.Find(r.Call.Args, redact.All),
		Marked:  func(string) (set, known bool) { return false, false },
	}
	here := book.Policy.Judge(&call)
	if call.Place = (schema.Place{}); r.Call.Place.Project == "" {
		call.Place = schema.Place{Project: s.env.UserHome, Bases: []string{s.env.UserHome}}
	}
	there := book.Policy.Judge(&call)
	return here.Verdict != there.Verdict || !slices.Equal(here.Applied, there.Applied)
}

// doubts are the limits and marks that may not stand as they did when the calls were made.
type doubts map[doubt]bool

// A doubt is about one rule's limit, or about one client's mark.
type doubt struct {
	limit        schema.Pos
	client, mark string
}

// follow notes what a call leaves in doubt, and reports whether its verdict rests on any such doubt.
func (d doubts) follow(r Result) (uncertain bool) {
	call := &r.Record.Call
	lacking := r.Uncertain || call.Hints == nil || call.Logged && (len(r.Redactions) > 0 || cut(call))
	if !lacking && !r.Record.Timeless && len(d) == 0 {
		return false
	}
	for _, step := range r.Explain() {
		rule, applies := step.Rule, step.Applies != policy.No
		limit := doubt{limit: rule.Pos}
		if rule.Limit != nil && applies && (r.Verdict == schema.Deny && r.RulePos == rule.Pos || r.Departs()) {
			uncertain = uncertain || r.Record.Timeless || d[limit]
		}
		for _, mark := range rule.After {
			uncertain = uncertain || d[doubt{client: r.Client, mark: mark}] && (applies || r.Departs())
		}
		if applies && (r.Forwarded || call.Ran) && (r.Uncertain || uncertain || lacking && step.Applies == policy.Unclear) {
			if rule.Limit != nil {
				d[limit] = true
			}
			for _, mark := range rule.Marks {
				d[doubt{client: r.Client, mark: mark}] = true
			}
		}
	}
	return uncertain
}

func cut(call *gate.Call) bool {
	for v := range call.Args.All() {
		if redact.Partial(v) {
			return true
		}
	}
	return false
}
