package proxy

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"strings"
	"sync"
	"time"

	"github.com/mark3labs/mcp-go/mcp"

	"github.com/seatbelt/seatbelt/proxy/approval"
	"github.com/seatbelt/seatbelt/proxy/gate"
	"github.com/seatbelt/seatbelt/proxy/internal/wire"
	"github.com/seatbelt/seatbelt/schema/jsontree"
)

// An asker puts seatbelt's questions to the client, unseen by the server.
//
// In the legacy era a question is a request, sent while the call waits. In the
// modern era it is the call's answer, and the client calls again with the
// person's reply and a token.
type asker struct {
	client   wire.Client
	requests requester
	open     context.Context // ends when the client can send no more
	close    context.CancelFunc

	mu        sync.Mutex
	elicits   bool                 // what a legacy client declared
	questions bounded[*question]   // by token
	rounds    bounded[*gate.Round] // by roundKey
	nested    bool                 // the server issues tokens like ours: it is a seatbelt too
}

const (
	tokenPrefix = "seatbelt-"
	answerKey   = "seatbelt-approval"
	tokenLife   = 10 * time.Minute
)

// A question is one that a modern client has been sent.
type question struct {
	key    string
	params []byte
	call   string // the digest of the call that it is about
	sent   time.Time
	// What the call carried of the server's own round, for the retry to carry again.
	state, responses []byte
}

// elicited is a reply to a question.
type elicited struct {
	key    string
	result jsontree.Value
	took   time.Duration
}

func newAsker(client wire.Client) *asker {
	a := &asker{client: client}
	a.open, a.close = context.WithCancel(context.Background())
	return a
}

func elicitsForms(capabilities jsontree.Value) bool {
	elicitation := capabilities.Get("elicitation")
	return elicitation.Kind() == jsontree.Object && (elicitation.Empty() || elicitation.Get("form").Exists())
}

func (a *asker) noteCapabilities(capabilities jsontree.Value) {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.elicits = elicitsForms(capabilities)
}

func (a *asker) hears(m *wire.Message) bool { return a.requests.hears(m) }

// elicitByRequest returns the way to ask a legacy client about a call, or nil.
func (a *asker) elicitByRequest(call wire.ID) approval.Elicit {
	a.mu.Lock()
	defer a.mu.Unlock()
	if !a.elicits {
		return nil
	}
	return func(ctx context.Context, params []byte) (jsontree.Value, time.Duration, error) {
		ctx, cancel := context.WithCancelCause(ctx)
		defer cancel(nil)
		defer context.AfterFunc(a.open, func() { cancel(errors.New("the client has closed the connection")) })()
		start := time.Now()
		result, err := a.requests.ask(ctx, func(m *wire.Message) error {
			m.Cause = call
			a.client.Deliver(m)
			return nil
		}, mcp.MethodElicitationCreate, params)
		return result, time.Since(start), err
	}
}

// elicitByRetry returns the way to ask a modern client about a call, or nil.
// An answer that the request brought counts only for the very same question.
func (req *request) elicitByRetry(key string) (elicit approval.Elicit, answered bool) {
	if answer := req.answer; answer != nil && answer.key == key {
		return func(context.Context, []byte) (jsontree.Value, time.Duration, error) {
			return answer.result, answer.took, nil
		}, true
	}
	if !elicitsForms(req.message.Meta(mcp.MetaKeyClientCapabilities)) {
		return nil, false
	}
	return func(_ context.Context, params []byte) (jsontree.Value, time.Duration, error) {
		req.question = &question{key: key, params: params}
		return jsontree.Value{}, 0, approval.ErrDeferred
	}, false
}

// question returns the response that asks about a call, with a token that is
// good for one retry of the same call.
func (a *asker) question(req *request) *wire.Message {
	q, params := req.question, req.message.Params
	q.call, q.sent = req.call.Digest(), time.Now()
	q.state, q.responses = params.Get("requestState").Raw(), params.Get("inputResponses").Raw()
	token := tokenPrefix + rand.Text()
	a.mu.Lock()
	a.questions.put(token, q)
	if req.call.Earlier != nil {
		a.rounds.put(roundKey(q.call, params.Get("requestState")), req.call.Earlier)
	}
	a.mu.Unlock()
	return wire.NewResult(req.ticket.ID, fmt.Appendf(nil,
		`{"resultType":"input_required","inputRequests":{%q:{"method":%q,"params":%s}},"requestState":%q}`,
		answerKey, mcp.MethodElicitationCreate, q.params, token))
}

// resume takes a request that continues a call. It strips seatbelt's token and
// answer from it, and notes what earlier rounds have settled.
func (a *asker) resume(req *request) {
	a.mu.Lock()
	defer a.mu.Unlock()
	m, digest := req.message, req.call.Digest()
	token := m.Params.Get("requestState").Text()
	q, issued := a.questions.take(token)
	if issued || strings.HasPrefix(token, tokenPrefix) && !a.nested {
		var restored []jsontree.Edit
		m.Keep() // the call and its answer stay in it
		req.message = m.Edit(m.Params.Remove(func(key jsontree.Value) bool { return key.Is("requestState") || key.Is("inputResponses") })...)
		if issued && q.call == digest && time.Since(q.sent) < tokenLife {
			req.answer = &elicited{q.key, m.Params.Get("inputResponses").Get(answerKey), time.Since(q.sent)}
			for key, raw := range map[string][]byte{"requestState": q.state, "inputResponses": q.responses} {
				if raw != nil {
					restored = append(restored, req.message.Params.Set(key, raw))
				}
			}
		}
		req.message = req.message.Edit(restored...)
	}
	req.call.Earlier, _ = a.rounds.take(roundKey(digest, req.message.Params.Get("requestState")))
}

// serverAsks notes that the server has answered a call by asking for input, so
// that the client's next request for it, and only that, is not judged as new.
func (a *asker) serverAsks(care aftercare, state jsontree.Value) {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.nested = a.nested || strings.HasPrefix(state.Text(), tokenPrefix)
	if care.round != nil {
		a.rounds.put(roundKey(care.digest, state), care.round)
	}
}

func roundKey(call string, state jsontree.Value) string { return call + state.Digest() }
