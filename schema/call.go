package schema

import "github.com/seatbelt/seatbelt/schema/jsontree"

// A Kind is what a call asks of a server.
type Kind string

// The kinds of call.
const (
	Tool     Kind = "tool"
	Resource Kind = "resource"
	Prompt   Kind = "prompt"
)

// Hints are a tool's own annotations, with the specification's defaults filled in.
type Hints struct {
	ReadOnly    bool `json:"readOnlyHint"`
	Destructive bool `json:"destructiveHint"`
	OpenWorld   bool `json:"openWorldHint"`
}

// ReadHints reads a tool's annotations, which may be missing.
func ReadHints(annotations jsontree.Value) Hints {
	unlessFalse := func(key string) bool { return string(annotations.Get(key).Raw()) != "false" }
	readOnly := annotations.Get("readOnlyHint").True()
	return Hints{
		ReadOnly:    readOnly,
		Destructive: !readOnly && unlessFalse("destructiveHint"), // "meaningful only when readOnlyHint == false"
		OpenWorld:   unlessFalse("openWorldHint"),
	}
}
