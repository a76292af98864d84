package mux

import (
	"crypto/sha256"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/go-json-experiment/json"

	"github.com/seatbelt/seatbelt/schema/store"
)

// longestName suits the strictest client: Cursor allows about 60 characters
// for a tool's name and the gateway's, "seatbelt", together.
const longestName = 52

const namesVersion = 1

// names gives out the names of tools and prompts, for all of a gateway's
// clients and through all its restarts. A name once given stays with its server.
type names struct {
	file        string
	servers     []Server
	prefixTools bool

	mu        sync.Mutex
	record    namesRecord
	explained [prompts + 1]bool
}

// A namesRecord is the stored form.
type namesRecord struct {
	Version int      `json:"version"`
	Tools   register `json:"tools"`
	Prompts register `json:"prompts"`
}

func (r *namesRecord) of(k kind) *register {
	if k == tools {
		return &r.Tools
	}
	return &r.Prompts
}

// A register holds the names given to one kind of thing.
type register struct {
	Clash  string           `json:"clash,omitzero"` // what made all names prefixed, if anything has
	Owners map[string]owner `json:"owners"`
}

// An owner is a server's label and its own name for something.
type owner struct {
	Server string `json:"server"`
	Name   string `json:"name"`
}

func openNames(o Options) (*names, error) {
	n := &names{file: o.NamesFile, servers: o.Servers, prefixTools: o.PrefixTools}
	n.record = namesRecord{namesVersion, register{Owners: map[string]owner{}}, register{Owners: map[string]owner{}}}
	stored, err := store.Read(n.file)
	if err != nil {
		return nil, err
	}
	return n, n.adopt(stored)
}

// adopt takes in the file's content, which wins over what this process has given out.
func (n *names) adopt(stored []byte) error {
	if stored == nil {
		return nil
	}
	var r namesRecord
	err := json.Unmarshal(stored, &r)
	if r.Version > namesVersion {
		return fmt.Errorf("%s was written by a newer seatbelt; upgrade, or delete it to have tool names chosen afresh", n.file)
	}
	if err != nil || r.Version != namesVersion {
		return fmt.Errorf("%s is damaged; delete it to have tool names chosen afresh", n.file)
	}
	for _, k := range []kind{tools, prompts} {
		maps.Copy(n.record.of(k).Owners, r.of(k).Owners)
		if r.of(k).Clash != "" {
			n.record.of(k).Clash = r.of(k).Clash
		}
	}
	return nil
}

// owner returns what a name was given to or, failing that, what its prefix suggests.
func (n *names) owner(k kind, name string) (owner, bool) {
	if k > prompts {
		return owner{}, false
	}
	n.mu.Lock()
	defer n.mu.Unlock()
	if o, ok := n.record.of(k).Owners[name]; ok {
		return o, true
	}
	for _, s := range n.servers {
		if own, ok := strings.CutPrefix(name, sanitized(s.Name)+"__"); ok {
			return owner{s.Name, own}, true
		}
	}
	return owner{}, false
}

// give returns a name for each owner, and what the user should be told.
func (n *names) give(k kind, owners []owner) (given, warnings []string) {
	n.mu.Lock()
	defer n.mu.Unlock()
	r := n.record.of(k)
	trial := register{r.Clash, maps.Clone(r.Owners)}
	given, warnings = n.assign(&trial, k, owners)
	if trial.Clash != r.Clash || !maps.Equal(trial.Owners, r.Owners) {
		// Another gateway with this config may have given out names meanwhile.
		err := store.Update(n.file, func(stored []byte) ([]byte, error) {
			if err := n.adopt(stored); err != nil {
				return nil, err
			}
			given, warnings = n.assign(r, k, owners)
			trial = *r
			return json.Marshal(n.record, json.Deterministic(true))
		})
		if *r = trial; err != nil {
			warnings = append(warnings, "cannot remember the names given out, so they may differ after a restart: "+err.Error())
		}
	}
	if r.Clash != "" && !n.explained[k] && !n.forced(k) {
		n.explained[k] = true
		warnings = append(warnings, fmt.Sprintf("every %[1]s is named server__%[1]s, because %s (remembered in %s)", k.spec().noun, r.Clash, n.file))
	}
	return given, warnings
}

func (n *names) forced(k kind) bool { return k == tools && n.prefixTools }

// assign names the owners, and enters them in r.
func (n *names) assign(r *register, k kind, owners []owner) (given, warnings []string) {
	given = make([]string, len(owners))
	if r.Clash == "" && !n.forced(k) {
		r.Clash = n.clash(r, k, owners)
	}
	prefix := r.Clash != "" || n.forced(k)
	moved := map[string]bool{}
	// A name that needs no mending has the first right to itself.
	for _, mend := range []bool{false, true} {
		for i, o := range owners {
			name := o.Name
			if prefix {
				name = o.Server + "__" + o.Name
			}
			if mend != (prefix && o.Name != sanitized(o.Name)) {
				continue
			}
			if prefix {
				name = n.vacant(r, o, sanitized(name))
			}
			if was, ok := r.Owners[name]; ok && was.Server != o.Server && !moved[was.Server] {
				moved[was.Server] = true
				warnings = append(warnings, fmt.Sprintf("the %s name %.100q passes to server %q from %q, which is no longer configured", k.spec().noun, name, o.Server, was.Server))
			}
			given[i], r.Owners[name] = name, o
		}
	}
	return given, warnings
}

// clash describes the first name that two servers have or have had, or returns "".
func (n *names) clash(r *register, k kind, owners []owner) string {
	first := map[string]owner{}
	for _, o := range owners {
		other, ok := first[o.Name]
		if !ok {
			other, ok = n.holder(r, o.Name)
		}
		if ok && other.Server != o.Server {
			return fmt.Sprintf("servers %q and %q both have the %s %.100q", other.Server, o.Server, k.spec().noun, o.Name)
		}
		first[o.Name] = o
	}
	return ""
}

// holder returns a name's owner, if its server is still configured.
func (n *names) holder(r *register, name string) (owner, bool) {
	o, ok := r.Owners[name]
	return o, ok && slices.ContainsFunc(n.servers, func(s Server) bool { return s.Name == o.Server })
}

// vacant returns wanted if that fits and is nobody else's, and otherwise its start with a digest.
func (n *names) vacant(r *register, o owner, wanted string) string {
	name := wanted
	for try := 0; ; try++ {
		if other, held := n.holder(r, name); len(name) <= longestName && (!held || other == o) {
			return name
		}
		digest := sha256.Sum256(fmt.Appendf(nil, "%q%q%d", o.Server, o.Name, try))
		suffix := fmt.Sprintf("_%x", digest[:3])
		name = wanted[:min(len(wanted), longestName-len(suffix))] + suffix
	}
}

// sanitized replaces what some client refuses in a name.
func sanitized(name string) string {
	return strings.Map(func(r rune) rune {
		if 'a' <= r && r <= 'z' || 'A' <= r && r <= 'Z' || '0' <= r && r <= '9' || r == '-' {
			return r
		}
		return '_'
	}, name)
}
