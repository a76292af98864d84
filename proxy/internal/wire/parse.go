package wire

import (
	"bytes"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/mark3labs/mcp-go/mcp"

	"github.com/seatbelt/seatbelt/schema/jsontree"
)

// A Side is the author of a message. A client's messages are held to one
// reading throughout; a server's only in their envelope.
type Side uint8

// The sides.
const (
	FromClient Side = iota
	FromServer
)

// Parse reads one whole message, such as an HTTP body, and takes over its
// bytes. The text may span lines. Check the result's Fault.
func Parse(text []byte, from Side) *Message {
	m := &Message{kept: true}
	text = bytes.TrimRight(text, "\r\n")
	if len(text) > MaxSize {
		m.refuse(outlineOf(text), tooLarge)
		return m
	}
	m.parse(append(text, '\n'), from)
	return m
}

var tooLarge = invalid(fmt.Sprintf("it is larger than %d MiB", MaxSize>>20))

func invalid(reason string) *Fault { return &Fault{mcp.INVALID_REQUEST, reason} }

// parse reads a line that ends in a newline.
func (m *Message) parse(line []byte, from Side) {
	root, err := m.doc.Parse(line, jsontree.Rigor(from == FromClient))
	if err != nil {
		m.refuse(outlineOf(line), &Fault{mcp.PARSE_ERROR, "it has " + err.Error()})
		if m.Kind == Unknown {
			m.line = line // no message at all: perhaps a server's banner
			m.Root = jsontree.Value{}
		}
		return
	}
	// Some SDKs end a line at a carriage return, and would find a second
	// message inside this one. In valid JSON, line breaks are only spacing.
	if text := line[:len(line)-1]; bytes.IndexByte(text, '\r') >= 0 || bytes.IndexByte(text, '\n') >= 0 {
		m.parse(append(slices.DeleteFunc(text, func(c byte) bool { return c == '\r' || c == '\n' }), '\n'), from)
		return
	}
	m.line = line
	m.Fault = m.readEnvelope(root)
	if m.Fault == nil && from == FromClient {
		m.Fault = m.checkParams()
	}
}

// refuse fills m in from the outline of a text that cannot be read.
func (m *Message) refuse(o *outline, fault *Fault) {
	root, _ := m.doc.Parse(o.text, jsontree.Lenient)
	_ = m.readEnvelope(root) // the first fault is the one to report
	m.line, m.Fault = o.text, fault
}

var envelopeKeys = []string{"jsonrpc", "id", "method", "params", "result", "error"}

func (m *Message) readEnvelope(root jsontree.Value) (fault *Fault) {
	var version, id, method jsontree.Value
	m.Root = root
	fields := [...]*jsontree.Value{&version, &id, &method, &m.Params, &m.Result, &m.Error}
	for key, value := range root.Members() {
		i, exact := findKey(envelopeKeys, key.Bytes())
		switch {
		case !exact:
			fault = invalid("a key of the envelope has a NUL or the wrong letter case")
		case i < 0:
		case fields[i].Exists():
			fault = invalid("the envelope has " + envelopeKeys[i] + " twice")
		default:
			*fields[i] = value
		}
	}
	m.ID, m.Method = ReadID(id), mcp.MethodToolsCall // nearly always, and then no copy is needed
	if !method.Is(string(m.Method)) {
		m.Method = mcp.MCPMethod(method.Text())
	}
	answers := m.Result.Exists() || m.Error.Exists()
	switch {
	case method.Exists() && id.Exists():
		m.Kind = Request
	case method.Exists():
		m.Kind = Notification
	case answers:
		m.Kind = Response
	}
	switch {
	case fault != nil:
		return fault
	case root.Kind() == jsontree.Array:
		return invalid("it is a batch; send each message on its own")
	case !version.Is(mcp.JSONRPC_VERSION):
		return invalid(`it lacks "jsonrpc":"2.0"`)
	case method.Exists() == answers, m.Result.Exists() && m.Error.Exists():
		return invalid("it must have exactly one of method, result and error")
	case method.Exists() && !plainName(method):
		return invalid("its method is not a plain string")
	case m.ID == "" && (m.Kind == Request || m.Result.Exists()):
		return invalid("its id is neither a string nor an integer below 2^53")
	}
	return nil
}

// paramsKeys are the members of params that a verdict or a route rests on.
var paramsKeys = []string{"name", "arguments", "uri", "_meta", "task", "taskId", "requestId", "requestState", "inputResponses"}

func (m *Message) checkParams() *Fault {
	for key := range m.Params.Members() {
		if _, exact := findKey(paramsKeys, key.Bytes()); !exact {
			return invalid("a key of params has a NUL or the wrong letter case")
		}
	}
	subject, call := m.Subject()
	if !call {
		// A server that folds case or trims would run a call that was never judged.
		for _, judged := range calls {
			if strings.EqualFold(strings.TrimSpace(string(m.Method)), string(judged)) {
				return invalid("its method is a misspelling of " + string(judged))
			}
		}
		return nil
	}
	if m.Kind != Request {
		return invalid(string(m.Method) + " needs an id")
	}
	if !plainName(subject) {
		return &Fault{mcp.INVALID_PARAMS, "its name or uri is not a plain string"}
	}
	switch m.Params.Get("arguments").Kind() {
	case jsontree.Object, jsontree.Null, jsontree.Missing:
		return nil
	default:
		return &Fault{mcp.INVALID_PARAMS, "its arguments are not an object"}
	}
}

var calls = []mcp.MCPMethod{mcp.MethodToolsCall, mcp.MethodPromptsGet, mcp.MethodResourcesRead}

// Subject reports whether m calls a tool, gets a prompt or reads a resource,
// and returns the name or URI.
func (m *Message) Subject() (name jsontree.Value, call bool) {
	if m.Method == mcp.MethodResourcesRead {
		return m.Params.Get("uri"), true
	}
	if slices.Contains(calls, m.Method) {
		return m.Params.Get("name"), true
	}
	return jsontree.Value{}, false
}

// findKey returns key's index in known, or -1. It is not exact if some parser
// would take key for another: Go's folds case, and C's stop at a NUL.
func findKey(known []string, key []byte) (i int, exact bool) {
	for i, k := range known {
		if string(key) == k {
			return i, true
		}
	}
	variant := slices.ContainsFunc(known, func(k string) bool { return strings.EqualFold(k, string(key)) })
	return -1, !variant && bytes.IndexByte(key, 0) < 0
}

func plainName(v jsontree.Value) bool {
	return v.Kind() == jsontree.String && bytes.IndexByte(v.Bytes(), 0) < 0 && !mangled(v)
}

// mangled reports whether a string held a lone surrogate, which parsers decode differently.
func mangled(v jsontree.Value) bool {
	const replacement = string(utf8.RuneError)
	text, raw := v.Bytes(), v.Raw()
	return len(text)+len(`""`) != len(raw) && bytes.Count(text, []byte(replacement)) > bytes.Count(raw, []byte(replacement))
}
