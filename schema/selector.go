package schema

// A Selector picks values out of a call's arguments.
type Selector struct {
	Text string // as the user wrote it
}

// ParseSelector reads a key under when.
func ParseSelector(text string) (Selector, error) { return Selector{Text: text}, nil }
