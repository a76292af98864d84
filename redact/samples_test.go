package redact

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	cryptorand "crypto/rand"
	"crypto/x509"
	"encoding/base64"
	"encoding/pem"
	"hash/fnv"
	"math/rand/v2"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/seatbelt/seatbelt/schema"
	"github.com/seatbelt/seatbelt/schema/jsontree"
)

var plain = New(schema.Redact{})

var alphabets = map[string]string{
	"an":  "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789",
	"u":   "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789_-",
	"b":   "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/",
	"l":   "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz",
	"cap": "ABCDEFGHIJKLMNOPQRSTUVWXYZ234567",
	"hex": "0123456789abcdef",
	"p":   "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789!@#$%^&*()-_=+[]{}<>?;:,.",
	"d":   "123456789",
}

var drawn = regexp.MustCompile(`<(an|u|b|l|cap|hex|d|p)(\d+)>`)

// draw fills each <an36> in a template with so many characters of that
// alphabet, so that no key stands in the repository for a scanner to report.
func draw(template string, seed uint64) string {
	h := fnv.New64()
	h.Write([]byte(template))
	rng := rand.New(rand.NewPCG(h.Sum64(), seed))
	return drawn.ReplaceAllStringFunc(template, func(field string) string {
		parts := drawn.FindStringSubmatch(field)
		length, _ := strconv.Atoi(parts[2])
		text := make([]byte, length)
		for i := range text {
			text[i] = alphabets[parts[1]][rng.IntN(len(alphabets[parts[1]]))]
		}
		return string(text)
	})
}

var (
	githubKey   = draw("ghp_<an36>", 0)
	otherKey    = draw("ghp_<an36>", 1)
	signedToken = base64.RawURLEncoding.EncodeToString([]byte(`{"alg":"HS256","typ":"JWT"}`)) + "." +
		base64.RawURLEncoding.EncodeToString([]byte(`{"sub":"1","email":"ann@example.org"}`)) + draw(".<u43>", 0)
)

func must[T ~[]byte | *ecdsa.PrivateKey](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func armored(label string, der []byte) string {
	return strings.TrimSpace(string(pem.EncodeToMemory(&pem.Block{Type: label, Bytes: der})))
}

func ellipticKey() *ecdsa.PrivateKey {
	return must(ecdsa.GenerateKey(elliptic.P384(), cryptorand.Reader))
}

func ellipticDER() []byte { return must(x509.MarshalPKCS8PrivateKey(ellipticKey())) }

func parse(t testing.TB, text string) jsontree.Value {
	t.Helper()
	v, err := jsontree.Parse([]byte(text))
	if err != nil {
		t.Fatalf("%v in %s", err, text)
	}
	return v
}

func quoted(text string) string { return string(jsontree.Quote(text)) }

func encoded(text string) string { return base64.StdEncoding.EncodeToString([]byte(text)) }
