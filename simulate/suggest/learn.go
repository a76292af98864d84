// Package suggest writes a least-privilege policy for recorded calls.
package suggest

import (
	"cmp"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/seatbelt/seatbelt/proxy/policy"
	"github.com/seatbelt/seatbelt/redact"
	"github.com/seatbelt/seatbelt/schema"
	"github.com/seatbelt/seatbelt/schema/load"
	"github.com/seatbelt/seatbelt/simulate"
	"github.com/seatbelt/seatbelt/simulate/record"
)

// Bounds on what is remembered. A call past one is not learned from.
const (
	mostTools     = 2000
	mostShapes    = 32   // of one tool
	mostSelectors = 64   // of one call
	mostPlaces    = 2000 // of one argument
	smallSet      = 5
)

// A Learner takes in calls, and then writes its [Learner.Policy].
type Learner struct {
	// Simulator holds the starter, whose protections the policy will keep.
	Simulator *simulate.Simulator
	// The calls that were learned from; those that were denied or failed; and
	// those that no rule could allow without allowing too much or holding a secret.
	Learned, Refused, Unusable int

	env      schema.Env
	realHome string // with links followed, as folders are
	starter  *schema.Config
	tools    map[toolKey]*tool
}

// A toolKey is what a rule has under server, which may be "", and under match.
type toolKey struct{ server, name string }

// A tool's calls are kept by shape: by which of their arguments are places,
// which are all that are not plain.
type tool struct {
	shapes map[string]*shape
	plain  map[string]int // for each selector, the calls in which it held something that is no place
}

type shape struct {
	calls int
	args  map[string]*argument // by selector
}

// An argument is what one selector has selected.
type argument struct {
	class class
	prose bool // it is plain, and has held more than a bare word
	// Folders, hosts, JSON texts and so on, or nil once they are no small set.
	// One that has only been loose is false.
	values map[string]bool
}

// New returns a learner that knows the user's own secret patterns and servers.
func New(env schema.Env, own *schema.Config) (*Learner, error) {
	starter, err := load.Text(env, "starter", load.Starter())
	if err != nil {
		return nil, err
	}
	starter.Redact, starter.Servers = own.Redact, own.Servers
	realHome, _ := filepath.EvalSymlinks(env.UserHome)
	return &Learner{
		Simulator: simulate.New(env, schema.Policies{Base: starter, Named: true}),
		env:       env, realHome: cmp.Or(realHome, env.UserHome), starter: starter, tools: map[toolKey]*tool{},
	}, nil
}

// Learn takes in one call. Resources and prompts need no rule to be allowed.
func (l *Learner) Learn(r *record.Record) {
	if r.Call.Kind != schema.Tool {
		return
	}
	l.Simulator.Place(r)
	book := l.Simulator.Rulebook()
	// The call is not judged as a logged one, or every long text would be taken
	// for a secret. The log counted the secrets before it cut anything.
	call := policy.Call{
		Kind: schema.Tool, Server: r.Server, Name: r.Call.Name, Args: r.Call.Args, Place: r.Call.Place,
		Hints:   cmp.Or(r.Call.Hints, &schema.Hints{ReadOnly: true}), // unknown ones would leave a folder above a guarded one in doubt
		Secrets: book.Redactor.Find(r.Call.Args, redact.All),
	}
	decision := book.Policy.Judge(&call)
	protected := decision.Verdict > schema.Allow && decision.Rule.Pos != l.starter.DefaultPos ||
		len(r.Redactions) > 0 && book.Redactor.Types(slices.Collect(maps.Keys(r.Redactions)))&book.Redactor.Types([]string{"credentials"}) != 0
	switch {
	case protected, r.Failed, r.Expect != "" && !slices.Contains([]string{"allow", "warn", "ask-allow"}, r.Expect),
		r.Answer != nil && r.Answer.Reply.Verdict > schema.Ask:
		l.Refused++
	case l.add(r, call.Secrets):
		l.Learned++
	default:
		l.Unusable++
	}
}

func (l *Learner) add(r *record.Record, secrets redact.Findings) bool {
	key := toolKey{l.serverPattern(r.Server), r.Call.Name}
	if !l.writable(key.name) || strings.ContainsAny(key.name, "*?") || l.tools[key] == nil && len(l.tools) == mostTools {
		return false
	}
	seen, ok := l.observe(&r.Call, secrets)
	if !ok {
		return false
	}
	t := l.tools[key]
	if t == nil {
		t = &tool{shapes: map[string]*shape{}, plain: map[string]int{}}
	}
	signature := seen.signature()
	old := t.shapes[signature]
	if old == nil && len(t.shapes) == mostShapes || old != nil && !old.hasRoom(seen) {
		return false
	}
	for selector, arg := range seen.args {
		if arg.class == plain && (len(t.plain) < mostPlaces || t.plain[selector] > 0) {
			t.plain[selector]++
		}
	}
	if l.tools[key] = t; old == nil {
		t.shapes[signature] = seen
	} else {
		old.merge(seen)
	}
	return true
}

// serverPattern returns what matches a label whether or not its secrets have been redacted.
func (l *Learner) serverPattern(label string) string {
	label = strings.ReplaceAll(l.Simulator.Rulebook().Redactor.Text(label), "*", "?")
	if label = redact.ReplacePlaceholders(label, "*"); label == "*" {
		return ""
	}
	return label
}

// unescapable is a variable that no rule can hold as text.
const unescapable = "${project"

// writable reports whether text may stand in a policy.
func (l *Learner) writable(text string) bool {
	const longest = 1 << 10
	return len(text) < longest && !strings.Contains(text, unescapable) && !strings.Contains(text, "[REDACTED:") && l.Simulator.Rulebook().Redactor.Text(text) == text
}

// signature tells shapes apart.
func (s *shape) signature() string {
	var parts []string
	for selector, arg := range s.args {
		if arg.class != plain {
			parts = append(parts, selector+"\x00"+string(arg.class))
		}
	}
	slices.Sort(parts)
	return strings.Join(parts, "\x00")
}

func (s *shape) hasRoom(other *shape) bool {
	for selector, arg := range other.args {
		for value := range arg.values {
			if own := s.args[selector]; arg.class != plain && len(own.values) >= mostPlaces {
				if _, known := own.values[value]; !known {
					return false
				}
			}
		}
	}
	return true
}

// merge adds the calls of a shape with the same signature. A plain argument that
// either lacks is optional, and so gets no condition.
func (s *shape) merge(other *shape) {
	s.calls += other.calls
	for selector, own := range s.args {
		arg := other.args[selector]
		if arg == nil {
			delete(s.args, selector)
			continue
		}
		own.prose = own.prose || arg.prose
		if own.values == nil || arg.values == nil {
			own.values = nil
			continue
		}
		for value, firm := range arg.values {
			own.values[value] = own.values[value] || firm
		}
		if own.class == plain && len(own.values) > smallSet {
			own.values = nil
		}
	}
}
