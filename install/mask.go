package install

import (
	"regexp"
	"slices"
	"strings"

	"github.com/tailscale/hujson"

	"github.com/seatbelt/seatbelt/redact"
)

// hidden stands for what is not shown.
const hidden = "***"

// A masker hides the secrets in an entry. A secret need not look like one, so
// it also hides whatever stands where secrets are kept.
type masker struct {
	*redact.Redactor
	comment, reference, assignment, secretFlag, header, url *regexp.Regexp
}

func newMasker(r *redact.Redactor) masker {
	return masker{
		Redactor:   r,
		comment:    regexp.MustCompile(`//[^\r\n]*|(?s)/\*.*?\*/`),
		reference:  regexp.MustCompile(`^(Bearer )?\$\{(env:|input:)?[\w.-]+\}$`),
		assignment: regexp.MustCompile(`\b([A-Z][A-Z0-9_]*=|(?i:[\w-]*(?:key|token|secret|password)[= ]))("[^"]*"|'[^']*'|\S+)`),
		secretFlag: regexp.MustCompile(`(?i)^--?[\w-]*(key|token|secret|password)$`),
		header:     regexp.MustCompile(`^((?:--header=)?[\w-]+:).*`),
		url:        regexp.MustCompile(`\w+://\S+`),
	}
}

// entry returns the text of an entry, masked and otherwise laid out as it is.
func (m masker) entry(text []byte) []byte {
	v, err := hujson.Parse(text)
	if err != nil {
		return nil
	}
	entry := objectIn(v)
	if v.Value.Kind() != '{' {
		m.values(&v)
	}
	for i, member := range entry.Members {
		value := &entry.Members[i].Value
		word, scalar := value.Value.(hujson.Literal)
		list, isList := value.Value.(*hujson.Array)
		switch key := nameOf(member); {
		case key == "env" || key == "headers":
			m.values(value)
		case scalar && (key == "type" || word.Kind() != '"'):
		case scalar && key == "url":
			show(value, publicURL(word.String()))
		case scalar && key == "command":
			show(value, m.word(word.String()))
		case isList && key == "args":
			m.args(list)
		default:
			m.values(value)
		}
	}
	for part := range v.All() {
		extras := []*hujson.Extra{&part.BeforeExtra, &part.AfterExtra}
		switch composite := part.Value.(type) {
		case *hujson.Object:
			extras = append(extras, &composite.AfterExtra)
		case *hujson.Array:
			extras = append(extras, &composite.AfterExtra)
		}
		for _, extra := range extras {
			if hasComment(*extra) {
				*extra = m.comment.ReplaceAllLiteral(*extra, []byte("/* comment */"))
			}
		}
	}
	return v.Pack()
}

// show puts text in place of a literal that it differs from.
func show(v *hujson.Value, text string) {
	if v.Value.(hujson.Literal).String() != text {
		v.Value = literal(text)
	}
}

// values hides every string and number in v, other than keys and references to variables.
func (m masker) values(v *hujson.Value) {
	switch value := v.Value.(type) {
	case *hujson.Object:
		for i := range value.Members {
			m.values(&value.Members[i].Value)
		}
	case *hujson.Array:
		for i := range value.Elements {
			m.values(&value.Elements[i])
		}
	case hujson.Literal:
		if (value.Kind() == '"' || value.Kind() == '0') && !m.reference.MatchString(value.String()) {
			show(v, hidden)
		}
	}
}

func (m masker) args(list *hujson.Array) {
	words := make([]string, len(list.Elements))
	for i, element := range list.Elements {
		if word, ok := element.Value.(hujson.Literal); ok {
			words[i] = word.String()
		}
	}
	for i, word := range m.Args(words) {
		element := &list.Elements[i]
		switch _, scalar := element.Value.(hujson.Literal); {
		case !scalar:
			m.values(element)
		case i > 0 && words[i-1] == "--header-env", m.reference.MatchString(words[i]):
		case i > 0 && m.secretFlag.MatchString(words[i-1]) && !strings.HasPrefix(words[i], "--"):
			show(element, hidden)
		case i > 0 && slices.Contains([]string{"--header", "-H"}, words[i-1]), strings.HasPrefix(word, "--header="):
			show(element, m.header.ReplaceAllString(m.word(word), "$1 "+hidden))
		default:
			show(element, m.word(word))
		}
	}
}

// word masks one argument, which may be a whole command line.
func (m masker) word(text string) string {
	text = m.url.ReplaceAllStringFunc(m.assignment.ReplaceAllString(text, "${1}"+hidden), publicURL)
	return m.Text(strings.Join(m.Args(strings.Split(text, " ")), " "))
}
