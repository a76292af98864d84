package listen

import (
	"crypto/rand"
	"crypto/subtle"
	"fmt"
	"net/http"
	"net/netip"
	"net/url"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/seatbelt/seatbelt/redact/weburl"
	"github.com/seatbelt/seatbelt/schema"
	"github.com/seatbelt/seatbelt/schema/store"
)

// TokenVar is the environment variable that may hold the bearer token. No
// server may inherit it.
const TokenVar = "SEATBELT_TOKEN"

// admit checks a request's Host, Origin and token, and answers one that fails.
func (l *listener) admit(w http.ResponseWriter, r *http.Request) bool {
	// DNS rebinding needs a name, so that any address is safe as a Host.
	host := (&url.URL{Host: r.Host}).Hostname()
	if _, err := netip.ParseAddr(host); err != nil && !l.ownName(host) {
		turnAway(w, http.StatusForbidden, "the Host header names another machine; if it is this one, add --allow-host")
		return false
	}
	for _, value := range r.Header["Origin"] {
		if origin, err := url.Parse(value); err != nil || origin.Host != r.Host && !l.ownName(origin.Hostname()) {
			turnAway(w, http.StatusForbidden, "requests from this Origin are not allowed")
			return false
		}
	}
	scheme, token, _ := strings.Cut(r.Header.Get("Authorization"), " ")
	if l.Token != "" && (!strings.EqualFold(scheme, "Bearer") || subtle.ConstantTimeCompare([]byte(strings.TrimSpace(token)), []byte(l.Token)) != 1) {
		w.Header().Set("WWW-Authenticate", `Bearer realm="seatbelt"`)
		turnAway(w, http.StatusUnauthorized, `send the header "Authorization: Bearer TOKEN", with the token whose place seatbelt printed at its start`)
		return false
	}
	return true
}

func (l *listener) ownName(host string) bool {
	return weburl.Loopback(host) || slices.ContainsFunc(l.Hosts, func(own string) bool { return strings.EqualFold(own, host) })
}

// Token returns the bearer token and where it is kept: in the named file, else
// in the environment, else in seatbelt's home. It makes a file that is missing.
func Token(env schema.Env, file string) (token, place string, err error) {
	token, set := env.Lookup(TokenVar)
	switch {
	case file != "":
		place = env.Abs(file)
		token, err = tokenIn(place)
	case set:
		place = "$" + TokenVar
	default:
		place = filepath.Join(env.Home(), "http-token")
		token, err = tokenIn(place)
	}
	if err != nil {
		return "", "", err
	}
	const shortest = 16
	token = strings.TrimSpace(strings.TrimPrefix(token, "\uFEFF"))
	if len(token) < shortest || strings.ContainsFunc(token, func(r rune) bool { return r <= ' ' || r > '~' }) {
		return "", "", fmt.Errorf("the token in %s must be one word of at least %d ASCII characters; mend it, or remove it to have one made", place, shortest)
	}
	return token, place, nil
}

func tokenIn(path string) (string, error) {
	if _, err := os.Stat(path); os.IsNotExist(err) {
		err := store.Update(path, func(old []byte) ([]byte, error) {
			if old != nil { // another process was first
				return old, nil
			}
			return []byte(rand.Text() + "\n"), nil
		})
		if err != nil {
			return "", fmt.Errorf("cannot make a token: %w", err)
		}
	}
	text, err := os.ReadFile(path)
	if err != nil {
		return "", fmt.Errorf("cannot read the token: %w", err)
	}
	if info, err := os.Stat(path); err == nil && runtime.GOOS != "windows" && info.Mode()&0o007 != 0 {
		return "", fmt.Errorf("every user can read the token in %s; make it private with chmod 600", path)
	}
	return string(text), nil
}
