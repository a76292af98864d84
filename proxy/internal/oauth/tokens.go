package oauth

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/mark3labs/mcp-go/client/transport"

	"github.com/seatbelt/seatbelt/schema"
)

const (
	// rereadAfter is how soon a running proxy sees a login or logout.
	rereadAfter = time.Second
	// renewAhead is how long before its expiry a token is replaced.
	renewAhead = 30 * time.Second
)

// Tokens supplies one server's access token. It is safe for concurrent use, and
// shares its file with other processes: a refresh token may work only once.
type Tokens struct {
	account
	// untried is set while a token that replaced a rejected one has not worked
	// yet. If it is rejected too, another would fare no better.
	untried atomic.Bool

	mu     sync.Mutex
	token  *transport.Token // nil without a login
	readAt time.Time
	failed time.Time // when a renewal ahead of time last failed
}

// NewTokens returns the Tokens for a server. It touches nothing.
func NewTokens(server *url.URL, env schema.Env) *Tokens {
	return &Tokens{account: newAccount(server, env)}
}

// Current returns the access token, or "" without a login.
func (t *Tokens) Current(ctx context.Context) (string, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if time.Since(t.readAt) > rereadAfter {
		r, err := t.read()
		if err != nil {
			return "", err
		}
		t.token, t.readAt = r.Token, time.Now()
	}
	if t.token != nil && expiring(t.token) && (t.token.IsExpired() || time.Since(t.failed) > renewAhead) {
		if err := t.renew(ctx, t.token.AccessToken); err != nil {
			if t.token.IsExpired() {
				return "", err
			}
			t.failed = time.Now()
		}
	}
	if t.token == nil {
		return "", nil
	}
	return t.token.AccessToken, nil
}

func expiring(token *transport.Token) bool {
	ahead := min(renewAhead, time.Duration(token.ExpiresIn)*time.Second/2)
	return token.RefreshToken != "" && !token.ExpiresAt.IsZero() && time.Until(token.ExpiresAt) < ahead
}

// Accepted notes a response that was no challenge.
func (t *Tokens) Accepted() { t.untried.Store(false) }

// Rejected takes a response that [Challenges] a token, which may be "". It
// returns nil if there is now another token to try, and otherwise says what a
// person must do.
func (t *Tokens) Rejected(ctx context.Context, token string, resp *http.Response) error {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.readAt = time.Time{}
	need := "it needs a login with more permissions"
	if resp.StatusCode == http.StatusUnauthorized {
		if !t.untried.Load() || token == "" {
			if err := t.renew(ctx, token); err != nil {
				return err
			}
			t.untried.Store(t.token != nil && t.token.AccessToken != token)
		}
		if t.token != nil && t.token.AccessToken != token {
			return nil
		}
		if need = "it needs a login"; token != "" {
			need = "its login has expired or been revoked"
		}
	}
	// The next login asks for these too, so that no server's text need stand in a command.
	if scopes := strings.Fields(readChallenge(resp.Header)["scope"]); len(scopes) > 0 {
		err := t.update(func(r *record) error {
			r.Scopes = union(r.Scopes, scopes)
			return nil
		})
		if err != nil {
			return err
		}
	}
	return fmt.Errorf("%s: %s", need, t.runLogin())
}

// renew replaces a stale access token, unless another process has. If the
// authorization server refuses, the login is over and t.token becomes nil.
func (t *Tokens) renew(ctx context.Context, stale string) error {
	usable := func(r record) bool {
		return r.Token == nil || r.Token.AccessToken != stale || r.Token.RefreshToken == ""
	}
	r, err := t.read()
	if err == nil && !usable(r) {
		err = t.update(func(stored *record) (err error) {
			if !usable(*stored) {
				stored.Token, err = t.refresh(ctx, *stored)
			}
			r = *stored
			return err
		})
	}
	if err == nil {
		t.token = r.Token
	}
	return err
}

func (t *Tokens) refresh(caller context.Context, r record) (*transport.Token, error) {
	// Giving up at once could spend the refresh token and lose its successor.
	const grace = 2 * time.Second
	ctx, cancel := context.WithCancel(context.WithoutCancel(caller))
	defer cancel()
	defer context.AfterFunc(caller, func() { time.AfterFunc(grace, cancel) })()
	h, _ := t.handler(r, "")
	token, err := h.RefreshToken(ctx, r.Token.RefreshToken)
	refusal, _ := errors.AsType[transport.OAuthError](err)
	switch {
	case refusal.ErrorCode == "invalid_grant", refusal.ErrorCode == "invalid_client", refusal.ErrorCode == "unauthorized_client":
		return nil, nil
	case err != nil:
		reason := strings.ReplaceAll(err.Error(), r.Token.RefreshToken, "...")
		return nil, fmt.Errorf("its login could not be renewed (%w); if that lasts, %s", t.discreet(errors.New(reason)), t.runLogin())
	}
	return token, nil
}
