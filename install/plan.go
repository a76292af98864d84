package install

import (
	"bytes"
	"cmp"
	"fmt"
	"slices"

	"github.com/tailscale/hujson"

	"github.com/seatbelt/seatbelt/install/clients"
	"github.com/seatbelt/seatbelt/schema/jsontree"
)

// A state is a config with the files that belong to it. A nil text is a file that is not there.
type state struct {
	text, serversText []byte
	record            record

	config  *clients.Config
	servers *clients.Config // nil unless the config has a gateway
}

// parse fills in config and servers.
func (s *state) parse(file clients.File) (err error) {
	if s.config, err = file.Parse(s.text); err != nil || !hasGateway(s.config) {
		return err
	}
	text := s.serversText
	if text == nil {
		text = s.record.Tables[""].Servers
	}
	s.servers, err = parseServers(s.config.File, text)
	return err
}

// A planner works out the new state of one config from the old. It writes nothing.
type planner struct {
	eligibility
	file                         clients.File
	command, policy, serversPath string // as the file is to name them
	gateway                      bool
	generating                   bool
	from                         []clients.Entry // the servers to generate entries for
	moved                        map[string]bool // configs that generated entries name, and that are gone

	newline    string
	perProject map[string]bool
}

// A Plan is an edit to one config that has been checked by reading it back.
type Plan struct {
	File     clients.File
	Notes    []string // what the user should know about the edit
	BackedUp bool
	options  Options
	old, new state
}

// Changed reports whether the plan changes any file.
func (p *Plan) Changed() bool {
	return !sameFile(p.old.text, p.new.text) || !sameFile(p.old.serversText, p.new.serversText)
}

func sameFile(a, b []byte) bool { return (a == nil) == (b == nil) && bytes.Equal(a, b) }

func (p *planner) install(old state) (*Plan, error) {
	config := old.config
	if err := readable(config); err != nil {
		return nil, err
	}
	p.file, p.newline, p.perProject = config.File, "\n", perProject(config)
	if bytes.Contains(config.Text, []byte("\r\n")) {
		p.newline = "\r\n"
	}
	plan := &Plan{File: p.file, old: old, new: state{serversText: old.serversText, record: record{Tables: map[string]tableRecord{}, Scaffold: old.record.Scaffold}}}
	if len(p.from) > 0 && config.Root.Get(p.file.Client.Key).Kind() != jsontree.Object {
		plan.new.record.Scaffold = scaffoldFor(config, p.newline)
		var err error
		if config, err = p.file.Parse(plan.new.record.Scaffold.raise(config.Text)); err != nil {
			return nil, err
		}
	}
	var edits []jsontree.Edit
	for _, t := range config.Tables {
		if t.Value.Empty() && (t.Scope != "" || !p.generating) {
			continue
		}
		done, err := p.installTable(plan, t.Scope, config.Source(t.Value))
		if err != nil {
			return nil, err
		}
		edits = append(edits, t.Value.Replace(done.After))
		if !bytes.Equal(done.Before, done.After) {
			plan.new.record.Tables[t.Scope] = done
		}
	}
	if edits == nil {
		plan.new = old
		return plan, nil
	}
	keepBOM := old.config.HasBOM && !p.file.Client.Desktop
	if old.config.HasBOM && !keepBOM {
		plan.Notes = append(plan.Notes, "The byte order mark at the start of the file is removed for good: with it, Claude Desktop wipes its servers.")
	}
	plan.new.text = withBOM(keepBOM, edited(config.Text, edits...))
	return plan, plan.check()
}

// readable fails if the client would not read a config that seatbelt can.
func readable(config *clients.Config) error {
	if config.Client.Strict && config.Loose != nil {
		return fmt.Errorf("%s: %s does not read a file with a comment or trailing comma; remove it", config.Loose, config.Client.Name)
	}
	return nil
}

func (p *planner) installTable(plan *Plan, scope string, text []byte) (done tableRecord, err error) {
	table := parseObject(text)
	done.Before = undo(plan.old, scope, text)
	if scope == "" && p.gateway {
		servers, err := p.gather(table, parseObject(done.Before), plan.old.servers)
		if err != nil {
			return done, err
		}
		if servers != nil {
			plan.new.serversText = servers
		}
	}
	if !p.generating {
		for _, e := range p.file.Client.Entries(plain(table.Object)) {
			p.guard(objectIn(table.Members[e.Index].Value), e, scope)
		}
	} else if scope == "" {
		plan.Notes = append(plan.Notes, p.generate(table)...)
	}
	if done.After = table.pack(); scope == "" {
		if plan.new.serversText == nil && plan.old.servers != nil {
			plan.new.serversText = plan.old.servers.Text // the file is lost, and the record has it
		}
		done.Servers = plan.new.serversText
	}
	return done, nil
}

func uninstall(old state) (*Plan, error) {
	config := old.config
	plan := &Plan{File: config.File, old: old, new: state{text: old.text, serversText: old.serversText}}
	if old.servers != nil {
		plan.new.serversText = nil
	}
	var edits []jsontree.Edit
	for _, t := range config.Tables {
		text := config.Source(t.Value)
		if bare := undo(old, t.Scope, text); !bytes.Equal(bare, text) {
			edits = append(edits, t.Value.Replace(bare))
		}
	}
	text := config.Text
	if edits != nil {
		text = edited(text, edits...)
	}
	if old.record.Scaffold != nil && text != nil {
		text = old.record.Scaffold.strike(text)
	}
	plan.new.text = withBOM(config.HasBOM, text)
	return plan, plan.check()
}

// undo returns the text of one of a state's tables with seatbelt taken out.
func undo(s state, scope string, text []byte) []byte {
	file, was := s.config.File, s.record.Tables[scope]
	if bytes.Equal(text, was.After) && (scope != "" || s.servers == nil || bytes.Equal(s.servers.Text, was.Servers)) {
		return was.Before
	}
	table := parseObject(text)
	if scope == "" && s.servers != nil {
		entries := file.Client.Entries(plain(table.Object))
		gateway := slices.IndexFunc(entries, func(e clients.Entry) bool { return isGateway(file, e) })
		dissolve(file.Client, table, entries[gateway].Index, s.servers)
	}
	before, after := parseObject(was.Before).byName(), parseObject(was.After).byName()
	for i, m := range slices.Backward(table.Members) {
		for again := unwrap(file.Client, &table.Members[i], before[nameOf(m)], after[nameOf(m)]); again; {
			again = unwrap(file.Client, &table.Members[i], hujson.Value{}, hujson.Value{}) // it may have been wrapped by hand as well
		}
		if generated(entryOf(file.Client, table.Members[i]).Wrapper()) {
			table.removeAt(i)
		}
	}
	return table.pack()
}

// edited returns text with edits made, which must not overlap.
func edited(text []byte, edits ...jsontree.Edit) []byte {
	slices.SortFunc(edits, func(a, b jsontree.Edit) int { return cmp.Compare(a.Start, b.Start) })
	var parts [][]byte
	at := 0
	for _, e := range edits {
		parts, at = append(parts, text[at:e.Start], e.Text), e.End
	}
	return slices.Concat(append(parts, text[at:])...)
}

func withBOM(bom bool, text []byte) []byte {
	if !bom {
		return text
	}
	return slices.Concat([]byte(clients.BOM), text)
}
