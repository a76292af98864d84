package schema_test

import (
	"testing"

	"github.com/seatbelt/seatbelt/schema"
)

func TestNearest(t *testing.T) {
	t.Parallel()
	known := []string{"when", "match", "matches", "oneOf", "min", "read_file", "read_text_file"}
	for word, want := range map[string]string{
		"whne": "when", "WHEN": "when", "one_of": "oneOf", "matchs": "match", "readFile": "read_file", "read_txt_file": "read_text_file",
		"path": "", "x": "", "": "", "write_note": "",
	} {
		if got := schema.Nearest(word, known); got != want {
			t.Errorf("Nearest(%q) = %q, want %q", word, got, want)
		}
	}
}
