package memory

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/seatbelt/seatbelt/schema/jsontree"
	"github.com/seatbelt/seatbelt/schema/store"
)

// Pins are the tool definitions that the user has accepted, a file for each server.
type Pins struct{ dir string }

// NewPins returns the pins in seatbelt's home.
func NewPins(home string) *Pins { return &Pins{filepath.Join(home, "pins")} }

// A Server says whose tools are pinned. None of it holds a secret.
type Server struct {
	ID      string `json:"id"` // from [ServerID]
	Label   string `json:"label"`
	Address string `json:"address"`
}

// A Tool is one definition.
type Tool struct {
	Digest     string         `json:"digest"`     // of the real definition, whatever its key order
	Definition jsontext.Value `json:"definition"` // with any secret redacted
}

// Tree returns the definition, which is missing for the zero Tool.
func (t Tool) Tree() jsontree.Value {
	v, _ := new(jsontree.Doc).Parse(t.Definition, jsontree.Lenient)
	return v
}

const pinsVersion = 1

// Pinned is what is known of one server's tools.
type Pinned struct {
	Version int    `json:"version"`
	Server  Server `json:"server"`
	// Complete is set once a whole listing has been seen. Until then a new tool is simply pinned.
	Complete bool            `json:"complete"`
	Tools    map[string]Tool `json:"tools"`
	// Changes are not accepted yet. A tool that has vanished has the zero Tool.
	Changes map[string]Tool `json:"changes"`
	// Gone holds the digests of tools whose removal was accepted. A server may list
	// a tool to one client and not to another, so it may come back as it was.
	Gone map[string]string `json:"gone,omitempty"`
}

// Accepts reports whether a definition is the pinned one.
func (p *Pinned) Accepts(name, digest string) bool {
	return cmp.Or(p.Tools[name].Digest, p.Gone[name]) == digest
}

// Change says what became of a tool in Changes: "new", "changed" or "removed".
func (p *Pinned) Change(name string) string {
	switch {
	case p.Changes[name].Digest == "":
		return "removed"
	case p.Tools[name].Digest == "":
		return "new"
	}
	return "changed"
}

// pin accepts a definition or, with the zero Tool, a removal.
func (p *Pinned) pin(name string, tool Tool) {
	if tool.Digest != "" {
		p.Tools[name] = tool
		delete(p.Gone, name)
	} else if old, pinned := p.Tools[name]; pinned {
		if p.Gone == nil {
			p.Gone = map[string]string{}
		}
		p.Gone[name] = old.Digest
		delete(p.Tools, name)
	}
}

// Changed returns the names in Changes, sorted.
func (p *Pinned) Changed() []string { return slices.Sorted(maps.Keys(p.Changes)) }

// Summary lists the first few changes in a line.
func (p *Pinned) Summary() string {
	const most = 8
	var parts []string
	for i, name := range p.Changed() {
		if i == most {
			parts = append(parts, fmt.Sprintf("and %d more", len(p.Changes)-most))
			break
		}
		parts = append(parts, name+" ("+p.Change(name)+")")
	}
	return strings.Join(parts, ", ")
}

var pinsFormat = json.JoinOptions(json.Deterministic(true), jsontext.AllowInvalidUTF8(true), jsontext.AllowDuplicateNames(true))

func (p *Pins) path(id string) string { return filepath.Join(p.dir, id+".json") }

func (p *Pins) decode(id string, data []byte) (*Pinned, error) {
	if data == nil {
		return &Pinned{Version: pinsVersion, Tools: map[string]Tool{}, Changes: map[string]Tool{}}, nil
	}
	pinned := new(Pinned)
	if json.Unmarshal(data, pinned, pinsFormat) != nil || pinned.Version != pinsVersion || pinned.Tools == nil || pinned.Changes == nil {
		return nil, damaged(p.path(id), "delete it to trust this server's tools as they are now")
	}
	return pinned, nil
}

func (p *Pins) update(id string, change func(*Pinned)) (pinned *Pinned, err error) {
	err = store.Update(p.path(id), func(old []byte) ([]byte, error) {
		if pinned, err = p.decode(id, old); err != nil {
			return nil, err
		}
		change(pinned)
		return json.Marshal(pinned, pinsFormat)
	})
	return pinned, err
}

// Read returns what is pinned for a server: nothing, if it has never been seen.
func (p *Pins) Read(id string) (*Pinned, error) {
	data, err := store.Read(p.path(id))
	if err != nil {
		return nil, err
	}
	return p.decode(id, data)
}

// All returns every server's pins, by label. It leaves out the files that it reports.
func (p *Pins) All() (all []*Pinned, err error) {
	files, _ := fs.Glob(os.DirFS(p.dir), "*.json")
	for _, file := range files {
		pinned, failed := p.Read(strings.TrimSuffix(file, ".json"))
		if err = errors.Join(err, failed); failed == nil {
			all = append(all, pinned)
		}
	}
	slices.SortStableFunc(all, func(a, b *Pinned) int { return cmp.Compare(a.Server.Label, b.Server.Label) })
	return all, err
}

// Observe notes the tools that a server lists, which are all of them if whole.
func (p *Pins) Observe(server Server, listed map[string]Tool, whole bool) (*Pinned, error) {
	return p.update(server.ID, func(pinned *Pinned) {
		pinned.Server = server
		if whole {
			clear(pinned.Changes)
			for name := range pinned.Tools {
				pinned.Changes[name] = Tool{Definition: jsontext.Value("null")}
			}
		}
		for name, tool := range listed {
			if _, known := pinned.Tools[name]; !known && !pinned.Complete {
				pinned.Tools[name] = tool
			}
			pinned.Changes[name] = tool
			if pinned.Accepts(name, tool.Digest) {
				delete(pinned.Changes, name)
			}
		}
		pinned.Complete = pinned.Complete || whole
	})
}

// Accept pins the changes that a person was shown. Any that came since still wait.
func (p *Pins) Accept(shown *Pinned) error {
	_, err := p.update(shown.Server.ID, func(pinned *Pinned) {
		pinned.Server = shown.Server
		for name, tool := range shown.Changes {
			pinned.pin(name, tool)
			if pinned.Changes[name].Digest == tool.Digest {
				delete(pinned.Changes, name)
			}
		}
	})
	return err
}
