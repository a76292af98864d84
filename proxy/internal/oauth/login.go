package oauth

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/mark3labs/mcp-go/client/transport"

	"github.com/seatbelt/seatbelt/redact/weburl"
	"github.com/seatbelt/seatbelt/schema"
	"github.com/seatbelt/seatbelt/schema/store"
)

// loginTimeout is how long a person has to sign in.
const loginTimeout = 10 * time.Minute

// Options are a person's choices for a login.
type Options struct {
	// ClientID, with any secret, names a client that is already registered.
	// Without one, the last login's is kept or a new one is registered.
	ClientID, ClientSecret string
	Port                   int      // for the redirect to 127.0.0.1; 0 for any
	Scopes                 []string // in place of those that the server asks for
	// Visit gets the person to a page, whose URL has been checked.
	Visit func(page string, scopes []string)
}

// Login signs in to a server with the authorization code flow, and stores the token.
func Login(ctx context.Context, server schema.Server, env schema.Env, o Options) error {
	u, err := weburl.Parse(server.URL)
	if err != nil {
		return err
	}
	a := newAccount(u, env)
	ctx, cancel := context.WithTimeout(ctx, loginTimeout)
	defer cancel()
	r, err := a.plan(ctx, server.Headers, o)
	if err == nil {
		r, err = a.authorize(ctx, r, o.Visit)
	}
	if err != nil {
		return a.discreet(err)
	}
	return store.Update(a.path, func([]byte) ([]byte, error) { return r.encode() })
}

// plan finds out whom to ask, for what, and as which client.
func (a account) plan(ctx context.Context, headers map[string]string, o Options) (record, error) {
	for name := range headers {
		if strings.EqualFold(name, "Authorization") {
			return record{}, errors.New("this server has an Authorization header, which is used in place of a login; remove it first")
		}
	}
	challenge, err := a.probe(ctx, headers)
	if err != nil {
		return record{}, fmt.Errorf("cannot reach the server: %w", err)
	}
	found, err := a.findResource(ctx, challenge["resource_metadata"])
	if err != nil {
		return record{}, err
	}
	old, _ := a.read() // a damaged record is replaced
	r := record{Resource: found.ID, MetadataURL: found.url, Port: o.Port}
	switch {
	case o.ClientID != "":
		r.Preset, r.ClientID, r.ClientSecret = true, o.ClientID, o.ClientSecret
	case old.Preset:
		r.Preset, r.ClientID, r.ClientSecret, r.Issuer, r.Port = true, old.ClientID, old.ClientSecret, old.Issuer, cmp.Or(o.Port, old.Port)
	}
	if r.Scopes = o.Scopes; len(r.Scopes) == 0 {
		r.Scopes = union(old.Scopes, strings.Fields(challenge["scope"]))
	}
	if len(r.Scopes) == 0 {
		r.Scopes = found.Scopes
	}
	h, _ := a.handler(r, "")
	metadata, err := h.GetServerMetadata(ctx)
	switch {
	case err != nil:
		return r, err
	case r.Issuer != "" && r.Issuer != metadata.Issuer:
		return r, fmt.Errorf("the server now uses the authorization server %s; give --client-id for that one, or log out first", metadata.Issuer)
	case found.url != "" && !slices.Contains(metadata.CodeChallengeMethodsSupported, "S256"):
		return r, fmt.Errorf("the authorization server %s does not say that it supports PKCE, without which a login can be stolen", metadata.Issuer)
	case r.ClientID == "" && metadata.RegistrationEndpoint == "":
		return r, fmt.Errorf("%s does not register clients by itself; register one there, and give --client-id", metadata.Issuer)
	}
	// Some servers give a refresh token only for this scope. Asked for alone, it would replace the default ones.
	const offline = "offline_access"
	if r.Scopes = slices.DeleteFunc(r.Scopes, func(s string) bool { return s == offline }); len(r.Scopes) > 0 && slices.Contains(metadata.ScopesSupported, offline) {
		r.Scopes = append(r.Scopes, offline)
	}
	return r, nil
}

// authorize takes the person through the flow, and fills in the client and token.
func (a account) authorize(ctx context.Context, r record, visit func(string, []string)) (record, error) {
	socket, err := net.Listen("tcp", net.JoinHostPort("127.0.0.1", strconv.Itoa(r.Port)))
	if err != nil {
		return r, fmt.Errorf("cannot wait for the browser: %w", err)
	}
	defer socket.Close()
	h, tokens := a.handler(r, "http://"+socket.Addr().String()+callbackPath)
	if r.ClientID == "" {
		if err := h.RegisterClient(ctx, "Seatbelt"); err != nil && r.MetadataURL == "" {
			return r, errors.New("the server has no OAuth metadata and registers no clients; it may need no login, a key in a header, or --client-id")
		} else if err != nil {
			return r, fmt.Errorf("cannot register as a client; register one by hand, and give --client-id (%w)", err)
		}
	}
	verifier, err := transport.GenerateCodeVerifier()
	if err != nil {
		return r, err
	}
	state := rand.Text()
	page, err := h.GetAuthorizationURL(ctx, state, transport.GenerateCodeChallenge(verifier))
	if err != nil {
		return r, err
	}
	if page, err = a.checkPage(page); err != nil {
		return r, err
	}
	visit(page, r.Scopes)
	err = awaitCallback(ctx, socket, state, func(query url.Values) error { return h.ProcessAuthorizationCallback(ctx, query, verifier) })
	if err != nil {
		return r, err
	}
	r.Issuer, r.ClientID, r.ClientSecret, r.AuthMethod = h.GetCredentialsIssuer(), h.GetClientID(), h.GetClientSecret(), h.GetTokenEndpointAuthMethod()
	if r.Token, err = tokens.GetToken(ctx); err == nil && r.Token.AccessToken == "" {
		err = errors.New("the authorization server sent no access token")
	}
	return r, err
}

// checkPage vets the authorization URL, which is the server's text, and returns
// it with nothing left in it that a terminal or an opener could act on.
func (a account) checkPage(page string) (string, error) {
	// mcp-go adds its query with a "?", even to an endpoint that has one.
	if first, last := strings.Index(page, "?"), strings.LastIndex(page, "?"); first != last {
		page = page[:last] + "&" + page[last+1:]
	}
	u, err := url.Parse(page)
	if err != nil || u.User != nil || u.Fragment != "" || u.Hostname() == "" ||
		strings.ContainsFunc(page, func(r rune) bool { return r <= ' ' || r > '~' || strings.ContainsRune("\"'`<>\\^|$(){};", r) }) {
		return "", errors.New("the authorization server's sign-in page has no plain web address")
	}
	return page, a.trusts(u)
}

const callbackPath = "/callback"

// awaitCallback serves the redirect until one with the right state arrives, and
// returns what finish makes of that. Any other request changes nothing.
func awaitCallback(ctx context.Context, socket net.Listener, state string, finish func(url.Values) error) error {
	outcome := make(chan error, 1)
	var once sync.Once
	server := &http.Server{ReadTimeout: time.Minute, Handler: http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		status, text := http.StatusBadRequest, "This is not the login that seatbelt is waiting for."
		if r.URL.Path == callbackPath && r.URL.Query().Get("state") == state {
			once.Do(func() {
				err := finish(r.URL.Query())
				if text = "The login failed. The terminal says why."; err == nil {
					status, text = http.StatusOK, "Seatbelt is signed in. You can close this page."
				}
				outcome <- err
			})
		}
		w.Header().Set("Content-Type", "text/plain; charset=utf-8")
		w.WriteHeader(status)
		_, _ = io.WriteString(w, text+"\n")
	})}
	go func() { _ = server.Serve(socket) }() // it ends at Shutdown
	defer func() {
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), time.Second)
		defer cancel()
		_ = server.Shutdown(ctx) // a browser may hold a spare connection open
	}()
	select {
	case err := <-outcome:
		return err
	case <-ctx.Done():
		return errors.New("nobody signed in; try again")
	}
}
