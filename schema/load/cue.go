package load

import (
	"regexp"
	"strings"

	"cuelang.org/go/cue"
	"cuelang.org/go/cue/cuecontext"
	"cuelang.org/go/cue/errors"

	"github.com/seatbelt/seatbelt/schema/jsontree"
)

// parseCUE evaluates a CUE file on its own. It can import the standard library,
// and reach no other file.
func (r *report) parseCUE(text []byte) *node {
	value := cuecontext.New().CompileBytes(text, cue.Filename(r.file))
	if err := value.Validate(cue.Concrete(true)); err != nil {
		for _, failure := range errors.Errors(err) {
			r.refuseCUE(failure, value)
		}
		return nil
	}
	if root := r.convertCUE(value, 0); !root.is(jsontree.Object) || len(root.children) > 0 {
		return root
	}
	return nil
}

func (r *report) refuseCUE(failure errors.Error, file cue.Value) {
	positions := errors.Positions(failure)
	if len(positions) == 0 && len(failure.Path()) > 0 {
		positions = append(positions, file.LookupPath(cue.ParsePath(failure.Path()[0])).Pos())
	}
	var at node
	for _, pos := range positions {
		if pos.Filename() == r.file && pos.Line() > at.line {
			at.line, at.column = pos.Line(), pos.Column()
		}
	}
	// The format's arguments are the user's values.
	cause, _ := failure.Msg()
	switch {
	case strings.HasPrefix(cause, "reference "):
		cause = "this name is not defined; if it is text, put it in quotes"
	case strings.HasPrefix(cause, "conflicting values"), strings.HasPrefix(cause, "invalid value"):
		cause = "this conflicts with another value or constraint for the same key"
	case strings.HasPrefix(cause, "incomplete value"):
		cause = "this needs one definite value"
	case cause == "" || strings.HasPrefix(cause, "expected") || strings.HasPrefix(cause, "missing '") || strings.HasPrefix(cause, "%"):
		cause = "check the brackets, commas, colons and quotes here"
	default:
		cause = regexp.MustCompile(`%[#+]?[a-zA-Z]`).ReplaceAllString(cause, "...")
	}
	r.refuse(&at, "invalid CUE: "+cause)
}

// convertCUE converts a value that is known to be concrete, so that reading it cannot fail.
func (r *report) convertCUE(value cue.Value, depth int) *node {
	n := &node{line: value.Pos().Line(), column: value.Pos().Column()}
	if depth > maxDepth {
		r.refuse(n, tooDeep)
		return n
	}
	switch value, _ = value.Default(); value.Kind() {
	case cue.StructKind:
		n.kind = jsontree.Object
		for fields, _ := value.Fields(); fields.Next(); {
			member := r.convertCUE(fields.Value(), depth+1)
			member.key = &node{kind: jsontree.String, text: fields.Selector().Unquoted(), line: member.line, column: member.column}
			n.children = append(n.children, member)
		}
	case cue.ListKind:
		n.kind = jsontree.Array
		for items, _ := value.List(); items.Next(); {
			n.children = append(n.children, r.convertCUE(items.Value(), depth+1))
		}
	case cue.StringKind, cue.BytesKind:
		text, _ := value.Bytes()
		n.kind, n.text = jsontree.String, string(text)
	default:
		text, _ := value.MarshalJSON()
		scalar, _ := jsontree.Parse(text)
		n.kind, n.text = scalar.Kind(), string(text)
	}
	return n
}
