package oauth

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"net/url"
	"os"
	"slices"
	"strings"

	"github.com/seatbelt/seatbelt/redact/weburl"
	"github.com/seatbelt/seatbelt/schema"
	"github.com/seatbelt/seatbelt/schema/store"
)

// ErrNotSignedIn says that there was no login to end.
var ErrNotSignedIn = errors.New("not signed in")

// Logout removes what is stored about a server, and asks that its token be revoked.
func Logout(ctx context.Context, server schema.Server, env schema.Env) (revoked bool, err error) {
	u, err := weburl.Parse(server.URL)
	if err != nil {
		return false, err
	}
	a := newAccount(u, env)
	if _, err := os.Stat(a.path); os.IsNotExist(err) {
		return false, ErrNotSignedIn
	}
	unlock, err := store.Lock(a.path) // so that a refresh under way cannot bring it back
	if err != nil {
		return false, err
	}
	r, damaged := a.read()
	err = os.Remove(a.path)
	unlock()
	if err == nil && damaged == nil && r.Token == nil {
		err = ErrNotSignedIn
	}
	return err == nil && damaged == nil && a.revoke(ctx, r), err
}

// revoke follows RFC 7009, by which a refresh token takes its access tokens with it.
func (a account) revoke(ctx context.Context, r record) bool {
	h, _ := a.handler(r, "")
	metadata, err := h.GetServerMetadata(ctx)
	if err != nil || metadata.RevocationEndpoint == "" || metadata.Issuer != r.Issuer {
		return false
	}
	form := url.Values{"token": {cmp.Or(r.Token.RefreshToken, r.Token.AccessToken)}, "client_id": {r.ClientID}}
	const inForm = "client_secret_post"
	if r.ClientSecret != "" && (r.AuthMethod == inForm || r.AuthMethod == "" && slices.Contains(metadata.TokenEndpointAuthMethodsSupported, inForm)) {
		form.Set("client_secret", r.ClientSecret)
	}
	req, err := http.NewRequestWithContext(ctx, http.MethodPost, metadata.RevocationEndpoint, strings.NewReader(form.Encode()))
	if err != nil {
		return false
	}
	req.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	if r.ClientSecret != "" && !form.Has("client_secret") {
		req.SetBasicAuth(url.QueryEscape(r.ClientID), url.QueryEscape(r.ClientSecret))
	}
	resp, err := a.client().Do(req)
	if err != nil {
		return false
	}
	defer resp.Body.Close()
	return resp.StatusCode == http.StatusOK
}
