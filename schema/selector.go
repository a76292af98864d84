package schema

import (
	"errors"
	"strconv"
	"strings"
)

// A Selector picks values out of a call's arguments. Besides what its Steps
// lead to, it picks a top-level argument whose name is its whole Text, so that
// names such as "user.id" and "filter[name]" need no quoting.
type Selector struct {
	Text  string // as the user wrote it
	Steps []Step
}

// A Step leads from a value to values inside it.
type Step struct {
	Kind  StepKind
	Key   string // of a Member
	Index int    // of an Item
}

// A StepKind is a way to look inside a value.
type StepKind uint8

// The kinds of step.
const (
	Member      StepKind = iota // .key
	Item                        // [0]
	EveryItem                   // [*]
	EveryString                 // **, only ever last
)

// ParseSelector reads a key under when.
func ParseSelector(text string) (Selector, error) {
	steps, ok := parseSteps(text)
	switch {
	case ok:
		return Selector{text, steps}, nil
	case text == "":
		return Selector{}, errors.New("an empty key selects nothing; name an argument, such as path")
	case strings.Contains(text, "*"):
		return Selector{}, errors.New("a * can stand only in [*], for every item of a list, or in a final **, for every string")
	case strings.Count(text, "[") != strings.Count(text, "]"):
		return Selector{}, errors.New("its brackets do not pair up; write an item of a list as files[0] or files[*]")
	}
	return Selector{text, []Step{{Key: text}}}, nil
}

func parseSteps(text string) (steps []Step, ok bool) {
	parts := strings.Split(text, ".")
	for i, part := range parts {
		if part == "**" && i == len(parts)-1 {
			return append(steps, Step{Kind: EveryString}), true
		}
		key, _, _ := strings.Cut(part, "[")
		if key == "" || strings.ContainsAny(key, "*]") {
			return nil, false
		}
		steps = append(steps, Step{Key: key})
		for rest := part[len(key):]; rest != ""; {
			inner, after, closed := strings.Cut(rest, "]")
			inner, opened := strings.CutPrefix(inner, "[")
			index, err := strconv.ParseUint(inner, 10, 31)
			switch {
			case opened && closed && inner == "*":
				steps = append(steps, Step{Kind: EveryItem})
			case opened && closed && err == nil:
				steps = append(steps, Step{Kind: Item, Index: int(index)})
			default:
				return nil, false
			}
			rest = after
		}
	}
	return steps, true
}
