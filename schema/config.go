// Package schema defines seatbelt's config: the CUE schema, which is its one
// definition, and the plain Go types that a validated file becomes.
//
// Use package load to get a [Config]. Its defaults are already filled in.
package schema

import (
	"fmt"
	"time"

	"github.com/go-json-experiment/json/jsontext"
)

// A Pos is a place in a user's file.
type Pos struct {
	File         string
	Line, Column int
}

func (p Pos) String() string {
	if p.Line == 0 {
		return p.File
	}
	return fmt.Sprintf("%s:%d:%d", p.File, p.Line, p.Column)
}

// A Problem is something wrong at a place in a user's file.
type Problem struct {
	Pos     Pos
	Message string
}

func (p Problem) Error() string { return p.Pos.String() + ": " + p.Message }

// Policies are the files in force together.
type Policies struct {
	Base    *Config
	Project *Config   // nil if there is none; only its Rules and Default count
	Trusted bool      // whether Project's verdict may replace Base's default
	Named   bool      // whether --policy or $SEATBELT_POLICY named Base
	Notes   []Problem // both files' notes, and those about files that are not in force
}

// A Config is one validated file.
type Config struct {
	File     string    // its absolute path, or a description if Embedded
	Embedded bool      // the built-in starter
	Notes    []Problem // settings that are valid but ignored

	Default      Verdict // Undecided only in a project's file, which then abstains
	DefaultPos   Pos
	Observe      bool // mode: observe
	ProtectSelf  bool
	OnToolChange Verdict
	AskTimeout   time.Duration
	Rules        []Rule
	Redact       Redact
	LogFile      string // absolute, or ""

	Evaluator   Evaluator
	Settings    Settings // the global ones, all set; see [Config.Resolve]
	Servers     []Server
	Tools       map[string]ToolSettings
	PrefixTools bool
}

// Redact holds the user's additions to the built-in secret detectors.
type Redact struct {
	Patterns []SecretPattern
	Allow    []string // values that are never secrets
}

// A SecretPattern finds secrets of a type that the user names.
type SecretPattern struct {
	Type    string
	Pattern string // RE2, known to compile
}

// An Evaluator is a remote service that also judges calls.
type Evaluator struct {
	Kind    EvaluatorKind
	BaseURL string
	APIKey  string // from the environment, apiKeyFile or apiKey; may be ""
	KeyFile string // absolute, or ""
}

// An EvaluatorKind names a wire format. The empty one means no evaluator.
type EvaluatorKind string

// The evaluators.
const (
	SafeNode EvaluatorKind = "safenode"
	OPA      EvaluatorKind = "opa"
)

// A FailMode says what happens to a call when the evaluator cannot be reached.
type FailMode string

// The fail modes.
const (
	FailClosed FailMode = "fail_closed"
	FailOpen   FailMode = "fail_open"
	Raise      FailMode = "raise"
)

// A PayloadMode says how much of a call's arguments an evaluator gets.
type PayloadMode string

// The payload modes.
const (
	Full         PayloadMode = "full"
	Redacted     PayloadMode = "redacted"
	MetadataOnly PayloadMode = "metadata_only"
)

// Settings can be given globally, for a server and for a tool. A zero or nil
// field is unset at that level.
type Settings struct {
	FailMode      FailMode
	PayloadMode   PayloadMode
	Timeout       time.Duration
	Bypass        *bool
	Context       map[string]jsontext.Value
	RedactResults []string // secret types and groups; empty but not nil turns it off
}

// ToolSettings is an entry under tools.
type ToolSettings struct {
	Settings
	Pos Pos
}

// A Server is an entry under servers: a command or a URL, with its variables expanded.
type Server struct {
	Name     string
	Command  string
	Args     []string
	Env      map[string]string
	Cwd      string // absolute, or ""
	URL      string
	Headers  map[string]string
	Private  []string // the variables that URL and Headers came from, which other servers must not inherit
	Settings Settings
	Pos      Pos
}
