package jsontree

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"slices"
	"strconv"
	"strings"
)

// AppendCanonical appends a JSON text that two values share exactly if they
// are equal, whatever their spacing, key order, escapes and number notation.
// Unlike RFC 8785 it keeps every digit, so that large ids stay distinct. A
// missing value appends nothing.
func (v Value) AppendCanonical(dst []byte) []byte {
	switch v.Kind() {
	case String:
		return AppendQuote(dst, v.Bytes())
	case Number:
		return appendNumber(dst, v.Raw())
	case Array:
		dst = append(dst, '[')
		for item := range v.Items() {
			dst = append(item.AppendCanonical(dst), ',')
		}
		return append(bytes.TrimSuffix(dst, []byte(",")), ']')
	case Object:
		type member struct {
			key   []byte
			value Value
		}
		var members []member
		for key, value := range v.Members() {
			members = append(members, member{key.Bytes(), value})
		}
		slices.SortStableFunc(members, func(a, b member) int { return bytes.Compare(a.key, b.key) })
		dst = append(dst, '{')
		for _, m := range members {
			dst = append(m.value.AppendCanonical(append(AppendQuote(dst, m.key), ':')), ',')
		}
		return append(bytes.TrimSuffix(dst, []byte(",")), '}')
	default:
		return append(dst, v.Raw()...)
	}
}

// Digest returns the SHA-256 of v's canonical text, in hex.
func (v Value) Digest() string {
	sum := sha256.Sum256(v.AppendCanonical(nil))
	return hex.EncodeToString(sum[:])
}

// appendNumber writes a number as its significant digits and a power of ten,
// or plainly if it is an integer of ordinary size.
func appendNumber(dst, raw []byte) []byte {
	const mostZeros = 20
	if len(raw) <= mostZeros && skipDigits(raw, 0) == len(raw) {
		return append(dst, raw...)
	}
	number := string(raw)
	mantissa, exponent, scaled := strings.Cut(strings.ToLower(number), "e")
	power, err := strconv.ParseInt(exponent, 10, 32)
	if scaled && err != nil {
		return append(dst, number...)
	}
	mantissa, negative := strings.CutPrefix(mantissa, "-")
	whole, fraction, _ := strings.Cut(mantissa, ".")
	padded := strings.TrimLeft(whole+fraction, "0")
	digits := strings.TrimRight(padded, "0")
	if digits == "" {
		return append(dst, '0')
	}
	power += int64(len(padded) - len(digits) - len(fraction))
	if negative {
		dst = append(dst, '-')
	}
	dst = append(dst, digits...)
	if 0 <= power && power <= mostZeros {
		return append(dst, strings.Repeat("0", int(power))...)
	}
	return strconv.AppendInt(append(dst, 'e'), power, 10)
}
