package approval

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode/utf8"

	"github.com/seatbelt/seatbelt/redact"
	"github.com/seatbelt/seatbelt/schema"
)

// How much of a question fits in one view. Lengths are in characters.
const (
	nameLength = 64
	lineLength = 300
	mostNotes  = 12
	// mostTargets also bounds a lasting answer, whose whole scope must be in view.
	mostTargets = 5
)

// A sheet is a question in words. Every string in it is safe to show as plain
// text, and no text from an agent or a server starts a line at the margin.
type sheet struct {
	Title string `json:"title"`
	// Brief is the arguments in a few lines, and Whole, if that left something out, at length.
	Brief []string `json:"brief"`
	Whole []string `json:"whole,omitempty"`
	Why   []string `json:"why"`
	// Scope says where the call's paths and URLs lead, and what a lasting answer covers.
	Scope  string   `json:"scope,omitzero"`
	Offers []answer `json:"offers"`
}

func newSheet(q *Question) sheet {
	subject := describe(q.Kind, q.Tool, q.Server)
	s := sheet{Title: "Allow " + subject + "?", Offers: []answer{deny, once}}
	s.Brief, s.Whole = argumentLines(q.Arguments)
	for _, ask := range q.Asks {
		why := "Rule: " + clip(ask.Label, lineLength)
		if ask.Reason != "" {
			why += "\nReason: " + clip(ask.Reason, lineLength)
		}
		s.Why = append(s.Why, why)
	}
	for _, note := range q.Notes[:min(len(q.Notes), mostNotes)] {
		s.Why = append(s.Why, "Note: "+clip(note, lineLength))
	}
	if more := len(q.Notes) - mostNotes; more > 0 {
		s.Why = append(s.Why, fmt.Sprintf("Note: %d more not shown", more))
	}
	if q.grants() != nil && len(q.Targets) <= mostTargets {
		s.Offers = answers()
		if q.Shared {
			s.withhold(connection)
		}
		rules, where := "this rule", "in calls that name no path or URL"
		if len(q.Asks) > 1 {
			rules = "these rules"
		}
		if len(q.Targets) > 0 {
			where = "for " + describeTargets(q.Targets)
		}
		s.Scope = "A lasting answer covers only " + subject + " under " + rules + ", " + where + "."
	} else if len(q.Targets) > 0 {
		s.Scope = "The call reaches " + describeTargets(q.Targets) + "."
	}
	return s
}

func describe(kind schema.Kind, name, server string) string {
	server = word(server, nameLength)
	switch kind {
	case schema.Resource:
		return "reading " + word(name, lineLength) + " from " + server
	case schema.Prompt:
		return "the prompt " + word(name, nameLength) + " from " + server
	default:
		return word(name, nameLength) + " on " + server
	}
}

func describeTargets(targets []string) string {
	var words []string
	for _, target := range targets[:min(len(targets), mostTargets)] {
		words = append(words, word(target, lineLength))
	}
	if more := len(targets) - mostTargets; more > 0 {
		words = append(words, fmt.Sprintf("%d more", more))
	}
	return strings.Join(words, " and ")
}

// text returns the question. If some of it is left out and the call is on the
// board as id, it says how to see the rest.
func (s sheet) text(id string) string {
	var b strings.Builder
	b.WriteString(s.Title + "\n\n")
	for _, line := range s.Brief {
		// Four spaces also make a block of plain text for a client that reads Markdown.
		b.WriteString("    " + line + "\n")
	}
	if s.Whole != nil && id != "" {
		b.WriteString("\nTo see more of the arguments, run: seatbelt approve " + id + "\n")
	}
	b.WriteString("\n" + strings.Join(s.Why, "\n"))
	if s.Scope != "" {
		b.WriteString("\n\n" + s.Scope)
	}
	return b.String()
}

// offered returns the answer of that name if the sheet offers it.
func (s sheet) offered(name string) answer {
	if slices.Contains(s.Offers, answer(name)) {
		return answer(name)
	}
	return ""
}

func (s *sheet) withhold(a answer) {
	s.Offers = slices.DeleteFunc(s.Offers, func(offer answer) bool { return offer == a })
}

// word returns text clipped, and in quotes unless it is plainly one word.
func word(text string, length int) string {
	if text != "" && !strings.ContainsAny(text, ` "`) && redact.Visible(text) == text {
		return clip(text, length)
	}
	return `"` + clip(strings.NewReplacer(`\`, `\\`, `"`, `\"`).Replace(text), length) + `"`
}

// A long run of spaces could push the rest of a value to where a new line seems to start.
var padding = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(` {9,}`) })

// clip returns text on one line, with nothing hidden in it. Past length it
// keeps the start and the end, where a path has its file.
func clip(text string, length int) string {
	text = padding().ReplaceAllStringFunc(redact.Visible(text), func(run string) string {
		return fmt.Sprintf("[%d spaces]", len(run))
	})
	more := utf8.RuneCountInString(text) - length
	if more <= len(" […00 more…] ") {
		return text
	}
	runes := []rune(text)
	return fmt.Sprintf("%s […%d more…] %s", string(runes[:length/2]), more, string(runes[length/2+more:]))
}

// fold breaks long lines, at a space if one is near. It indents what it moves
// down, so that a value cannot pose as a line of the question.
func fold(text string, width int) string {
	const indent = "        "
	var lines []string
	for line := range strings.SplitSeq(text, "\n") {
		runes := []rune(line)
		for len(runes) > width {
			cut := width
			for i := width; i > width/2; i-- {
				if runes[i-1] == ' ' {
					cut = i
					break
				}
			}
			lines = append(lines, string(runes[:cut]))
			runes = append([]rune(indent), runes[cut:]...)
		}
		lines = append(lines, string(runes))
	}
	return strings.Join(lines, "\n")
}
