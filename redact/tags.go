package redact

import (
	"bytes"
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"path/filepath"
	"slices"
	"sync"

	"github.com/go-json-experiment/json"

	"github.com/seatbelt/seatbelt/schema/jsontree"
	"github.com/seatbelt/seatbelt/schema/store"
)

// A tag is, in hex, a keyed digest of the secret and then a seal, which is a
// keyed digest of that digest. So a tag can be checked without the secret.
const (
	digestSize = 6
	sealSize   = 4
	tagLength  = 2 * (digestSize + sealSize)
)

type tag [digestSize + sealSize]byte

// publicSeal seals the tags of a proxy that cannot have the user's key, so that
// every other proxy still knows them.
const publicSeal = "seatbelt has no key"

// keyFile is the stored form of the user's key.
type keyFile struct {
	Version int    `json:"version"`
	Key     string `json:"key"`
}

const keyVersion = 1

// Tags makes and recognises the tags of one user's placeholders. It is safe for
// concurrent use.
type Tags struct {
	path  string
	spare func() string // keys the digests while the user's key cannot be had

	mu   sync.Mutex
	used []string // every key that has sealed a tag here, in case its file is lost
}

// NewTags returns the Tags whose key is in seatbelt's home. The key is made
// when the first tag is.
func NewTags(home string) *Tags {
	return &Tags{path: filepath.Join(home, "redaction-key.json"), spare: sync.OnceValue(rand.Text)}
}

// Carried reports whether v holds a placeholder that one of the user's proxies
// made, also inside base64. If the key cannot be read, any tagged placeholder
// counts, and the error says why. Carried never writes.
func (t *Tags) Carried(v jsontree.Value) (bool, error) {
	tags := new(Redactor).Find(v, 0).tags
	if len(tags) == 0 {
		return false, nil
	}
	stored, err := t.readKey()
	t.mu.Lock()
	keys := append(slices.Clone(t.used), publicSeal)
	t.mu.Unlock()
	if stored != "" {
		keys = append(keys, stored)
	}
	for _, key := range keys {
		if slices.ContainsFunc(tags, func(g tag) bool { return bytes.Equal(g[digestSize:], seal(key, g[:digestSize])) }) {
			return true, nil
		}
	}
	return err != nil, err
}

// readKey returns "" if no key has been made.
func (t *Tags) readKey() (string, error) {
	data, err := store.Read(t.path)
	if err != nil || data == nil {
		return "", err
	}
	var file keyFile
	err = json.Unmarshal(data, &file)
	switch {
	case file.Version > keyVersion:
		return "", fmt.Errorf("%s was written by a newer seatbelt; upgrade, or delete the file to get a new key", t.path)
	case err != nil || file.Key == "":
		return "", fmt.Errorf("%s is damaged; delete it to get a new key", t.path)
	}
	return file.Key, nil
}

// signer reads the key anew each time, so that all proxies follow a replaced one.
func (t *Tags) signer() *signer {
	key, err := t.readKey()
	if key == "" && err == nil && store.Update(t.path, keepOrMakeKey) == nil {
		key, _ = t.readKey() // Carried reports the error
	}
	if key == "" {
		return &signer{t.spare(), publicSeal}
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	if !slices.Contains(t.used, key) {
		t.used = append(t.used, key)
	}
	return &signer{key, key}
}

func keepOrMakeKey(old []byte) ([]byte, error) {
	if old != nil {
		return old, nil
	}
	return json.Marshal(keyFile{keyVersion, rand.Text()})
}

type signer struct{ digestKey, sealKey string }

func (s *signer) appendTag(dst, secret []byte) []byte {
	digest := keyed(s.digestKey, "digest", secret)[:digestSize]
	return hex.AppendEncode(hex.AppendEncode(dst, digest), seal(s.sealKey, digest))
}

func seal(key string, digest []byte) []byte { return keyed(key, "seal", digest)[:sealSize] }

func keyed(key, purpose string, data []byte) []byte {
	mac := hmac.New(sha256.New, []byte(purpose+key))
	mac.Write(data)
	return mac.Sum(nil)
}

// noteTag records the tag that ends at end, if one does. It asks little of the
// text around the tag, which may have been escaped for a URL, a shell or HTML.
func (s *scanner) noteTag(end int) {
	const longestType = 100
	start := end - tagLength
	if start < 0 || !only(s.text[start:end], hexDigit) || !bytes.Contains(s.text[max(0, start-longestType):start], []byte("REDACTED")) {
		return
	}
	var g tag
	_, _ = hex.Decode(g[:], s.text[start:end]) // checked above
	s.tags = append(s.tags, g)
}
