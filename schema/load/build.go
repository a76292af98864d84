package load

import (
	"cmp"
	"errors"
	"fmt"
	"path/filepath"
	"regexp"
	"regexp/syntax"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"

	"cuelang.org/go/cue"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/seatbelt/seatbelt/schema"
)

// A builder turns a validated tree into a Config, and checks what a schema
// cannot: variables, patterns, and settings that depend on each other.
type builder struct {
	*loader
	report
	role role

	dir         string   // what relative paths start from
	secretTypes []string // built in, and the file's own
	patternCost int      // spent so far; see affordPattern
}

// keepProjectKeys takes out the settings that a project's file cannot make.
func (b *builder) keepProjectKeys(root *node) {
	root.prune(func(member *node) bool {
		key := member.key.text
		if b.root.mapShape().field(key) == nil || slices.Contains([]string{"rules", "default", "version", "$schema"}, key) {
			return true
		}
		b.note(member.key, key+" is ignored: a project's policy sets only rules and default")
		return false
	})
}

func (b *builder) build(root *node) *schema.Config {
	// SafeNode's files keep their own evaluator and their own reading of paths.
	safeNodes := root.get("servers") != nil && root.get("version") == nil
	b.dir = filepath.Dir(b.env.Abs(b.file))
	if safeNodes {
		b.dir = b.env.Dir
	}
	c := &schema.Config{
		File:         b.file,
		Default:      verdict(root.get("default")),
		DefaultPos:   b.pos(root.get("default")),
		Observe:      root.get("mode").string() == "observe",
		ProtectSelf:  root.get("protectSelf").isTrue(),
		OnToolChange: verdict(root.get("onToolChange")),
		AskTimeout:   milliseconds(root.get("askTimeoutMs")),
		PrefixTools:  root.get("prefixTools").isTrue(),
		LogFile:      b.path(root.get("logFile")),
		Redact:       b.redact(root.get("redact")), // before anything that names a secret type
	}
	c.Evaluator = b.evaluator(root, safeNodes)
	c.Settings = b.settings(root, c.Evaluator.Kind)
	c.Servers = b.servers(root.get("servers"), c.Evaluator.Kind)
	c.Tools = b.tools(root.get("tools"), c.Evaluator.Kind)
	c.Rules = b.rules(root.get("rules"))
	if b.role == base && c.Evaluator.Kind != "" {
		c.Default = cmp.Or(c.Default, schema.Allow)
	} else if b.role == base {
		c.Default = cmp.Or(c.Default, schema.Deny)
	}
	return c
}

func verdict(n *node) (v schema.Verdict) {
	_ = v.UnmarshalText([]byte(n.string())) // an absent one stays Undecided
	return v
}

func milliseconds(n *node) time.Duration { return time.Duration(integer(n)) * time.Millisecond }

func integer(n *node) int {
	i, _ := strconv.Atoi(n.string()) // an absent one is 0
	return i
}

// refuseBlank reports a name or operand that is empty, or has something at an
// end that its author cannot see, and returns whether n is of no further use.
func (b *builder) refuseBlank(n *node, what string) bool {
	if n == nil || n.pruned {
		return true
	}
	switch seen := strings.TrimFunc(n.text, func(r rune) bool { return r == ' ' || !unicode.IsPrint(r) }); {
	case seen == "":
		b.refuse(n, what+" is empty")
	case seen != n.text:
		b.refuse(n, what+" starts or ends with a space or an invisible character")
	default:
		return false
	}
	return true
}

// path returns a setting that names a file or folder as an absolute path, or "".
func (b *builder) path(n *node) string {
	path := b.expand(n)
	if path == "" {
		return ""
	}
	from := b.env
	from.Dir = b.dir
	return from.Abs(path)
}

// settings reads the keys that can stand at the top, in a server and in a tool.
func (b *builder) settings(n *node, evaluator schema.EvaluatorKind) schema.Settings {
	s := schema.Settings{
		FailMode:      schema.FailMode(n.get("failMode").string()),
		PayloadMode:   schema.PayloadMode(n.get("payloadMode").string()),
		Timeout:       milliseconds(n.get("timeoutMs")),
		Bypass:        n.get("bypass").optionalBool(),
		RedactResults: b.types(n.get("redactResults")),
	}
	if context := n.get("context"); context != nil {
		s.Context = map[string]jsontext.Value{}
		for _, member := range context.children {
			s.Context[member.key.text] = member.appendJSON(nil)
		}
	}
	if evaluator == "" {
		b.noteUnused(n, "failMode", "timeoutMs", "bypass", "context")
	}
	return s
}

// noteUnused notes those of keys that the user gave although there is no evaluator.
func (b *builder) noteUnused(n *node, keys ...string) {
	for _, key := range keys {
		if member := n.get(key); member != nil && member.line > 0 {
			b.note(member.key, key+` has no effect without an evaluator; set "evaluator" or remove it`)
		}
	}
}

func (b *builder) tools(n *node, evaluator schema.EvaluatorKind) map[string]schema.ToolSettings {
	if n == nil {
		return nil
	}
	tools := map[string]schema.ToolSettings{}
	for _, entry := range n.children {
		if strings.ContainsAny(entry.key.text, "*?") {
			b.refuse(entry.key, "a key under tools is one tool's name, and has no wildcards; list each tool")
		}
		tools[entry.key.text] = schema.ToolSettings{Settings: b.settings(entry, evaluator), Pos: b.pos(entry.key)}
	}
	return tools
}

func (b *builder) redact(n *node) schema.Redact {
	b.secretTypes = newShape(b.schema.LookupPath(cue.MakePath(cue.Def("BuiltInType")))).choices()
	redact := schema.Redact{Allow: n.get("allow").strings()}
	for _, item := range n.get("patterns").all() {
		name, pattern := item.get("type"), item.get("pattern")
		if name.string() == "credentials" || name.string() == "pii" {
			b.refuse(name, name.text+" is a group of types; give the pattern a type of its own, or one in the group")
		}
		b.secretTypes = append(b.secretTypes, name.string())
		re, err := regexp.Compile(pattern.string())
		if bad, ok := errors.AsType[*syntax.Error](err); ok { // the only kind; its text quotes the pattern
			b.refuse(pattern, "this is not an RE2 pattern: "+bad.Code.String())
		} else if pattern != nil && re.MatchString("") {
			b.refuse(pattern, "this pattern matches the empty text, so it would find a secret everywhere")
		}
		redact.Patterns = append(redact.Patterns, schema.SecretPattern{Type: name.string(), Pattern: pattern.string()})
	}
	return redact
}

// types reads a list of secret types and groups.
func (b *builder) types(n *node) []string {
	for _, item := range n.all() {
		if !slices.Contains(b.secretTypes, item.text) && !item.respell(b.secretTypes) && !b.overwhelmed() {
			b.refuse(item, "unknown secret type"+cmp.Or(schema.DidYouMean(item.text, b.secretTypes),
				fmt.Sprintf("; use %s, or define it under redact.patterns", either(b.secretTypes))))
		}
	}
	return n.strings()
}
