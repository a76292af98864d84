// Package hosts reads strings as the hosts that a server could connect to.
// Parsers of URLs disagree, so one string can name several.
package hosts

import (
	"bytes"
	"net/netip"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"golang.org/x/net/idna"
	"golang.org/x/text/unicode/norm"
)

const (
	longestScheme = 64
	longestBare   = 8 << 10 // of a URL with no scheme
)

// A URL is what a string could name.
type URL struct {
	// Hosts are in the form that [Normal] gives. "" stands for a parser that finds none.
	Hosts []string
	// Bare says that there is no scheme, so the string is a URL only to a server that adds one.
	Bare bool
	// Word says that nothing at all marks it as an address, as with "localhost" or "0".
	Word bool
}

// Read returns the hosts that a string could name, and none if it is no URL.
func Read(raw []byte) (u URL) {
	raw = bytes.TrimFunc(raw, func(r rune) bool { return r <= ' ' || unicode.IsSpace(r) || r == '\ufeff' })
	if unquoted := bytes.TrimLeft(raw, `"' `); len(unquoted) < len(raw) {
		raw = bytes.TrimRight(unquoted, `"' `)
	}
	// Running text shows itself by a space before anything that could start an address.
	if at := bytes.IndexAny(raw, " :/"); at >= 0 && raw[at] == ' ' || at < 0 && len(raw) > longestBare {
		return u
	}
	u.read(string(raw[:authorityEnd(raw)]))
	return u
}

// authorityEnd returns a point after which no parser looks for the host.
func authorityEnd(raw []byte) int {
	slash := bytes.IndexByte(raw, '/')
	if slash < 0 {
		return len(raw)
	}
	start := len(raw) - len(bytes.TrimLeft(raw[slash:], "/\\\t\r\n"))
	if end := bytes.IndexByte(raw[start:], '/'); end >= 0 {
		return start + end + 1
	}
	return len(raw)
}

func (u *URL) read(text string) {
	// Browsers, Node and Python drop these wherever they stand.
	browser := strings.Map(func(r rune) rune {
		if r == '\t' || r == '\n' || r == '\r' {
			return -1
		}
		return r
	}, text)
	scheme, rest := cutScheme(browser)
	for slices.Contains([]string{"view-source", "blob", "jar", "filesystem"}, scheme) { // these wrap a URL
		u.add("")
		scheme, rest = cutScheme(rest)
	}
	special := slices.Contains([]string{"http", "https", "ws", "wss", "ftp"}, scheme)
	authority, slashes := strings.CutPrefix(rest, "//")
	switch {
	case special:
		u.authority(strings.TrimLeft(rest, `/\`))
		if !slashes || strings.IndexAny(authority, `/\`) == 0 {
			u.add("")
		}
	case slashes:
		u.Bare = scheme == ""
		u.authority(authority)
	case len(text) <= longestBare:
		u.Bare, u.Word = true, !strings.ContainsAny(text, ".:/\u3002\uff0e\uff61")
		if before, _, _ := strings.Cut(text, "/"); before != "" && !strings.ContainsFunc(before, unicode.IsSpace) {
			u.authority(text)
		}
	}
	if browser != text && len(u.Hosts) > 0 && !u.Bare { // Others refuse the URL, or stop at the line's end.
		u.add("")
		line := text[:strings.IndexAny(text, "\t\r\n")]
		if _, after, ok := strings.Cut(line, "//"); ok {
			u.authority(after)
		}
	}
}

func cutScheme(text string) (scheme, rest string) {
	scheme, rest, found := strings.Cut(text, ":")
	if !found || scheme == "" || len(scheme) > longestScheme ||
		strings.Trim(strings.ToLower(scheme), "abcdefghijklmnopqrstuvwxyz0123456789+-.") != "" {
		return "", text
	}
	return strings.ToLower(scheme), rest
}

// authority adds the hosts of "user@host:port/...", wherever parsers end it and its user.
func (u *URL) authority(text string) {
	previous := -1
	for _, ends := range []string{"/?#", `/?#\`, "/?#; "} {
		end := strings.IndexAny(text, ends)
		if end < 0 {
			end = len(text)
		}
		if end == previous {
			continue
		}
		previous = end
		authority := text[:end]
		u.host(authority[strings.LastIndexByte(authority, '@')+1:])
		if parts := strings.SplitN(authority, "@", 3); len(parts) == 3 {
			u.host(parts[1])
		}
	}
}

func (u *URL) host(text string) {
	if inside, _, ok := strings.Cut(text, "]"); ok && text[0] == '[' {
		text = inside[1:]
	} else {
		text, _, _ = strings.Cut(text, ":")
	}
	if decoded, err := url.PathUnescape(text); err == nil {
		text = decoded
	}
	host := Normal(text)
	u.add(host)
	// What a name cannot hold ends it for some parsers.
	if end := strings.IndexAny(host, "\x00/\\?#@; %'\""); end >= 0 {
		u.add(Normal(host[:end]))
	}
	// Libraries that follow IDNA 2003 make another name of these letters.
	if strings.ContainsAny(text, "ßẞς\u200c\u200d") {
		u.add(Normal(strings.NewReplacer("ß", "ss", "ẞ", "ss", "ς", "σ", "\u200c", "", "\u200d", "").Replace(text)))
	}
	// Some take a number with a leading zero for decimal.
	if decimal, ok := ipv4(strings.TrimSuffix(text, "."), 10); ok {
		u.add(decimal)
	}
}

func (u *URL) add(host string) {
	if !slices.Contains(u.Hosts, host) {
		u.Hosts = append(u.Hosts, host)
	}
}

// Normal returns the one form of a host: lower-case ASCII with no final dot,
// and an IP address as it is usually written.
func Normal(host string) string {
	if strings.Contains(host, ":") {
		if addr, err := netip.ParseAddr(strings.Trim(host, "[]")); err == nil {
			return addr.WithZone("").Unmap().String()
		}
	}
	if strings.ContainsFunc(host, func(r rune) bool { return r > unicode.MaxASCII }) {
		host = toASCII(host)
	}
	host = strings.TrimRight(strings.ToLower(host), ".")
	if addr, ok := ipv4(host, 0); ok {
		return addr
	}
	return host
}

// toASCII encodes an international name. Despite any error, the result is as near as a lenient client would get.
func toASCII(host string) string {
	// One letter at a time, since the library would also decode a label in
	// Punycode, and take xn--example-.com for example.com.
	profile := idna.New(idna.MapForLookup(), idna.StrictDomainName(false))
	var mapped strings.Builder
	for _, r := range host {
		letter, _ := profile.ToUnicode(string(r))
		mapped.WriteString(letter)
	}
	labels := strings.Split(norm.NFC.String(mapped.String()), ".")
	for i, label := range labels {
		const longestLabel = 1 << 8 // Punycode takes quadratic time, and DNS allows less
		if len(label) <= longestLabel && !strings.HasPrefix(label, "xn--") {
			labels[i], _ = idna.Punycode.ToASCII(label)
		}
	}
	return strings.Join(labels, ".")
}

// ipv4 reads an address as inet_aton does: up to four numbers, of which the last fills the bytes that are left.
func ipv4(host string, base int) (string, bool) {
	if host == "" || host[0] < '0' || host[0] > '9' || strings.Count(host, ".") > 3 || strings.ContainsAny(host, "_o") {
		return "", false
	}
	var addr uint64
	parts := strings.Split(host, ".")
	for i, part := range parts {
		bits := 8
		if i == len(parts)-1 {
			bits = 32 - 8*i
		}
		if part == "0x" {
			part = "0"
		}
		n, err := strconv.ParseUint(part, base, bits)
		if err != nil || strings.HasPrefix(part, "0b") {
			return "", false
		}
		addr = addr<<bits | n
	}
	return netip.AddrFrom4([4]byte{byte(addr >> 24), byte(addr >> 16), byte(addr >> 8), byte(addr)}).String(), true
}

// A Set holds hosts, and with "*." in front, all the hosts below a domain.
type Set map[string]bool

// NewSet returns the set of these hosts, as a policy writes them.
func NewSet(hosts []string) Set {
	set := Set{}
	for _, host := range hosts {
		if domain, ok := strings.CutPrefix(host, "*."); ok {
			set["."+Normal(domain)] = true
		} else {
			set[Normal(host)] = true
		}
	}
	return set
}

// Has reports whether a host in normal form is in the set.
func (s Set) Has(host string) bool {
	const longestName = 255
	for i := max(1, len(host)-longestName); i < len(host); i++ {
		if host[i] == '.' && s[host[i:]] {
			return true
		}
	}
	return host != "" && host[0] != '.' && (s[host] || s["*"])
}

// Covers reports whether s has every host that another set has.
func (s Set) Covers(other Set) bool {
	for host := range other {
		if strings.HasPrefix(host, ".") {
			host = "*" + host // a name that only a domain of s can cover
		}
		if !s.Has(host) {
			return false
		}
	}
	return true
}
