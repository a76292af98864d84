package proxy

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/mark3labs/mcp-go/mcp"

	"github.com/seatbelt/seatbelt/proxy/gate"
	"github.com/seatbelt/seatbelt/proxy/internal/wire"
	"github.com/seatbelt/seatbelt/proxy/memory"
	"github.com/seatbelt/seatbelt/redact"
	"github.com/seatbelt/seatbelt/schema"
)

// A relay is the [wire.Conn] of one client to one guarded server. It passes on
// what it has no reason to touch as the bytes that it got.
//
// Messages are handled on the goroutine that brings them. Only a call that must
// wait for a listing, an evaluator or a person moves to another.
type relay struct {
	proxy  *Proxy
	link   *gate.Link
	client wire.Client
	server wire.Conn
	name   string // of the server, as it may be shown

	catalog *catalog
	asker   *asker
	own     requester // seatbelt's requests to the server

	ctx      context.Context // ends the server, and every wait
	stop     context.CancelCauseFunc
	watching sync.WaitGroup
	ready    chan struct{} // closed once server is set
	done     chan struct{}
	err      error // why the server ended; set before done is closed

	mu       sync.Mutex
	changed  sync.Cond            // signalled when requests or held change
	requests map[wire.ID]*request // the client's, in flight
	held     int                  // calls that have not been concluded, cancelled ones too
	queue    []*request           // calls waiting, in order, for a listing
	place    schema.Place
	tasks    bounded[aftercare]
	secrets  redact.Set // all that any call's results were to be searched for
	legacy   bool       // the client has finished a legacy handshake
	closing  bool       // the client will send no more
	ended    bool
}

// How long a server may take, after the client's last message, to answer what
// is in flight, and then to exit. Clients send SIGTERM after two seconds.
const (
	drainTimeout = time.Minute
	exitTimeout  = 1500 * time.Millisecond
)

var errEnded = errors.New("the server has ended")

func newRelay(p *Proxy, link *gate.Link, identity memory.Server, place schema.Place, client wire.Client) *relay {
	r := &relay{
		proxy: p, link: link, client: client, name: identity.Label, place: place,
		catalog: newCatalog(p, link.Server, identity), asker: newAsker(client),
		requests: map[wire.ID]*request{}, ready: make(chan struct{}), done: make(chan struct{}),
	}
	r.changed.L = &r.mu
	return r
}

func (r *relay) start(ctx context.Context, dial wire.Dial) (err error) {
	r.ctx, r.stop = context.WithCancelCause(ctx)
	r.server, err = dial(r.ctx, wire.Client{Session: r.client.Session, Shared: r.client.Shared, Deliver: r.fromServer})
	if err != nil {
		r.stop(err)
		return err
	}
	close(r.ready)
	r.watching.Go(r.watchListing)
	go func() { r.finish(r.server.Wait()) }()
	return nil
}

// Send takes a message from the client.
func (r *relay) Send(m *wire.Message) error {
	switch {
	case m.Fault != nil:
		return m.Fault
	case m.Kind == wire.Request:
		return r.request(m)
	case m.Kind == wire.Response:
		if r.asker.hears(m) {
			return nil
		}
		r.noteRoots(m.Result)
	case m.Method == mcp.MethodNotificationInitialized:
		r.catalog.invalidate() // a listing that failed before the handshake may work now
		r.mu.Lock()
		r.legacy = true
		r.mu.Unlock()
	case m.Cancels() != "" && !r.cancel(m.Cancels()):
		return nil
	}
	return r.server.Send(m)
}

// fromServer takes a message from the server.
func (r *relay) fromServer(m *wire.Message) {
	switch {
	case m.Fault != nil:
		r.unreadable(m)
	case m.Kind != wire.Response:
		if m.Method == mcp.MethodNotificationToolsListChanged {
			r.catalog.invalidate()
		}
		r.client.Deliver(r.polish(m, nil))
	case r.own.hears(m):
	default:
		if req, early := r.answered(m.ID); !early {
			r.client.Deliver(r.polish(m, req))
		}
	}
}

// unreadable deals with a line from the server that cannot be passed on. It fails alone.
func (r *relay) unreadable(m *wire.Message) {
	// A banner or a stray log line, which may well have a "method" or an "error".
	if m.Kind == wire.Unknown || m.ID == "" && !m.Root.Get("jsonrpc").Exists() {
		const longest = 16 << 10
		line := bytes.TrimSpace(m.Line())
		text := r.proxy.Gate.Rulebook().Redactor.Text(string(line[:min(len(line), longest)]))
		fmt.Fprintln(r.proxy.Stderr, redact.Visible(text))
		return
	}
	text := fmt.Sprintf("seatbelt could not pass on a message from %s: %s.", r.name, m.Fault.Reason)
	r.proxy.say(text[len("seatbelt "):])
	switch {
	case m.ID == "":
	case m.Kind == wire.Request:
		refusal := m.Refusal()
		go func() { // the server may not read until its output has been read
			<-r.ready
			_ = r.server.Send(refusal)
		}()
	case r.own.hears(wire.NewError(m.ID, m.Fault.Code, m.Fault.Reason)):
	default:
		if req, _ := r.answered(m.ID); req != nil {
			r.client.Deliver(req.ticket.Fail(mcp.INTERNAL_ERROR, text+" The request itself may have been carried out."))
		}
	}
}

// CloseSend lets the calls that are waiting or in flight finish, and then ends the server.
func (r *relay) CloseSend() {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.closing {
		return
	}
	r.closing = true
	r.asker.close()
	go func() {
		r.await(func() bool { return r.held == 0 })
		r.server.CloseSend()
		defer time.AfterFunc(drainTimeout, func() { r.stop(nil) }).Stop()
		r.await(func() bool { return !r.expectsReply() })
		select {
		case <-r.done:
		case <-time.After(exitTimeout):
			r.stop(nil)
		}
	}()
}

// await blocks until holds, which runs under the lock, returns true.
func (r *relay) await(holds func() bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for !holds() {
		r.changed.Wait()
	}
}

func (r *relay) expectsReply() bool {
	for _, req := range r.requests {
		if req.ticket.Method != mcp.MethodSubscriptionsListen {
			return true
		}
	}
	return false
}

// finish answers what the server has left unanswered.
func (r *relay) finish(err error) {
	r.mu.Lock()
	r.ended = true
	r.mu.Unlock()
	r.stop(errEnded)
	r.watching.Wait()
	r.await(func() bool { return r.held == 0 }) // each is recorded, and answers itself

	r.mu.Lock()
	unanswered, closing := r.requests, r.closing
	r.requests = nil
	r.changed.Broadcast()
	r.mu.Unlock()
	text := "The server " + r.name + " ended before it answered"
	if err != nil {
		text += ": " + err.Error()
	}
	for _, req := range unanswered {
		if req.ticket.Method != mcp.MethodSubscriptionsListen || !closing {
			r.client.Deliver(req.ticket.Fail(mcp.INTERNAL_ERROR, text+". The request may or may not have been carried out."))
		}
	}
	r.err = err
	close(r.done)
}

func (r *relay) Wait() error {
	<-r.done
	return r.err
}
