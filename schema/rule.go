package schema

import (
	"time"

	"github.com/go-json-experiment/json/jsontext"
)

// A Rule gives its Action to the calls that it applies to.
type Rule struct {
	Pos    Pos
	Name   string   // may be ""
	Match  []string // globs over the name
	Server []string // globs over the server's label; nil is any server
	Kinds  []Kind
	Hints  HintTests
	When   []Condition
	After  []string
	Action Verdict
	Reason string
	Hide   bool
	Limit  *Limit
	Marks  []string
	// Digest changes when what the rule says changes, and not when it only moves or is reformatted.
	Digest string
}

// HintTests are the annotations that a rule asks for. Nil does not care.
type HintTests struct {
	ReadOnly, Destructive, OpenWorld *bool
}

// A Limit bounds how many calls a rule forwards in any period of length Per.
type Limit struct {
	Calls int
	Per   time.Duration
}

// A Condition is a key under when, with its operators.
type Condition struct {
	Pos      Pos
	Selector Selector
	Operators
}

// Operators are tests that must all hold. A nil field is absent. In Equals,
// OneOf, Glob and Under, ${project} is still unexpanded: it can differ by call.
type Operators struct {
	Equals   jsontext.Value
	OneOf    []jsontext.Value
	Matches  *Pattern
	Glob     []string
	Under    []string
	Host     []string
	Min, Max *float64
	Holds    []string
	Exists   *bool
	Not      *Operators
}
