package suggest

import (
	"bytes"
	"slices"
	"strings"

	"github.com/seatbelt/seatbelt/proxy/gate"
	"github.com/seatbelt/seatbelt/redact"
	"github.com/seatbelt/seatbelt/schema"
	"github.com/seatbelt/seatbelt/schema/jsontree"
)

// An observation collects the shape of one call.
type observation struct {
	*Learner
	shape   *shape
	place   schema.Place
	secrets redact.Findings
	places  []string // the selector of each place seen so far
	onFiles bool     // by the tool's name
	inStore bool     // the call names a repository or bucket
}

// observe returns a call's shape, or false if no rule could hold it in.
func (l *Learner) observe(call *gate.Call, secrets redact.Findings) (*shape, bool) {
	o := observation{
		Learner: l, shape: &shape{calls: 1, args: map[string]*argument{}},
		place:   schema.Place{Bases: call.Place.Bases}, // with its project, every folder in it would be widened to that
		secrets: secrets,
	}
	o.onFiles = slices.ContainsFunc(fileVerbs, func(verb string) bool { return strings.Contains(strings.ToLower(call.Name), verb) })
	o.inStore = slices.ContainsFunc(storeWords, func(key string) bool {
		return call.Args.Get(key).Text() != "" && !leaves().Match(call.Args.Get(key).Bytes())
	})
	return o.shape, o.walk(call.Args, "", "", false)
}

// walk notes the values at and below a selector, whose last key is name.
func (o *observation) walk(v jsontree.Value, selector, name string, inList bool) bool {
	switch v.Kind() {
	case jsontree.Object:
		for key, member := range v.Members() {
			name := key.Text()
			if name == "" || strings.ContainsAny(name, "*[]") || strings.Contains(name, ".") && selector != "" || !o.writable(name) {
				if o.namesPlace(member) {
					return false // no selector reaches it
				}
			} else if !o.walk(member, strings.TrimPrefix(selector+"."+name, "."), name, inList) {
				return false
			}
		}
	case jsontree.Array:
		var first []string
		start, items := len(o.places), 0
		for item := range v.Items() {
			if !o.walk(item, selector+"[*]", name, true) {
				return false
			}
			places := slices.Compact(slices.Sorted(slices.Values(o.places[start:])))
			if items++; items > 1 && !slices.Equal(places, first) {
				return false // a condition on a list must hold for every item
			}
			first, o.places = places, o.places[:start]
		}
		o.places = append(o.places, first...)
	case jsontree.String, jsontree.Bool:
		const longestDigest = 32
		if len(v.Raw()) <= longestDigest && redact.Partial(v) {
			return false // the log has only its hash, so it may have been any place
		}
		seen := o.classify(v, lastWord(name))
		if seen.class == plain && inList {
			seen.values = nil // items may lack a key, which would fail the condition
		}
		if !o.note(selector, seen) {
			return false
		}
		if seen.class != plain {
			o.places = append(o.places, selector)
		} else if arg := o.shape.args[selector]; arg != nil {
			arg.prose = arg.prose || inList || v.Kind() != jsontree.String || len(v.Bytes()) == 0 || bytes.ContainsAny(v.Bytes(), pathCharacters)
		}
	}
	return true
}

func (o *observation) namesPlace(v jsontree.Value) bool {
	for inner := range v.All() {
		if inner.Kind() == jsontree.String && o.classify(inner, "").class != plain {
			return true
		}
	}
	return false
}

func (o *observation) note(selector string, seen sighting) bool {
	class, values := seen.class, seen.values
	arg := o.shape.args[selector]
	if arg == nil {
		if len(o.shape.args) >= mostSelectors {
			return class == plain
		}
		arg = &argument{class: class, values: map[string]bool{}}
		o.shape.args[selector] = arg
	}
	if class == plain && (values == nil || arg.values == nil) {
		arg.values = nil
		return arg.class == plain
	}
	if arg.class != class || values == nil {
		return false
	}
	for _, value := range values {
		arg.values[value] = arg.values[value] || !seen.loose
	}
	return len(arg.values) <= mostPlaces
}
