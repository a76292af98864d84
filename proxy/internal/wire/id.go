package wire

import (
	"crypto/rand"
	"strconv"

	"github.com/seatbelt/seatbelt/schema/jsontree"
)

// An ID names a request. It is canonical JSON text, so that two spellings of
// one id are equal. The empty ID is no id.
type ID string

// NewID returns an id that no peer can guess or collide with.
func NewID() ID { return ID(`"seatbelt-` + rand.Text() + `"`) }

// ReadID reads an id, or a progress token. It returns "" unless v is a string
// or integer that every SDK reads alike.
func ReadID(v jsontree.Value) ID {
	const largestExact = 1<<53 - 1 // JavaScript and go-sdk hold ids as floats
	switch v.Kind() {
	case jsontree.String:
		if !mangled(v) {
			return ID(v.AppendCanonical(nil))
		}
	case jsontree.Number:
		var buf [24]byte
		id := string(v.AppendCanonical(buf[:0]))
		if n, err := strconv.ParseInt(id, 10, 64); err == nil && -largestExact <= n && n <= largestExact {
			return ID(id)
		}
	}
	return ""
}

// JSON returns the id as JSON text: null if it is empty.
func (id ID) JSON() []byte {
	if id == "" {
		return []byte("null")
	}
	return []byte(id)
}
