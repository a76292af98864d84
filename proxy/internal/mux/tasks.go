package mux

import (
	"slices"
	"strings"

	"github.com/mark3labs/mcp-go/mcp"

	"github.com/seatbelt/seatbelt/proxy/internal/wire"
	"github.com/seatbelt/seatbelt/schema/jsontree"
)

// The client sees the id of a server's task or elicitation behind the server's
// tag. So two servers may choose the same id, neither can speak for the
// other's, and a task can still be found after the gateway has restarted.

// tagged returns the edits that put m's tag before those of the ids that are there.
func (m *member) tagged(ids ...jsontree.Value) (edits []jsontree.Edit) {
	for _, id := range ids {
		if id.Kind() == jsontree.String {
			edits = append(edits, id.Replace(slices.Concat([]byte(`"`+m.tag), id.Raw()[1:])))
		}
	}
	return edits
}

func (h *hub) findTask(id string) route {
	for _, m := range h.members {
		if own, ok := strings.CutPrefix(id, m.tag); ok {
			return route{m, own}
		}
	}
	return route{}
}

// relatedTask returns the id of the task that params or a result belong to.
func relatedTask(body jsontree.Value) jsontree.Value {
	return body.Get("_meta").Get(mcp.RelatedTaskMetaKey).Get("taskId")
}

// createdTask returns the id of the task that a reply hands out in place of a result.
func createdTask(reply *wire.Message) jsontree.Value {
	if reply.Result.Get("resultType").Is("task") {
		return reply.Result.Get("taskId")
	}
	return reply.Result.Get("task").Get("taskId")
}

// tagRelated tags the task that a server's message belongs to, unless the client runs it for that server.
func (h *hub) tagRelated(from *member, body jsontree.Value) []jsontree.Edit {
	id := relatedTask(body)
	if !id.Exists() || h.hosted[id.Text()] == from {
		return nil
	}
	return from.tagged(id)
}

func (m *member) untagRelated(body jsontree.Value) []jsontree.Edit {
	id := relatedTask(body)
	if own, ok := strings.CutPrefix(id.Text(), m.tag); ok {
		return []jsontree.Edit{id.Replace(jsontree.Quote(own))}
	}
	return nil
}

// tagResult tags the ids in a server's reply to a request with this method.
func (h *hub) tagResult(from *member, method mcp.MCPMethod, reply *wire.Message) []jsontree.Edit {
	id := createdTask(reply)
	if !id.Exists() && strings.HasPrefix(string(method), "tasks/") {
		id = reply.Result.Get("taskId")
	}
	edits := append(from.tagged(id), h.tagRelated(from, reply.Result)...)
	for elicitation := range reply.Error.Get("data").Get("elicitations").Items() {
		edits = append(edits, from.tagged(elicitation.Get("elicitationId"))...)
	}
	return edits
}

// tagParams tags the ids in a server's request or notification.
func (h *hub) tagParams(from *member, m *wire.Message) []jsontree.Edit {
	ids := slices.Collect(m.Params.Get("notifications").Get("taskIds").Items())
	if strings.HasPrefix(string(m.Method), "notifications/tasks") {
		ids = append(ids, m.Params.Get("taskId"))
	}
	return append(from.tagged(append(ids, m.Params.Get("elicitationId"))...), h.tagRelated(from, m.Params)...)
}

// ownTasks notes a task that the client has begun for a server, and returns
// the edits after which the client's answer speaks only of that server's tasks.
func (h *hub) ownTasks(q question, answer *wire.Message) []jsontree.Edit {
	to := q.link.member
	if id := createdTask(answer); id.Exists() {
		h.hosted[id.Text()] = to
	}
	edits := to.untagRelated(answer.Result)
	if q.method == mcp.MethodTasksList {
		edits = append(edits, answer.Result.Get("tasks").Remove(func(task jsontree.Value) bool {
			return h.hosted[task.Get("taskId").Text()] != to
		})...)
	}
	return edits
}
