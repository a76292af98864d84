package mux

import (
	"crypto/sha256"
	"fmt"
	"maps"
	"slices"
	"sync"

	"github.com/go-json-experiment/json"

	"github.com/seatbelt/seatbelt/schema/store"
)

const ledgerVersion = 1

// mostClaims bounds the resources, and the templates, that a ledger keeps.
const mostClaims = 10_000

// A ledger remembers whose each name and listed URI is, for all of a gateway's
// clients and through all its restarts. It is safe for concurrent use.
type ledger struct {
	file        string
	servers     []Server
	prefixTools bool

	mu        sync.Mutex
	registers [tasks]register
	explained [tasks]bool // the user has been told why names are prefixed
}

// A ledgerFile is the stored form.
type ledgerFile struct {
	Version   int                 `json:"version"`
	Registers map[string]register `json:"registers"`
}

// A register holds the owners of one kind of thing: by name, or by the digest
// of a URI, which may hold a secret.
type register struct {
	Clash  string           `json:"clash,omitzero"` // what made all names prefixed, if anything has
	Owners map[string]owner `json:"owners"`
}

// An owner is a server's label, with its own name for a tool or prompt.
type owner struct {
	Server string `json:"server"`
	Name   string `json:"name,omitzero"`
	Rank   int    `json:"rank,omitzero"` // of a URI: how many had been claimed before its listing
}

func openLedger(o Options) (*ledger, error) {
	b := &ledger{file: o.NamesFile, servers: o.Servers, prefixTools: o.PrefixTools}
	for k := range b.registers {
		b.registers[k].Owners = map[string]owner{}
	}
	stored, err := store.Read(b.file)
	if err != nil {
		return nil, err
	}
	return b, b.adopt(stored)
}

// adopt takes in the file's content, which wins over what this process has given out.
func (b *ledger) adopt(stored []byte) error {
	if stored == nil {
		return nil
	}
	var f ledgerFile
	err := json.Unmarshal(stored, &f)
	if f.Version > ledgerVersion {
		return fmt.Errorf("%s was written by a newer seatbelt; upgrade, or delete it to have tool names chosen afresh", b.file)
	}
	if err != nil || f.Version != ledgerVersion {
		return fmt.Errorf("%s is damaged; delete it to have tool names chosen afresh", b.file)
	}
	for k := range tasks {
		theirs := f.Registers[k.spec().field]
		maps.Copy(b.registers[k].Owners, theirs.Owners)
		if theirs.Clash != "" {
			b.registers[k].Clash = theirs.Clash
		}
	}
	return nil
}

// amend changes a register, and stores it if that made a difference. It may
// call change twice, and the last call counts. It needs the lock.
func (b *ledger) amend(k kind, change func(*register)) (warnings []string) {
	r := &b.registers[k]
	trial := register{r.Clash, maps.Clone(r.Owners)}
	if change(&trial); trial.Clash == r.Clash && maps.Equal(trial.Owners, r.Owners) {
		return nil
	}
	err := store.Update(b.file, func(stored []byte) ([]byte, error) {
		// Another gateway with this config may have given out names meanwhile.
		if err := b.adopt(stored); err != nil {
			return nil, err
		}
		change(r)
		trial = *r
		f := ledgerFile{ledgerVersion, map[string]register{}}
		for k := range tasks {
			f.Registers[k.spec().field] = b.registers[k]
		}
		return json.Marshal(f, json.Deterministic(true))
	})
	if *r = trial; err != nil {
		return []string{"cannot remember the names given out, so they may differ after a restart: " + err.Error()}
	}
	return nil
}

// holder returns the owner of a key, if its server is still configured.
func (b *ledger) holder(r *register, key string) (owner, bool) {
	o, ok := r.Owners[key]
	return o, ok && slices.ContainsFunc(b.servers, func(s Server) bool { return s.Name == o.Server })
}

// claim returns the owner of each URI or template, which is given as a claimant's
// Name. That is the first claimant ever, unless it has given the URI up.
func (b *ledger) claim(k kind, claimants []owner, gaveUp func(server, uri string) bool) (owners []owner, warnings []string) {
	b.mu.Lock()
	defer b.mu.Unlock()
	owners = make([]owner, len(claimants))
	return owners, b.amend(k, func(r *register) {
		rank := len(r.Owners)
		for i, c := range claimants {
			digest := sha256.Sum256([]byte(c.Name))
			key := fmt.Sprintf("%x", digest[:16])
			o, held := b.holder(r, key)
			if !held || gaveUp(o.Server, c.Name) {
				if o = (owner{Server: c.Server, Rank: rank}); held || len(r.Owners) < mostClaims {
					r.Owners[key] = o
				}
			}
			owners[i] = o
		}
	})
}
