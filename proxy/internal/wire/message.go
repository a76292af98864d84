package wire

import (
	"bytes"
	"time"

	"github.com/mark3labs/mcp-go/mcp"

	"github.com/seatbelt/seatbelt/schema/jsontree"
)

// MaxSize is the size in bytes of the largest message.
const MaxSize = 64 << 20

// A Kind is the shape of a message.
type Kind uint8

// The shapes. Only a message with a Fault can be Unknown.
const (
	Unknown Kind = iota
	Request
	Notification
	Response
)

// A Message is one JSON-RPC message: its bytes, and an index into them.
//
// It is lent to the function that it is passed to. To use it after returning,
// call Keep first; the sender then leaves it alone.
type Message struct {
	Kind   Kind
	ID     ID // "" for a notification, and for an error that answers no request
	Method mcp.MCPMethod

	Root, Params, Result, Error jsontree.Value

	// Fault, if not nil, says why the message must not be passed on. The
	// other fields then hold what could be made out, to answer and record it.
	Fault *Fault
	// Cause is the client's request that a server's message belongs to, where
	// the transport knows it.
	Cause ID
	// Alias is the name by which the client called a tool that a gateway renamed.
	Alias string

	doc   jsontree.Doc
	line  []byte // ends in its only newline
	kept  bool
	burst *burst // set while it is lent, if others came with it
}

// A Fault is the reason for refusing a message, as a JSON-RPC error.
type Fault struct {
	Code   int
	Reason string
}

func (f *Fault) Error() string { return f.Reason }

// Line returns the message's bytes with their final newline.
func (m *Message) Line() []byte { return m.line }

// Arrived returns a time by which a message that is being handled had been read.
func (m *Message) Arrived() time.Time {
	if m.burst != nil {
		return m.burst.arrived
	}
	return time.Now()
}

// Keep detaches m from its sender's buffers, and returns it.
func (m *Message) Keep() *Message {
	if !m.kept {
		m.kept, m.line, m.burst = true, bytes.Clone(m.line), nil
		m.doc.Move(m.line)
	}
	return m
}

// Edit returns a copy of m with the edits made, or m if there are none.
func (m *Message) Edit(edits ...jsontree.Edit) *Message {
	if len(edits) == 0 {
		return m
	}
	edited := build(m.Root.AppendEdited(nil, edits...))
	edited.Cause, edited.Alias = m.Cause, m.Alias
	return edited
}

// Swap returns a copy of m with one scalar, such as an id or a name, in place
// of another. Unlike Edit it parses nothing.
func (m *Message) Swap(old jsontree.Value, scalar []byte) *Message {
	swapped := &Message{Cause: m.Cause, Alias: m.Alias, kept: true}
	root, line := swapped.doc.Swap(old, scalar)
	swapped.line, swapped.Fault = line, swapped.readEnvelope(root)
	return swapped
}

// Meta returns a member of params._meta.
func (m *Message) Meta(key string) jsontree.Value { return m.Params.Get("_meta").Get(key) }

// Modern reports whether a request is of the 2026-07-28 era, in which each one
// carries its protocol version.
func (m *Message) Modern() bool { return m.Meta(mcp.MetaKeyProtocolVersion).Exists() }

// Cancels returns the request that m cancels, or "".
func (m *Message) Cancels() ID {
	if m.Method != mcp.MethodNotificationCancelled {
		return ""
	}
	return ReadID(m.Params.Get("requestId"))
}
