// Package evaluator asks a remote service, SafeNode or Open Policy Agent, what
// it makes of a call.
//
// [Client.Body] makes the exact bytes to send, and [Client.Evaluate] sends them.
package evaluator

import (
	"maps"
	"slices"
	"strconv"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/seatbelt/seatbelt/schema"
	"github.com/seatbelt/seatbelt/schema/jsontree"
)

// A Request is everything that an evaluator learns of a call.
type Request struct {
	Kind              schema.Kind
	Server, SessionID string
	Name, ExposedName string
	Payload           []byte // the arguments, as the payload mode leaves them
	PayloadMode       schema.PayloadMode
	Redactions        map[string]int
	Context           map[string]jsontext.Value
}

var actionTypes = map[schema.Kind]string{
	schema.Tool:     "mcp_tool_call",
	schema.Resource: "mcp_resource_read",
	schema.Prompt:   "mcp_prompt_get",
}

// Body returns what to send for r. With no evaluator set, that is SafeNode's format.
func (c *Client) Body(r *Request) []byte {
	const envelope = 320
	body := make([]byte, 0, len(r.Payload)+envelope)
	if c.config.Kind == schema.OPA {
		return append(r.appendTo(append(body, `{"input":`...)), '}')
	}
	return r.appendTo(body)
}

func (r *Request) appendTo(b []byte) []byte {
	builtIn := [...][2]string{
		{"tool_name", r.Name},
		{"exposed_tool_name", r.ExposedName},
		{"server_name", r.Server},
		{"session_id", r.SessionID},
		{"safenode_payload_mode", string(r.PayloadMode)},
	}
	const redactions = "safenode_redactions"

	b = jsontree.AppendQuote(append(b, `{"action_type":`...), actionTypes[r.Kind])
	b = append(append(b, `,"payload":`...), r.Payload...)
	b = append(b, `,"context":{`...)
	for _, key := range sortedKeys(r.Context) {
		if key != redactions && !slices.ContainsFunc(builtIn[:], func(member [2]string) bool { return member[0] == key }) {
			b = append(append(appendKey(b, key), r.Context[key]...), ',')
		}
	}
	for _, member := range builtIn {
		b = append(jsontree.AppendQuote(appendKey(b, member[0]), member[1]), ',')
	}
	b = append(appendKey(b, redactions), '{')
	if r.PayloadMode != schema.Full { // under which nothing was removed
		for i, secretType := range sortedKeys(r.Redactions) {
			if i > 0 {
				b = append(b, ',')
			}
			b = strconv.AppendInt(appendKey(b, secretType), int64(r.Redactions[secretType]), 10)
		}
	}
	return append(b, "}}}"...)
}

func sortedKeys[V int | jsontext.Value](m map[string]V) []string {
	if len(m) == 0 { // as it nearly always is, and an iterator allocates
		return nil
	}
	return slices.Sorted(maps.Keys(m))
}

func appendKey(b []byte, key string) []byte { return append(jsontree.AppendQuote(b, key), ':') }
