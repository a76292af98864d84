// Package weburl reads, compares and shows the URLs of remote servers, any part
// of which but the origin may be a secret.
package weburl

import (
	"errors"
	"net/netip"
	"net/url"
	"slices"
	"strings"
)

// Parse reads an http or https URL. An error never quotes it.
func Parse(text string) (*url.URL, error) {
	u, err := url.Parse(strings.TrimSpace(text))
	if err != nil || u.Hostname() == "" || u.Scheme != "http" && u.Scheme != "https" {
		return nil, errors.New("the server's URL is not of the form https://HOST/PATH or http://HOST/PATH")
	}
	u.Fragment, u.RawFragment = "", ""
	return u, nil
}

// Origin returns the scheme, host and port in one spelling.
func Origin(u *url.URL) string {
	usual := ":80"
	if u.Scheme == "https" {
		usual = ":443"
	}
	return u.Scheme + "://" + strings.TrimSuffix(strings.ToLower(u.Host), usual)
}

// commonSegments are path segments that are known not to be secrets.
var commonSegments = []string{"", "mcp", "sse", "api", "v1", "v2", "http", "stream", "server"}

// Show returns as much of u as is safe to print, and whether that is all of it.
func Show(u *url.URL) (text string, whole bool) {
	text, whole = Origin(u), u.User == nil && u.RawQuery == ""
	for _, segment := range strings.Split(u.EscapedPath(), "/")[1:] {
		if !slices.Contains(commonSegments, segment) {
			return text + "/...", false
		}
		text += "/" + segment
	}
	return text, whole
}

// Loopback reports whether a host, without its port, is this machine.
func Loopback(host string) bool {
	addr, err := netip.ParseAddr(host)
	return err == nil && addr.IsLoopback() || strings.EqualFold(host, "localhost")
}

// IsHeaderName reports whether HTTP allows a header to have this name.
func IsHeaderName(name string) bool {
	return name != "" && !strings.ContainsFunc(name, func(r rune) bool {
		return r <= ' ' || r > '~' || strings.ContainsRune(`"(),/:;<=>?@[\]{}`, r)
	})
}
