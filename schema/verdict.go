package schema

import (
	"fmt"
	"slices"
)

// A Verdict says what happens to a call. Verdicts are ordered from lax to
// strict, so max picks the stricter of two.
type Verdict uint8

// The verdicts. The zero one, Undecided, forwards nothing.
const (
	Undecided Verdict = iota
	Allow
	Warn
	Ask
	Review // only from an evaluator
	Deny
)

var verdictNames = []string{"undecided", "allow", "warn", "ask", "review", "deny"}

func (v Verdict) String() string { return verdictNames[v] }

// Forwards reports whether a call with this verdict goes to the server as it is.
func (v Verdict) Forwards() bool { return v == Allow || v == Warn }

// MarshalText returns the verdict's name.
func (v Verdict) MarshalText() ([]byte, error) { return []byte(v.String()), nil }

// UnmarshalText reads a verdict's name.
func (v *Verdict) UnmarshalText(name []byte) error {
	i := slices.Index(verdictNames, string(name))
	if i <= int(Undecided) {
		return fmt.Errorf("%q is not allow, warn, ask, review or deny", name)
	}
	*v = Verdict(i)
	return nil
}
