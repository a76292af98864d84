package load_test

import (
	"flag"
	"os"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/rogpeppe/go-internal/txtar"

	"github.com/seatbelt/seatbelt/schema"
	"github.com/seatbelt/seatbelt/schema/load"
)

var update = flag.Bool("update", false, "rewrite the messages in testdata")

const messagesFile = "testdata/messages.txtar"

// said returns all that loading a text says.
func said(name string, text []byte) string {
	config, err := load.Text(schema.Env{}, name, text)
	if err != nil {
		return err.Error() + "\n"
	}
	var notes strings.Builder
	for _, note := range config.Notes {
		notes.WriteString("note: " + note.Error() + "\n")
	}
	return notes.String()
}

func TestMessages(t *testing.T) {
	t.Parallel()
	archive, err := txtar.ParseFile(messagesFile)
	if err != nil {
		t.Fatal(err)
	}
	for i := 0; i < len(archive.Files); i += 2 {
		file, want := archive.Files[i], &archive.Files[i+1]
		got := said(file.Name, file.Data)
		if *update {
			want.Data = []byte(got)
		}
		if diff := cmp.Diff(string(want.Data), got); diff != "" {
			t.Errorf("%s (-want +got):\n%s", file.Name, diff)
		}
		if strings.Contains(got, "hunter2") {
			t.Errorf("%s: a secret is echoed:\n%s", file.Name, got)
		}
	}
	if *update {
		if err := os.WriteFile(messagesFile, txtar.Format(archive), 0o644); err != nil {
			t.Fatal(err)
		}
	}
}

func TestDeepNestingIsRefused(t *testing.T) {
	t.Parallel()
	const depth = 20_000
	text := []byte(`{"context": {"a": ` + strings.Repeat("[", depth) + strings.Repeat("]", depth) + "}}")
	for _, name := range []string{"p.yaml", "p.json", "p.cue"} {
		if config, err := load.Text(schema.Env{}, name, text); err == nil || len(err.Error()) > 200 {
			t.Errorf("%s: got %v, %.300v; want a short refusal", name, config, err)
		}
	}
}

func TestManyProblemsAreCut(t *testing.T) {
	t.Parallel()
	got := strings.Split(said("p.yaml", []byte("rules:\n"+strings.Repeat("- 1\n", 8000))), "\n")
	if len(got) != 52 || got[50] != "p.yaml: there is more; mend these first" {
		t.Errorf("got %q", got)
	}
}

// FuzzText checks that every text gives whole rules or else problems, and that
// no change around a secret gets it into a message.
func FuzzText(f *testing.F) {
	archive, err := txtar.ParseFile(messagesFile)
	if err != nil {
		f.Fatal(err)
	}
	for i := 0; i < len(archive.Files); i += 2 {
		f.Add(archive.Files[i].Data, strings.HasSuffix(archive.Files[i].Name, ".json"))
	}
	f.Add(load.Starter(), false)
	f.Fuzz(func(t *testing.T, text []byte, asJSON bool) {
		name := map[bool]string{false: "p.yaml", true: "p.json"}[asJSON]
		config, err := load.Text(schema.Env{}, name, text)
		if err != nil {
			// A variable's name is no secret.
			if len(load.Problems(err)) == 0 || strings.Contains(err.Error(), "hunter2") && !strings.Contains(err.Error(), "the variable") {
				t.Fatal(err)
			}
			return
		}
		for _, rule := range config.Rules {
			if rule.Action == schema.Undecided || len(rule.Match) == 0 || len(rule.Kinds) == 0 || rule.Digest == "" {
				t.Fatalf("an incomplete rule loaded: %+v", rule)
			}
		}
	})
}
