// Package oauth signs in to remote servers, and keeps and renews their tokens.
//
// [Login] and [Logout] are for a person at a terminal. A proxy uses [Tokens],
// which never opens a browser.
package oauth

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"net/url"
	"path/filepath"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/mark3labs/mcp-go/client/transport"

	"github.com/seatbelt/seatbelt/redact/weburl"
	"github.com/seatbelt/seatbelt/schema"
	"github.com/seatbelt/seatbelt/schema/store"
)

const version = 1

// A record is what is stored about one server.
type record struct {
	Version int `json:"version"`
	// Scopes are those that the last login asked for, and those that the server
	// has demanded since.
	Scopes []string `json:"scopes,omitempty"`

	Resource     string           `json:"resource,omitempty"`
	MetadataURL  string           `json:"resourceMetadata,omitempty"`
	Issuer       string           `json:"issuer,omitempty"`
	ClientID     string           `json:"clientId,omitempty"`
	ClientSecret string           `json:"clientSecret,omitempty"`
	AuthMethod   string           `json:"authMethod,omitempty"`
	Port         int              `json:"port,omitzero"`
	Preset       bool             `json:"preregistered,omitzero"` // the user gave the client's id
	Token        *transport.Token `json:"token,omitempty"`
}

// An account is one server and the file of its record.
type account struct {
	server *url.URL
	path   string
}

// newAccount binds a record to the whole URL, so that a token never goes to
// another server, even on the same host.
func newAccount(server *url.URL, env schema.Env) account {
	sum := sha256.Sum256([]byte(canonical(server) + "?" + server.RawQuery))
	return account{server, filepath.Join(env.Home(), "logins", hex.EncodeToString(sum[:16])+".json")}
}

func canonical(u *url.URL) string {
	return weburl.Origin(u) + strings.TrimSuffix(u.EscapedPath(), "/")
}

// runLogin returns the words that tell a person to sign in to the server.
func (a account) runLogin() string {
	shown, whole := weburl.Show(a.server)
	if whole {
		return `run "seatbelt login ` + shown + `"`
	}
	return `run "seatbelt login URL" with the server's whole URL`
}

func (a account) read() (record, error) {
	data, err := store.Read(a.path)
	if err != nil {
		return record{}, err
	}
	return a.decode(data)
}

func (a account) decode(data []byte) (r record, err error) {
	if data == nil {
		return r, nil
	}
	// The decoder's own error could quote a token.
	switch err := json.Unmarshal(data, &r); {
	case r.Version > version:
		return record{}, fmt.Errorf("%s is from a newer seatbelt; upgrade, or %s", a.path, a.runLogin())
	case err != nil || r.Version != version:
		return record{}, fmt.Errorf("%s is damaged; %s", a.path, a.runLogin())
	}
	return r, nil
}

func (r record) encode() ([]byte, error) {
	r.Version = version
	return json.Marshal(r)
}

// update changes the record while no other process can.
func (a account) update(change func(*record) error) error {
	return store.Update(a.path, func(old []byte) ([]byte, error) {
		r, err := a.decode(old)
		if err == nil {
			err = change(&r)
		}
		if err != nil {
			return nil, err
		}
		return r.encode()
	})
}

// handler returns mcp-go's handler for the record's client. The tokens that it
// obtains go to the returned store.
func (a account) handler(r record, redirectURI string) (*transport.OAuthHandler, transport.TokenStore) {
	tokens := transport.NewMemoryTokenStore()
	h := transport.NewOAuthHandler(transport.OAuthConfig{
		ClientID: r.ClientID, ClientSecret: r.ClientSecret, CredentialsIssuer: r.Issuer, TokenEndpointAuthMethod: r.AuthMethod,
		ProtectedResourceMetadataURL: r.MetadataURL, Scopes: r.Scopes, RedirectURI: redirectURI,
		PKCEEnabled: true, TokenStore: tokens, HTTPClient: a.client(),
	})
	h.SetBaseURL(r.Resource)
	return h, tokens
}
