package policy

import (
	"bytes"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/seatbelt/seatbelt/proxy/policy/internal/paths"
	"github.com/seatbelt/seatbelt/redact"
	"github.com/seatbelt/seatbelt/schema/jsontree"
)

// A valueSet is the values of an equals or a oneOf.
type valueSet struct {
	canonical map[string]bool
	byProject [][]byte // canonical texts that hold ${project}
	kinds     kindSet
}

// A kindSet is a set of JSON types.
type kindSet uint8

func (s kindSet) has(k jsontree.Kind) bool { return s&(1<<k) != 0 }

func newValueSet(values []jsontext.Value) *valueSet {
	s := &valueSet{canonical: make(map[string]bool, len(values))}
	for _, raw := range values {
		v, _ := jsontree.Parse(raw) // the loader wrote it
		s.kinds |= 1 << v.Kind()
		if text := v.AppendCanonical(nil); bytes.Contains(text, []byte(paths.ProjectVar)) {
			s.byProject = append(s.byProject, text)
		} else {
			s.canonical[string(text)] = true
		}
	}
	return s
}

func (h *hearing) isOneOf(s *valueSet, v *pick, deep bool) finding {
	if v.list.Exists() && s.kinds.has(jsontree.Array) {
		// Every item asks this, so the answer is kept.
		if h.lastList.set != s || h.lastList.list != v.list {
			h.lastList = comparedList{s, v.list, h.contains(s, v.list)}
			if h.lacks(v.list, redact.Lossy) {
				h.lastList.finding = unknown(notLogged)
			}
		}
		if h.lastList.now != No || !s.kinds.has(v.value.Kind()) {
			return h.lastList.finding
		}
	}
	if s.kinds.has(v.value.Kind()) {
		return h.contains(s, v.value)
	}
	// A server may take "true" for true, or "5" for 5.
	if !deep && s.kinds&^(1<<jsontree.Null) != 0 {
		return unclear(wrongType)
	}
	return sure(false, failsEquals)
}

type comparedList struct {
	set  *valueSet
	list jsontree.Value
	finding
}

func (h *hearing) contains(s *valueSet, v jsontree.Value) finding {
	if h.canonicalOf != v {
		h.canonicalOf, h.canonical = v, v.AppendCanonical(h.canonical[:0])
	}
	if found := s.canonical[string(h.canonical)]; found || s.byProject == nil {
		return sure(found, failsEquals)
	}
	if h.call.Place.Project == "" {
		return unclear(noProject)
	}
	quoted := jsontree.Quote(h.call.Place.Project)
	for _, text := range s.byProject {
		if bytes.Equal(h.canonical, bytes.ReplaceAll(text, []byte(paths.ProjectVar), quoted[1:len(quoted)-1])) {
			return holds
		}
	}
	return sure(false, failsEquals)
}
