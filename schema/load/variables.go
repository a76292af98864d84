package load

import (
	"fmt"
	"strings"
)

const projectVariable = "${project}"

// A lookup returns a variable's value, or says why there is none.
type lookup func(name string) (value, problem string)

// expand replaces the variables in a setting, and returns its text.
func (b *builder) expand(n *node) string { return b.expandWith(n, b.lookup) }

// expandInRule replaces the variables in an operand, except ${project}, which
// can differ by call. quote keeps a value from being read as syntax.
func (b *builder) expandInRule(n *node, quote func(string) string) string {
	if strings.Contains(n.text, "$"+projectVariable) || strings.Contains(n.text, "${project:") {
		b.refuse(n, "in a rule, ${project} can be neither escaped nor given a fallback")
	}
	return b.expandWith(n, func(name string) (string, string) {
		switch {
		case name == "project":
			return projectVariable, ""
		case name != "HOME" && b.role == untrustedProject:
			// Verdicts and messages would reveal the value, or whether there is one.
			// Nor may a fallback stand in for it: the rule would mean something else.
			b.refuse(n, `until you run "seatbelt trust", a project's policy can use only ${project} and ${HOME}`)
			return projectVariable, ""
		}
		value, problem := b.lookup(name)
		if value == "" && problem == "" {
			problem = fmt.Sprintf("the variable %s is empty, which would change what the rule means", name)
		}
		return quote(value), problem
	})
}

func (b *builder) expandWith(n *node, lookup lookup) string {
	if n == nil {
		return ""
	}
	text, problem := substitute(n.text, lookup)
	if problem != "" {
		b.refuse(n, problem)
	}
	n.text, n.pruned = text, problem != ""
	return text
}

func (b *builder) lookup(name string) (value, problem string) {
	if name == "project" {
		if value = b.env.Project(); value == "" {
			problem = "${project} is unknown here, since seatbelt was started outside a project; name the folder, or write ${project:-FOLDER}"
		}
		return value, problem
	}
	if value, set := b.env.Lookup(name); set {
		return value, ""
	}
	if name == "HOME" { // which Windows does not set
		return b.env.UserHome, ""
	}
	return "", fmt.Sprintf("the variable %s is not set; set it, give a fallback as ${%[1]s:-VALUE}, or write $${ for a literal ${", name)
}

// substitute replaces ${NAME} and ${NAME:-fallback}, and $${ with ${. A value
// is never searched for more variables.
func substitute(text string, lookup lookup) (result, problem string) {
	if !strings.Contains(text, "${") {
		return text, ""
	}
	var out strings.Builder
	for {
		before, rest, found := strings.Cut(text, "${")
		if !found {
			return out.String() + text, ""
		}
		out.WriteString(before)
		if strings.HasSuffix(before, "$") {
			out.WriteByte('{')
			text = rest
			continue
		}
		inside, after, closed := strings.Cut(rest, "}")
		name, fallback, hasFallback := strings.Cut(strings.TrimPrefix(inside, "env:"), ":-")
		if !closed || !isVariableName(name) || strings.Contains(fallback, "${") {
			return "", "a variable is written ${NAME} or ${NAME:-VALUE}; write $${ for a literal ${"
		}
		value, problem := lookup(name)
		if value == "" && hasFallback {
			value, problem = fallback, ""
		}
		if problem != "" {
			return "", problem
		}
		out.WriteString(value)
		text = after
	}
}

func isVariableName(name string) bool {
	const letters = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz_"
	return name != "" && strings.Contains(letters, name[:1]) && strings.Trim(name, letters+"0123456789") == ""
}
