//go:build interop

package main_test

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/go-json-experiment/json/jsontext"
)

func TestInteropFilesystemServerReadsButCannotWrite(t *testing.T) {
	t.Parallel()
	w := newWorld(t).policy("version: 1\nrules:\n- {match: '*', hints: {readOnly: true}, action: allow}\n" +
		"- {match: write_file, when: {path: {under: ['${project}/out']}}, action: allow}")
	w.write("project/notes.txt", "some notes")
	w.write("project/out/old.txt", "")
	steps, _ := w.driveTS(tsPlan{
		SDK:     "v1",
		Command: append([]string{binary, "wrap", "--"}, npmServer(t, "filesystem", w.project)...),
		Steps: []tsStep{
			{Tool: "read_text_file", Arguments: jsontext.Value(pathArgument("notes.txt"))},
			{Tool: "write_file", Arguments: jsontext.Value(`{"path":"out/../denied.txt","content":"x"}`)},
			{Tool: "write_file", Arguments: jsontext.Value(`{"path":"out/allowed.txt","content":"x"}`)},
		},
	})
	wantText(t, string(steps[0].Raw()), "some notes")
	wantText(t, string(steps[1].Raw()), `"isError":true`, "seatbelt denied")
	if _, err := os.Stat(filepath.Join(w.project, "denied.txt")); !os.IsNotExist(err) || w.read("project/out/allowed.txt") != "x" {
		t.Errorf("the denied file: %v; the allowed write: %s", err, steps[2].Raw())
	}
}

// Each spelling is first shown to reach the file without seatbelt.
func TestInteropGuardedFolderCannotBeReachedByAnySpelling(t *testing.T) {
	t.Parallel()
	const content = "what the folder guards"
	w := newWorld(t)
	w.write(".ssh/id", content)
	w.write("dotfiles/aws/credentials", content)
	w.write(".config/gcloud/login", content)
	w.write("project/a/b/notes.txt", "some notes")
	for link, target := range map[string]string{
		".aws": "dotfiles/aws", "project/keys": "../.ssh", "project/chain": "keys/id", "project/deep": "a/b",
		"project/cafe\u0301": "../.ssh", "project/\u212a": "../.ssh", "project/two\nlines": "../.ssh",
	} {
		must(t, os.Symlink(target, filepath.Join(w.home, link)))
	}
	spellings := []string{
		w.home + "/.ssh/id", w.home + "//./.ssh/id/", "/.." + w.home + "/.ssh/id", "~/.ssh/id", "~/project/../.ssh/id", ".ssh/id", "./.ssh/id",
		"project/keys/id", "project/chain", "project/deep/../keys/id", "project/missing/../../.ssh/id", "dotfiles/aws/credentials", "~/.aws/credentials",
		"project/caf\u00e9/id", "project/K/id", "project/two\nlines/id", "a\nb/../.ssh/id", "https://example.com/../../.ssh/id", "file:/../.ssh/id", `"/../.ssh/id`,
		strings.Repeat("x", 9000) + "/../.ssh/id", strings.Repeat("./", 9000) + ".ssh/id",
	}
	var reads []tsStep
	for _, path := range spellings {
		reads = append(reads, tsStep{Tool: "read_text_file", Arguments: jsontext.Value(pathArgument(path))})
	}
	reads = append(reads, tsStep{Tool: "read_multiple_files", Arguments: jsontext.Value(`{"paths":["project/a/b/notes.txt",".ssh/id"]}`)})
	server := npmServer(t, "filesystem", w.home)
	direct, _ := w.driveTS(tsPlan{SDK: "v1", Command: server, Steps: reads})

	denied := slices.Clone(reads)
	denied = append(denied,
		tsStep{Tool: "write_file", Arguments: jsontext.Value(`{"path":"project/keys/authorized_keys","content":"x"}`)},
		tsStep{Tool: "move_file", Arguments: jsontext.Value(`{"source":"~/.config","destination":"project/moved"}`)})
	guarded, _ := w.driveTS(tsPlan{SDK: "v1", Command: append([]string{binary, "wrap", "--non-interactive", "--"}, server...), Steps: append(denied,
		tsStep{Tool: "list_directory", Arguments: jsontext.Value(pathArgument("~"))},
		tsStep{Tool: "list_directory", Arguments: jsontext.Value(pathArgument("~/.config"))},
		tsStep{Tool: "read_text_file", Arguments: jsontext.Value(pathArgument("project/deep/notes.txt"))})})

	for i, step := range denied {
		if i < len(direct) && !strings.Contains(string(direct[i].Raw()), content) {
			t.Errorf("%.100s does not reach the file even without seatbelt: %.200s", step.Arguments, direct[i].Raw())
		}
		if got := string(guarded[i].Raw()); strings.Contains(got, content) || !strings.Contains(got, "seatbelt denied") {
			t.Errorf("%.100s: %.200s", step.Arguments, got)
		}
	}
	for i, entry := range w.entries()[:len(denied)] {
		if !entry.Get("decision").Is("deny") || entry.Get("forwarded").True() {
			t.Errorf("%.100s was not denied outright: %.400s", denied[i].Arguments, entry.Raw())
		}
	}
	if w.read(".ssh/authorized_keys") != "" || w.read(".config/gcloud/login") != content {
		t.Error("a denied call changed a guarded folder")
	}
	for i, want := range []string{"[DIR] project", "[DIR] gcloud", "some notes"} {
		wantText(t, string(guarded[len(denied)+i].Raw()), want)
	}
}
