package load

import (
	"bytes"
	"fmt"
	"strings"
	"unicode/utf8"

	"github.com/tailscale/hujson"

	"github.com/seatbelt/seatbelt/schema/jsontree"
)

// parseJSON reads JSON that may have comments and trailing commas.
func (r *report) parseJSON(text []byte) *node {
	// hujson wants a line comment to end in a newline.
	value, err := hujson.Parse(append(text[:len(text):len(text)], '\n'))
	if err != nil {
		r.refuseJSON(err, text)
		return nil
	}
	return r.convertJSON(&value, newLines(text), 0)
}

func (r *report) refuseJSON(err error, text []byte) {
	if value, err := hujson.Parse(append(text[:len(text):len(text)], "\n0"...)); err == nil && value.StartOffset > len(text) {
		return // nothing but comments
	}
	var at node
	_, _ = fmt.Sscanf(err.Error(), "hujson: line %d, column %d:", &at.line, &at.column) // on failure the message has no position
	cause := "check the commas, colons and quotes here"
	switch message := err.Error(); {
	case strings.Contains(message, `invalid literal: "`):
		cause = `this text holds a line break or a stray backslash; write \n and \\`
	case strings.Contains(message, "invalid literal"):
		cause = "text must stand in double quotes"
	case strings.HasSuffix(message, "EOF"):
		cause = "the file ends too early; is a closing bracket or quote missing?"
	case strings.Contains(message, "expecting ','"):
		cause = "a comma or a closing bracket is missing before this"
	}
	r.refuse(&at, "invalid JSON: "+cause)
}

func (r *report) convertJSON(value *hujson.Value, lines *lines, depth int) *node {
	n := new(node)
	n.line, n.column = lines.locate(value.StartOffset)
	if depth > maxDepth {
		r.refuse(n, tooDeep)
		return n
	}
	switch value := value.Value.(type) {
	case *hujson.Object:
		n.kind = jsontree.Object
		for i := range value.Members {
			key := r.convertJSON(&value.Members[i].Name, lines, depth)
			member := r.convertJSON(&value.Members[i].Value, lines, depth+1)
			member.key = key
			n.children = append(n.children, member)
		}
	case *hujson.Array:
		n.kind = jsontree.Array
		for i := range value.Elements {
			n.children = append(n.children, r.convertJSON(&value.Elements[i], lines, depth+1))
		}
	case hujson.Literal:
		n.text = value.String()
		switch value.Kind() {
		case '"':
			n.kind = jsontree.String
		case '0':
			n.kind = jsontree.Number
		case 'n':
			n.kind = jsontree.Null
		default:
			n.kind = jsontree.Bool
		}
	}
	return n
}

// lines turns offsets in a text, asked for in rising order, into lines and columns.
type lines struct {
	text                 []byte
	offset, line, column int
}

func newLines(text []byte) *lines { return &lines{text: text, line: 1, column: 1} }

func (l *lines) locate(offset int) (line, column int) {
	offset = min(offset, len(l.text))
	passed := l.text[l.offset:offset]
	if last := bytes.LastIndexByte(passed, '\n'); last >= 0 {
		l.line, l.column, passed = l.line+bytes.Count(passed, []byte("\n")), 1, passed[last+1:]
	}
	l.offset, l.column = offset, l.column+utf8.RuneCount(passed)
	return l.line, l.column
}
