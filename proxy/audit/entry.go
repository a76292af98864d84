// Package audit keeps the tamper-evident log of calls.
//
// A log is a file of JSON lines, each chained to the one before by SHA-256,
// with the rotated files beside it and a head in seatbelt's home that says
// where the chain ends. Write with [Open], read with [NewReader] and
// [ParseEntry], and check with [Verify].
package audit

import (
	"bytes"
	"maps"
	"slices"
	"strconv"
	"time"

	"github.com/seatbelt/seatbelt/schema"
	"github.com/seatbelt/seatbelt/schema/jsontree"
)

// An Entry records one call. Its texts are written as they are, so whoever
// fills it in redacts them.
type Entry struct {
	Seq        uint64
	Timestamp  time.Time
	SessionID  string
	Server     string
	Kind       schema.Kind // "" is written as a tool
	Tool       string
	Arguments  []byte // JSON; none is written as {}
	Redactions map[string]int
	Decision   string // a verdict, "ask-allow" or "ask-deny"
	Rule       string
	Reasons    []string
	Forwarded  bool
	Degraded   bool
	TraceID    string
	Duration   time.Duration // kept in whole milliseconds

	// The rest is what a replay needs, and is left out of a line when empty.

	Hints       *schema.Hints
	Place       schema.Place
	Observed    bool   // judged in observe mode
	Answer      string // what a person answered
	Channel     string // and how they were reached
	ServerID    string
	Client      string
	Evaluator   string // what it answered: a verdict, "unreachable" or "refused"
	ToolChanged bool
	Continued   bool // a further round of a call that a limit has counted already
	Refused     bool // never judged: a bad message, a broken policy
}

// appendMembers appends the members between seq and prevHash, each after a comma.
func (e *Entry) appendMembers(b []byte) []byte {
	b = appendTimestamp(b, e.Timestamp)
	b = appendText(b, `,"sessionId":`, e.SessionID)
	b = appendText(b, `,"server":`, e.Server)
	b = appendText(b, `,"tool":`, e.Tool)
	b = appendOneLine(append(b, `,"arguments":`...), e.Arguments)
	b = appendCounts(append(b, `,"redactions":`...), e.Redactions)
	b = appendText(b, `,"decision":`, e.Decision)
	b = appendText(b, `,"rule":`, e.Rule)
	b = appendList(append(b, `,"reasons":`...), e.Reasons)
	b = strconv.AppendBool(append(b, `,"forwarded":`...), e.Forwarded)
	b = strconv.AppendBool(append(b, `,"degraded":`...), e.Degraded)
	if e.TraceID == "" {
		b = append(b, `,"traceId":null`...)
	}
	b = appendOptional(b, `,"traceId":`, e.TraceID)
	b = strconv.AppendInt(append(b, `,"durationMs":`...), e.Duration.Milliseconds(), 10)

	if e.Kind != schema.Tool {
		b = appendOptional(b, `,"kind":`, string(e.Kind))
	}
	if h := e.Hints; h != nil { // only what differs from the defaults that schema.ReadHints fills in
		b = append(b, `,"hints":{`...)
		b = appendIf(b, h.ReadOnly, `"readOnlyHint":true,`)
		b = appendIf(b, !h.ReadOnly && !h.Destructive, `"destructiveHint":false,`)
		b = appendIf(b, !h.OpenWorld, `"openWorldHint":false,`)
		b = closeWith(b, '}')
	}
	b = appendOptional(b, `,"project":`, e.Place.Project)
	if len(e.Place.Bases) > 0 {
		b = appendList(append(b, `,"bases":`...), e.Place.Bases)
	}
	b = appendOptional(b, `,"serverId":`, e.ServerID)
	b = appendOptional(b, `,"client":`, e.Client)
	b = appendOptional(b, `,"evaluator":`, e.Evaluator)
	b = appendOptional(b, `,"answer":`, e.Answer)
	b = appendOptional(b, `,"channel":`, e.Channel)
	b = appendIf(b, e.Observed, `,"observed":true`)
	b = appendIf(b, e.ToolChanged, `,"toolChanged":true`)
	b = appendIf(b, e.Continued, `,"continued":true`)
	return appendIf(b, e.Refused, `,"refused":true`)
}

// ParseEntry reads a call from a line of seatbelt's or mcpseatbelt's log, and
// returns false for any other line. Arguments aliases the line.
func ParseEntry(line jsontree.Value) (e Entry, ok bool) {
	e.Kind = schema.Tool
	var hasTool, hasHash, hasForwarded bool
	for key, v := range line.Members() {
		switch string(key.Bytes()) {
		case "seq":
			e.Seq, _ = strconv.ParseUint(string(v.Raw()), 10, 64)
		case "timestamp", "ts":
			_ = e.Timestamp.UnmarshalText(v.Bytes()) // an unreadable time stays zero
		case "sessionId":
			e.SessionID = v.Text()
		case "server":
			e.Server = v.Text()
		case "tool":
			e.Tool, hasTool = v.Text(), v.Kind() == jsontree.String
		case "arguments":
			e.Arguments = v.Raw()
		case "redactions":
			e.Redactions = parseCounts(v)
		case "decision":
			e.Decision = v.Text()
		case "rule":
			e.Rule = v.Text()
		case "reason":
			if reason := v.Text(); reason != "" {
				e.Reasons = []string{reason}
			}
		case "reasons":
			e.Reasons = parseList(v)
		case "forwarded":
			e.Forwarded, hasForwarded = v.True(), true
		case "degraded":
			e.Degraded = v.True()
		case "traceId":
			e.TraceID = v.Text()
		case "durationMs":
			ms, _ := strconv.Atoi(string(v.Raw()))
			e.Duration = time.Duration(ms) * time.Millisecond
		case "kind":
			e.Kind = schema.Kind(v.Text())
		case "hints":
			e.Hints = new(schema.ReadHints(v))
		case "project":
			e.Place.Project = v.Text()
		case "bases":
			e.Place.Bases = parseList(v)
		case "serverId":
			e.ServerID = v.Text()
		case "client":
			e.Client = v.Text()
		case "evaluator":
			e.Evaluator = v.Text()
		case "answer":
			e.Answer = v.Text()
		case "channel":
			e.Channel = v.Text()
		case "observed":
			e.Observed = v.True()
		case "toolChanged":
			e.ToolChanged = v.True()
		case "continued":
			e.Continued = v.True()
		case "refused":
			e.Refused = v.True()
		case "hash":
			hasHash = true
		}
	}
	if !hasForwarded {
		e.Forwarded = e.Decision == "allow" || e.Decision == "ask-allow"
	}
	return e, e.Seq > 0 && hasTool && hasHash && e.Decision != ""
}

// appendTimestamp writes UTC with milliseconds. Only the plain RFC 3339 layout
// has a fast path in package time.
func appendTimestamp(b []byte, t time.Time) []byte {
	b = t.UTC().AppendFormat(append(b, `,"timestamp":"`...), time.RFC3339)
	ms := t.Nanosecond() / 1e6
	return append(b[:len(b)-1], '.', byte('0'+ms/100), byte('0'+ms/10%10), byte('0'+ms%10), 'Z', '"')
}

func appendText(b []byte, key, text string) []byte {
	return jsontree.AppendQuote(append(b, key...), text)
}

func appendOptional(b []byte, key, text string) []byte {
	if text == "" {
		return b
	}
	return appendText(b, key, text)
}

func appendIf(b []byte, holds bool, member string) []byte {
	if !holds {
		return b
	}
	return append(b, member...)
}

// appendOneLine appends JSON, in which a line break can only be white space.
func appendOneLine(b, raw []byte) []byte {
	if len(raw) == 0 {
		return append(b, "{}"...)
	}
	for _, lineBreak := range []byte("\n\r") {
		if bytes.IndexByte(raw, lineBreak) >= 0 {
			raw = bytes.ReplaceAll(raw, []byte{lineBreak}, nil)
		}
	}
	return append(b, raw...)
}

func appendList(b []byte, texts []string) []byte {
	b = append(b, '[')
	for _, text := range texts {
		b = append(jsontree.AppendQuote(b, text), ',')
	}
	return closeWith(b, ']')
}

func appendCounts(b []byte, counts map[string]int) []byte {
	if len(counts) == 0 {
		return append(b, "{}"...)
	}
	b = append(b, '{')
	for _, name := range slices.Sorted(maps.Keys(counts)) {
		b = append(jsontree.AppendQuote(b, name), ':')
		b = append(strconv.AppendInt(b, int64(counts[name]), 10), ',')
	}
	return closeWith(b, '}')
}

func closeWith(b []byte, bracket byte) []byte {
	return append(bytes.TrimSuffix(b, []byte(",")), bracket)
}

func parseList(v jsontree.Value) (texts []string) {
	for item := range v.Items() {
		texts = append(texts, item.Text())
	}
	return texts
}

func parseCounts(v jsontree.Value) map[string]int {
	if v.Empty() {
		return nil
	}
	counts := map[string]int{}
	for name, n := range v.Members() {
		counts[name.Text()], _ = strconv.Atoi(string(n.Raw()))
	}
	return counts
}
