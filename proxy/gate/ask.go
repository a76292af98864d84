package gate

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"slices"

	"github.com/seatbelt/seatbelt/proxy/approval"
	"github.com/seatbelt/seatbelt/schema"
	"github.com/seatbelt/seatbelt/schema/jsontree"
)

func (o *Outcome) needsPerson() bool { return o.binding() == schema.Ask && !o.answered }

// Digest identifies a call by its server, name and arguments, however they are spelt.
func (c *Call) Digest() string {
	text := fmt.Appendf(nil, "%s %s %q ", c.Link.ServerID, c.Kind, c.Name)
	if !c.Args.Empty() { // absent, null and {} are one
		text = c.Args.AppendCanonical(text)
	}
	return fmt.Sprintf("%x", sha256.Sum256(text))
}

// ask gets a person's answer, if the verdict needs one.
func (g *Gate) ask(ctx context.Context, o *Outcome, caller Caller) {
	if !o.needsPerson() {
		return
	}
	question := o.question()
	if len(question.Asks) == 0 && len(o.asks) > 0 {
		o.hear(approval.Outcome{Approved: true, Answer: "once", Channel: "earlier-round"})
		return
	}
	elicit, retry := caller.Elicit(question.Key())
	question.Retry = retry
	if o.acceptsUpdate() {
		question.Moot = func() bool { return g.acceptedSince(o.call) }
	}
	answer, err := o.call.Link.Approvals.Ask(ctx, question, elicit)
	if errors.Is(err, approval.ErrDeferred) {
		o.Deferred = true
		o.Reasons = append(slices.Clip(o.Reasons), "The client was sent the question, and may retry with the answer.")
		return
	}
	if err != nil {
		answer = approval.Outcome{Answer: cancelled, Reason: cancelledBefore(ctx, "anyone answered")}
	}
	if o.hear(answer); o.approved {
		g.followYes(o)
	}
}

// acceptsUpdate reports whether a yes to this call accepts its server's changed tools.
func (o *Outcome) acceptsUpdate() bool {
	return o.ToolChanged && o.call.Change.Update != nil && o.book.Config.OnToolChange == schema.Ask && !o.book.Config.Observe
}

// acceptedSince reports whether the change to a waiting call's tool has been
// accepted, and nothing else about the call needs a person.
func (g *Gate) acceptedSince(call *Call) bool {
	pinned, err := g.pins.Read(call.Link.ServerID)
	if err != nil || !pinned.Accepts(call.Name, call.Change.Update.Changes[call.Name].Digest) {
		return false
	}
	unchanged := *call
	unchanged.Change = nil
	return g.judge(&unchanged).binding().Forwards()
}

// followYes accepts the update that a person has just been shown, and makes
// sure that their yes still counts: the policy or a link may have changed while they thought.
func (g *Gate) followYes(o *Outcome) {
	if o.acceptsUpdate() && o.Channel != approval.ByPins {
		o.Trouble = errors.Join(o.Trouble, g.pins.Accept(o.call.Change.Update))
	}
	if now := g.judge(o.call); now.binding() == schema.Deny {
		o.raise(schema.Deny, now.Rule, now.RulePos, now.Reasons...)
		o.enforced = schema.Deny
	}
}

// recallApproval applies a standing approval, if one covers the call.
func (o *Outcome) recallApproval() {
	if approvals := o.call.Link.Approvals; approvals != nil && o.needsPerson() {
		if answer, covered := approvals.Standing(o.question()); covered {
			o.hear(answer)
		}
	}
}

func (o *Outcome) hear(answer approval.Outcome) {
	if !answer.Approved && o.Verdict > schema.Ask { // which is only observed: it is a guard that stops the call
		guard := o.asks[0]
		o.Verdict, o.Rule, o.RulePos, o.Reasons = schema.Ask, guard.Label, schema.Pos{}, []string{guard.Reason}
		o.judge, o.advice = "", nil
	}
	o.answered, o.approved, o.Answer, o.Channel = true, answer.Approved, answer.Answer, answer.Channel
	if answer.Reason != "" {
		o.Reasons = append(slices.Clip(o.Reasons), answer.Reason)
	}
}

func (o *Outcome) question() *approval.Question {
	call := o.call
	// The person sees the values even where the log gets only their digests.
	shown, _ := jsontree.Parse(o.subject.Secrets.AppendLogged(nil, schema.Redacted))
	q := &approval.Question{
		Server: o.Server, ServerID: o.ServerID, Kind: o.Kind, Tool: o.book.shown(call.Name),
		Arguments: shown, Digest: call.Digest(), Targets: o.book.Policy.Targets(&o.subject),
		Shared: call.Link.Shared, Timeout: o.book.Config.AskTimeout,
	}
	for _, ask := range o.asks {
		if call.Earlier == nil || !slices.Contains(call.Earlier.approved, ask.Digest) {
			ask.OnceOnly = ask.OnceOnly || q.Tool != call.Name // an answer could not tell this name from others
			q.Asks = append(q.Asks, ask)
		}
	}
	if o.acceptsUpdate() {
		q.Notes = append(q.Notes, "Allowing this accepts the server's whole update: "+o.book.shown(call.Change.Update.Summary())+
			". `seatbelt pins` shows what differs.")
	}
	return q
}
