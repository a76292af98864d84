package oauth

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/seatbelt/seatbelt/redact/weburl"
)

// Challenges reports whether a response asks for a token, or a better one.
func Challenges(resp *http.Response) bool {
	return resp.StatusCode == http.StatusUnauthorized ||
		resp.StatusCode == http.StatusForbidden && readChallenge(resp.Header)["error"] == "insufficient_scope"
}

// readChallenge returns the parameters of WWW-Authenticate by lower-case name.
func readChallenge(h http.Header) map[string]string {
	parameter := regexp.MustCompile(`([\w-]+)\s*=\s*(?:"((?:[^"\\]|\\.)*)"|([^\s,"]+))`)
	escape := regexp.MustCompile(`\\(.)`)
	found := map[string]string{}
	for _, m := range parameter.FindAllStringSubmatch(strings.Join(h.Values("WWW-Authenticate"), ","), -1) {
		found[strings.ToLower(m[1])] = escape.ReplaceAllString(m[2], "$1") + m[3]
	}
	return found
}

func union(scopes ...[]string) []string {
	return slices.Compact(slices.Sorted(slices.Values(slices.Concat(scopes...))))
}

// trusts says why a URL that a server names must not be contacted or opened.
func (a account) trusts(u *url.URL) error {
	local := weburl.Loopback(u.Hostname())
	switch {
	case local && !weburl.Loopback(a.server.Hostname()):
		return errors.New("a remote server may not direct a login to this machine")
	case u.Scheme != "https" && (u.Scheme != "http" || !local):
		return fmt.Errorf("a login needs https, except on this machine, and %s is not", weburl.Origin(u))
	}
	return nil
}

// RoundTrip makes a request, if its URL can be trusted.
func (a account) RoundTrip(req *http.Request) (*http.Response, error) {
	if err := a.trusts(req.URL); err != nil {
		return nil, err
	}
	// While a person signs in, the server may be closing an idle connection.
	fresh := *req
	fresh.Close = true
	return http.DefaultTransport.RoundTrip(&fresh)
}

// client returns the HTTP client for everything that a login involves.
func (a account) client() *http.Client {
	return &http.Client{Transport: a, Timeout: 20 * time.Second, CheckRedirect: func(req *http.Request, via []*http.Request) error {
		const most = 5
		if len(via) > most || via[0].Method != http.MethodGet && weburl.Origin(req.URL) != weburl.Origin(via[0].URL) {
			return http.ErrUseLastResponse // a POST carries credentials
		}
		req.Header.Del("Referer")
		return nil
	}}
}

// discreet returns an error's text without the parts of the server's URL that
// may be secret. net/http and mcp-go quote the URLs that they derive from it.
func (a account) discreet(err error) error {
	text := err.Error()
	if _, whole := weburl.Show(a.server); !whole {
		for _, secret := range []string{a.server.RawQuery, strings.TrimSuffix(a.server.EscapedPath(), "/")} {
			if secret != "" {
				text = strings.ReplaceAll(text, secret, "/...")
			}
		}
	}
	const longest = 500 // it may hold a whole error page
	return errors.New(strings.ToValidUTF8(text[:min(len(text), longest)], ""))
}

// probe returns the server's challenge to a request without a token. It is
// empty if the server guards only some requests.
func (a account) probe(ctx context.Context, headers map[string]string) (map[string]string, error) {
	req, err := http.NewRequestWithContext(ctx, http.MethodPost, a.server.String(), strings.NewReader(`{"jsonrpc":"2.0","id":1,"method":"tools/list"}`))
	if err != nil {
		return nil, err
	}
	for name, value := range headers {
		req.Header.Set(name, value)
	}
	req.Header.Set("Content-Type", "application/json")
	req.Header.Set("Accept", "application/json, text/event-stream")
	resp, err := a.client().Do(req)
	if failed, ok := errors.AsType[*url.Error](err); ok {
		return nil, failed.Err
	}
	defer resp.Body.Close()
	return readChallenge(resp.Header), nil
}

// A resource is a server's description of itself (RFC 9728).
type resource struct {
	ID     string   `json:"resource"`
	Scopes []string `json:"scopes_supported"`
	url    string   // where it was found; "" if the server has none
}

// findResource fetches the server's description. mcp-go's own search leaves out
// the root's well-known path, and does not read the scopes.
func (a account) findResource(ctx context.Context, advertised string) (resource, error) {
	origin := weburl.Origin(a.server)
	wellKnown := origin + "/.well-known/oauth-protected-resource"
	candidates := []string{advertised}
	if advertised == "" {
		candidates = slices.Compact([]string{wellKnown + strings.TrimSuffix(a.server.EscapedPath(), "/"), wellKnown})
	}
	for _, candidate := range candidates {
		r, err := a.fetchResource(ctx, candidate)
		if err != nil {
			return r, fmt.Errorf("cannot read the server's OAuth metadata: %w", err)
		}
		if r.url == "" {
			continue
		}
		// Otherwise a server could have a token made for another, and be handed it.
		id, err := weburl.Parse(r.ID)
		if err != nil || !strings.HasPrefix(canonical(a.server)+"/", canonical(id)+"/") {
			return r, fmt.Errorf("the server's OAuth metadata describes another server, %q", r.ID)
		}
		return r, nil
	}
	// Before 2025-06-18, a server's origin was its authorization server.
	return resource{ID: origin}, nil
}

func (a account) fetchResource(ctx context.Context, location string) (r resource, err error) {
	req, err := http.NewRequestWithContext(ctx, http.MethodGet, location, nil)
	if err != nil {
		return r, err
	}
	req.Header.Set("Accept", "application/json")
	resp, err := a.client().Do(req)
	if err != nil {
		return r, err
	}
	defer resp.Body.Close()
	const largest = 1 << 20
	// Many sites answer any path with a page.
	if resp.StatusCode == http.StatusOK && json.UnmarshalRead(io.LimitReader(resp.Body, largest), &r) == nil {
		r.url = location
	}
	return r, nil
}
