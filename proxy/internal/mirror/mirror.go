// Package mirror makes and checks the HTTP headers that repeat parts of a
// modern request's body: its version, method, name and marked arguments.
//
// They are never passed on. The listener checks a client's, and the remote side
// makes its own from the body that it really sends.
package mirror

import (
	"errors"
	"net/http"

	"github.com/mark3labs/mcp-go/mcp"

	"github.com/seatbelt/seatbelt/proxy/internal/wire"
	"github.com/seatbelt/seatbelt/schema/jsontree"
)

// name returns what belongs in Mcp-Name. Only the tasks extension asks for it
// with a task's id, so the core protocol does not demand that.
func name(m *wire.Message) (value jsontree.Value, required bool) {
	switch m.Method {
	case mcp.MethodTasksGet, mcp.MethodTasksCancel, "tasks/update":
		return m.Params.Get("taskId"), false
	default:
		return m.Subject()
	}
}

// Set adds the headers for a modern message. Tool is from [Tools.Find].
func Set(h http.Header, m *wire.Message, tool *mcp.Tool) {
	h.Set(mcp.HeaderProtocolVersion, m.Meta(mcp.MetaKeyProtocolVersion).Text())
	h.Set(mcp.HeaderMethod, string(m.Method))
	if value, _ := name(m); value.Exists() {
		encoded, _ := mcp.EncodeHeaderValue(value.Text())
		h.Set(mcp.HeaderName, encoded)
	}
	for key, value := range mcp.GenerateParamHeaders(tool, m.Params.Raw()) {
		h.Set(key, value)
	}
}

// Check compares the standard headers of a modern request with its body.
func Check(h http.Header, m *wire.Message) *wire.Fault {
	if version, ok := only(h, mcp.HeaderProtocolVersion); !ok || !m.Meta(mcp.MetaKeyProtocolVersion).Is(version) {
		return mismatch(mcp.HeaderProtocolVersion)
	}
	if method, ok := only(h, mcp.HeaderMethod); !ok || method != string(m.Method) {
		return mismatch(mcp.HeaderMethod)
	}
	if value, required := name(m); required || value.Exists() && h[mcp.HeaderName] != nil {
		encoded, ok := only(h, mcp.HeaderName)
		if decoded, valid := mcp.DecodeHeaderValue(encoded); !ok || !valid || !value.Is(decoded) {
			return mismatch(mcp.HeaderName)
		}
	}
	return nil
}

// CheckParams compares the Mcp-Param headers with a call's arguments. Tool is
// from [Tools.Find].
func CheckParams(h http.Header, m *wire.Message, tool *mcp.Tool) *wire.Fault {
	lookup := func(key string) (string, bool) { return only(h, key) }
	if err, ok := errors.AsType[mcp.HeaderMismatchError](mcp.ValidateParamHeadersLookup(lookup, tool, m.Params.Raw())); ok {
		return mismatch(err.Header) // its own text would quote the value
	}
	return nil
}

// only returns a header's value, and whether it has exactly one.
func only(h http.Header, key string) (string, bool) {
	if values := h.Values(key); len(values) > 0 {
		return values[0], len(values) == 1
	}
	return "", false
}

func mismatch(header string) *wire.Fault {
	return &wire.Fault{Code: mcp.HEADER_MISMATCH, Reason: "its " + header + " header is missing, repeated or does not match the body"}
}
