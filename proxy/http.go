package proxy

import (
	"context"

	"github.com/seatbelt/seatbelt/proxy/internal/listen"
	"github.com/seatbelt/seatbelt/proxy/internal/oauth"
	"github.com/seatbelt/seatbelt/redact/weburl"
	"github.com/seatbelt/seatbelt/schema"
)

// ListenOptions say where and whom a proxy serves over HTTP.
type ListenOptions = listen.Options

// ListenToken returns the bearer token for HTTP clients, and where it is kept.
// File may be "".
func ListenToken(env schema.Env, file string) (token, place string, err error) {
	return listen.Token(env, file)
}

// ShowURL checks a server's URL, and returns as much of it as is safe to print.
func ShowURL(text string) (string, error) {
	u, err := weburl.Parse(text)
	if err != nil {
		return "", err
	}
	shown, _ := weburl.Show(u)
	return shown, nil
}

// LoginOptions are a person's choices for a login.
type LoginOptions = oauth.Options

// Login signs in to a remote server with OAuth.
func Login(ctx context.Context, server schema.Server, env schema.Env, o LoginOptions) error {
	return oauth.Login(ctx, server, env, o)
}

// ErrNotSignedIn is what [Logout] returns when there is no login.
var ErrNotSignedIn = oauth.ErrNotSignedIn

// Logout forgets a remote server's login, and reports whether its token was revoked too.
func Logout(ctx context.Context, server schema.Server, env schema.Env) (revoked bool, err error) {
	return oauth.Logout(ctx, server, env)
}
