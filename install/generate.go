package install

import (
	"bytes"
	"fmt"
	"slices"

	"github.com/seatbelt/seatbelt/install/clients"
	"github.com/seatbelt/seatbelt/schema/jsontree"
)

// generated reports whether an entry takes its server from a seatbelt config, as "install --from" writes it.
func generated(w *clients.Wrapper) bool {
	return w != nil && w.Flag("--server").Value != "" && w.Flag("--policy").Value != ""
}

// generate makes a table's entries from p.policy follow the servers there. It
// returns a note for each server that it leaves out.
func (p *planner) generate(table object) (notes []string) {
	present := map[string]bool{}
	for _, e := range slices.Backward(p.file.Client.Entries(plain(table.Object))) {
		w := e.Wrapper()
		if generated(w) && (w.Flag("--policy").Value == p.policy || p.moved[w.Flag("--policy").Value]) {
			server := w.Flag("--server").Value
			if slices.ContainsFunc(p.from, func(wanted clients.Entry) bool { return wanted.Name == server }) {
				present[server] = true
				p.update(objectIn(table.Members[e.Index].Value), e, w, true)
			} else if w.Flag("--policy").Value == p.policy {
				table.removeAt(e.Index)
			}
		}
	}
	taken := table.byName()
	for _, server := range p.from {
		name, restricted := server.Name, p.restrictions.reason(server, "")
		switch _, exists := taken[name]; {
		case present[name]:
		case restricted != "":
			notes = append(notes, fmt.Sprintf("%q was not generated: %s.", name, restricted))
		case exists:
			notes = append(notes, fmt.Sprintf("%q was not generated: another entry has that name. Remove or rename that one, then install again.", name))
		default:
			words := slices.Concat([]string{p.command}, p.subcommand("wrap"), flag("--server", name))
			table.add(len(table.Members), name, p.file.Client.Typed, p.newline, words)
		}
	}
	return notes
}

// A scaffold is the change at the start of a file that gave it a table of servers.
type scaffold struct {
	Before []byte `json:"before"`
	After  []byte `json:"after"`
	NoFile bool   `json:"noFile,omitzero"` // there was no file at all
}

// scaffoldFor returns how to give a config that has no main table an empty one.
func scaffoldFor(config *clients.Config, newline string) *scaffold {
	member := newline + "  " + string(jsontree.Quote(config.Client.Key)) + ": {}"
	start, end := config.Root.Span()
	s := &scaffold{NoFile: config.Text == nil}
	switch unusable := config.Root.Get(config.Client.Key); {
	case unusable.Exists(): // null or []
		start, end = unusable.Span()
		s.Before, s.After = config.Text[:end], slices.Concat(config.Text[:start], []byte("{}"))
	case !config.Root.Exists():
		s.Before = config.Text
		if len(bytes.TrimSpace(config.Text)) > 0 {
			s.After = slices.Concat(config.Text, []byte(newline))
		}
		s.After = append(s.After, "{"+member+newline+"}"+newline...)
	case config.Root.Empty():
		s.Before, s.After = config.Text[:end], slices.Concat(config.Text[:start+1], []byte(member), config.Text[start+1:end-1], []byte(newline+"}"))
	default:
		s.Before, s.After = config.Text[:start+1], slices.Concat(config.Text[:start+1], []byte(member+","))
	}
	return s
}

func (s *scaffold) raise(text []byte) []byte { return slices.Concat(s.After, text[len(s.Before):]) }

// strike undoes raise if that part of the text is still as it left it. It
// returns nil for a file that was not there.
func (s *scaffold) strike(text []byte) []byte {
	rest, intact := bytes.CutPrefix(text, s.After)
	switch {
	case !intact:
		return text
	case s.NoFile && len(rest) == 0:
		return nil
	}
	return append(append([]byte{}, s.Before...), rest...)
}
