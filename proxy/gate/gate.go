// Package gate is the pipeline that every call passes: guards, rules,
// redaction, evaluator, fail mode, approval, limits and the audit log.
//
// [Gate.Admit] is for the relay: it asks people and records. [Gate.Decide] runs
// the same steps for simulate and dry-run, and asks and writes nothing.
package gate

import (
	"context"
	"sync"
	"sync/atomic"

	"github.com/google/uuid"

	"github.com/seatbelt/seatbelt/proxy/approval"
	"github.com/seatbelt/seatbelt/proxy/audit"
	"github.com/seatbelt/seatbelt/proxy/evaluator"
	"github.com/seatbelt/seatbelt/proxy/memory"
	"github.com/seatbelt/seatbelt/redact"
	"github.com/seatbelt/seatbelt/schema"
)

// A Gate judges calls. It is safe for concurrent use.
type Gate struct {
	env       schema.Env
	auditLog  string // from the command line, or ""
	ledger    *memory.Ledger
	pins      *memory.Pins
	tags      *redact.Tags
	sessionID string

	spare    atomic.Pointer[Outcome] // see recycle
	rulebook atomic.Pointer[Rulebook]
	mu       sync.Mutex            // serialises Use and Close
	logs     map[string]*audit.Log // by path; a call that waits may outlive its rulebook
}

// New returns a gate that keeps limits and marks in ledger. Give it its
// policies with [Gate.Use] before any call.
func New(env schema.Env, auditLog string, ledger *memory.Ledger) *Gate {
	return &Gate{
		env: env, auditLog: auditLog, ledger: ledger,
		pins: memory.NewPins(env.Home()), tags: redact.NewTags(env.Home()),
		sessionID: uuid.NewString(), logs: map[string]*audit.Log{},
	}
}

// Offline returns a gate for [Gate.Decide], whose limits and marks start from nothing.
func Offline(env schema.Env, policies schema.Policies, auditLog string) *Gate {
	g := New(env, auditLog, memory.Scratch())
	g.Use(policies, nil)
	return g
}

// Tags returns what makes and recognises the user's placeholders.
func (g *Gate) Tags() *redact.Tags { return g.tags }

// Pins returns the user's pinned tools.
func (g *Gate) Pins() *memory.Pins { return g.pins }

// Close closes the audit log.
func (g *Gate) Close() {
	g.mu.Lock()
	defer g.mu.Unlock()
	for _, log := range g.logs {
		log.Close()
	}
}

// A Caller is the relay's side of one call.
type Caller interface {
	// Hold says that the call must wait, beyond the life of the bytes that it
	// was lent. The context ends if the client gives up on the call.
	Hold() context.Context
	// Elicit returns the way to put the question with this key to the client's
	// user, or nil. Answered says that the call came with their answer to it.
	Elicit(key string) (elicit approval.Elicit, answered bool)
	// Conclude is lent the outcome, which is on record if it forwards the call.
	Conclude(*Outcome)
}

// Admit judges and records a call, and tells caller the outcome: at once or,
// if an evaluator or a person must be asked, from another goroutine. If ctx has
// ended, the call is recorded as cancelled.
//
// If the call is Unlisted and its tool's definition could matter, Admit does
// nothing and returns false: list the tools, and call it again.
func (g *Gate) Admit(ctx context.Context, call *Call, caller Caller) bool {
	o := g.judge(call)
	if call.Unlisted && o.needsListing {
		return false
	}
	if o.needsEvaluator() || o.needsPerson() {
		go g.finish(caller.Hold(), o, caller)
	} else {
		g.finish(ctx, o, caller)
	}
	return true
}

func (g *Gate) finish(ctx context.Context, o *Outcome, caller Caller) {
	o.evaluate(ctx, (*evaluator.Client).Evaluate)
	g.ask(ctx, o, caller)
	g.record(ctx, o)
	caller.Conclude(o)
	g.recycle(o)
}

// Decide returns what Admit would make of a call, up to the point of asking a
// person. Evaluate stands in for the evaluator. Only the gate's ledger changes.
func (g *Gate) Decide(ctx context.Context, call *Call, evaluate Evaluate) *Outcome {
	o := g.judge(call)
	o.evaluate(ctx, evaluate)
	o.recallApproval()
	g.commit(o, call.Ran && o.needsPerson(), func() error { return nil })
	return o
}
