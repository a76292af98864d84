package gate

import (
	"cmp"
	"crypto/sha256"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/seatbelt/seatbelt/proxy/approval"
	"github.com/seatbelt/seatbelt/proxy/memory"
	"github.com/seatbelt/seatbelt/proxy/policy"
	"github.com/seatbelt/seatbelt/schema"
)

// Circumstantial reports whether a rule's label is that of a guard which answers
// to the state of the machine and not to the call, so that no replay can show it.
func Circumstantial(rule string) bool { return rule == damagedState || rule == cancelled }

// The labels of the guards that are not rules of a policy.
const (
	brokenPolicy = "policy-error"
	placeholder  = "placeholder"
	toolChanged  = "tool-changed"
	damagedState = "damaged-state"
	unrecorded   = "audit-log"
	refused      = "refused"
	cancelled    = "cancelled"
)

// judge takes a call through every step that needs no one else.
func (g *Gate) judge(call *Call) *Outcome {
	o := g.describe(call)
	if o.book.Broken != nil {
		o.block(brokenPolicy, "The policy is invalid, so every call is denied until it is mended:\n"+o.book.Broken.Error())
		o.Refused = true
	} else {
		o.applyRules()
		o.applyPins()
		g.applyLimits(o)
		g.guardPlaceholders(o)
	}
	o.localDeny = o.Verdict == schema.Deny
	return o
}

func (o *Outcome) applyRules() {
	decision := o.book.Policy.Judge(&o.subject)
	o.Verdict, o.Rule, o.RulePos, o.Reasons = decision.Verdict, decision.Rule.Label, decision.Rule.Pos, decision.Reasons
	o.Uncertain, o.enforced = decision.Uncertain, decision.GuardVerdict
	o.needsListing = decision.NeedsHints || o.book.WatchesTools() && o.Verdict < schema.Deny
	for _, rule := range decision.Applied {
		o.apply(rule)
	}
	// Where the tool counts as changed, that already names the failure.
	if failure := o.call.ListingFailure; failure != nil && decision.NeedsHints && !o.Verdict.Forwards() && o.call.Change == nil {
		cause := o.book.shown("The tools could not be listed: " + strings.TrimSuffix(failure.Error(), ".") + ".")
		o.Reasons = append(slices.Clip(o.Reasons), cause)
		if len(o.asks) > 0 {
			o.asks[0].Reason = strings.TrimSpace(o.asks[0].Reason + " " + cause)
		}
	}
	if damage := o.marks.damage; damage != nil {
		o.raise(schema.Deny, damagedState, schema.Pos{}, "This call depends on marks, but "+damage.Error()+".")
	}
}

// clientMarks are read only for a call that depends on them, and then once.
type clientMarks struct {
	read   bool
	set    map[string]memory.Mark
	damage error
}

func (o *Outcome) marked(name string) (set, known bool) {
	if !o.marks.read {
		o.marks.set, o.marks.damage = o.ledger.Marks(o.Client)
		o.marks.read = true
	}
	_, set = o.marks.set[name]
	return set, o.marks.damage == nil
}

// apply notes what follows from one rule that may apply.
func (o *Outcome) apply(rule *policy.Rule) {
	var history []string
	for _, name := range rule.After {
		if mark, set := o.marks.set[name]; set {
			history = append(history, fmt.Sprintf("The mark %q was set by %s on %s at %s.", name, mark.Tool, mark.Server, mark.Time.Local().Format("15:04:05")))
		}
	}
	o.raise(rule.Action, rule.Label, rule.Pos, history...)
	switch rule.Action {
	case schema.Warn:
		o.warn(rule.Label, rule.Reason, history...)
	case schema.Ask:
		if rule.Guard || !o.book.Config.Observe {
			reason := strings.TrimSpace(rule.Reason + " " + strings.Join(history, " "))
			o.asks = append(o.asks, approval.Ask{Label: rule.Label, Digest: rule.Digest, Reason: reason, OnceOnly: rule.OnceOnly})
		}
	}
	o.Marks = append(o.Marks, rule.Marks...)
	if rule.Limit == nil {
		return
	}
	limit := memory.Limit{Limit: *rule.Limit, Counter: counter(rule), Rule: rule.Label, Pos: rule.Pos}
	if earlier := o.call.Earlier; o.call.Continued || earlier != nil && slices.Contains(earlier.counted, limit) {
		o.counted, o.Continued = append(o.counted, limit), true
	} else if !slices.ContainsFunc(o.use.Limits, func(l memory.Limit) bool { return l.Counter == limit.Counter }) {
		o.use.Limits = append(o.use.Limits, limit)
	}
}

func (o *Outcome) warn(rule, reason string, more ...string) {
	reason = cmp.Or(reason, "The policy lets this call run, but flags it.")
	o.warnings = append(o.warnings, strings.Join(append([]string{fmt.Sprintf("[seatbelt warning] Rule %q: %s", rule, reason)}, more...), " "))
}

// counter names a rule's count. A named rule keeps it when its limit or reason is edited.
func counter(rule *policy.Rule) string {
	identity := rule.Digest
	if rule.Name != "" {
		identity = fmt.Sprintf("%q %q %q", rule.Name, rule.Server, rule.Match)
	}
	// A link to the file itself is not followed: some tools point it elsewhere on every edit.
	file := rule.Pos.File
	if dir, err := filepath.EvalSymlinks(filepath.Dir(file)); err == nil {
		file = filepath.Join(dir, filepath.Base(file))
	}
	sum := sha256.Sum256([]byte(file + "\x00" + identity))
	return fmt.Sprintf("%x", sum[:8])
}

func (o *Outcome) applyPins() {
	change := o.call.Change
	if change == nil || !o.book.WatchesTools() {
		return
	}
	o.ToolChanged = true
	if change.Damage != nil {
		o.raise(schema.Deny, damagedState, schema.Pos{}, "onToolChange needs this server's pins, but "+change.Damage.Error()+".")
		return
	}
	verdict := o.book.Config.OnToolChange
	cause := o.book.shown(change.Cause) // it may quote the server
	reason := cause + " The user can review changes with `seatbelt pins`; onToolChange sets this verdict."
	o.raise(verdict, toolChanged, schema.Pos{}, reason)
	if verdict == schema.Warn {
		o.warn(toolChanged, reason)
	}
	if verdict == schema.Ask && !o.book.Config.Observe {
		o.asks = append(o.asks, approval.Ask{Label: toolChanged, Digest: updateDigest(change.Update), Reason: cause, OnceOnly: true})
	}
}

// updateDigest names a server's update, so that a yes to one is no yes to the next.
func updateDigest(update *memory.Pinned) string {
	digest := sha256.New()
	if update != nil {
		for _, name := range update.Changed() {
			fmt.Fprintf(digest, "%q %s\n", name, update.Changes[name].Digest)
		}
	}
	return fmt.Sprintf("%x", digest.Sum(nil))
}

// applyLimits denies a call that has no room, before anyone is asked about it.
// Only the commit is exact.
func (g *Gate) applyLimits(o *Outcome) {
	o.use.Client, o.use.Marks = o.Client, o.Marks
	o.use.Call = memory.Mark{Server: o.Server, Tool: o.Tool, Time: o.call.Time}
	if o.Verdict < schema.Deny && len(o.use.Limits) > 0 {
		o.ledgerSays(g.ledger.Check(&o.use))
	}
}

func (o *Outcome) ledgerSays(err error) {
	if full, ok := errors.AsType[*memory.LimitError](err); ok {
		o.raise(schema.Deny, full.Limit.Rule, full.Limit.Pos, sentence(full))
	} else if err != nil {
		o.raise(schema.Deny, damagedState, schema.Pos{}, "This call depends on a limit or mark, but "+err.Error()+".")
	}
}

// guardPlaceholders keeps read, edit, write from overwriting a real secret
// with what stood for it.
func (g *Gate) guardPlaceholders(o *Outcome) {
	if !o.subject.Secrets.Tagged() {
		return
	}
	carried, err := g.tags.Carried(o.call.Args)
	switch {
	case err != nil:
		o.block(placeholder, "The arguments hold a [REDACTED:...] placeholder that cannot be checked: "+err.Error()+".")
	case carried:
		o.block(placeholder, "The arguments hold a [REDACTED:...] placeholder that seatbelt put in place of a secret in an earlier result. "+
			"Passing it on could overwrite the real value, so change only the parts around it. "+
			"The user can let the real value through with redactResults or redact.allow.")
	}
}
