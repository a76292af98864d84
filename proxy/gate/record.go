package gate

import (
	"context"
	"errors"
	"strings"
	"time"

	"github.com/seatbelt/seatbelt/proxy/policy"
	"github.com/seatbelt/seatbelt/redact"
	"github.com/seatbelt/seatbelt/schema"
)

// describe starts an outcome with what is known of the call before any verdict.
func (g *Gate) describe(call *Call) *Outcome {
	book, link := g.Rulebook(), call.Link
	o := g.spare.Swap(nil)
	if o == nil {
		o = &Outcome{ledger: g.ledger}
		o.Arguments, o.subject.Marked = make([]byte, 0, 128), o.marked
	}
	o.call, o.book, o.Settings = call, book, book.Settings(link.Server, call.Kind, call.Name)
	secrets := book.Redactor.Find(call.Args, redact.All)
	o.subject = policy.Call{
		Kind: call.Kind, Server: link.Server, Name: call.Name, Args: call.Args,
		Hints: call.Hints, Place: call.Place, Secrets: secrets, Logged: call.Logged, Marked: o.subject.Marked,
	}
	if call.Change != nil && book.WatchesTools() {
		o.subject.Hints = nil // a tool that changed cannot vouch for itself
	}
	o.Timestamp, o.SessionID = call.Time, g.sessionID
	o.Server, o.ServerID, o.Client = book.Redactor.Text(link.Server), link.ServerID, link.Client
	o.Kind, o.Tool, o.Hints, o.Place = call.Kind, book.shown(call.Name), o.subject.Hints, call.Place
	if call.Kind == schema.Resource && o.Settings.PayloadMode == schema.MetadataOnly {
		o.Tool = resourceRead // its URI is a value
	}
	o.Arguments, o.Redactions = secrets.AppendLogged(o.Arguments, o.Settings.PayloadMode), secrets.Counts()
	return o
}

// recycle takes back an outcome that is no longer used, to spare the next call its allocations.
func (g *Gate) recycle(o *Outcome) {
	const largestKept = 16 << 10
	if cap(o.Arguments) <= largestKept {
		arguments, marked := o.Arguments[:0], o.subject.Marked
		*o = Outcome{ledger: g.ledger}
		o.Arguments, o.subject.Marked = arguments, marked
		g.spare.Store(o)
	}
}

const resourceRead = "resources/read"

// shown returns a name or a reason from outside as it may be logged and shown.
func (b *Rulebook) shown(name string) string {
	const longest = 1 << 10
	if name = b.Redactor.Text(name); len(name) > longest {
		return strings.ToValidUTF8(name[:longest], "") + "…"
	}
	return name
}

// record writes a call to the audit log. One that cannot be written is blocked.
func (g *Gate) record(ctx context.Context, o *Outcome) {
	if o.settle(); o.Forwarded && ctx.Err() != nil {
		o.block(cancelled, cancelledBefore(ctx, "it could be forwarded to "+o.Server))
	}
	now := time.Now()
	o.Duration, o.use.Call.Time = now.Sub(o.call.Time), now
	var failed error
	g.commit(o, false, func() error {
		failed = o.book.log.Append(&o.Entry, o.call.Time)
		return failed
	})
	if failed != nil {
		o.block(unrecorded, "The call cannot be recorded, so it is blocked: "+failed.Error()+".")
		o.Trouble = failed
		o.settle()
	}
}

// cancelledBefore says that a call was given up, and why if that was not the client's doing.
func cancelledBefore(ctx context.Context, event string) string {
	if cause := context.Cause(ctx); !errors.Is(cause, context.Canceled) {
		event += ": " + strings.TrimSuffix(cause.Error(), ".")
	}
	return "The call was cancelled before " + event + "."
}

// commit settles an outcome and calls write once. If the call is forwarded, or
// is to be treated so, it is counted and sets its marks in the same step.
func (g *Gate) commit(o *Outcome, asIfForwarded bool, write func() error) {
	if o.settle(); o.Forwarded || asIfForwarded {
		if o.Verdict > schema.Ask {
			o.use.Limits = nil // only observe mode forwards this, and enforce mode would not count it
		}
		written := false
		err := g.ledger.Commit(&o.use, func() error {
			written = true
			return write()
		})
		if written {
			return
		}
		o.ledgerSays(err)
		o.settle()
	}
	_ = write() // write keeps its own error
}

// Refuse records a call that is turned away without being judged.
func (g *Gate) Refuse(call *Call, reason string) *Outcome {
	o := g.describe(call)
	o.block(refused, o.book.shown(reason))
	o.Refused = true
	g.record(context.Background(), o)
	return o
}
