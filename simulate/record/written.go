package record

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/seatbelt/seatbelt/proxy/evaluator"
	"github.com/seatbelt/seatbelt/proxy/gate"
	"github.com/seatbelt/seatbelt/schema"
	"github.com/seatbelt/seatbelt/schema/jsontree"
)

var (
	// remarks may stand on a raw request too.
	remarks     = []string{"server", "annotations", "expect", "expectRule", "evaluator", "timestamp", "client", "project", "note"}
	writtenKeys = append([]string{"tool", "resource", "prompt", "arguments"}, remarks...)
	decisions   = []string{"allow", "warn", "ask", "review", "deny", "ask-allow", "ask-deny"}
	hintKeys    = []string{"readOnlyHint", "destructiveHint", "openWorldHint", "idempotentHint", "title"}
)

// readWritten reads a hand-written call. An unknown key is an error: a
// misspelt "expect" must not make a test pass.
func (r *reader) readWritten(v jsontree.Value, record *Record) error {
	if err := knownKeys(v, writtenKeys); err != nil {
		return err
	}
	call := &record.Call
	for _, kind := range []schema.Kind{schema.Tool, schema.Resource, schema.Prompt} {
		switch name := v.Get(string(kind)); {
		case name.Kind() <= jsontree.Null:
		case call.Kind != "":
			return errors.New(`a call has only one of "tool", "resource" and "prompt"`)
		case name.Text() == "":
			return fmt.Errorf("%q must be a string that is not empty", kind)
		default:
			call.Kind, call.Name = kind, name.Text()
		}
	}
	switch call.Args = v.Get("arguments"); {
	case call.Kind == "":
		return errors.New(`the object has no "tool", "resource" or "prompt"`)
	case call.Kind == schema.Resource:
		call.Args = gate.ResourceArgs(call.Name)
	case call.Args.Kind() > jsontree.Null && call.Args.Kind() != jsontree.Object:
		return fmt.Errorf(`"arguments" must be an object, and this is a JSON %s`, call.Args.Kind())
	}
	return r.readRemarks(v, record)
}

func knownKeys(v jsontree.Value, known []string) error {
	for key := range v.Members() {
		if !slices.ContainsFunc(known, key.Is) {
			return fmt.Errorf("unknown key %q%s", key.Text(), cmp.Or(schema.DidYouMean(key.Text(), known), "; use "+strings.Join(known[:4], ", ")+", ..."))
		}
	}
	return nil
}

// readRequest reads a JSON-RPC message, which may be no call. People leave out
// the envelope when they copy one.
func (r *reader) readRequest(v jsontree.Value, record *Record) (bool, error) {
	if !v.Get("method").Exists() {
		return false, nil
	}
	var envelope []jsontree.Edit
	if !v.Get("jsonrpc").Exists() {
		envelope = append(envelope, v.Set("jsonrpc", []byte(`"2.0"`)), v.Set("id", []byte("1")))
	}
	call, err := gate.ParseCall(v.AppendEdited(nil, envelope...))
	if call == nil {
		if err == nil && v.Get("expect").Exists() {
			err = errors.New(`this has an "expect", but its method is not tools/call, resources/read or prompts/get`)
		}
		return false, err
	}
	record.Call = gate.Call{Kind: call.Kind, Name: call.Name, Args: call.Args}
	if err := knownKeys(v, append([]string{"jsonrpc", "id", "method", "params"}, remarks...)); err != nil {
		return false, err
	}
	return true, r.readRemarks(v, record)
}

func (r *reader) readRemarks(v jsontree.Value, record *Record) (err error) {
	for key, value := range v.Members() {
		name := key.Bytes()
		if value.Kind() == jsontree.Null || !slices.ContainsFunc(remarks, key.Is) {
			continue
		}
		if value.Kind() != jsontree.String && !key.Is("annotations") && !key.Is("evaluator") {
			return fmt.Errorf("%q must be a string", name)
		}
		switch string(name) {
		case "server":
			record.Server = value.Text()
		case "client":
			record.Client = value.Text()
		case "note":
			record.Note = value.Text()
		case "expectRule":
			record.ExpectRule = value.Text()
		case "project":
			dir := r.Env.Abs(value.Text())
			record.Call.Place, record.Placed = schema.Place{Project: dir, Bases: []string{dir}}, true
		case "expect":
			if record.Expect = word(value); !slices.Contains(decisions, record.Expect) {
				return errors.New(`"expect" must be allow, warn, ask, review or deny` + schema.DidYouMean(record.Expect, decisions))
			}
		case "timestamp":
			if record.Call.Time.UnmarshalText(value.Bytes()) != nil {
				return errors.New(`"timestamp" must be a time such as 2027-01-31T09:00:00Z`)
			}
		case "annotations":
			record.Call.Hints, err = readAnnotations(value)
		case "evaluator":
			record.Answer, err = readAnswer(value)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// word returns a keyword however it was typed.
func word(v jsontree.Value) string { return strings.ToLower(strings.TrimSpace(v.Text())) }

func readAnnotations(v jsontree.Value) (*schema.Hints, error) {
	if v.Kind() != jsontree.Object {
		return nil, errors.New(`"annotations" must be an object, such as {"readOnlyHint":true}`)
	}
	for key, value := range v.Members() {
		if strings.HasSuffix(key.Text(), "Hint") && value.Kind() > jsontree.Bool {
			return nil, fmt.Errorf("%q must be true or false", key.Text())
		}
	}
	return new(schema.ReadHints(v)), knownKeys(v, hintKeys)
}

// readAnswer reads a scripted answer: a word, or {"decision": ..., "reasons": [...]}.
func readAnswer(v jsontree.Value) (*Answer, error) {
	decision := v
	if v.Kind() == jsontree.Object {
		decision = v.Get("decision")
	}
	answer := answerOf(word(decision))
	if answer == nil {
		return nil, errors.New(`"evaluator" must be allow, warn, review, deny, unreachable or refused`)
	}
	for reason := range v.Get("reasons").Items() {
		answer.Reply.Reasons = append(answer.Reply.Reasons, reason.Text())
	}
	return answer, nil
}

// answerOf returns the answer that a word of the log's stands for, or nil.
func answerOf(word string) *Answer {
	var verdict schema.Verdict
	switch {
	case word == "":
		return nil
	case word == gate.EvaluatorUnreachable:
		return &Answer{Err: evaluator.ErrUnreachable}
	case word == gate.EvaluatorRefused:
		return &Answer{Err: errors.New("refused the request")}
	case verdict.UnmarshalText([]byte(word)) != nil, verdict == schema.Ask:
		return nil
	}
	return &Answer{Reply: evaluator.Reply{Verdict: verdict}}
}
