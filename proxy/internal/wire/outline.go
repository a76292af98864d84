package wire

// An outline is what remains of a JSON text when everything below its second
// level is dropped and long strings are emptied. It is built from a stream in
// bounded memory, so that a message too large or too broken to parse can still
// be answered under its id, which some SDKs write last.
type outline struct {
	text              []byte
	depth             int
	inString, escaped bool
	stringStart       int // where the open string's content starts in text
	stringLength      int
}

const (
	outlineDepth  = 2
	outlineString = 1 << 10
	outlineSize   = 64 << 10
)

func outlineOf(text []byte) *outline {
	o := new(outline)
	o.add(text)
	return o
}

func (o *outline) add(chunk []byte) {
	for _, c := range chunk {
		if o.inString {
			o.addToString(c)
			continue
		}
		switch c {
		case '"':
			o.keep(c)
			o.inString, o.stringStart, o.stringLength = true, len(o.text), 0
		case '{', '[':
			o.keep(c)
			o.depth++
		case '}', ']':
			o.depth--
			o.keep(c)
		case ' ', '\t', '\r', '\n':
		default:
			o.keep(c)
		}
	}
}

func (o *outline) addToString(c byte) {
	if c == '"' && !o.escaped {
		if o.stringLength > outlineString {
			o.text = o.text[:o.stringStart]
		}
		o.inString = false
		o.keep(c)
		return
	}
	o.escaped = c == '\\' && !o.escaped
	if o.stringLength++; o.stringLength <= outlineString {
		o.keep(max(c, ' ')) // a raw control character would spoil the outline too
	}
}

func (o *outline) keep(c byte) {
	if o.depth <= outlineDepth && len(o.text) < outlineSize {
		o.text = append(o.text, c)
	}
}
