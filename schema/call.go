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

// A Place is where a call is made: what its paths are read against.
type Place struct {
	// Project is the value of ${project}, or "" if that is unknown.
	Project string `json:"project,omitzero"`
	// Bases are the folders that a relative path may start from. With none,
	// as for a remote server, a relative path names nothing on this machine.
	Bases []string `json:"bases,omitzero"`
}
