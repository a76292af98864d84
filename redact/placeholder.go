package redact

import (
	"bytes"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/seatbelt/seatbelt/schema/jsontree"
)

// A placeholder is [REDACTED:type] or, in a result, [REDACTED:type:tag].
const placeholderStart = "[REDACTED:"

var (
	placeholders = lazyRegexp(`\[REDACTED:([\w.-]+)(?::[0-9a-f]+)?\]`)
	cutOrHashed  = lazyRegexp(`\[CUT:\d+ bytes:sha256:[0-9a-f]{64}\]$|^sha256:[0-9a-f]{16}$`)
)

func lazyRegexp(expression string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(expression) })
}

// A writer puts placeholders in place of matches.
type writer struct {
	*Redactor
	signer    *signer // nil for placeholders without tags
	dropBlobs bool    // name a blob's secrets in clear, in place of the whole blob
}

func (w writer) rewrite(text []byte, matches []match) (dst []byte) {
	at := 0
	for _, m := range matches {
		dst = w.appendMatch(append(dst, text[at:m.start]...), text, m)
		at = m.end
	}
	return append(dst, text[at:]...)
}

func (w writer) appendMatch(dst, text []byte, m match) []byte {
	switch {
	case m.blob == nil:
		return w.appendPlaceholder(dst, m.kind, text[m.start:m.end])
	case !w.dropBlobs:
		return m.blob.appendEncoded(dst, w.rewrite(m.blob.text, m.blob.matches))
	}
	var named []kind
	eachSecret(m.blob.matches, func(k kind) {
		if !slices.Contains(named, k) {
			named, dst = append(named, k), w.appendPlaceholder(dst, k, nil)
		}
	})
	return dst
}

func (w writer) appendPlaceholder(dst []byte, k kind, secret []byte) []byte {
	dst = append(append(dst, placeholderStart...), w.names[k]...)
	if w.signer != nil {
		dst = w.signer.appendTag(append(dst, ':'), secret)
	}
	return append(dst, ']')
}

// ReplacePlaceholders returns text with something else in place of each placeholder.
func ReplacePlaceholders(text, with string) string {
	if !strings.Contains(text, placeholderStart) {
		return text
	}
	return placeholders().ReplaceAllLiteralString(text, with)
}

// Lossy reports whether v, a leaf of logged arguments, was redacted, cut or
// hashed, so that its real value is unknown.
func Lossy(v jsontree.Value) bool {
	text := v.Bytes()
	return bytes.Contains(text, []byte(placeholderStart)) || Partial(v)
}

// Partial reports whether v, a leaf of logged arguments, was cut or hashed, so
// that it may have held secrets that no placeholder shows.
func Partial(v jsontree.Value) bool {
	text := v.Bytes()
	return bytes.Contains(text, []byte("sha256:")) && cutOrHashed().Match(text[max(0, len(text)-cutNoteRoom):])
}

// StandsFor returns the types that the placeholders at or below v stand for.
func (r *Redactor) StandsFor(v jsontree.Value) (types Set) {
	for inner := range v.All() {
		for _, m := range placeholders().FindAllSubmatch(inner.Bytes(), -1) {
			types |= r.Types([]string{string(m[1])})
		}
	}
	return types
}
