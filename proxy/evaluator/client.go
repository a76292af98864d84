package evaluator

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptrace"
	"net/url"
	"strings"
	"sync/atomic"
	"time"

	"golang.org/x/net/http/httpguts"

	"github.com/seatbelt/seatbelt/schema"
)

// ErrUnreachable marks the failures that failMode covers. Any other error from
// [Client.Evaluate] is a refusal, which an agent could have provoked, and so always blocks.
var ErrUnreachable = errors.New("cannot be reached")

// maxReply is the size in bytes of the largest reply.
const maxReply = 1 << 20

// A Client talks to one evaluator. It is safe for concurrent use.
type Client struct {
	config    schema.Evaluator
	transport *http.Transport // unlike an http.Client, it follows no redirect
}

// New returns a client for config, which may name no evaluator. It opens no connection.
func New(config schema.Evaluator) *Client {
	transport := http.DefaultTransport.(*http.Transport).Clone()
	transport.MaxIdleConnsPerHost = transport.MaxIdleConns
	return &Client{config, transport}
}

// Name returns the evaluator's name as people write it.
func (c *Client) Name() string {
	if c.config.Kind == schema.OPA {
		return "OPA"
	}
	return "SafeNode"
}

// URL returns where bodies are sent, or "" if no evaluator is set.
func (c *Client) URL() string {
	if c.config.Kind == schema.SafeNode {
		return strings.TrimRight(c.config.BaseURL, "/") + "/api/v1/evaluate"
	}
	if c.config.Kind == schema.OPA {
		return c.config.BaseURL
	}
	return ""
}

// Evaluate sends a body once: evaluations are metered, so it never retries.
// An error's text continues a sentence that starts with the evaluator's name.
// It says nothing of the evaluator if ctx has ended.
func (c *Client) Evaluate(ctx context.Context, body []byte, timeout time.Duration) (Reply, error) {
	limited, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	var connected atomic.Bool
	trace := &httptrace.ClientTrace{GotConn: func(httptrace.GotConnInfo) { connected.Store(true) }}
	request, err := c.newRequest(httptrace.WithClientTrace(limited, trace), body)
	if err != nil {
		return Reply{}, err
	}
	response, err := c.transport.RoundTrip(request)
	var text []byte
	if err == nil {
		defer response.Body.Close()
		text, err = io.ReadAll(io.LimitReader(response.Body, maxReply+1))
	}
	switch {
	case response != nil && response.StatusCode/100 != 2:
		return Reply{}, statusError(response, text)
	case err == nil && len(text) > maxReply:
		return Reply{}, fmt.Errorf("sent a reply of more than %d MiB", maxReply>>20)
	case err == nil:
		return c.readReply(text)
	case len(body) > safeNodeBodyLimit && connected.Load():
		// An agent can provoke this: a service that refuses a large body may hang
		// up before its status can be read, or take too long over it.
		return Reply{}, fmt.Errorf("did not take a request of %d KiB, which may be too large for it", len(body)>>10)
	case limited.Err() != nil:
		return Reply{}, fmt.Errorf("%w: no answer within %s (timeoutMs)", ErrUnreachable, timeout)
	}
	return Reply{}, fmt.Errorf("%w: %w", ErrUnreachable, err)
}

const safeNodeBodyLimit = 256 << 10

func (c *Client) newRequest(ctx context.Context, body []byte) (*http.Request, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, c.URL(), bytes.NewReader(body))
	if invalid, ok := errors.AsType[*url.Error](err); ok {
		return nil, fmt.Errorf("has an unusable baseUrl: %w", invalid.Err)
	}
	if err != nil {
		return nil, err
	}
	request.Header.Set("Content-Type", "application/json")
	request.Header.Set("Accept", "application/json")
	request.Header.Set("User-Agent", "seatbelt")
	switch key, user := c.config.APIKey, request.URL.User; {
	case !httpguts.ValidHeaderFieldValue(key):
		return nil, errors.New("cannot be asked: its API key holds a line break or control character")
	case key != "":
		request.Header.Set("Authorization", "Bearer "+key)
	case c.config.Kind == schema.SafeNode:
		return nil, errors.New("needs an API key: set SAFENODE_API_KEY, or apiKeyFile in the policy")
	case user != nil:
		password, _ := user.Password()
		request.SetBasicAuth(user.Username(), password)
	}
	return request, nil
}
