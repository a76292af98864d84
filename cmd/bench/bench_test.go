package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"testing"
)

// This checks what the report says, never how long anything took.
func TestARefusedCallIsNotTimed(t *testing.T) {
	dir := t.TempDir()
	if out, err := exec.Command("go", "build", "-o", dir, ".", "../seatbelt").CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	if err := os.WriteFile(filepath.Join(dir, "picky.yaml"), []byte("version: 1\ndefault: allow\nrules:\n- {match: get_large, action: deny}"), 0o600); err != nil {
		t.Fatal(err)
	}
	policy, _ := os.ReadFile("policy.yaml")
	if err := os.WriteFile(filepath.Join(dir, "policy.yaml"), policy, 0o600); err != nil {
		t.Fatal(err)
	}
	cmd := exec.Command(filepath.Join(dir, "bench"), "--rounds=1", "--only=512", "picky=./seatbelt wrap -p picky.yaml --", "usual=./seatbelt wrap -p policy.yaml --")
	cmd.Dir = dir
	out, err := cmd.CombinedOutput()
	if err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	for _, want := range []string{
		`512 KiB result( +[\d.]+){2} +refused +[\d.]+\n`,
		`512 KiB arguments( +[\d.]+){4}\n`,
		`picky, 512 KiB result: "refused: .*seatbelt denied this call`,
	} {
		if !regexp.MustCompile(want).Match(out) {
			t.Errorf("no match for %s in:\n%s", want, out)
		}
	}
}
