// Package mux puts many servers behind one [wire.Dial]. It merges their lists,
// names their tools and routes messages. It never judges a call.
//
// Each client gets a hub, with its own run of every server. A hub is a state
// machine under one lock: client.go takes the client's messages and server.go
// the servers'. Nothing waits for a peer while it holds the lock.
package mux

import (
	"context"
	"slices"
	"sync"
	"time"

	"github.com/mark3labs/mcp-go/mcp"

	"github.com/seatbelt/seatbelt/proxy/internal/wire"
)

// patience is how long the client waits for a server that has yet to say what
// it offers, and grace how long for one whose answer can be done without.
// Together they bound the time from the first request to the first listing.
const (
	patience = 9 * time.Second
	grace    = time.Second
)

// A Server is one of the servers behind a gateway.
type Server struct {
	Name string // unique
	// Dial's Send may block only when a pipe to the server is full.
	Dial wire.Dial
}

// Options describe a gateway. Its functions may be called from several goroutines.
type Options struct {
	Servers     []Server
	PrefixTools bool
	NamesFile   string // where the owners of names and URIs are remembered
	Version     string // seatbelt's own
	// Refuse records a call that no server was sent. Server is "" if none has it.
	Refuse func(server string, call *wire.Message, reason string)
	// Warn tells the user something. The text may hold a server's words.
	Warn func(text string)
}

// New returns a gateway's Dial, which many clients may use at once.
func New(o Options) (wire.Dial, error) {
	book, err := openLedger(o)
	if err != nil {
		return nil, err
	}
	return func(ctx context.Context, client wire.Client) (wire.Conn, error) {
		h := &hub{
			Options: o, ledger: book, client: client, released: make(chan struct{}),
			requests: map[wire.ID]*request{}, progress: map[wire.ID]*link{}, asked: map[wire.ID]question{},
			listens: map[wire.ID]*subscription{}, hosted: map[string]*member{}, mentioned: map[string]*member{},
		}
		h.ctx, h.stop = context.WithCancel(ctx)
		for k := range h.catalogs {
			h.catalogs[k].routes = map[string]route{}
		}
		h.mu.Lock()
		defer h.unlock()
		for _, server := range o.Servers {
			h.add(server)
		}
		return h, nil
	}, nil
}

// A hub is one client's connection to all the servers.
type hub struct {
	Options
	ledger     *ledger
	client     wire.Client
	ctx        context.Context
	stop       context.CancelFunc
	released   chan struct{} // closed once the servers are being let go
	supervised sync.WaitGroup
	acting     sync.WaitGroup // goroutines that are running effects

	mu      sync.Mutex // release it with unlock
	effects []func()
	waiters []*waiter
	closing bool  // the client will send no more
	over    bool  // nothing more may be delivered
	failure error // what ended the connection, if not the client

	members  []*member
	session  session
	catalogs [kinds]catalog

	templates []template         // in the order in which they are tried
	mentioned map[string]*member // resources that a result or a tool pointed to

	requests  map[wire.ID]*request // in flight, the client's and the hub's own
	held      []*wire.Message      // those that wait for a listing to show their server
	heldBytes int
	listens   map[wire.ID]*subscription
	progress  map[wire.ID]*link    // who may report under each of the client's tokens
	asked     map[wire.ID]question // servers' requests, by the id that the client sees
	hosted    map[string]*member   // the tasks that the client runs, and for whom
}

// CloseSend implements [wire.Conn].
func (h *hub) CloseSend() {
	h.mu.Lock()
	defer h.unlock()
	h.closing = true
}

// release lets the servers go, once the hub has no more to ask of them.
func (h *hub) release() {
	if h.ending() {
		return
	}
	for _, s := range h.listens {
		h.finish(s)
	}
	// A server is given time for the requests in flight, and the hub's own are of no more use.
	for id, r := range h.requests {
		if r.then != nil {
			h.retire(r, false)
			if r.ticket.Method == mcp.MethodInitialize { // which cannot be cancelled
				r.link.stop()
			} else {
				h.post(r.link, wire.NewCancel(id))
			}
		}
	}
	close(h.released)
	for _, m := range h.members {
		if m.link != nil {
			h.flush(m.link)
		}
	}
}

// ending reports whether it is too late to start a server.
func (h *hub) ending() bool {
	select {
	case <-h.released:
		return true
	default:
		return h.ctx.Err() != nil
	}
}

// Wait implements [wire.Conn].
func (h *hub) Wait() error {
	h.supervised.Wait()
	h.stop()
	h.mu.Lock()
	h.unlock() // every waiter is due now
	h.mu.Lock()
	h.over = true
	h.mu.Unlock()
	h.acting.Wait()
	return h.failure
}

// A waiter is work put off until a condition holds or its time is up.
type waiter struct {
	ready   func() bool
	then    func()
	expired bool
	timer   *time.Timer
}

// when calls then, under the lock, once ready holds or the deadline has passed.
func (h *hub) when(deadline time.Time, ready func() bool, then func()) {
	w := &waiter{ready: ready, then: then}
	w.timer = h.after(time.Until(deadline), func() { w.expired = true })
	h.waiters = append(h.waiters, w)
}

// after calls f under the lock when d has passed.
func (h *hub) after(d time.Duration, f func()) *time.Timer {
	return time.AfterFunc(d, func() {
		h.mu.Lock()
		defer h.unlock()
		f()
	})
}

// later calls effect once the lock is released and before its holder goes on,
// so it may still use a message that was lent to the holder.
func (h *hub) later(effect func()) { h.effects = append(h.effects, effect) }

func (h *hub) deliver(m *wire.Message) { h.later(func() { h.client.Deliver(m) }) }

func (h *hub) warn(texts ...string) {
	for _, text := range texts {
		h.later(func() { h.Warn(text) })
	}
}

// unlock runs the waiters that are due, releases the lock and runs the effects.
func (h *hub) unlock() {
	for {
		i := slices.IndexFunc(h.waiters, func(w *waiter) bool { return w.expired || h.ctx.Err() != nil || w.ready() })
		if i < 0 {
			break
		}
		w := h.waiters[i]
		h.waiters = slices.Delete(h.waiters, i, i+1)
		w.timer.Stop()
		w.then()
	}
	if h.closing && len(h.waiters) == 0 {
		h.release()
	}
	effects := h.effects
	h.effects = nil
	if h.over {
		h.mu.Unlock()
		return
	}
	h.acting.Add(1)
	defer h.acting.Done()
	h.mu.Unlock()
	for _, effect := range effects {
		effect()
	}
}
