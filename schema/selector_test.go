package schema_test

import (
	"slices"
	"testing"

	"github.com/seatbelt/seatbelt/schema"
)

func TestParseSelector(t *testing.T) {
	t.Parallel()
	for text, want := range map[string][]schema.Step{
		"path":          {{Key: "path"}},
		"files[*].path": {{Key: "files"}, {Kind: schema.EveryItem}, {Key: "path"}},
		"rows[2][*].**": {{Key: "rows"}, {Kind: schema.Item, Index: 2}, {Kind: schema.EveryItem}, {Kind: schema.EveryString}},
		"filter[name]":  {{Key: "filter[name]"}},
		".hidden":       {{Key: ".hidden"}},
		"":              nil,
		"*":             nil,
		"**.path":       nil,
		"files.*.path":  nil,
		"files[0":       nil,
	} {
		got, err := schema.ParseSelector(text)
		if !slices.Equal(got.Steps, want) || (err != nil) != (want == nil) {
			t.Errorf("%q: %v, %v", text, got.Steps, err)
		}
	}
}

func FuzzSelector(f *testing.F) {
	f.Add("a.b[*][1].**")
	f.Fuzz(func(t *testing.T, text string) {
		s, err := schema.ParseSelector(text)
		if err == nil && (s.Text != text || text != "**" && s.Steps[0].Key == "") {
			t.Errorf("%q does not start with an argument's name: %v", text, s.Steps)
		}
	})
}
