package gate

import (
	"fmt"
	"time"

	"github.com/mark3labs/mcp-go/mcp"

	"github.com/seatbelt/seatbelt/proxy/approval"
	"github.com/seatbelt/seatbelt/proxy/internal/wire"
	"github.com/seatbelt/seatbelt/proxy/memory"
	"github.com/seatbelt/seatbelt/schema"
	"github.com/seatbelt/seatbelt/schema/jsontree"
)

// A Call is a request to run a tool, read a resource or get a prompt.
type Call struct {
	Link  *Link
	Kind  schema.Kind
	Name  string         // the server's own name for it, or a resource's URI
	Alias string         // the client's name for it, if a gateway renamed it
	Args  jsontree.Value // for a resource, {"uri": ...}
	Hints *schema.Hints  // nil if unknown
	Place schema.Place
	Time  time.Time

	// Unlisted says that listing the tools could tell Hints and Change.
	Unlisted bool
	// ListingFailure, if set, is why Hints are unknown.
	ListingFailure error
	// Change is set if the tool is not known to be as it was pinned.
	Change *ToolChange
	// Earlier is set if this request continues a call that was forwarded, and
	// that the server answered by asking for input.
	Earlier *Round

	// Logged says that Args come from an audit log, so redacted and cut values are unknown.
	Logged bool
	// Ran says that a recorded call was carried out, so that even if its verdict
	// is ask, a replay counts it and sets its marks.
	Ran bool
	// Continued says that a recorded request was a further round of a call that has been counted.
	Continued bool
}

// ReadCall returns the call that a message makes, or nil if it makes none.
func ReadCall(m *wire.Message, link *Link) *Call {
	subject, ok := m.Subject()
	if !ok {
		return nil
	}
	call := &Call{Link: link, Kind: schema.Tool, Name: subject.Text(), Alias: m.Alias, Args: m.Params.Get("arguments"), Time: m.Arrived()}
	switch m.Method {
	case mcp.MethodPromptsGet:
		call.Kind = schema.Prompt
	case mcp.MethodResourcesRead:
		call.Kind, call.Args = schema.Resource, ResourceArgs(call.Name)
	}
	return call
}

// ParseCall reads a raw request as the relay would, and returns its call, or nil
// if it makes none. It fails where the relay would refuse the message.
func ParseCall(request []byte) (*Call, error) {
	m := wire.Parse(request, wire.FromClient)
	if m.Fault != nil {
		return nil, fmt.Errorf("the proxy would refuse this message: %w", m.Fault)
	}
	return ReadCall(m, nil), nil
}

// ResourceArgs returns the arguments that a read of uri is judged with.
func ResourceArgs(uri string) jsontree.Value {
	args, _ := jsontree.Parse(append(jsontree.AppendQuote([]byte(`{"uri":`), uri), '}')) // valid by construction
	return args
}

// A Link is the connection of one client to one server.
type Link struct {
	Server   string // the label that rules match
	ServerID string // see [memory.ServerID]
	Client   string // see [memory.ClientID]
	Shared   bool   // whether several clients may be behind it
	// Approvals holds people's answers. If it is nil, none count and nobody is asked.
	Approvals *approval.Connection
}

// A ToolChange says why a tool cannot be taken for the one that was pinned.
type ToolChange struct {
	Update *memory.Pinned // the server's changes, if they are known
	Cause  string         // a sentence
	Damage error          // set instead if the pins cannot be read or written
}

// A Round is what the next request of the same call need not do again.
type Round struct {
	approved []string // the digests of the asks that a person said yes to
	counted  []memory.Limit
}
