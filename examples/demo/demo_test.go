package main

import (
	"os/exec"
	"regexp"
	"testing"
)

func TestDemo(t *testing.T) {
	out, err := exec.Command("go", "run", ".").CombinedOutput()
	if err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	for _, want := range []string{
		`> read_file notes.txt\n  Ship on Friday.`,
		`> read_file .env\n  DB_PASSWORD=\[REDACTED:password:\w+\]`,
		`> write_file plan.txt\n  Written.\n  \(on disk: true\)`,
		`> write_file ../.bashrc\n  seatbelt denied this call \(rule "stay-in-project"\).\n.*\n  \(on disk: false\)`,
		`\$ seatbelt verify-log\n.*4 entries`,
	} {
		if !regexp.MustCompile(want).Match(out) {
			t.Errorf("no match for %s in:\n%s", want, out)
		}
	}
}
