package proxy

import (
	"fmt"

	"github.com/seatbelt/seatbelt/proxy/internal/wire"
	"github.com/seatbelt/seatbelt/schema"
	"github.com/seatbelt/seatbelt/schema/jsontree"
)

// warningKey is where a warning stands in structuredContent, which some
// clients give the model in place of content.
const warningKey = "seatbeltWarning"

// warn returns the edits that add a call's warning to its result, or to the error in m.
func (r *relay) warn(m *wire.Message, result jsontree.Value, care aftercare) []jsontree.Edit {
	if care.warning == "" {
		return nil
	}
	if message := m.Error.Get("message"); message.Exists() {
		return []jsontree.Edit{message.Replace(jsontree.Quote(care.warning + "\n" + message.Text()))}
	}
	if result.Kind() != jsontree.Object {
		return nil
	}
	text, quoted := wire.TextContent(care.warning), jsontree.Quote(care.warning)
	add := func(key string, put func(jsontree.Value, []byte) jsontree.Edit, item []byte) []jsontree.Edit {
		if list := result.Get(key); list.Kind() == jsontree.Array {
			return []jsontree.Edit{put(list, item)}
		}
		return []jsontree.Edit{result.Set(key, fmt.Appendf(nil, "[%s]", item))}
	}
	switch care.kind {
	case schema.Prompt:
		return add("messages", jsontree.Value.Prepend, fmt.Appendf(nil, `{"role":"user","content":%s}`, text))
	case schema.Resource: // last, since programs take the first for the resource
		return add("contents", jsontree.Value.Append, fmt.Appendf(nil, `{"uri":"seatbelt:warning","mimeType":"text/plain","text":%s}`, quoted))
	}
	edits := add("content", jsontree.Value.Prepend, text)
	switch structured := result.Get("structuredContent"); {
	case structured.Kind() <= jsontree.Null || !r.catalog.takesWarning(care.name):
	case structured.Kind() == jsontree.Object:
		edits = append(edits, structured.Set(warningKey, quoted))
	default:
		edits = append(edits, structured.Replace(fmt.Appendf(nil, `{%q:%s,"value":%s}`, warningKey, quoted, structured.Raw())))
	}
	return edits
}
