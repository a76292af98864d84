package policy

import (
	"bytes"
	"slices"

	"github.com/seatbelt/seatbelt/proxy/policy/internal/hosts"
	"github.com/seatbelt/seatbelt/proxy/policy/internal/paths"
	"github.com/seatbelt/seatbelt/redact"
	"github.com/seatbelt/seatbelt/schema"
	"github.com/seatbelt/seatbelt/schema/jsontree"
)

func (h *hearing) path(v *pick) *paths.Path {
	if v.path != nil {
		return v.path
	}
	if h.view == nil {
		h.view = h.policy.disk.Open(h.call.Place)
	}
	path := h.view.Read(v.value.Bytes())
	if !h.view.Full() {
		v.path = path
	}
	return path
}

func (h *hearing) under(folders *paths.Folders, v *pick, deep bool) finding {
	if v.value.Kind() != jsontree.String {
		return mistyped(deep, failsUnder)
	}
	if v.running = v.running || deep && v.path == nil && paths.RunningText(v.value.Raw()); v.running {
		return h.asLogged(sure(false, failsUnder), v, deep)
	}
	path := h.path(v)
	f := h.pathFinding(h.view.Under(path, folders), failsUnder)
	if !deep && path.Elsewhere() {
		f = unclear(notPath)
	}
	return h.asLogged(f, v, deep)
}

func (h *hearing) glob(t *test, v *pick, deep bool) finding {
	if v.value.Kind() != jsontree.String {
		return mistyped(deep, failsGlob)
	}
	path := h.path(v)
	if t.globScreen != nil {
		return sure(h.view.MayMatch(path, t.globScreen), failsGlob)
	}
	return h.pathFinding(h.view.Glob(path, t.globs), failsGlob)
}

func mistyped(deep bool, failure cause) finding {
	if deep {
		return sure(false, failure)
	}
	return unclear(wrongType)
}

func (h *hearing) pathFinding(answer paths.Answer, failure cause) finding {
	switch answer {
	case paths.Disputed:
		return unclear(pathReadings)
	case paths.NoProject:
		return unclear(noProject)
	case paths.Tangled:
		return unclear(tangledGlob)
	case paths.Above:
		f := unclear(pathAbove).and(h.hints(schema.HintTests{ReadOnly: new(false)}))
		if f.now == No {
			f.cause = failure
		}
		return f
	}
	return sure(answer == paths.Yes, failure)
}

// asLogged widens what was found of a path or URL by what the log has lost of it.
func (h *hearing) asLogged(f finding, v *pick, deep bool) finding {
	switch {
	case !deep && h.lacks(v.value, redact.Lossy):
		return unknown(notLogged)
	case deep && h.lacks(v.value, redact.Partial):
		// Nearly every such string is running text. To take each for a guarded
		// path would have a replay deny every large write.
		f.now, f.least, f.most = min(f.now, Unclear), No, Yes
	}
	return f
}

func (h *hearing) host(set hosts.Set, v *pick, deep bool) finding {
	if v.value.Kind() != jsontree.String {
		return mistyped(deep, failsHost)
	}
	if v.url == nil {
		v.url = new(hosts.Read(v.value.Bytes()))
	}
	found, f := v.url.Hosts, sure(false, failsHost)
	switch some := slices.ContainsFunc(found, set.Has); {
	case deep && v.url.Word:
	case len(found) == 0 && !deep:
		f = unclear(notURL)
	case some && slices.ContainsFunc(found, func(host string) bool { return !set.Has(host) }):
		f = unclear(urlReadings)
	case some && v.url.Bare:
		f = unclear(bareURL)
	case some:
		f = holds
	}
	return h.asLogged(f, v, deep)
}

// Targets returns what a call acts on, sorted, as the scope of an approval:
// for each path the project or else its folder, and for each URL its host.
func (p *Policy) Targets(c *Call) (targets []string) {
	view := p.disk.Open(c.Place)
	defer view.Close()
	for v := range c.Args.All() {
		if v.Kind() == jsontree.String && (!v.IsKey() || couldBePath(v.Bytes())) {
			folders, hosts := scopes(view, v.Bytes())
			targets = append(append(targets, folders...), hosts...)
		}
	}
	slices.Sort(targets)
	return slices.Compact(targets)
}

// Locate returns the folders that a string may lie in, or the hosts that it may
// name, as in [Policy.Targets]. It returns neither for any other text.
func (p *Policy) Locate(text string, place schema.Place) (folders, hosts []string) {
	view := p.disk.Open(place)
	defer view.Close()
	return scopes(view, []byte(text))
}

func scopes(view *paths.View, text []byte) (folders, names []string) {
	url := hosts.Read(text)
	before, _, slash := bytes.Cut(text, []byte("/"))
	address := slash && bytes.IndexByte(before, '.') > 0 // as in example.com/page
	if !url.Bare || address {
		names = slices.DeleteFunc(url.Hosts, func(host string) bool { return host == "" })
	}
	folders = view.Scopes(view.Read(text))
	slices.Sort(folders)
	return slices.Compact(folders), names
}
