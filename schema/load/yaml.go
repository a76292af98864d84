package load

import (
	"bytes"
	"cmp"
	"errors"
	"io"
	"strings"
	"sync"

	"go.yaml.in/yaml/v4"

	"github.com/seatbelt/seatbelt/schema/jsontree"
)

// parseYAML returns the file's one document, with aliases and merge keys resolved.
func (r *report) parseYAML(text []byte) (root *node) {
	c := yamlConverter{report: r, budget: 1<<20 + len(text)}
	c.lines = sync.OnceValue(func() []string { return strings.Split(string(text), "\n") })
	decoder := yaml.NewDecoder(bytes.NewReader(text))
	for {
		var document yaml.Node
		if err := decoder.Decode(&document); errors.Is(err, io.EOF) {
			return root
		} else if err != nil {
			r.refuseYAML(err, text)
			return nil
		}
		if len(document.Content) == 0 {
			continue
		}
		switch n := c.convert(document.Content[0], 0); {
		case n == nil:
			return nil
		case n.is(jsontree.Null) && n.text == "": // as after a closing ---
		case root != nil:
			r.refuse(n, `a second YAML document starts here; a policy is one document, so remove the "---" above`)
			return nil
		default:
			root = n
		}
	}
}

func (r *report) refuseYAML(err error, text []byte) {
	failure, ok := errors.AsType[*yaml.LoadError](err)
	if !ok {
		r.refuse(nil, "this is not valid YAML")
		return
	}
	at, cause := failure.Mark, failure.Message
	switch {
	case strings.HasPrefix(cause, "unknown anchor"), strings.Contains(failure.ContextMsg, "scanning an alias"):
		at, cause = cmp.Or(failure.ContextMark, at), "a leading * starts an alias; put the value in quotes"
	case strings.Contains(failure.ContextMsg, "scanning a tag"):
		at, cause = cmp.Or(failure.ContextMark, at), tagMessage
	case strings.Contains(cause, "escape"), strings.Contains(cause, "hexdecimal"):
		cause = `a backslash starts an escape in double quotes; use single quotes, or write \\`
	case strings.Contains(cause, "tab character"), bytes.HasPrefix(text[min(at.Index, len(text)):], []byte("\t")):
		cause = "a tab cannot stand here; indent with spaces"
	case strings.HasPrefix(cause, "mapping values are not allowed"):
		cause = `a ":" cannot stand here; check the indentation, or put the value in quotes`
	case strings.Contains(cause, "cannot start any token"):
		cause = "this character is reserved; put the value in quotes"
	case strings.Contains(cause, "end of stream"), strings.Contains(cause, "expected ':'"):
		at, cause = cmp.Or(failure.ContextMark, at), "what starts here is not finished; is a closing quote or a colon missing?"
	case strings.Contains(cause, "expected key"), strings.Contains(cause, "'-' indicator"):
		cause = "this does not line up with what is above it; check the indentation and quotes"
	case strings.Contains(cause, "expected ',' or"):
		cause += "; inside [ ] and { }, a value that holds ${...}, a bracket or a comma needs quotes"
	case strings.Contains(cause, "`"): // the rest quotes the value
		cause, _, _ = strings.Cut(cause, " `")
	}
	if at.Line == 0 {
		at.Line, at.Column = newLines(text).locate(at.Index)
	}
	r.refuse(&node{line: at.Line, column: at.Column}, "invalid YAML: "+cause)
}

const tagMessage = "a leading ! starts a tag; put the value in quotes"

type yamlConverter struct {
	*report
	lines  func() []string
	alias  *node // the outermost one being expanded, if any
	budget int   // how much more aliases may expand to: 8 for a value, and 1 for each byte of its text
}

// convert returns a copy of y that shares nothing, or nil after a problem that ends the reading.
func (c *yamlConverter) convert(y *yaml.Node, depth int) *node {
	n := &node{line: y.Line, column: y.Column}
	if c.alias != nil {
		if c.budget -= 8 + len(y.Value); c.budget < 0 {
			c.refuse(c.alias, "the aliases up to here expand to more than a policy may hold; use fewer")
			return nil
		}
	}
	if depth > maxDepth {
		c.refuse(n, tooDeep)
		return nil
	}
	if y.Style&yaml.TaggedStyle != 0 && y.ShortTag() != "!!str" {
		c.refuse(n, "invalid YAML: "+tagMessage)
		return nil
	}
	switch y.Kind {
	case yaml.AliasNode:
		outer := c.alias
		c.alias = cmp.Or(outer, n)
		n, c.alias = c.convert(y.Alias, depth), outer
		return n
	case yaml.ScalarNode:
		n.text, n.kind = y.Value, scalarKind(y)
		n.bare, n.block = y.Style == 0, y.Style&(yaml.LiteralStyle|yaml.FoldedStyle) != 0
		if n.bare {
			c.refuseSlips(n)
		}
		return n
	}
	for _, item := range y.Content {
		child := c.convert(item, depth+1)
		if child == nil {
			return nil
		}
		n.children = append(n.children, child)
	}
	n.kind = jsontree.Array
	if y.Kind == yaml.MappingNode {
		n.kind, n.children = jsontree.Object, c.members(n.children)
	}
	return n
}

// refuseSlips reports the slips that YAML takes for ordinary text, which would
// then match nothing.
func (c *yamlConverter) refuseSlips(n *node) {
	if strings.IndexAny(n.text, "“”„‘’") == 0 {
		c.refuse(n, `these are typographic quotes, which YAML takes as part of the text; use " or '`)
	}
	if !strings.Contains(n.text, " -") {
		return
	}
	if lines := c.lines(); n.line < len(lines) && !strings.Contains(lines[n.line-1], n.text) && strings.HasPrefix(strings.TrimSpace(lines[n.line]), "-") {
		c.refuse(n, `the next line is read as more of this text; line up the items of a list, with a space after each "-"`)
	}
}

func scalarKind(y *yaml.Node) jsontree.Kind {
	switch y.ShortTag() {
	case "!!null":
		return jsontree.Null
	case "!!bool":
		return jsontree.Bool
	case "!!int", "!!float":
		return jsontree.Number
	}
	return jsontree.String
}

// members pairs a map's alternating keys and values, and adds those that its
// merge keys bring: a map's own win, then the earliest.
func (c *yamlConverter) members(flat []*node) (members []*node) {
	var merged []*node
	for i := 0; i < len(flat); i += 2 {
		key, value := flat[i], flat[i+1]
		switch {
		case key.is(jsontree.Array), key.is(jsontree.Object):
			c.refuse(key, "a key must be text; put it in quotes")
		case key.bare && key.text == "<<" && value.is(jsontree.Array):
			merged = append(merged, value.children...)
		case key.bare && key.text == "<<":
			merged = append(merged, value)
		default:
			key.kind, value.key = jsontree.String, key
			members = append(members, value)
		}
	}
	if merged == nil {
		return members
	}
	present := map[string]bool{}
	for _, member := range members {
		present[member.key.text] = true
	}
	for _, source := range merged {
		if !source.is(jsontree.Object) {
			c.refuse(source, `"<<" merges a map, or a list of maps`)
			continue
		}
		from := len(members)
		for _, member := range source.children {
			if !present[member.key.text] {
				members = append(members, member)
			}
		}
		for _, member := range members[from:] {
			present[member.key.text] = true
		}
	}
	return members
}
