package paths

import (
	"bytes"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
)

// RunningText reports whether a long JSON string, given with its quotes and
// escapes, is sure to have no reading. It decodes only the end, which is where
// [tooLong] looks, and so saves most of the time that a large write would take.
func RunningText(raw []byte) bool {
	const headSize, tailSize = 256, 16 << 10
	if onWindows || len(raw) < 2*tailSize {
		return false
	}
	// Only a file: URI, a list or a NUL can make a server ignore the end.
	head := bytes.ToLower(raw[:headSize])
	start := bytes.TrimLeft(head, ` "'\fnrt`)
	if len(start) < headSize/2 || start[0] == '[' || start[0] > '~' ||
		bytes.Contains(head, []byte("file:")) || bytes.Contains(head, []byte(`\u`)) || bytes.Contains(raw, []byte(`\u0000`)) {
		return false
	}
	_, rest, found := bytes.Cut(raw[len(raw)-tailSize:], []byte(" ")) // no escape holds a space
	if !found {
		return false
	}
	decoded, _ := jsontext.AppendUnquote(nil, append([]byte(`"`), rest...)) // a lone surrogate is decoded all the same
	tail := string(decoded)
	return tooLong(tail) && tooLong(strings.TrimRightFunc(tail, isSpace)) && tooLong(strings.TrimRightFunc(tail, isSpaceOrQuote))
}
