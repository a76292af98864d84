package install

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/seatbelt/seatbelt/install/clients"
)

// check reads the planned text back. It must parse wherever the old text did,
// and stand for the same servers.
func (p *Plan) check() error {
	if !p.Changed() {
		p.new.config, p.new.servers = p.old.config, p.old.servers
		return nil
	}
	err := p.new.parse(p.File)
	if err == nil && p.old.config.Loose == nil && p.new.config.Loose != nil && p.File.Client.Strict {
		err = errors.New("it is not strict JSON")
	}
	if err == nil && !maps.Equal(meaning(p.old), meaning(p.new)) {
		err = errors.New("it would change a server")
	}
	if err != nil {
		return fmt.Errorf("%s: seatbelt cannot make a safe edit to this file (%w); please report this, and make the edit by hand", p.File.Path, err)
	}
	return nil
}

// A placed entry is one of a state's, with where it stands.
type placed struct {
	clients.Entry
	scope   string
	source  []byte
	gateway *clients.Entry // the entry that serves it, if it is in the gateway's private file
}

// entries returns a state's entries, those of a gateway right after its own.
func (s state) entries() (entries []placed) {
	client := s.config.Client
	for _, t := range s.config.Tables {
		for _, e := range client.Entries(t.Value) {
			entries = append(entries, placed{e, t.Scope, s.config.Source(e.Value), nil})
			if t.Scope == "" && isGateway(s.config.File, e) {
				for _, served := range client.Entries(s.servers.Root.Get("mcpServers")) {
					entries = append(entries, placed{served, "", s.servers.Source(served.Value), &e})
				}
			}
		}
	}
	return entries
}

// meaning describes each server that a state defines, whether or not it is behind seatbelt.
func meaning(s state) map[[2]string]string {
	client, servers := s.config.Client, map[[2]string]string{}
	var taken map[string]bool
	for _, e := range s.entries() {
		if e.scope == "" && e.gateway == nil && isGateway(s.config.File, e.Entry) {
			taken = namesBeside(client, s.config.Root.Get(client.Key), e.Name)
			continue
		}
		server := e.Entry
		for server.Wrapper() != nil {
			inner, _, ok := behind(client, server)
			if !ok {
				break
			}
			server = inner
		}
		if generated(server.Wrapper()) {
			continue
		}
		if e.gateway != nil {
			server.Name = freeName(server.Name, taken)
		}
		servers[[2]string{e.scope, server.Name}] = describe(server)
	}
	return servers
}

func describe(e clients.Entry) string {
	switch {
	case e.Wrapper() != nil:
		return "seatbelt, as written by hand"
	case e.Fault != nil:
		return e.Fault.Error()
	case e.URL == "":
		e.Type = ""
	default:
		e.Type = cmp.Or(e.Type, "http")
	}
	rest := map[string]string{}
	for key, value := range e.Value.Members() {
		if !slices.Contains(definingKeys(), key.Text()) {
			rest[key.Text()] = string(value.Raw())
		}
	}
	return fmt.Sprintf("%q %q %q %q %q %q", e.Words, e.Type, e.URL, e.Headers, e.Env, rest)
}

// definingKeys are the keys of an entry that seatbelt acts on.
func definingKeys() []string { return []string{"type", "command", "args", "env", "url", "headers"} }
