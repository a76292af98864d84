package policy

import (
	"bytes"
	"errors"
	"slices"
	"strconv"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/seatbelt/seatbelt/proxy/policy/internal/hosts"
	"github.com/seatbelt/seatbelt/proxy/policy/internal/literals"
	"github.com/seatbelt/seatbelt/proxy/policy/internal/paths"
	"github.com/seatbelt/seatbelt/redact"
	"github.com/seatbelt/seatbelt/schema"
	"github.com/seatbelt/seatbelt/schema/jsontree"
)

// A condition is a key under when, compiled.
type condition struct {
	*selector
	*test
}

// A test is a set of operators that must all hold. A nil or zero field is absent.
type test struct {
	values   []*valueSet // equals and oneOf
	pattern  *schema.Pattern
	globs    []paths.Glob
	under    *paths.Folders
	hosts    hosts.Set
	min, max *float64
	secrets  *redact.Set
	exists   *bool
	not      *test

	// In a screen, for its patterns and globs.
	literals   *literals.Set
	globScreen *paths.Screen
}

func (p *Policy) compileTest(o *schema.Operators) *test {
	t := &test{pattern: o.Matches, min: o.Min, max: o.Max, exists: o.Exists}
	if o.Equals != nil {
		t.values = append(t.values, newValueSet([]jsontext.Value{o.Equals}))
	}
	if o.OneOf != nil {
		t.values = append(t.values, newValueSet(o.OneOf))
	}
	if o.Glob != nil {
		t.globs = make([]paths.Glob, 0, len(o.Glob))
		for _, glob := range o.Glob {
			t.globs = append(t.globs, paths.NewGlobs(glob)...)
		}
	}
	if o.Under != nil {
		t.under = &paths.Folders{Paths: o.Under}
	}
	if o.Host != nil {
		t.hosts = hosts.NewSet(o.Host)
	}
	if o.Holds != nil {
		t.secrets = new(p.redactor.Types(o.Holds))
	}
	if o.Not != nil {
		t.not = p.compileTest(o.Not)
	}
	return t
}

// needsValue reports whether t has an operator that no missing or null value satisfies.
func (t *test) needsValue() bool {
	return t.pattern != nil || t.globs != nil || t.under != nil || t.hosts != nil || t.min != nil || t.max != nil || t.secrets != nil
}

func (h *hearing) condition(c condition) finding {
	sel := h.selection(c.selector)
	if sel.doubt != absent {
		return unclear(sel.doubt)
	}
	all, first, aside := fails, true, fails
	for i := range sel.picks {
		switch v := &sel.picks[i]; {
		case v.aside && c.seeksSecrets():
			aside = aside.beside(h.test(c.test, v, true))
		case v.aside && (!c.seeksPaths() || !couldBePath(v.value.Bytes())):
		case first:
			all, first = h.test(c.test, v, c.deep), false
		default:
			all = all.beside(h.test(c.test, v, c.deep))
		}
	}
	if first {
		all = h.test(c.test, &pick{}, c.deep)
	}
	if aside.now > all.now {
		all.cause = aside.cause
	}
	return finding{max(all.now, aside.now), max(all.least, aside.least), max(all.most, aside.most), all.cause, all.onHints || aside.onHints}
}

// seeksSecrets reports whether, under **, t also looks into every key and number.
func (t *test) seeksSecrets() bool {
	return t.secrets != nil && t.values == nil && t.hosts == nil && t.under == nil
}

// seeksPaths reports whether, under **, a key that looks like a path is one of the strings for t.
func (t *test) seeksPaths() bool {
	return t.values == nil && t.hosts == nil && (t.under != nil || t.globs != nil || t.globScreen != nil || t.not != nil && t.not.seeksPaths())
}

// couldBePath tells the key of a map of files from the name of an argument.
func couldBePath(key []byte) bool {
	return len(key) > 0 && (key[0] == '.' || key[0] == '~' || bytes.IndexByte(key, '/') >= 0 || bytes.IndexByte(key, '\\') >= 0)
}

// test tries one value. A deep one was not picked by name, so the rule expects no type of it.
func (h *hearing) test(t *test, v *pick, deep bool) finding {
	if kind := v.value.Kind(); kind == jsontree.Missing || kind == jsontree.Null {
		return h.testNothing(t, v)
	}
	f := sure(t.exists == nil || *t.exists, present)
	if t.secrets != nil {
		f = f.and(h.holdsSecret(*t.secrets, v.value))
	}
	if t.under != nil && f.most != No {
		f = f.and(h.under(t.under, v, deep))
	}
	if t.hosts != nil && f.most != No {
		f = f.and(h.host(t.hosts, v, deep))
	}
	if t.values != nil || t.min != nil || t.max != nil || t.globs != nil || t.pattern != nil || t.literals != nil || t.globScreen != nil {
		f = f.and(h.compare(t, v, deep))
	}
	if t.not != nil && f.most != No {
		f = f.and(h.test(t.not, v, deep).not())
	}
	return f
}

// compare tries the operators that need the whole of a value.
func (h *hearing) compare(t *test, v *pick, deep bool) finding {
	if h.lacks(v.value, redact.Lossy) {
		return unknown(notLogged)
	}
	f := sure(t.literals == nil || v.value.Kind() != jsontree.String || literals.MayHold(v.value.Bytes(), t.literals), failsMatches)
	for _, set := range t.values {
		f = f.and(h.isOneOf(set, v, deep))
	}
	if t.min != nil || t.max != nil {
		f = f.and(inRange(t.min, t.max, v.value))
	}
	if (t.globs != nil || t.globScreen != nil) && f.most != No {
		f = f.and(h.glob(t, v, deep))
	}
	if t.pattern != nil && f.most != No {
		f = f.and(h.matches(t.pattern, v.value))
	}
	return f
}

// testNothing tries a missing, null or empty selection, which satisfies only a test that asks for just that.
func (h *hearing) testNothing(t *test, v *pick) finding {
	if t.needsValue() || t.exists != nil && *t.exists || t.exists == nil && t.values == nil {
		return fails
	}
	for _, set := range t.values {
		if h.isOneOf(set, v, true).now != Yes {
			return fails
		}
	}
	if t.not != nil {
		return h.testNothing(t.not, v).not()
	}
	return holds
}

// lacks reports whether the call is a logged one, and lost applies to anything in v.
func (h *hearing) lacks(v jsontree.Value, lost func(jsontree.Value) bool) bool {
	if h.call.Logged {
		for inner := range v.All() {
			if lost(inner) {
				return true
			}
		}
	}
	return false
}

func (h *hearing) holdsSecret(types redact.Set, v jsontree.Value) finding {
	found := h.call.Secrets.In(v)
	if h.call.Logged {
		found |= h.policy.redactor.StandsFor(v)
	}
	if found&types == 0 && h.lacks(v, redact.Partial) {
		return unknown(notLogged)
	}
	return sure(found&types != 0, failsHolds)
}

func inRange(least, most *float64, v jsontree.Value) finding {
	if v.Kind() != jsontree.Number {
		return unclear(wrongType)
	}
	n, _ := strconv.ParseFloat(string(v.Raw()), 64) // past its range, a number is infinite
	return sure((least == nil || n >= *least) && (most == nil || n <= *most), failsRange)
}

func (h *hearing) matches(pattern *schema.Pattern, v jsontree.Value) finding {
	text := v.Bytes()
	if v.Kind() != jsontree.String { // as JSON.stringify writes it
		value := jsontext.Value(slices.Clone(v.Raw()))
		if value.Format(jsontext.CanonicalizeRawFloats(true), jsontext.AllowInvalidUTF8(true)) != nil {
			return unclear(wrongType)
		}
		text = value
	}
	if pattern.Backtracks() {
		if h.backtracked >= schema.PatternTime {
			return unclear(patternTime)
		}
		defer func(start time.Time) { h.backtracked += time.Since(start) }(time.Now())
	}
	found, err := pattern.Match(text)
	switch {
	case errors.Is(err, schema.ErrDialects):
		return unclear(dialects)
	case err != nil:
		h.backtracked = schema.PatternTime
		return unclear(patternTime)
	}
	return sure(found, failsMatches)
}
