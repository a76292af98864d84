package gate

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/seatbelt/seatbelt/proxy/evaluator"
	"github.com/seatbelt/seatbelt/schema"
)

// Evaluate gets an evaluator's reply. The live one is [evaluator.Client.Evaluate].
type Evaluate func(c *evaluator.Client, ctx context.Context, body []byte, timeout time.Duration) (evaluator.Reply, error)

// DoNotAsk is the [Evaluate] that leaves the local verdict as it is, marked uncertain.
//
//nolint:revive // the client comes first, as in the method expression that this stands in for
func DoNotAsk(*evaluator.Client, context.Context, []byte, time.Duration) (evaluator.Reply, error) {
	return evaluator.Reply{}, errNotAsked
}

var errNotAsked = errors.New("was not asked")

// ErrRaised ends a proxy under failMode: raise.
var ErrRaised = errors.New("failMode is raise")

// The values of an entry's Evaluator, beside the verdicts.
const (
	EvaluatorUnreachable = "unreachable"
	EvaluatorRefused     = "refused"
)

// Payload returns the exact body for an evaluator, also when none is set or the
// tool bypasses it. It is nil after a local deny, which sends nothing.
func (o *Outcome) Payload() []byte {
	if o.localDeny {
		return nil
	}
	name := o.Tool
	if o.Kind == schema.Resource {
		name = resourceRead // the URI is in the payload, where payloadMode governs it
	}
	return o.book.Evaluator.Body(&evaluator.Request{
		Kind: o.Kind, Server: o.Server, SessionID: o.SessionID,
		Name: name, ExposedName: cmp.Or(o.book.shown(o.call.Alias), name),
		Payload:     o.subject.Secrets.AppendPayload(make([]byte, 0, len(o.call.Args.Raw())+32), o.Settings.PayloadMode),
		PayloadMode: o.Settings.PayloadMode, Redactions: o.Redactions, Context: o.Settings.Context,
	})
}

// SentTo returns the URL that the payload goes to, without any secret in it, or "".
func (o *Outcome) SentTo() string {
	if !o.needsEvaluator() {
		return ""
	}
	return o.book.Redactor.Text(o.book.Evaluator.URL())
}

func (o *Outcome) needsEvaluator() bool { return !o.localDeny && o.book.Evaluates(o.Settings) }

// evaluate asks the evaluator, if there is one. The stricter verdict wins.
func (o *Outcome) evaluate(ctx context.Context, evaluate Evaluate) {
	if !o.needsEvaluator() {
		return
	}
	client, label := o.book.Evaluator, string(o.book.Config.Evaluator.Kind)
	reply, err := evaluate(client, ctx, o.Payload(), o.Settings.Timeout)
	if ctx.Err() != nil {
		o.block(cancelled, cancelledBefore(ctx, client.Name()+" answered"))
		return
	}
	if err != nil {
		o.evaluatorFailed(label, fmt.Errorf("%s %w", client.Name(), err))
		return
	}
	reasons := o.cleaned(reply.Reasons...)
	o.Evaluator, o.TraceID, o.advice = reply.Verdict.String(), o.cleaned(reply.TraceID)[0], o.cleaned(reply.Alternatives...)
	o.raise(reply.Verdict, label, schema.Pos{}, reasons...)
	if reply.Verdict > schema.Ask {
		o.judge = client.Name()
	}
	if reply.Verdict == schema.Warn {
		warning := fmt.Sprintf("[%s warning] %s", client.Name(), cmp.Or(strings.Join(reasons, " "), "This call was allowed, but flagged."))
		if o.TraceID != "" {
			warning += " (trace id " + o.TraceID + ")"
		}
		o.warnings = append([]string{warning}, o.warnings...)
	}
}

func (o *Outcome) evaluatorFailed(label string, err error) {
	reason := o.cleaned(sentence(err))[0]
	switch {
	case errors.Is(err, errNotAsked):
		o.Uncertain = true
		return
	case !errors.Is(err, evaluator.ErrUnreachable):
		o.Evaluator, o.Trouble = EvaluatorRefused, errors.New(reason)
		o.raise(schema.Deny, label, schema.Pos{}, reason, "That blocks a call under every failMode.")
		return
	}
	mode := o.Settings.FailMode
	o.Evaluator, o.Degraded = EvaluatorUnreachable, true
	o.Trouble = fmt.Errorf("degraded verdict for %s (%s): %s", o.Tool, mode, reason)
	if mode == schema.FailOpen {
		o.Reasons = append([]string{label + "_unavailable"}, o.Reasons...)
		return
	}
	o.raise(schema.Deny, label, schema.Pos{}, label+"_unavailable", reason, "failMode is "+string(mode)+"; fail_open would let the call through.")
	if mode == schema.Raise && !o.book.Config.Observe {
		o.Trouble = fmt.Errorf("stopping, because %w: %s", ErrRaised, reason)
	}
}

// cleaned returns an evaluator's words without any secret that it echoed.
func (o *Outcome) cleaned(texts ...string) (clean []string) {
	for _, text := range texts {
		if key := o.book.Config.Evaluator.APIKey; key != "" {
			text = strings.ReplaceAll(text, key, "[REDACTED:api_key]")
		}
		clean = append(clean, o.book.shown(text))
	}
	return clean
}
