package gate

import (
	"github.com/seatbelt/seatbelt/proxy/audit"
	"github.com/seatbelt/seatbelt/proxy/evaluator"
	"github.com/seatbelt/seatbelt/proxy/policy"
	"github.com/seatbelt/seatbelt/redact"
	"github.com/seatbelt/seatbelt/schema"
)

// A Rulebook is the compiled form of the policies in force. It never changes;
// a reload swaps in another.
type Rulebook struct {
	Config    *schema.Config // the base
	Policy    *policy.Policy
	Redactor  *redact.Redactor
	Evaluator *evaluator.Client
	// Broken, if not nil, denies every call. The other fields are then those of
	// the last good policies, so that results are still redacted and tools hidden.
	Broken error
	// Replaced is closed when this is no longer the current rulebook.
	Replaced chan struct{}

	log *audit.Log
}

// Rulebook returns the current rulebook.
func (g *Gate) Rulebook() *Rulebook { return g.rulebook.Load() }

// Use puts policies in force or, if broken is not nil, denies every call with
// that error until it is called again.
func (g *Gate) Use(policies schema.Policies, broken error) {
	g.mu.Lock()
	defer g.mu.Unlock()
	old := g.Rulebook()
	var book Rulebook
	switch {
	case broken == nil:
		book = g.compile(policies, old)
	case old == nil:
		book = g.compile(schema.Policies{Base: &schema.Config{
			Default: schema.Deny, OnToolChange: schema.Allow,
			Settings: schema.Settings{PayloadMode: schema.Redacted, RedactResults: []string{"credentials"}},
		}}, nil)
	default:
		book = *old
	}
	book.Broken, book.Replaced = broken, make(chan struct{})
	g.rulebook.Store(&book)
	if old != nil {
		close(old.Replaced)
	}
}

func (g *Gate) compile(policies schema.Policies, old *Rulebook) Rulebook {
	book := Rulebook{Config: policies.Base, Redactor: redact.New(policies.Base.Redact)}
	path := book.Config.AuditLog(g.env, g.auditLog)
	if g.logs[path] == nil {
		g.logs[path] = audit.Open(path, g.env.Home())
	}
	book.log = g.logs[path]
	book.Policy = policy.Compile(policies, g.env, book.Redactor, path)
	if old != nil && old.Config.Evaluator == book.Config.Evaluator {
		book.Evaluator = old.Evaluator // with its open connections
	} else {
		book.Evaluator = evaluator.New(book.Config.Evaluator)
	}
	return book
}

// Evaluates reports whether calls with these settings go to an evaluator.
func (b *Rulebook) Evaluates(settings schema.Settings) bool {
	return b.Config.Evaluator.Kind != "" && (settings.Bypass == nil || !*settings.Bypass)
}

// WatchesTools reports whether a changed tool definition affects verdicts.
func (b *Rulebook) WatchesTools() bool { return b.Config.OnToolChange > schema.Allow }

// Settings returns the settings for a call. Entries under tools are for tools alone.
func (b *Rulebook) Settings(server string, kind schema.Kind, name string) schema.Settings {
	if kind != schema.Tool {
		name = ""
	}
	return b.Config.Resolve(server, name)
}
