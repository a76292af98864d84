package audit

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/mod/sumdb/note"
)

const wrongKey = "checkpoint:0 signature: the checkpoint was not signed with the key in seatbelt's home: it was forged or made elsewhere, " +
	"or that key was replaced; if you trust the checkpoint, name its key with --key"

func (f *fixture) sign() string {
	f.Helper()
	signed, err := Sign(f.verify(), f.home, sample().Timestamp)
	f.must(err)
	return string(signed)
}

// holdTo makes later verifications use a checkpoint.
func (f *fixture) holdTo(signed string) {
	f.Helper()
	path := filepath.Join(f.dir, "checkpoint")
	f.write(path, signed)
	var err error
	f.options.Checkpoint, err = ReadCheckpoint(path)
	f.must(err)
}

func TestCheckpointIsASignedNote(t *testing.T) {
	t.Parallel()
	f := newFixture(t).append(3)
	signed := f.sign()
	public, _, err := readKey(f.home)
	f.must(err)
	verifier, err := note.NewVerifier(public)
	f.must(err)
	opened, err := note.Open([]byte(signed), note.VerifierList(verifier))
	f.must(err)
	if want := "seatbelt checkpoint v1\nseq 3\nhash " + f.verify().Hash + "\ntime 2027-01-02T16:36:53Z\nkey " + public + "\n"; opened.Text != want {
		t.Fatal(opened.Text)
	}
	f.fullSize = smallFile
	f.append(9)
	for _, saved := range []string{signed, byteOrderMark + strings.ReplaceAll(signed, "\n", "\r\n"), "\n  " + strings.ReplaceAll(signed, "\n", "\n  "), strings.TrimSpace(signed)} {
		f.holdTo(saved)
		f.wantIntact("checkpoint")
	}
}

func TestRewriteOfLogAndHeadFailsACheckpoint(t *testing.T) {
	t.Parallel()
	for entries, problem := range map[int]string{
		2: "log:3 cut: the log was cut here: it lacks entry 3 that the checkpoint names",
		5: "log:3 rewritten: entry 3 is not the one that the checkpoint names: the log was rewritten or replaced",
	} {
		f := newFixture(t).append(3)
		signed, forged := f.sign(), f.forge(entries)
		f.write(f.path, f.read(forged.path))
		f.write(f.head(), f.read(forged.head()))
		f.wantIntact()
		f.holdTo(signed)
		f.wantProblems(problem)
		f.must(os.Remove(keyPath(f.home)))
		f.wantProblems(problem)
		forged.sign()
		f.write(keyPath(f.home), f.read(keyPath(forged.home)))
		f.wantProblems(problem, wrongKey)
	}
}

func TestCheckpointSigner(t *testing.T) {
	t.Parallel()
	f := newFixture(t).append(3)
	signed := f.sign()
	f.holdTo(strings.Replace(signed, "time 2027", "time 2028", 1))
	f.wantProblems("checkpoint:0 signature: the checkpoint does not match its signature: it was changed")

	f.must(os.Remove(keyPath(f.home)))
	f.holdTo(signed)
	f.wantIntact("signature", "checkpoint")
	f.options.Key = f.options.Checkpoint.key
	underNewKey := f.sign()
	f.wantIntact("checkpoint")
	f.holdTo(underNewKey)
	f.wantProblems("checkpoint:0 signature: the checkpoint was not signed with the key given")
	f.options.Key = ""
	f.holdTo(signed)
	f.wantProblems(wrongKey)
}

func TestSignRefuses(t *testing.T) {
	t.Parallel()
	f := newFixture(t).append(3)
	f.sign()
	f.edit(1, "allow", "deny")
	_, err := Sign(f.verify(), f.home, sample().Timestamp)
	wantError(t, err, "no verified entry")

	f.edit(1, "deny", "allow")
	f.cut(keyPath(f.home), 5)
	_, err = Sign(f.verify(), f.home, sample().Timestamp)
	if wantError(t, err, "remove it to have a new key made"); strings.Contains(err.Error(), "PRIVATE") {
		t.Fatal(err)
	}
}
