// Package policy judges calls by the rules in force.
//
// [Compile] joins self-protection, the base policy and a project's policy, and
// [Policy.Judge] gives a call its [Decision]. Limits, marks and observe mode
// are left to the caller, which finds what it needs in that decision.
//
// A rule applies, does not apply, or may apply. One that may apply gives the
// call the stricter of both outcomes, so doubt never makes a verdict laxer.
package policy

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/seatbelt/seatbelt/proxy/policy/internal/paths"
	"github.com/seatbelt/seatbelt/redact"
	"github.com/seatbelt/seatbelt/schema"
	"github.com/seatbelt/seatbelt/schema/jsontree"
)

// A Call is what a client asks of a server.
type Call struct {
	Kind         schema.Kind
	Server, Name string
	Args         jsontree.Value
	Hints        *schema.Hints // nil if they are unknown
	Place        schema.Place
	Secrets      redact.Findings // those in Args
	Logged       bool            // Args come from a log, where some values are redacted or cut
	// Marked tells whether a mark is set. It is asked only if the verdict
	// depends on it. Nil means that none is.
	Marked func(mark string) (set, known bool)
}

// A Decision is what the rules make of a call. Its slices may be shared
// between decisions: append to them, but do not write to them.
type Decision struct {
	Verdict schema.Verdict
	Rule    *Rule    // the one that decided; defaults and guards are rules too
	Reasons []string // whole sentences, which never quote an argument
	Applied []*Rule  // every rule that applies or may apply

	Guard        bool           // self-protection applies, which holds in observe mode too
	GuardVerdict schema.Verdict // what it alone says

	Uncertain  bool // the verdict could differ if the hints and the real values of a logged call were known
	NeedsHints bool // the call's hints are unknown, and could change what happens to it
}

// A Rule is a policy's rule, a default or a guard, ready to be matched.
type Rule struct {
	schema.Rule
	Label    string
	OnceOnly bool // an approval of it covers one call
	Guard    bool // it is part of self-protection

	fallback bool // a default
	when     []condition
	alone    []*Rule  // just this rule
	reasons  []string // just its Reason, if it has one
}

// A Policy is the rules in force. It is immutable and safe for concurrent use.
type Policy struct {
	layers    [layers]layer
	trusted   bool
	unmatched *Rule // for a resource or prompt that no rule matches

	redactor  *redact.Redactor
	disk      *paths.Disk
	selectors map[string]*selector
	plans     planCache
	hearings  sync.Pool
}

// A layer is a list of rules of which the first that applies wins.
type layer struct {
	rules    []*Rule
	fallback *Rule // nil if it abstains
}

// The layers, whose strictest verdict wins.
const (
	guards = iota
	base
	project
	layers
)

// Compile prepares the policies for matching. auditLog is the path of the log, to protect it.
func Compile(policies schema.Policies, env schema.Env, r *redact.Redactor, auditLog string) *Policy {
	p := &Policy{
		trusted:   policies.Trusted,
		unmatched: newDefault("default", schema.Allow, schema.Pos{}, ""),
		redactor:  r,
		disk:      paths.NewDisk(env),
		selectors: map[string]*selector{},
	}
	if policies.Base.ProtectSelf {
		p.layers[guards].rules = p.selfProtection(policies.Base, env, auditLog)
	}
	p.layers[base] = p.compileLayer(policies.Base, "the policy's")
	if policies.Project != nil {
		p.layers[project] = p.compileLayer(policies.Project, "the project's")
		if !p.trusted {
			p.dropLooseningMarks()
		}
	}
	return p
}

func (p *Policy) compileLayer(config *schema.Config, whose string) (l layer) {
	for _, rule := range config.Rules {
		l.rules = append(l.rules, p.compileRule(rule))
	}
	if config.Default != schema.Undecided {
		reason := ""
		if config.Default != schema.Allow {
			reason = fmt.Sprintf("No rule decides this call, and %s default is %s.", whose, config.Default)
		}
		l.fallback = newDefault(whose, config.Default, config.DefaultPos, reason)
	}
	return l
}

func (p *Policy) compileRule(source schema.Rule) *Rule {
	r := newRule(source, cmp.Or(source.Name, strings.Join(source.Match, ",")))
	r.OnceOnly = len(r.After) > 0
	for _, c := range source.When {
		r.when = append(r.when, condition{p.selector(c.Selector), p.compileTest(&c.Operators)})
		for o := &c.Operators; o != nil; o = o.Not {
			r.OnceOnly = r.OnceOnly || o.Holds != nil
		}
	}
	return r
}

func newRule(source schema.Rule, label string) *Rule {
	r := &Rule{Rule: source, Label: label}
	r.alone = []*Rule{r}
	if r.Reason != "" {
		r.reasons = []string{r.Reason}
	}
	if len(r.Kinds) == 0 {
		r.Kinds = []schema.Kind{schema.Tool}
	}
	return r
}

func newDefault(whose string, action schema.Verdict, pos schema.Pos, reason string) *Rule {
	label := "default:" + action.String()
	r := newRule(schema.Rule{Pos: pos, Action: action, Reason: reason, Digest: digest(whose + label)}, label)
	r.fallback = true
	return r
}

func digest(text string) string { return fmt.Sprintf("%x", sha256.Sum256([]byte(text))) }

// dropLooseningMarks keeps an untrusted project from setting a mark that would
// switch on a rule of the base that is laxer than what follows it.
func (p *Policy) dropLooseningMarks() {
	loosens := map[string]bool{}
	strictest := p.layers[base].fallback.Action
	for _, r := range slices.Backward(p.layers[base].rules) {
		for _, mark := range r.After {
			loosens[mark] = loosens[mark] || r.Action < strictest
		}
		strictest = max(strictest, r.Action)
	}
	for _, r := range p.layers[project].rules {
		r.Marks = slices.DeleteFunc(slices.Clone(r.Marks), func(mark string) bool { return loosens[mark] })
	}
}

// written returns the rules that stand in the user's files.
func (p *Policy) written() []*Rule {
	return slices.Concat(p.layers[base].rules, p.layers[project].rules)
}
