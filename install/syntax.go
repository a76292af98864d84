package install

import (
	"bytes"
	"slices"

	"github.com/tailscale/hujson"

	"github.com/seatbelt/seatbelt/install/clients"
	"github.com/seatbelt/seatbelt/schema/jsontree"
)

// An object is a JSON object as it is written. Its methods keep comments and
// layout, and take the last of two equal keys, as the clients do.
type object struct{ *hujson.Object }

// parseObject parses text that is known to be an object.
func parseObject(text []byte) object {
	v, _ := hujson.Parse(text)
	return objectIn(v)
}

// objectIn returns v as an object, or a new empty one if it is something else.
func objectIn(v hujson.Value) object {
	if o, ok := v.Value.(*hujson.Object); ok {
		return object{o}
	}
	return object{new(hujson.Object)}
}

func (o object) pack() []byte { return hujson.Value{Value: o.Object}.Pack() }

// plain indexes a value without its comments.
func plain(v hujson.ValueTrimmed) jsontree.Value {
	standard := hujson.Value{Value: v}.Clone()
	standard.Standardize()
	tree, _ := new(jsontree.Doc).Parse(standard.Pack(), jsontree.Lenient) // it is part of a config that was indexed
	return tree
}

func literal(text string) hujson.Literal { return jsontree.Quote(text) }

func nameOf(m hujson.ObjectMember) string { return m.Name.Value.(hujson.Literal).String() }

func entryOf(c clients.Client, m hujson.ObjectMember) clients.Entry {
	return c.Entry(nameOf(m), plain(m.Value.Value))
}

func (o object) index(key string) int {
	for i, m := range slices.Backward(o.Members) {
		if nameOf(m) == key {
			return i
		}
	}
	return -1
}

// get returns a member's value, or a zero Value that is no part of o.
func (o object) get(key string) *hujson.Value {
	if i := o.index(key); i >= 0 {
		return &o.Members[i].Value
	}
	return new(hujson.Value)
}

// byName returns the members' values.
func (o object) byName() map[string]hujson.Value {
	values := map[string]hujson.Value{}
	for _, m := range o.Members {
		values[nameOf(m)] = m.Value
	}
	return values
}

func (o object) rename(key, to string) { o.Members[o.index(key)].Name.Value = literal(to) }

// set gives a member a value. A new member follows the one named after, which must exist.
func (o object) set(key string, value hujson.ValueTrimmed, after string) {
	if i := o.index(key); i >= 0 {
		o.Members[i].Value.Value = value
		return
	}
	i := o.index(after)
	gap := blank(o.Members[i].Value.BeforeExtra)
	added := hujson.ObjectMember{
		Name:  hujson.Value{BeforeExtra: separator(o.Members[i].Name.BeforeExtra, gap), Value: literal(key)},
		Value: hujson.Value{BeforeExtra: gap, Value: value},
	}
	o.splice(i+1, i+1, added)
}

// remove takes out a member, if there is one, and leaves the comments before it.
func (o object) remove(key string) {
	if i := o.index(key); i >= 0 {
		o.removeAt(i)
	}
}

func (o object) removeAt(i int) {
	gone := o.Members[i].Name.BeforeExtra
	o.splice(i, i+1)
	next := &o.AfterExtra
	if i < len(o.Members) {
		next = &o.Members[i].Name.BeforeExtra
		if i == 0 && !bytes.ContainsAny(*next, "\n/") {
			*next = blank(gone)
		}
	}
	*next = carry(gone, *next)
}

// splice replaces the members from i to j. The object ends with a comma only if it did before.
func (o object) splice(i, j int, members ...hujson.ObjectMember) {
	comma := len(o.Members) > 0 && o.Members[len(o.Members)-1].Value.AfterExtra != nil
	o.Members = slices.Replace(o.Members, i, j, members...)
	if len(o.Members) == 0 {
		return
	}
	// hujson writes a trailing comma if the last value's AfterExtra is not nil.
	last := &o.Members[len(o.Members)-1].Value
	if comma {
		last.AfterExtra = append(hujson.Extra{}, last.AfterExtra...)
	} else {
		o.AfterExtra, last.AfterExtra = carry(last.AfterExtra, o.AfterExtra), nil
	}
}

// args returns the entry's "args", which it adds if there is no such list.
func (o object) args() *hujson.Array {
	list, ok := o.get("args").Value.(*hujson.Array)
	if !ok {
		list = new(hujson.Array)
		o.set("args", list, "command")
	}
	return list
}

// insertWords puts words in an entry's args before the one at i, laid out like it.
func (o object) insertWords(i int, words ...hujson.ValueTrimmed) {
	list := o.args()
	gap := blank(o.get("command").BeforeExtra)
	var lead hujson.Extra
	if len(list.Elements) > 0 {
		lead = list.Elements[min(i, len(list.Elements)-1)].BeforeExtra
	}
	between := separator(lead, gap)
	values := make([]hujson.Value, len(words))
	for j, word := range words {
		values[j] = hujson.Value{BeforeExtra: between, Value: word}
	}
	if i == 0 && len(words) > 0 && !bytes.Contains(lead, []byte("\n")) {
		values[0].BeforeExtra = blank(lead)
		if len(list.Elements) > 0 && !hasComment(lead) {
			list.Elements[0].BeforeExtra = between
		}
	}
	list.Elements = slices.Insert(list.Elements, i, values...)
}

// cutWords undoes insertWords for the first n of an entry's args, and leaves any comments among them.
func (o object) cutWords(n int) {
	list := o.args()
	next := &list.AfterExtra
	if n < len(list.Elements) {
		next = &list.Elements[n].BeforeExtra
		if !bytes.ContainsAny(*next, "\n/") {
			*next = blank(list.Elements[0].BeforeExtra)
		}
	}
	for _, gone := range slices.Backward(list.Elements[:n]) {
		*next = carry(gone.BeforeExtra, carry(gone.AfterExtra, *next))
	}
	list.Elements = list.Elements[n:]
}

func literals(words ...string) []hujson.ValueTrimmed {
	values := make([]hujson.ValueTrimmed, len(words))
	for i, word := range words {
		values[i] = literal(word)
	}
	return values
}

func hasComment(extra hujson.Extra) bool { return !extra.IsStandard() }

// blank returns extra unless it holds a comment.
func blank(extra hujson.Extra) hujson.Extra {
	if hasComment(extra) {
		return nil
	}
	return extra
}

// separator returns the last line break and indent in extra, or inline if it has none.
func separator(extra, inline hujson.Extra) hujson.Extra {
	i := bytes.LastIndexByte(extra, '\n')
	if i < 0 {
		if bytes.Contains(inline, []byte(" ")) {
			return hujson.Extra(" ")
		}
		return nil
	}
	end := len(extra) - len(bytes.TrimLeft(extra[i+1:], " \t"))
	if i > 0 && extra[i-1] == '\r' {
		i--
	}
	return extra[i:end:end]
}

// carry puts the comments that stood before something now gone ahead of next.
func carry(gone, next hujson.Extra) hujson.Extra {
	if !hasComment(gone) {
		return next
	}
	if bytes.HasPrefix(next, []byte("\n")) || bytes.HasPrefix(next, []byte("\r\n")) {
		gone = bytes.TrimRight(gone, " \t\r\n")
	}
	return slices.Concat(gone, next)
}

// add puts a new entry that runs a command at i in a table, laid out like its neighbours.
func (o object) add(i int, name string, typed bool, newline string, words []string) {
	line := hujson.Extra(newline + "    ")
	if len(o.Members) > 0 {
		line = separator(o.Members[0].Name.BeforeExtra, hujson.Extra(" "))
	} else if !bytes.Contains(o.AfterExtra, []byte("\n")) {
		o.AfterExtra = slices.Concat(o.AfterExtra, []byte(newline+"  "))
	}
	indent := bytes.TrimLeft(line, "\r\n") // two levels of it
	inner := slices.Concat([]byte(line), indent[:len(indent)/2])
	text := slices.Concat([]byte("{"), inner)
	if typed {
		text = slices.Concat(text, []byte(`"type": "stdio",`), inner)
	}
	entry := parseObject(slices.Concat(text, []byte(`"command": `), jsontree.Quote(words[0]), []byte(line), []byte("}")))
	entry.insertWords(0, literals(words[1:]...)...)
	o.splice(i, i, hujson.ObjectMember{
		Name:  hujson.Value{BeforeExtra: line, Value: literal(name)},
		Value: hujson.Value{BeforeExtra: hujson.Extra(" "), Value: entry.Object},
	})
}
