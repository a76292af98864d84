package wire

import (
	"github.com/mark3labs/mcp-go/mcp"

	"github.com/seatbelt/seatbelt/schema/jsontree"
)

// Identity returns the _meta member that a request made on behalf of m needs
// in its params: the protocol version and who is asking. It is nil unless m is modern.
func (m *Message) Identity() []byte {
	if !m.Modern() {
		return nil
	}
	meta := m.Params.Get("_meta")
	return meta.AppendEdited([]byte(`"_meta":`), meta.Remove(func(key jsontree.Value) bool {
		return !key.Is(mcp.MetaKeyProtocolVersion) && !key.Is(mcp.MetaKeyClientCapabilities) && !key.Is(mcp.MetaKeyClientInfo)
	})...)
}
