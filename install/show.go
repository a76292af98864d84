package install

import (
	"bytes"
	"fmt"
	"slices"
	"strings"

	"github.com/aymanbagabas/go-udiff"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/seatbelt/seatbelt/install/clients"
	"github.com/seatbelt/seatbelt/redact"
	"github.com/seatbelt/seatbelt/schema/jsontree"
)

// An Edit is what a plan does to one entry.
type Edit struct {
	Name, Project string
	Verb          string // wrapped, unwrapped, updated, added or removed
	InGateway     bool   // the entry is one of the gateway's private file
	old, new      []byte
}

// Edits returns the entries that the plan changes.
func (p *Plan) Edits() (edits []Edit) {
	type place struct {
		scope, name string
		inGateway   bool
	}
	placeOf := func(e placed) place { return place{e.scope, e.Name, e.gateway != nil} }
	old, gone := p.old.entries(), map[place]placed{}
	for _, e := range old {
		gone[placeOf(e)] = e
	}
	for _, e := range p.new.entries() {
		was, existed := gone[placeOf(e)]
		delete(gone, placeOf(e))
		edit := Edit{e.Name, e.scope, "updated", e.gateway != nil, was.source, e.source}
		switch {
		case bytes.Equal(was.source, e.source):
			continue
		case !existed:
			edit.Verb = "added"
		case was.Wrapper() == nil:
			edit.Verb = "wrapped"
		case e.Wrapper() == nil:
			edit.Verb = "unwrapped"
		}
		edits = append(edits, edit)
	}
	for _, e := range old {
		if _, ok := gone[placeOf(e)]; ok {
			edits = append(edits, Edit{e.Name, e.scope, "removed", e.gateway != nil, e.source, nil})
		}
	}
	return edits
}

// Remaining returns the names of the entries that still run seatbelt after the plan.
func (p *Plan) Remaining() (names []string) {
	for _, e := range p.new.entries() {
		if e.Wrapper() != nil {
			names = append(names, e.Name)
		}
	}
	return names
}

// Diff returns the lines of a unified diff of the plan, with secrets masked. A
// hunk is one entry, so that nothing else of the file is shown.
func (p *Plan) Diff(r *redact.Redactor) (lines []string) {
	m, edits := newMasker(r), p.Edits()
	for i, path := range []string{p.File.Path, clients.ServersFile(p.File.Path)} {
		header := []string{"--- " + path, "+++ " + path}
		for _, e := range edits {
			if e.InGateway != (i == 1) {
				continue
			}
			lines, header = append(lines, header...), nil
			lines = append(lines, fmt.Sprintf("@@ %s @@", strings.TrimSuffix(e.Name+" in "+e.Project, " in ")))
			lines = append(lines, hunk(dedent(m.entry(e.old)), dedent(m.entry(e.new)))...)
		}
	}
	return lines
}

// hunk returns all the lines of two texts, each marked as kept, removed or added.
func hunk(old, updated string) []string {
	diff, _ := udiff.ToUnified("", "", old, udiff.Lines(old, updated), len(old)+1) // the edits are made from old
	lines := strings.Split(strings.TrimSuffix(diff, "\n"), "\n")
	const header = 3
	return lines[min(header, len(lines)):]
}

// dedent moves an entry, whose first line has lost its indent, to the left margin.
func dedent(entry []byte) string {
	if entry == nil {
		return ""
	}
	text := strings.NewReplacer("\r\n", "\n", "\t", "    ").Replace(string(entry))
	last := text[strings.LastIndexByte(text, '\n')+1:]
	indent := last[:len(last)-len(strings.TrimLeft(last, " "))]
	return strings.ReplaceAll(text, "\n"+indent, "\n") + "\n"
}

// Print returns the servers of the planned config as strict JSON, and reports
// whether it masked anything. The rest of the file may hold a client's sign-in, and is left out.
func (p *Plan) Print(r *redact.Redactor) (text []byte, masked bool) {
	m, config := newMasker(r), p.new.config
	member := func(key string, value []byte) []byte { return slices.Concat(jsontree.Quote(key), []byte(":"), value) }
	join := func(members ...[]byte) []byte { return fmt.Appendf(nil, "{%s}", bytes.Join(members, []byte(","))) }
	var root, projects [][]byte
	for _, t := range config.Tables {
		var entries [][]byte
		for _, e := range config.Client.Entries(t.Value) {
			shown := m.entry(e.Value.Raw())
			entries, masked = append(entries, member(e.Name, shown)), masked || !bytes.Equal(shown, e.Value.Raw())
		}
		if table := member(config.Client.Key, join(entries...)); t.Scope == "" {
			root = append(root, table)
		} else if entries != nil {
			projects = append(projects, member(t.Scope, join(table)))
		}
	}
	if projects != nil {
		root = append(root, member("projects", join(projects...)))
	}
	value := jsontext.Value(join(root...))
	_ = value.Indent(jsontext.WithIndent("  ")) // every part of it has been parsed
	return value, masked
}
