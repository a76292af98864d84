package redact

import (
	"bytes"
	"cmp"
	"sort"

	"github.com/seatbelt/seatbelt/schema/jsontree"
)

// Findings are the secrets in one JSON value. They stay valid as long as that
// value does, also across a [jsontree.Doc.Move]. The zero Findings hold none.
type Findings struct {
	search
	root     jsontree.Value
	leaves   []leaf                    // in text order
	cuts     map[jsontree.Value][]byte // long strings without secrets, as they are logged
	lastLong leaf                      // results often have a text twice: as content and as structuredContent
}

// A leaf is a string, key or number that holds secrets.
type leaf struct {
	value   jsontree.Value
	matches []match // in its content
}

// Find looks for secrets of the given types in v, keys included. It does not
// allocate unless it finds one, or cuts a long string for the log.
func (r *Redactor) Find(v jsontree.Value, types Set) Findings {
	f := Findings{search: r.searchFor(types), root: v}
	f.visit(v, secretName{})
	return f
}

// visit searches v, which stands under the given name.
func (f *Findings) visit(v jsontree.Value, name secretName) {
	switch v.Kind() {
	case jsontree.Array:
		name.sure = false // a schema or an error report lists other things under such names
		for item := range v.Items() {
			f.visit(item, name)
		}
	case jsontree.Object:
		paired := false
		for key, member := range v.Members() {
			f.keyword = false
			f.visitLeaf(key, secretName{})
			switch {
			case f.keyword:
				f.visit(member, nameOf(key.Bytes()))
			case !paired && wordIn(written(key), "value"):
				paired = true
				f.visit(member, cmp.Or(pairName(v), name))
			default:
				f.visit(member, secretName{})
			}
		}
	case jsontree.String, jsontree.Number:
		f.visitLeaf(v, name)
	}
}

// pairName returns the name in an object such as {"name": "DB_PASSWORD", "value": ...}.
func pairName(pair jsontree.Value) secretName {
	for key, member := range pair.Members() {
		if wordIn(key.Bytes(), "name", "key") {
			return nameOf(member.Bytes())
		}
	}
	return secretName{}
}

func (f *Findings) visitLeaf(v jsontree.Value, name secretName) {
	const worthComparing = 1 << 10
	text := written(v)
	var matches []match
	if len(text) < worthComparing || name.exists() {
		matches = f.content(v, name)
	} else {
		if !bytes.Equal(v.Raw(), f.lastLong.value.Raw()) {
			f.lastLong = leaf{v, f.content(v, name)}
		}
		matches = f.lastLong.matches
	}
	if len(matches) > 0 {
		f.leaves = append(f.leaves, leaf{v, matches})
	}
}

// content searches a leaf's decoded text.
func (f *Findings) content(v jsontree.Value, name secretName) []match {
	text := written(v)
	if bytes.IndexByte(text, '\\') < 0 {
		return f.text(text, name, 0)
	}
	buffer := buffers.Get().(*[]byte)
	defer buffers.Put(buffer)
	*buffer = unescape(*buffer, text)
	matches := f.text(*buffer, name, 0)
	// Only arguments are searched for everything, and the log would have to decode them again.
	if f.want == All && len(matches) == 0 && len(*buffer) > longestLogged {
		if f.cuts == nil {
			f.cuts = map[jsontree.Value][]byte{}
		}
		f.cuts[v] = cut(*buffer)
	}
	return matches
}

// written returns a number's text, or what stands between a string's quotes.
func written(v jsontree.Value) []byte {
	raw := v.Raw()
	if raw[0] == '"' {
		return raw[1 : len(raw)-1]
	}
	return raw
}

// content returns the text that l's matches point into.
func (l leaf) content() []byte { return unescape(nil, written(l.value)) }

// In returns the types found at or below v.
func (f Findings) In(v jsontree.Value) (types Set) {
	start, _ := v.Span()
	first := sort.Search(len(f.leaves), func(i int) bool {
		at, _ := f.leaves[i].value.Span()
		return at >= start
	})
	for _, l := range f.leaves[first:] {
		if !v.Contains(l.value) {
			break
		}
		for _, m := range l.matches {
			types |= m.types
		}
	}
	return types
}

// Counts returns how many secrets of each type were found, or nil if none was.
func (f Findings) Counts() map[string]int {
	if len(f.leaves) == 0 {
		return nil
	}
	counts := map[string]int{}
	for _, l := range f.leaves {
		eachSecret(l.matches, func(k kind) { counts[f.redactor.names[k]]++ })
	}
	return counts
}

// Tagged reports whether the value holds anything shaped like a tagged
// placeholder. If not, [Tags.Carried] would be false and need not read it again.
func (f Findings) Tagged() bool { return len(f.tags) > 0 }

// Edits returns the edits that put a tagged placeholder in place of each secret
// and keep every other byte. A number that holds a secret becomes a string.
func (f Findings) Edits(tags *Tags) (edits []jsontree.Edit) {
	if len(f.leaves) == 0 {
		return nil
	}
	w := writer{Redactor: f.redactor, signer: tags.signer()}
	for _, l := range f.leaves {
		text := l.content()
		if l.value.Kind() == jsontree.Number {
			edits = append(edits, l.value.Replace(jsontree.AppendQuote(nil, w.rewrite(text, l.matches))))
			continue
		}
		quote, _ := l.value.Span()
		source := origin{escaped: written(l.value)}
		for _, m := range l.matches {
			quoted := jsontree.AppendQuote(nil, w.appendMatch(nil, text, m))
			start, end := source.of(m.start), source.of(m.end)
			edits = append(edits, jsontree.Edit{Start: quote + 1 + start, End: quote + 1 + end, Text: quoted[1 : len(quoted)-1]})
		}
	}
	return edits
}
