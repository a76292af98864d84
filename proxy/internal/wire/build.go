package wire

import (
	"fmt"

	"github.com/mark3labs/mcp-go/mcp"

	"github.com/seatbelt/seatbelt/schema/jsontree"
)

// build makes a message of seatbelt's own from valid JSON text.
func build(text []byte) *Message {
	m := &Message{kept: true}
	m.parse(append(text, '\n'), FromServer)
	return m
}

// NewRequest returns a request, or with an empty id a notification. Params is
// the text of a JSON object.
func NewRequest(id ID, method mcp.MCPMethod, params []byte) *Message {
	text := []byte(`{"jsonrpc":"2.0",`)
	if id != "" {
		text = fmt.Appendf(text, `"id":%s,`, id)
	}
	return build(fmt.Appendf(text, `"method":%s,"params":%s}`, jsontree.Quote(string(method)), params))
}

// NewCancel returns the notification that cancels a request.
func NewCancel(id ID) *Message {
	return NewRequest("", mcp.MethodNotificationCancelled, fmt.Appendf(nil, `{"requestId":%s}`, id))
}

// NewResult returns a successful response. Result is the text of a JSON object.
func NewResult(id ID, result []byte) *Message {
	return build(fmt.Appendf(nil, `{"jsonrpc":"2.0","id":%s,"result":%s}`, id.JSON(), result))
}

// NewError returns a JSON-RPC error.
func NewError(id ID, code int, text string) *Message {
	return build(fmt.Appendf(nil, `{"jsonrpc":"2.0","id":%s,"error":{"code":%d,"message":%s}}`, id.JSON(), code, jsontree.Quote(text)))
}

// TextContent returns the JSON text of a content block.
func TextContent(text string) []byte {
	return fmt.Appendf(nil, `{"type":"text","text":%s}`, jsontree.Quote(text))
}

// A Ticket is enough of a request to answer it after its bytes are gone.
type Ticket struct {
	ID     ID
	Method mcp.MCPMethod
	task   bool
}

// Ticket returns the ticket of a request.
func (m *Message) Ticket() Ticket {
	return Ticket{m.ID, m.Method, m.Params.Get("task").Kind() == jsontree.Object}
}

// Fail returns the response that says a request was not carried out. For a
// tool call that is a tool error, which the model gets to read; its form is
// valid in every revision. For anything else, and for a call that expects a
// task, it is a JSON-RPC error with the code.
func (t Ticket) Fail(code int, text string) *Message {
	if t.Method != mcp.MethodToolsCall || t.task {
		return NewError(t.ID, code, text)
	}
	// No structuredContent: TypeScript checks it against outputSchema even on errors.
	return NewResult(t.ID, fmt.Appendf(nil, `{"resultType":"complete","content":[%s],"isError":true}`, TextContent(text)))
}

// Refusal returns the error that answers a client's message with a Fault. It
// is nil for a response, which is never answered.
func (m *Message) Refusal() *Message {
	if m.Kind == Response {
		return nil
	}
	return NewError(m.ID, m.Fault.Code, "seatbelt refused this message: "+m.Fault.Reason)
}
