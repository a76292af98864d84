package proxy

import (
	"context"
	"crypto/rand"
	"errors"
	"strconv"
	"strings"
	"sync"

	"github.com/mark3labs/mcp-go/mcp"

	"github.com/seatbelt/seatbelt/proxy/internal/wire"
	"github.com/seatbelt/seatbelt/schema/jsontree"
)

// A requester sends seatbelt's own requests to one peer, and picks their
// responses out of that peer's traffic. The other peer never learns its ids,
// and so cannot collide with them. The zero requester is ready to use.
type requester struct {
	mu      sync.Mutex
	prefix  string
	last    int
	waiting map[wire.ID]chan<- *wire.Message
}

// ask sends a request and returns its result. If ctx ends first, it cancels the request.
func (q *requester) ask(ctx context.Context, send func(*wire.Message) error, method mcp.MCPMethod, params []byte) (jsontree.Value, error) {
	response := make(chan *wire.Message, 1)
	q.mu.Lock()
	if q.waiting == nil {
		q.prefix, q.waiting = `"seatbelt-`+rand.Text()+"-", map[wire.ID]chan<- *wire.Message{}
	}
	q.last++
	id := wire.ID(q.prefix + strconv.Itoa(q.last) + `"`)
	q.waiting[id] = response
	q.mu.Unlock()
	defer func() {
		q.mu.Lock()
		defer q.mu.Unlock()
		delete(q.waiting, id)
	}()

	if err := send(wire.NewRequest(id, method, params)); err != nil {
		return jsontree.Value{}, err
	}
	select {
	case m := <-response:
		if m.Error.Exists() {
			return jsontree.Value{}, errors.New(string(method) + " failed: " + m.Error.Get("message").Text())
		}
		return m.Result, nil
	case <-ctx.Done():
		_ = send(wire.NewCancel(id)) // a courtesy
		return jsontree.Value{}, context.Cause(ctx)
	}
}

// hears takes a response if it is to one of these requests, however late.
func (q *requester) hears(m *wire.Message) bool {
	if !strings.HasPrefix(string(m.ID), `"seatbelt-`) {
		return false
	}
	q.mu.Lock()
	defer q.mu.Unlock()
	if response := q.waiting[m.ID]; response != nil {
		delete(q.waiting, m.ID)
		response <- m.Keep()
	}
	return q.prefix != "" && strings.HasPrefix(string(m.ID), q.prefix)
}
