package gate

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/seatbelt/seatbelt/proxy/approval"
	"github.com/seatbelt/seatbelt/proxy/audit"
	"github.com/seatbelt/seatbelt/proxy/memory"
	"github.com/seatbelt/seatbelt/proxy/policy"
	"github.com/seatbelt/seatbelt/redact"
	"github.com/seatbelt/seatbelt/schema"
)

// An Outcome is what the gate made of a call. The zero one forwards nothing.
type Outcome struct {
	// Entry is the call's line in the audit log. Only its Forwarded lets a call through.
	audit.Entry
	Verdict   schema.Verdict
	RulePos   schema.Pos // zero for a built-in guard and an evaluator
	Uncertain bool       // the verdict rests on something that a record lacks
	Settings  schema.Settings
	Marks     []string // the marks that the call sets if it is forwarded

	// Deferred says that the client has been sent a question in place of a reply.
	Deferred bool
	// Trouble is what went wrong outside the call, for the user to see on
	// stderr. If it is [ErrRaised], the proxy must end once it has answered.
	Trouble error

	call         *Call
	ledger       *memory.Ledger
	marks        clientMarks
	book         *Rulebook
	subject      policy.Call
	enforced     schema.Verdict // the part of Verdict that holds in observe mode too
	localDeny    bool
	needsListing bool
	judge        string // who refused the call, if not seatbelt
	asks         []approval.Ask
	answered     bool
	approved     bool
	warnings     []string
	advice       []string // an evaluator's alternatives
	use          memory.Use
	counted      []memory.Limit // by earlier rounds of the call
}

// raise makes the verdict at least v. Whatever is strictest gives the rule and
// the reasons; something as strict adds its reasons.
func (o *Outcome) raise(v schema.Verdict, rule string, pos schema.Pos, reasons ...string) {
	if v > o.Verdict {
		o.Verdict, o.Rule, o.RulePos, o.Reasons = v, rule, pos, nil
	}
	if v == o.Verdict {
		o.Reasons = append(slices.Clip(o.Reasons), reasons...)
	}
}

// block denies the call in every mode, on behalf of a built-in guard.
func (o *Outcome) block(guard, reason string) {
	o.Verdict = min(o.Verdict, schema.Review) // so that the guard is what gets named
	o.raise(schema.Deny, guard, schema.Pos{}, reason)
	o.enforced, o.judge = schema.Deny, ""
}

// binding returns the verdict that is acted on.
func (o *Outcome) binding() schema.Verdict {
	if o.book.Config.Observe {
		return max(o.enforced, schema.Allow)
	}
	return o.Verdict
}

// settle fills in what follows from the verdict.
func (o *Outcome) settle() {
	binding := o.binding()
	o.Forwarded = binding.Forwards() || binding == schema.Ask && o.approved
	o.Observed = o.book.Config.Observe
	switch {
	case o.Verdict != schema.Ask || !o.answered:
		o.Decision = o.Verdict.String()
	case o.approved:
		o.Decision = "ask-allow"
	default:
		o.Decision = "ask-deny"
	}
}

// Explain returns, for each rule in order, why it did or did not apply. Marks
// are as they were when the call was judged.
func (o *Outcome) Explain() []policy.Step { return o.book.Policy.Explain(&o.subject) }

// Warning returns what the model must see beside the result, or "".
func (o *Outcome) Warning() string {
	if o.book.Config.Observe {
		return ""
	}
	return strings.Join(o.warnings, "\n")
}

// Denial returns what the model is told of a call that is not forwarded.
func (o *Outcome) Denial() string {
	judge := cmp.Or(o.judge, "seatbelt")
	text := judge + " denied this call"
	switch o.Verdict {
	case schema.Review:
		text = judge + " held this call for review, so it needs approval and was not run"
	case schema.Ask:
		text = "This call needs a person's approval, and seatbelt did not run it"
	}
	if o.judge == "" {
		text += fmt.Sprintf(" (rule %q)", o.Rule)
	}
	lines := append([]string{text + "."}, o.Reasons...)
	for _, alternative := range o.advice {
		lines = append(lines, "Alternative: "+alternative)
	}
	if o.TraceID != "" {
		lines = append(lines, "Trace id: "+o.TraceID)
	}
	return strings.Join(lines, "\n")
}

// Round returns what a further request of this call may rely on, or nil if there is nothing.
func (o *Outcome) Round() *Round {
	if !o.approved && len(o.use.Limits)+len(o.counted) == 0 {
		return nil
	}
	round := &Round{counted: slices.Concat(o.counted, o.use.Limits)}
	for _, ask := range o.asks {
		round.approved = append(round.approved, ask.Digest)
	}
	return round
}

// sentence makes an error's text read as one.
func sentence(err error) string {
	text := err.Error()
	if 'a' <= text[0] && text[0] <= 'z' {
		text = strings.ToUpper(text[:1]) + text[1:]
	}
	return strings.TrimSuffix(text, ".") + "."
}

// ResultSecrets returns the types of secret to keep out of the call's results.
func (o *Outcome) ResultSecrets() redact.Set { return o.book.Redactor.Types(o.Settings.RedactResults) }
