package remote

import (
	"bytes"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"maps"
	"net"
	"net/http"
	"net/url"
	"strings"
	"sync/atomic"
	"time"

	"github.com/seatbelt/seatbelt/proxy/internal/oauth"
	"github.com/seatbelt/seatbelt/redact/weburl"
	"github.com/seatbelt/seatbelt/schema"
)

// An endpoint is a server's address and credentials, which all its connections share.
type endpoint struct {
	home      *url.URL                // as configured
	url       atomic.Pointer[url.URL] // home, or where a POST to it was redirected
	shown     string
	header    http.Header
	tokens    *oauth.Tokens // nil if header has credentials of its own
	transport *http.Transport
}

func newEndpoint(server schema.Server, env schema.Env) (*endpoint, error) {
	u, err := weburl.Parse(server.URL)
	if err != nil {
		return nil, err
	}
	e := &endpoint{home: u, header: http.Header{"User-Agent": {"seatbelt"}}}
	e.url.Store(u)
	e.shown, _ = weburl.Show(u)
	if password, _ := u.User.Password(); u.User != nil {
		(&http.Request{Header: e.header}).SetBasicAuth(u.User.Username(), password)
	}
	for name, value := range server.Headers {
		e.header.Set(name, strings.TrimSpace(value))
	}
	if e.header["Authorization"] == nil {
		e.tokens = oauth.NewTokens(u, env)
	}
	e.transport = http.DefaultTransport.(*http.Transport).Clone()
	const idleConnections = 512 // one for each call that was recently in flight
	e.transport.MaxIdleConns, e.transport.MaxIdleConnsPerHost = idleConnections, idleConnections
	// Node and uvicorn close an idle connection after five seconds. A call
	// written to one at that moment would be lost, and could not be sent again.
	e.transport.IdleConnTimeout = 4 * time.Second
	// In HTTP/2 every call shares one connection. If that died in silence, as
	// over a laptop's sleep, they would all hang until TCP gave up.
	e.transport.HTTP2 = &http.HTTP2Config{SendPingTimeout: 15 * time.Second}
	return e, nil
}

// A refusal says that the server has not acted on a message.
type refusal struct {
	reason string
	mended bool // whether the cause is gone, so that sending it again may work
}

func (r *refusal) Error() string { return r.reason }

// repeat calls try until it is not refused for a cause that has been mended.
func repeat(try func() error) (err error) {
	const attempts = 4 // enough for a redirect, a stale token and an expired session
	for range attempts {
		err = try()
		if r, ok := errors.AsType[*refusal](err); !ok || !r.mended {
			break
		}
	}
	return err
}

// send makes exactly one HTTP request, to target or else the server's URL. It
// deals with challenges and a POST's redirects, and returns any other response.
func (e *endpoint) send(ctx context.Context, method string, target *url.URL, header http.Header, body []byte) (*http.Response, error) {
	req := (&http.Request{Method: method, URL: target, Header: maps.Clone(e.header), Host: e.header.Get("Host")}).WithContext(ctx)
	if target == nil {
		req.URL = e.url.Load()
	}
	maps.Copy(req.Header, header)
	if body != nil {
		// Without GetBody, net/http cannot send the body a second time.
		req.Body, req.ContentLength = io.NopCloser(bytes.NewReader(body)), int64(len(body))
	}
	var token string
	if e.tokens != nil {
		var err error
		if token, err = e.tokens.Current(ctx); err != nil {
			return nil, &refusal{reason: err.Error()}
		}
		if token != "" {
			req.Header.Set("Authorization", "Bearer "+token)
		}
	}
	resp, err := e.transport.RoundTrip(req) // unlike a Client's, its errors never quote the URL
	if err != nil {
		return nil, explain(err)
	}
	if method == http.MethodPost && target == nil && resp.StatusCode != http.StatusAccepted && !isJSON(resp) && !isStream(resp) {
		e.url.CompareAndSwap(req.URL, e.home) // a redirect may have led to a page that was only there for a while
	}
	switch {
	case method == http.MethodPost && target == nil && redirected(resp) != nil:
		err = e.move(redirected(resp))
	case resp.StatusCode == http.StatusUnauthorized && e.tokens == nil:
		err = &refusal{reason: "it does not accept the credentials that it is configured with (HTTP 401)"}
	case e.tokens != nil && oauth.Challenges(resp):
		err = &refusal{reason: "its access token had run out, and has been renewed", mended: true}
		if failed := e.tokens.Rejected(ctx, token, resp); failed != nil {
			err = &refusal{reason: failed.Error()}
			if token == "" && len(e.header) > 1 { // besides User-Agent
				err = &refusal{reason: "either a key in its headers is wrong, or " + failed.Error()}
			}
		}
	case e.tokens != nil:
		e.tokens.Accepted()
		fallthrough
	default:
		return resp, nil
	}
	_ = resp.Body.Close()
	return nil, err
}

// redirected returns where a response wants its request sent again, or nil.
func redirected(resp *http.Response) *url.URL {
	if resp.StatusCode/100 != 3 || resp.StatusCode == http.StatusSeeOther {
		return nil
	}
	to, _ := resp.Location()
	return to
}

// owns reports whether a URL is in the server's origin. Credentials and
// arguments never go to another.
func (e *endpoint) owns(u *url.URL) bool { return weburl.Origin(u) == weburl.Origin(e.home) }

// move makes later requests go where a POST was redirected, since a call cannot follow by itself.
func (e *endpoint) move(to *url.URL) error {
	if !e.owns(to) {
		return &refusal{reason: fmt.Sprintf("it redirects to another origin, %s; if that is right, change the server's URL", weburl.Origin(to))}
	}
	e.url.Store(to)
	return &refusal{reason: "it has moved to another path", mended: true}
}

// explain tells a failure to connect from one that leaves a request's fate unknown.
func explain(err error) error {
	op, failed := errors.AsType[*net.OpError](err)
	_, untrusted := errors.AsType[*tls.CertificateVerificationError](err)
	record, _ := errors.AsType[tls.RecordHeaderError](err) // it has a Conn only if the server speaks no TLS at all
	if untrusted || record.Conn != nil || failed && (op.Op == "dial" || op.Op == "proxyconnect") {
		return &refusal{reason: "it cannot be reached: " + err.Error()}
	}
	return fmt.Errorf("the connection failed: %w", err)
}
