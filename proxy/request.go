package proxy

import (
	"cmp"
	"context"

	"github.com/mark3labs/mcp-go/mcp"

	"github.com/seatbelt/seatbelt/proxy/approval"
	"github.com/seatbelt/seatbelt/proxy/gate"
	"github.com/seatbelt/seatbelt/proxy/internal/wire"
)

// deniedCode is the JSON-RPC error for a denied resource, prompt or task. MCP
// asks that applications keep out of JSON-RPC's reserved range.
const deniedCode = 403

// mostHeld is how many calls may wait at once. The client's next one then waits to be read.
const mostHeld = 1024

// A request is one of the client's, from its arrival to its answer.
type request struct {
	relay  *relay
	ticket wire.Ticket

	firstPage     bool   // it lists tools from the start
	task          string // the task that it asks about
	wantsListNews bool   // it subscribes to changes of the tool list

	// For a call, until it is concluded:
	message  *wire.Message
	call     *gate.Call
	answer   *elicited // a person's answer that it brought
	question *question // or the one to send in reply
	ctx      context.Context
	abandon  context.CancelFunc

	// Under the relay's lock:
	stage     stage
	cancelled bool
	aftercare aftercare
}

type stage uint8

const (
	judging stage = iota // the server knows nothing of it
	sending
	sent
)

// request takes a request from the client.
func (r *relay) request(m *wire.Message) error {
	req := &request{relay: r, ticket: m.Ticket(), message: m, call: gate.ReadCall(m, r.link)}
	switch m.Method {
	case mcp.MethodInitialize:
		r.asker.noteCapabilities(m.Params.Get("capabilities"))
	case mcp.MethodToolsList:
		req.firstPage = m.Params.Get("cursor").Text() == ""
	case mcp.MethodTasksGet, mcp.MethodTasksResult:
		req.task = taskID(m.Params)
	case mcp.MethodSubscriptionsListen:
		req.wantsListNews = m.Params.Get("notifications").Get("toolsListChanged").True()
	}
	if state, responses := m.Params.Get("requestState"), m.Params.Get("inputResponses"); req.call != nil && (state.Exists() || responses.Exists()) {
		r.asker.resume(req)
		for _, response := range req.message.Params.Get("inputResponses").Members() {
			r.noteRoots(response)
		}
	}

	r.mu.Lock()
	for req.call != nil && r.held >= mostHeld {
		r.changed.Wait()
	}
	_, duplicate := r.requests[m.ID]
	if r.ended || duplicate {
		r.mu.Unlock()
		return r.turnAway(m, duplicate)
	}
	r.requests[m.ID] = req
	if req.call == nil {
		req.stage, req.message = sent, nil
		r.mu.Unlock()
		req.forward(m)
		return nil
	}
	r.held++
	req.call.Place = r.place
	behindOthers := len(r.queue) > 0
	r.mu.Unlock()
	if behindOthers || !r.admit(req) {
		r.enqueue(req)
	}
	return nil
}

// admit hands a call to the gate. It returns false if the tools must be listed first.
func (r *relay) admit(req *request) bool {
	r.catalog.describe(req.call)
	return r.proxy.Gate.Admit(cmp.Or(req.ctx, r.ctx), req.call, req)
}

func (r *relay) enqueue(req *request) {
	r.mu.Lock()
	defer r.mu.Unlock()
	req.hold()
	if r.queue = append(r.queue, req); len(r.queue) == 1 {
		go r.workQueue()
	}
}

func (r *relay) turnAway(m *wire.Message, duplicate bool) error {
	if !duplicate {
		return errEnded
	}
	r.proxy.refuse(r.link.Server, m, "The message was refused: its id is already in flight.")
	// Under its own id, this would be taken for the answer to the first request.
	r.client.Deliver(wire.NewError("", mcp.INVALID_REQUEST, "seatbelt refused a request: its id is already in flight"))
	return nil
}

// workQueue admits, in order, the calls that waited for the server's tools to be listed.
func (r *relay) workQueue() {
	for more := true; more; {
		r.mu.Lock()
		req := r.queue[0]
		req.call.Place = r.place // the server may have been given roots meanwhile
		r.mu.Unlock()
		if !r.admit(req) {
			r.listTools(req.message)
			r.catalog.describeListed(req.call)
			r.mu.Lock()
			req.call.Place = r.place
			r.mu.Unlock()
			r.proxy.Gate.Admit(req.ctx, req.call, req)
		}
		r.mu.Lock()
		r.queue[0] = nil
		r.queue = r.queue[1:]
		more = len(r.queue) > 0
		r.mu.Unlock()
	}
}

// hold readies a call for waiting. It needs the relay's lock.
func (req *request) hold() {
	if req.ctx == nil {
		req.message.Keep()
		req.ctx, req.abandon = context.WithCancel(req.relay.ctx)
	}
	if req.cancelled {
		req.abandon()
	}
}

// Hold is part of [gate.Caller].
func (req *request) Hold() context.Context {
	req.relay.mu.Lock()
	defer req.relay.mu.Unlock()
	req.hold()
	return req.ctx
}

// Elicit is part of [gate.Caller].
func (req *request) Elicit(key string) (approval.Elicit, bool) {
	if req.message.Modern() {
		return req.elicitByRetry(key)
	}
	return req.relay.asker.elicitByRequest(req.ticket.ID), false
}

// Conclude acts on the gate's outcome. This is the only place where a call
// goes to a server.
func (req *request) Conclude(o *gate.Outcome) {
	r := req.relay
	if o.ToolChanged {
		r.catalog.recheckSoon()
	}
	var care aftercare
	if o.Forwarded {
		care = r.aftercareFor(req, o)
	}
	r.mu.Lock()
	cancelled := req.cancelled
	forward := o.Forwarded && !cancelled
	if forward {
		req.stage, req.aftercare = sending, care
		r.secrets |= care.secrets
	} else {
		r.release(req)
	}
	r.mu.Unlock()

	switch {
	case forward:
		req.forward(req.message)
	case cancelled:
	case o.Deferred:
		r.client.Deliver(r.asker.question(req))
	default:
		r.client.Deliver(req.ticket.Fail(deniedCode, o.Denial()))
	}
	r.proxy.report(o.Trouble)
	req.concluded(forward)
}

func (req *request) concluded(forwarded bool) {
	r := req.relay
	r.mu.Lock()
	req.stage, req.message, req.call = sent, nil, nil
	overtaken := forwarded && req.cancelled
	if req.abandon != nil {
		req.abandon()
	}
	r.held--
	r.changed.Broadcast()
	r.mu.Unlock()
	if overtaken { // the cancellation came while the call was being written
		_ = r.server.Send(wire.NewCancel(req.ticket.ID))
	}
}

func (req *request) forward(m *wire.Message) {
	r := req.relay
	if err := r.server.Send(m); err != nil {
		if failed, _ := r.answered(req.ticket.ID); failed == req {
			r.client.Deliver(req.ticket.Fail(mcp.INTERNAL_ERROR, "The server "+r.name+" did not take this request: "+err.Error()+"."))
		}
	}
}

// cancel forgets a request, which may now never be answered. It reports
// whether the cancellation is for the server to see.
func (r *relay) cancel(id wire.ID) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	req := r.requests[id]
	if req == nil {
		return true
	}
	r.release(req)
	req.cancelled = true
	if req.abandon != nil {
		req.abandon()
	}
	return req.stage == sent
}

// answered takes the request that a response is for, if it is in flight. A
// response is early if the server has not even been sent that request.
func (r *relay) answered(id wire.ID) (req *request, early bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if req = r.requests[id]; req == nil {
		return nil, false
	}
	if req.stage == judging {
		return nil, true
	}
	r.release(req)
	return req, false
}

// release frees a request's id. It needs the lock.
func (r *relay) release(req *request) {
	if r.requests[req.ticket.ID] == req {
		delete(r.requests, req.ticket.ID)
		r.changed.Broadcast()
	}
}
