package proxy

import (
	"slices"

	"github.com/mark3labs/mcp-go/mcp"

	"github.com/seatbelt/seatbelt/proxy/internal/wire"
	"github.com/seatbelt/seatbelt/redact"
	"github.com/seatbelt/seatbelt/schema/jsontree"
)

// redact returns the edits that keep secrets in a message from the model.
func (r *relay) redact(m *wire.Message, types redact.Set) (edits []jsontree.Edit) {
	if types == 0 || m.Method == mcp.MethodElicitationCreate { // which goes to a person
		return nil
	}
	redactor := r.proxy.Gate.Rulebook().Redactor
	for _, body := range [...]jsontree.Value{m.Params, m.Result, m.Error} {
		if !body.Exists() {
			continue
		}
		if found := redactor.Find(body, types).Edits(r.proxy.Gate.Tags()); len(found) > 0 {
			edits = append(edits, sparing(found, plumbing(body, nil))...)
		}
	}
	return edits
}

// plumbing adds to parts what in a message's body is for the client program or
// a person, and stops working if it is changed. It may well look like a secret.
func plumbing(body jsontree.Value, parts []jsontree.Value) []jsontree.Value {
	for key, value := range body.Members() {
		switch key.Text() {
		case "requestState", "nextCursor", "progressToken", "requestId", "taskId", "elicitationId", mcp.MetaKeySubscriptionID:
			parts = append(parts, value)
		case "_meta", "task", "io.modelcontextprotocol/related-task":
			parts = plumbing(value, parts)
		case "tasks":
			for task := range value.Items() {
				parts = plumbing(task, parts)
			}
		case "inputRequests":
			for name, request := range value.Members() {
				if parts = append(parts, name); request.Get("method").Is(string(mcp.MethodElicitationCreate)) {
					parts = append(parts, request)
				}
			}
		case "data":
			if code, _ := body.Get("code").Float(); code == mcp.URL_ELICITATION_REQUIRED {
				parts = append(parts, value.Get("elicitations"))
			}
		}
	}
	return parts
}

// sparing returns the edits that lie in none of the parts, which are in text order.
func sparing(edits []jsontree.Edit, parts []jsontree.Value) []jsontree.Edit {
	parts = slices.DeleteFunc(parts, func(part jsontree.Value) bool { return !part.Exists() })
	return slices.DeleteFunc(edits, func(edit jsontree.Edit) bool {
		_, inside := slices.BinarySearchFunc(parts, edit.Start, func(part jsontree.Value, at int) int {
			switch start, end := part.Span(); {
			case end <= at:
				return -1
			case start > at:
				return 1
			}
			return 0
		})
		return inside
	})
}
