package wire

import (
	"bytes"
	"io"
	"net/http"
	"strings"

	"github.com/mark3labs/mcp-go/mcp"
)

// The media types of MCP over HTTP.
const (
	JSONType   = "application/json"
	StreamType = "text/event-stream"
)

// HasType reports whether an HTTP body is of a media type.
func HasType(h http.Header, want string) bool {
	media, _, _ := strings.Cut(h.Get("Content-Type"), ";")
	return strings.EqualFold(strings.TrimSpace(media), want)
}

// ErrorCode returns the code of a JSON-RPC error, and 0 for any other message.
func (m *Message) ErrorCode() int {
	code, _ := m.Error.Get("code").Float()
	return int(code)
}

// ModernError reports whether m is an error that only a modern server sends.
// A client that gets one must not fall back to initialize.
func (m *Message) ModernError() bool {
	code := m.ErrorCode()
	return code == mcp.HEADER_MISMATCH || code == mcp.MISSING_REQUIRED_CLIENT_CAPABILITY || code == mcp.UNSUPPORTED_PROTOCOL_VERSION
}

// ReadBody reads one message from an HTTP body of the given length, which is -1
// if unknown. It reads little more than MaxSize. Check the result's Fault.
func ReadBody(body io.Reader, length int64, from Side) (*Message, error) {
	const most = MaxSize + int64(len("\r\n")) + 1
	var text []byte
	var err error
	if length < 0 {
		text, err = io.ReadAll(io.LimitReader(body, most))
	} else {
		length = min(length, most)
		text = make([]byte, length, length+1) // with room for the newline
		_, err = io.ReadFull(body, text)
	}
	if err != nil {
		return nil, err
	}
	return Parse(bytes.TrimPrefix(text, []byte("\uFEFF")), from), nil
}
