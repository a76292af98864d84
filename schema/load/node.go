package load

import (
	"github.com/go-json-experiment/json/jsontext"

	"github.com/seatbelt/seatbelt/schema/jsontree"
)

// maxDepth is how deeply a file's lists and maps may nest.
const maxDepth = 64

// A node is a value in a user's file, whatever the file's format. A nil node is
// an absent one, and the methods that read a node accept it.
type node struct {
	kind         jsontree.Kind
	line, column int
	text         string  // a string's content, or another scalar as it was typed
	key          *node   // if this is a member of a map
	children     []*node // a list's items or a map's members, in order
	bare         bool    // a YAML scalar without quotes
	block        bool    // a YAML scalar after | or >
	pruned       bool    // a part of it was invalid and is gone, so say no more about it
}

func (n *node) is(kind jsontree.Kind) bool { return n != nil && n.kind == kind }

// get returns a map's member. A null one counts as absent.
func (n *node) get(key string) *node {
	if member := n.member(key); !member.is(jsontree.Null) {
		return member
	}
	return nil
}

func (n *node) member(key string) *node {
	for _, member := range n.all() {
		if member.key.text == key {
			return member
		}
	}
	return nil
}

func (n *node) all() []*node {
	if n == nil {
		return nil
	}
	return n.children
}

func (n *node) string() string {
	if n == nil {
		return ""
	}
	return n.text
}

// strings returns a list's items, and nil only if the list is absent.
func (n *node) strings() []string {
	if n == nil {
		return nil
	}
	texts := make([]string, len(n.children))
	for i, item := range n.children {
		texts[i] = item.text
	}
	return texts
}

func (n *node) isTrue() bool { return n.is(jsontree.Bool) && (n.text[0] == 't' || n.text[0] == 'T') }

func (n *node) optionalBool() *bool {
	if n == nil {
		return nil
	}
	return new(n.isTrue())
}

// walk visits n and every value inside it.
func (n *node) walk(visit func(*node)) {
	visit(n)
	for _, child := range n.children {
		child.walk(visit)
	}
}

func (n *node) appendJSON(dst []byte) []byte {
	switch n.kind {
	case jsontree.Null:
		return append(dst, "null"...)
	case jsontree.Bool:
		if n.isTrue() {
			return append(dst, "true"...)
		}
		return append(dst, "false"...)
	case jsontree.Number:
		return append(dst, n.text...)
	case jsontree.String:
		dst, _ = jsontext.AppendQuote(dst, n.text) // invalid UTF-8, the one error, becomes U+FFFD
		return dst
	}
	brackets := "[]"
	if n.kind == jsontree.Object {
		brackets = "{}"
	}
	dst = append(dst, brackets[0])
	for i, child := range n.children {
		if i > 0 {
			dst = append(dst, ',')
		}
		if n.kind == jsontree.Object {
			dst = append(child.key.appendJSON(dst), ':')
		}
		dst = child.appendJSON(dst)
	}
	return append(dst, brackets[1])
}
