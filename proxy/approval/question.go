// Package approval puts a call to a person, and remembers what they allowed.
//
// A proxy makes one [Desk], and one [Connection] for each client.
// [Connection.Ask] tries the terminal, the client's own form and a desktop
// dialog in turn. Meanwhile the call is on the [Board], a folder in seatbelt's
// home, where "seatbelt approve" can answer it from any other process.
package approval

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"slices"
	"time"

	"github.com/seatbelt/seatbelt/schema"
	"github.com/seatbelt/seatbelt/schema/jsontree"
)

// A Question is a call that needs a person's approval. All of it may be shown
// and stored, so it must hold no secret.
type Question struct {
	Server    string // the label
	ServerID  string // the identity that approvals are bound to
	Kind      schema.Kind
	Tool      string
	Arguments jsontree.Value
	Digest    string   // of the real name and arguments
	Asks      []Ask    // each needs its own approval
	Targets   []string // the projects, folders and hosts that the call names
	Notes     []string // more to show, a line each
	Timeout   time.Duration
	// Retry says that the client has been sent the form, and that Elicit holds
	// its answer. That answer comes before any standing approval.
	Retry bool
	// Shared says that clients which cannot be told apart use the connection,
	// so that no answer may be tied to it.
	Shared bool
	// Moot, if set, reports that the call needs no answer any more, because a
	// person has accepted its tool's change. It is polled while the call waits.
	Moot func() bool
}

// An Ask is a rule that wants a person's approval.
type Ask struct {
	Label, Digest, Reason string
	// OnceOnly rules out answers that outlast the call.
	OnceOnly bool
}

// Key is the same for two questions only if one answer fits both: the call is
// identical, names the same places, and is stopped by the same rules.
func (q *Question) Key() string {
	sum := sha256.New()
	fmt.Fprintf(sum, "%q%q", []string{q.ServerID, string(q.Kind), q.Tool, q.Digest}, q.Targets)
	for _, ask := range q.Asks {
		fmt.Fprintf(sum, "%q", ask.Digest)
	}
	return hex.EncodeToString(sum.Sum(nil))
}

// grants returns the standing approvals that together would cover q, or nil if none can.
func (q *Question) grants() (grants []grant) {
	if slices.ContainsFunc(q.Asks, func(a Ask) bool { return a.OnceOnly }) {
		return nil
	}
	targets := q.Targets
	if len(targets) == 0 {
		targets = []string{""}
	}
	for _, ask := range q.Asks {
		for _, target := range targets {
			grants = append(grants, grant{scope{q.ServerID, q.Kind, q.Tool, ask.Digest, target}, q.Server, ask.Label})
		}
	}
	return grants
}

// An Outcome is how a question ended.
type Outcome struct {
	Approved bool
	// Answer is deny, once, connection or always; or, with no answer from a
	// person, timeout, nobody, busy or non-interactive.
	Answer string
	// Channel is terminal, elicitation, dialog, approve, standing or pins; or "" with no answer.
	Channel string
	// Reason tells the model why the call was denied, and what the user can do.
	Reason string
}

// An answer is what a person chose. The empty one means that nobody did.
type answer string

const (
	deny       answer = "deny"
	once       answer = "once"
	connection answer = "connection"
	always     answer = "always"
)

// answers returns every answer. Deny is first, for whatever picks the first by default.
func answers() []answer { return []answer{deny, once, connection, always} }

func (a answer) label() string {
	switch a {
	case once:
		return "Allow once"
	case connection:
		return "Allow until this connection ends"
	case always:
		return "Always allow"
	default:
		return "Deny"
	}
}

// The channels that an answer comes by.
const (
	byTerminal    = "terminal"
	byElicitation = "elicitation"
	byDialog      = "dialog"
	byApprove     = "approve"
	byStanding    = "standing"
	// ByPins is the channel of a question that became [Question.Moot].
	ByPins = "pins"
)

// by returns the outcome of an answer that came by a channel.
func (a answer) by(channel string) Outcome {
	o := Outcome{Approved: a != deny, Answer: string(a), Channel: channel}
	if !o.Approved {
		o.Reason = "The user was asked and denied this call. Do not repeat it, or reach the same end another way, unless they tell you to."
	}
	return o
}

// reactionTime is less than anyone needs to see a question and refuse it.
const reactionTime = 500 * time.Millisecond

// considered returns a, unless it is a refusal that came too fast to be a person's.
func (a answer) considered(took time.Duration) answer {
	if a == deny && took < reactionTime {
		return ""
	}
	return a
}
