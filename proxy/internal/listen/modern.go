package listen

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"net/http"
	"strconv"

	"github.com/mark3labs/mcp-go/mcp"

	"github.com/seatbelt/seatbelt/proxy/internal/mirror"
	"github.com/seatbelt/seatbelt/proxy/internal/wire"
	"github.com/seatbelt/seatbelt/schema/jsontree"
)

func (l *listener) postModern(w http.ResponseWriter, r *http.Request, m *wire.Message) {
	if fault := checkModern(r.Header, m); fault != nil {
		l.refuse(w, http.StatusBadRequest, m, fault)
		return
	}
	if m.Cancels() != "" {
		// Its id may be another client's. Closing a stream is what cancels.
		w.WriteHeader(http.StatusAccepted)
		return
	}
	key := modernKey(r, m)
	k, err := l.links.open(key, func() string {
		sum := sha256.Sum256([]byte(l.salt + strconv.Quote(key.client) + key.program))
		return hex.EncodeToString(sum[:8])
	})
	if err != nil {
		l.refuse(w, http.StatusServiceUnavailable, m, invalid(err.Error()))
		return
	}
	defer l.links.release(k)
	if m.Kind == wire.Notification {
		accept(w, k.send(m))
		return
	}
	if fault := mirror.CheckParams(r.Header, m, k.tools.Find(r.Context(), m, k.ask)); fault != nil {
		l.refuse(w, http.StatusBadRequest, m, fault)
		return
	}
	x, fault := k.begin(m, !acceptsStream(r))
	if fault != nil {
		l.refuse(w, http.StatusTooManyRequests, m, fault)
		return
	}
	(&responder{w: w, stream: &x.stream}).respond(r.Context(), 0)
	k.abandon(x)
}

func modernKey(r *http.Request, m *wire.Message) linkKey {
	const longest = 256
	program := m.Meta(mcp.MetaKeyClientInfo).Get("name").Bytes()
	return linkKey{client: r.URL.Query().Get("client"), program: string(program[:min(len(program), longest)])}
}

func checkModern(h http.Header, m *wire.Message) *wire.Fault {
	switch {
	case m.Kind == wire.Response:
		return invalid("a client sends no responses in this protocol version")
	case m.Kind == wire.Notification:
		return nil
	case !m.Modern():
		return lacks(mcp.MetaKeyProtocolVersion)
	}
	if fault := mirror.Check(h, m); fault != nil {
		return fault
	}
	if m.Meta(mcp.MetaKeyClientCapabilities).Kind() != jsontree.Object {
		return lacks(mcp.MetaKeyClientCapabilities)
	}
	if token := m.Meta(progressToken); token.Exists() && token.Kind() != jsontree.Null && wire.ReadID(token) == "" {
		return &wire.Fault{Code: mcp.INVALID_PARAMS, Reason: "its progressToken is neither a string nor an integer below 2^53"}
	}
	return nil
}

func lacks(key string) *wire.Fault {
	return &wire.Fault{Code: mcp.INVALID_PARAMS, Reason: "its _meta lacks " + key}
}

// ask makes a request of the listener's own, and returns the reply or nil.
func (k *link) ask(ctx context.Context, m *wire.Message) *wire.Message {
	x, fault := k.begin(m, true)
	if fault != nil {
		return nil
	}
	defer k.abandon(x)
	for wake := x.attach(0); ; {
		if b := x.next(wake); len(b.messages) > 0 {
			return wire.Parse(b.messages[0], wire.FromServer)
		}
		select {
		case <-wake:
		case <-ctx.Done():
			return nil
		}
	}
}

// abandon cancels an exchange, unless it has been answered.
func (k *link) abandon(x *exchange) {
	if k.take(x.ID) != nil {
		_ = k.send(wire.NewCancel(x.ID)) // a connection that has ended needs no telling
	}
}

// A unique hands out ids that are never used twice, so that not even a late
// message can reach the wrong client. One client that counts upwards keeps its own.
type unique struct{ next, made int64 }

func (u *unique) claim(id wire.ID) wire.ID {
	if n, err := strconv.ParseInt(string(id), 10, 64); err == nil && n >= u.next {
		u.next = n + 1
		return id
	}
	u.made++
	return wire.ID(`"http-` + strconv.FormatInt(u.made, 10) + `"`)
}

// disguise gives x an id and a token that are its alone. The caller holds k.mu.
func (k *link) disguise(x *exchange) {
	if id := k.ids.claim(x.ID); id != x.ID {
		x.ownID, x.ID = x.ID.JSON(), id
	}
	if x.token == "" {
		return
	}
	if token := k.tokens.claim(x.token); token != x.token {
		x.ownToken, x.token = x.token.JSON(), token
	}
}

// restore returns the text of a server's message with the client's own ids in it.
func (x *exchange) restore(m *wire.Message) []byte {
	var edits []jsontree.Edit
	swap := func(v jsontree.Value, seen wire.ID, own []byte) {
		if own != nil && wire.ReadID(v) == seen {
			edits = append(edits, v.Replace(own))
		}
	}
	if m.Kind == wire.Response {
		swap(m.Root.Get("id"), x.ID, x.ownID)
		swap(m.Result.Get("_meta").Get(mcp.MetaKeySubscriptionID), x.ID, x.ownID)
	} else {
		swap(m.Meta(mcp.MetaKeySubscriptionID), x.ID, x.ownID)
		swap(m.Params.Get("requestId"), x.ID, x.ownID)
		swap(m.Params.Get(progressToken), x.token, x.ownToken)
	}
	if edits == nil {
		return m.Keep().Root.Raw()
	}
	return m.Root.AppendEdited(nil, edits...)
}

func (k *link) deliverModern(m *wire.Message) {
	switch m.Kind {
	case wire.Request: // a legacy server's; no modern client may be sent one
		refusal := wire.NewError(m.ID, mcp.METHOD_NOT_FOUND, "seatbelt: this client takes no requests")
		go func() { _ = k.send(refusal) }()
	case wire.Response:
		x := k.take(m.ID)
		if x == nil {
			return
		}
		if x.Method == mcp.MethodToolsList {
			k.tools.Learn(m.Result)
		}
		status := statusOf(m)
		if m.Result.Exists() {
			k.served.Store(true)
		} else if x.Method == mcp.MethodServerDiscover && !m.ModernError() {
			k.undiscovered.Store(true)
			status = http.StatusBadRequest // on which clients fall back to initialize
		}
		x.finish(x.restore(m), status)
	default:
		if m.Method == mcp.MethodNotificationToolsListChanged {
			k.tools.Forget()
		}
		x := k.modernOwner(m)
		if x == nil {
			return
		}
		cancelled := m.Cancels() == x.ID // how a stdio server ends a subscription
		if !x.plain {
			x.push(x.restore(m))
		}
		if cancelled && k.take(x.ID) != nil {
			x.finish(nil, http.StatusOK)
		}
	}
}

// modernOwner returns the exchange that a notification belongs to. One that
// could be any client's has none.
func (k *link) modernOwner(m *wire.Message) *exchange {
	k.mu.Lock()
	defer k.mu.Unlock()
	if id := cmp.Or(wire.ReadID(m.Meta(mcp.MetaKeySubscriptionID)), m.Cancels()); id != "" && m.Cause == "" {
		return k.exchanges[id]
	}
	if m.Cause != "" || m.Method != mcp.MethodNotificationMessage {
		return k.owner(m)
	}
	// Over stdio, a log message does not say which request it is about.
	var only *exchange
	for _, x := range k.exchanges {
		if x.Method == mcp.MethodSubscriptionsListen {
			continue
		}
		if only != nil || !x.wantsLogs {
			return nil
		}
		only = x
	}
	return only
}

// statusOf returns the HTTP status that the specification gives a modern reply.
func statusOf(m *wire.Message) int {
	switch {
	case m.ModernError():
		return http.StatusBadRequest
	case m.ErrorCode() == mcp.METHOD_NOT_FOUND:
		return http.StatusNotFound
	default:
		return http.StatusOK
	}
}
