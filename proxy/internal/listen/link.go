package listen

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/mark3labs/mcp-go/mcp"

	"github.com/seatbelt/seatbelt/proxy/internal/mirror"
	"github.com/seatbelt/seatbelt/proxy/internal/wire"
)

const (
	progressToken = "progressToken"
	// mostInFlight bounds the unanswered requests of one link.
	mostInFlight = 4096
)

var errEnded = errors.New("the connection to the server has ended")

// A link is one connection, and the way back to the HTTP requests that use it.
type link struct {
	key      linkKey
	refused  func(*wire.Message)
	unwanted chan struct{} // closed to end it
	dialled  chan struct{} // closed once conn or err is set
	conn     wire.Conn
	err      error

	// Guarded by links.mu.
	users    int
	lastUsed time.Time

	// For modern clients.
	tools        mirror.Tools
	served       atomic.Bool // a request has succeeded
	undiscovered atomic.Bool // server/discover was turned away

	mu        sync.Mutex
	ended     error                 // why the connection is over; nil until it is
	exchanges map[wire.ID]*exchange // by the id that the server sees
	progress  map[wire.ID]*exchange // by the token that the server sees
	begun     int                   // how many exchanges there have been
	ids       unique
	tokens    unique
	session   // for a legacy client
}

// An exchange is a request that awaits its reply.
type exchange struct {
	stream
	wire.Ticket         // with the id that the server sees
	token       wire.ID // the progress token that the server sees
	// The client's own id and token, as JSON, where the server sees others.
	ownID, ownToken []byte
	wantsLogs       bool
}

func newLink(key linkKey, refused func(*wire.Message)) *link {
	k := &link{
		key: key, refused: refused, unwanted: make(chan struct{}), dialled: make(chan struct{}),
		exchanges: map[wire.ID]*exchange{}, progress: map[wire.ID]*exchange{},
	}
	k.side.resumable = true
	return k
}

// run dials, and returns once the connection has ended and every request has
// been answered. It calls retire before it answers them.
func (k *link) run(ctx context.Context, dial wire.Dial, session string, retire func()) {
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	k.conn, k.err = dial(ctx, wire.Client{Session: session, Shared: k.key.modern(), Deliver: k.deliver})
	close(k.dialled)
	err := k.err
	if err == nil {
		go func() {
			select {
			case <-k.unwanted:
				time.AfterFunc(endGrace, stop)
				k.conn.CloseSend()
			case <-ctx.Done():
			}
		}()
		err = k.conn.Wait()
	}
	err = cmp.Or(err, errEnded)
	retire()
	k.mu.Lock()
	k.ended = err
	unanswered := slices.Collect(maps.Values(k.exchanges))
	k.mu.Unlock()
	for _, x := range unanswered {
		k.fail(x, err)
	}
	k.side.finish(nil, 0)
}

// send passes on a message once the link is dialled.
func (k *link) send(m *wire.Message) error {
	<-k.dialled
	if k.err != nil {
		return k.err
	}
	return k.conn.Send(m)
}

// begin passes on a request, whose reply will be in the exchange's stream. A
// plain exchange takes nothing but its reply.
func (k *link) begin(m *wire.Message, plain bool) (*exchange, *wire.Fault) {
	x := &exchange{Ticket: m.Ticket(), token: wire.ReadID(m.Meta(progressToken)), wantsLogs: m.Meta(mcp.MetaKeyLogLevel).Exists()}
	x.plain, x.resumable = plain, !k.key.modern()
	k.mu.Lock()
	if k.key.modern() {
		k.disguise(x)
	}
	fault, err := k.register(x), k.ended
	k.mu.Unlock()
	if fault != nil {
		return nil, fault
	}
	if x.ownID != nil {
		m = m.Swap(m.Root.Get("id"), x.ID.JSON())
	}
	if x.ownToken != nil {
		m = m.Swap(m.Meta(progressToken), x.token.JSON())
	}
	if err == nil {
		err = k.send(m)
	}
	if err != nil {
		if _, call := m.Subject(); call {
			m.Fault = invalid(err.Error())
			k.refused(m)
		}
		k.fail(x, err)
	}
	return x, nil
}

func (k *link) register(x *exchange) *wire.Fault {
	switch {
	case k.exchanges[x.ID] != nil:
		return invalid("a request with its id is still in flight")
	case len(k.exchanges) >= mostInFlight:
		return invalid(fmt.Sprintf("%d requests are still in flight", mostInFlight))
	}
	k.begun++
	x.number, k.exchanges[x.ID] = k.begun, x
	if x.token != "" {
		k.progress[x.token] = x
	}
	return nil
}

// take removes and returns the exchange with an id, or nil.
func (k *link) take(id wire.ID) *exchange {
	k.mu.Lock()
	defer k.mu.Unlock()
	return k.remove(id)
}

// remove is take for a caller that holds k.mu.
func (k *link) remove(id wire.ID) *exchange {
	x := k.exchanges[id]
	if x != nil {
		delete(k.exchanges, id)
		if k.progress[x.token] == x {
			delete(k.progress, x.token)
		}
	}
	return x
}

func (k *link) fail(x *exchange, err error) {
	k.deliver(x.Fail(mcp.INTERNAL_ERROR, "seatbelt: "+err.Error()))
}

// deliver routes a message from the server to the one stream that it belongs on.
func (k *link) deliver(m *wire.Message) {
	switch {
	case m.Fault != nil:
	case k.key.modern():
		k.deliverModern(m)
	default:
		k.deliverLegacy(m)
	}
}

// owner returns the exchange that a message names, or nil. The caller holds k.mu.
func (k *link) owner(m *wire.Message) *exchange {
	if m.Cause == "" && m.Method == mcp.MethodNotificationProgress {
		return k.progress[wire.ReadID(m.Params.Get(progressToken))]
	}
	return k.exchanges[m.Cause]
}
