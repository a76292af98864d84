package record

import (
	"cmp"
	"errors"
	"strings"

	"github.com/seatbelt/seatbelt/proxy/audit"
	"github.com/seatbelt/seatbelt/proxy/gate"
	"github.com/seatbelt/seatbelt/schema"
	"github.com/seatbelt/seatbelt/schema/jsontree"
)

// readEntry reads a line of seatbelt's or mcpseatbelt's audit log. One about
// the log itself, or about a call that was never judged, is no call to replay.
func (r *Record) readEntry(v jsontree.Value) (bool, error) {
	e, ok := audit.ParseEntry(v)
	if !ok && !v.Get("event").Exists() {
		return false, errors.New("this line of an audit log lacks its seq, tool, decision or hash")
	}
	if !ok || e.Refused {
		return false, nil
	}
	own := e.SessionID != "" // mcpseatbelt redacts nothing, and records no place
	r.Call = gate.Call{
		Kind: e.Kind, Name: e.Tool, Args: v.Get("arguments"), Hints: e.Hints, Place: e.Place,
		Time: e.Timestamp, Logged: own, Ran: e.Forwarded, Continued: e.Continued,
	}
	if e.Kind == schema.Resource {
		r.Call.Name = r.Call.Args.Get("uri").Text()
	}
	if e.ToolChanged {
		r.Call.Change = &gate.ToolChange{Cause: "This tool was not as it had been pinned."}
	}
	r.Server, r.ServerID, r.Client, r.Placed = e.Server, e.ServerID, cmp.Or(e.Client, r.Client), own
	r.Placeless = !own
	r.Guessed = own && (r.Call.Name != e.Tool || strings.Contains(e.Tool, "[REDACTED:") || strings.HasSuffix(e.Tool, "…"))
	if r.Answer = answerOf(e.Evaluator); r.Answer != nil {
		r.Answer.Reply.TraceID = e.TraceID
	}
	r.Recorded, r.RecordedRule, r.Redactions = e.Decision, e.Rule, e.Redactions
	r.Failed = !e.Forwarded || e.Decision == "deny" || e.Decision == "review"
	return true, nil
}
