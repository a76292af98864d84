package load

import (
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/seatbelt/seatbelt/schema"
	"github.com/seatbelt/seatbelt/schema/jsontree"
)

func (b *builder) rules(list *node) []schema.Rule {
	rules := make([]schema.Rule, len(list.all()))
	var text []byte
	var doc jsontree.Doc
	for i, n := range list.all() {
		rules[i] = b.rule(n)
		// By now n is in one form, however it was written, and its variables are expanded.
		text = n.appendJSON(text[:0])
		if value, err := doc.Parse(text, jsontree.Lenient); err == nil { // only an invalid file fails
			rules[i].Digest = value.Digest()
		}
	}
	return rules
}

func (b *builder) rule(n *node) schema.Rule {
	rule := schema.Rule{
		Pos:    b.pos(n),
		Name:   n.get("name").string(),
		Match:  b.names(n.get("match"), "match"),
		Server: b.names(n.get("server"), "server"),
		Hints:  b.hints(n.get("hints")),
		When:   b.conditions(n.get("when")),
		After:  b.names(n.get("after"), "after"),
		Action: verdict(n.get("action")),
		Reason: strings.TrimSpace(n.get("reason").string()),
		Hide:   n.get("hide").isTrue(),
		Limit:  b.limit(n.get("limit")),
		Marks:  b.names(n.get("mark"), "mark"),
	}
	for _, kind := range n.get("kind").all() {
		rule.Kinds = append(rule.Kinds, schema.Kind(kind.text))
	}
	if slices.Equal(rule.Kinds, []schema.Kind{schema.Tool}) { // a URI or a prompt's name may hold anything
		for _, item := range n.get("match").all() {
			if strings.ContainsAny(item.text, `,|^$\[{#`) && !strings.Contains(item.text, "${") {
				b.refuse(item, "match takes names in which only * and ? are special; for several, write a list: [a, b]")
			}
		}
	}
	return rule
}

// names reads a list that is matched as it is written, with no variables.
func (b *builder) names(list *node, what string) []string {
	for _, item := range list.all() {
		if !b.refuseBlank(item, what) && strings.Contains(item.text, "${") {
			b.refuse(item, what+" cannot use variables; they work in equals, oneOf, glob, under and host")
		}
	}
	return list.strings()
}

func (b *builder) hints(n *node) schema.HintTests {
	if n != nil && len(n.children) == 0 && !n.pruned {
		b.refuse(n, "hints is empty; give readOnly, destructive or openWorld, or remove it")
	}
	return schema.HintTests{
		ReadOnly:    n.get("readOnly").optionalBool(),
		Destructive: n.get("destructive").optionalBool(),
		OpenWorld:   n.get("openWorld").optionalBool(),
	}
}

func (b *builder) conditions(when *node) (conditions []schema.Condition) {
	if when != nil && len(when.children) == 0 && !when.pruned {
		b.note(when, "when has no conditions, so the rule applies whatever the arguments")
	}
	for _, n := range when.all() {
		selector, err := schema.ParseSelector(n.key.text)
		if err != nil {
			b.refuse(n.key, err.Error())
		}
		conditions = append(conditions, schema.Condition{Pos: b.pos(n.key), Selector: selector, Operators: b.operators(n)})
	}
	return conditions
}

func (b *builder) limit(n *node) *schema.Limit {
	per := n.get("per")
	if per == nil {
		return nil
	}
	// time.ParseDuration knows no days.
	days, rest, hasDays := strings.Cut(per.text, "d")
	if !hasDays {
		days, rest = "0", per.text
	}
	const day, longest = 24 * time.Hour, 366
	count, _ := strconv.Atoi(days)
	period, err := time.ParseDuration("0s" + rest)
	if period += time.Duration(min(count, longest+1)) * day; err != nil || period <= 0 || period > longest*day {
		b.refuse(per, "per must be longer than nothing, and at most 366d")
	}
	return &schema.Limit{Calls: integer(n.get("calls")), Per: period}
}
