package proxy

import (
	"bytes"

	"github.com/mark3labs/mcp-go/mcp"

	"github.com/seatbelt/seatbelt/proxy/gate"
	"github.com/seatbelt/seatbelt/proxy/internal/wire"
	"github.com/seatbelt/seatbelt/redact"
	"github.com/seatbelt/seatbelt/schema"
	"github.com/seatbelt/seatbelt/schema/jsontree"
)

// aftercare is what remains to be done for a call once it has been forwarded.
type aftercare struct {
	kind    schema.Kind // "" if the request was no call
	name    string
	secrets redact.Set
	warning string
	// For a further round, should the server ask for input:
	round  *gate.Round
	digest string
}

func (r *relay) aftercareFor(req *request, o *gate.Outcome) aftercare {
	care := aftercare{kind: req.call.Kind, name: req.call.Name, secrets: o.ResultSecrets(), warning: o.Warning()}
	if round := o.Round(); round != nil && req.message.Modern() {
		care.round, care.digest = round, req.call.Digest()
	}
	return care
}

// polish returns a server's message as the client is to get it, which is
// nearly always the message itself. Req is the request that it answers, or nil.
func (r *relay) polish(m *wire.Message, req *request) *wire.Message {
	var care aftercare
	if req != nil {
		care = req.aftercare
	}
	// A client may match a response to its listing by an id that seatbelt would not, such as "1" for 1.
	if m.Result.Get("tools").Exists() && (req == nil || req.ticket.Method == mcp.MethodToolsList) {
		page := wire.Parse(bytes.Clone(m.Line()), wire.FromServer).Result // the catalog's own, to read under its lock
		m = m.Edit(r.catalog.present(page, req != nil && req.firstPage)...)
	}
	result := m.Result
	switch {
	case care.kind == "":
		care, result = r.followTask(m, req)
	case m.Result.Get("resultType").Is("input_required"):
		r.asker.serverAsks(care, m.Result.Get("requestState"))
		care.warning = "" // the call's last round gets it
	case taskID(m.Result) != "" && !m.Result.Get("content").Exists(): // a finished call may name a task of its own
		r.mu.Lock()
		r.tasks.put(taskID(m.Result), care)
		r.mu.Unlock()
		care.warning = "" // the task's result gets it
	}
	m = m.Edit(r.warn(m, result, care)...)
	return m.Edit(r.redact(m, care.secrets)...)
}

// taskID returns the task that a result or a notification is about, or "".
func taskID(body jsontree.Value) string {
	if id := body.Get("task").Get("taskId"); id.Exists() {
		return id.Text()
	}
	return body.Get("taskId").Text()
}

// followTask returns the aftercare for a message that answers no call, and the
// call's result if the message delivers one for a task.
func (r *relay) followTask(m *wire.Message, req *request) (aftercare, jsontree.Value) {
	task, result := taskID(m.Params), m.Params.Get("result")
	if req != nil && req.task != "" {
		if task, result = req.task, m.Result.Get("result"); req.ticket.Method == mcp.MethodTasksResult {
			result = m.Result
		}
	}
	book := r.proxy.Gate.Rulebook()
	secrets := book.Redactor.Types(book.Config.Resolve(r.link.Server, "").RedactResults)
	r.mu.Lock()
	defer r.mu.Unlock()
	if care, known := r.tasks.get(task); known {
		return care, result
	}
	// Progress, logs and sampling may carry the output of any tool that has run.
	return aftercare{secrets: secrets | r.secrets}, jsontree.Value{}
}
