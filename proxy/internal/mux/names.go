package mux

import (
	"crypto/sha256"
	"fmt"
	"strings"
)

// longestName suits the strictest client: Cursor allows about 60 characters
// for a tool's name and the gateway's, "seatbelt", together.
const longestName = 52

// owner returns what a name was given to or, failing that, what its prefix suggests.
func (b *ledger) owner(k kind, name string) (owner, bool) {
	if k > prompts {
		return owner{}, false
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	if o, ok := b.registers[k].Owners[name]; ok {
		return o, true
	}
	for _, s := range b.servers {
		if own, ok := strings.CutPrefix(name, sanitized(s.Name)+"__"); ok {
			return owner{Server: s.Name, Name: own}, true
		}
	}
	return owner{}, false
}

// give returns a name for each tool or prompt, and what the user should be
// told. A name once given stays with its server.
func (b *ledger) give(k kind, owners []owner) (given, warnings []string) {
	b.mu.Lock()
	defer b.mu.Unlock()
	trouble := b.amend(k, func(r *register) { given, warnings = b.assign(r, k, owners) })
	warnings = append(warnings, trouble...)
	if r := b.registers[k]; r.Clash != "" && !b.explained[k] && !b.forced(k) {
		b.explained[k] = true
		warnings = append(warnings, fmt.Sprintf("every %[1]s is named server__%[1]s, because %s (remembered in %s)", k.spec().noun, r.Clash, b.file))
	}
	return given, warnings
}

func (b *ledger) forced(k kind) bool { return k == tools && b.prefixTools }

// assign names the owners, and enters them in r.
func (b *ledger) assign(r *register, k kind, owners []owner) (given, warnings []string) {
	given = make([]string, len(owners))
	if r.Clash == "" && !b.forced(k) {
		r.Clash = b.clash(r, k, owners)
	}
	prefix := r.Clash != "" || b.forced(k)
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
				name = b.vacant(r, o, sanitized(name))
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
func (b *ledger) clash(r *register, k kind, owners []owner) string {
	first := map[string]owner{}
	for _, o := range owners {
		other, ok := first[o.Name]
		if !ok {
			other, ok = b.holder(r, o.Name)
		}
		if ok && other.Server != o.Server {
			return fmt.Sprintf("servers %q and %q both have the %s %.100q", other.Server, o.Server, k.spec().noun, o.Name)
		}
		first[o.Name] = o
	}
	return ""
}

// vacant returns wanted if that fits and is nobody else's, and otherwise its start with a digest.
func (b *ledger) vacant(r *register, o owner, wanted string) string {
	name := wanted
	for try := 0; ; try++ {
		if other, held := b.holder(r, name); len(name) <= longestName && (!held || other == o) {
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
