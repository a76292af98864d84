package audit

import (
	"bytes"
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"golang.org/x/mod/sumdb/note"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/seatbelt/seatbelt/schema/store"
)

// A checkpoint's text names its own key, so that it can be checked when the
// key in seatbelt's home is gone or has been replaced.
const (
	checkpointTitle  = "seatbelt checkpoint v"
	checkpointFormat = checkpointTitle + "1\nseq %d\nhash %s\ntime %s\nkey %s\n"
	keyTitle         = "seatbelt checkpoint key v1"
)

// A Checkpoint is a signed statement of where a log's chain once ended.
type Checkpoint struct {
	tip
	path, time string
	key        string // the public key that it names
	signed     bool   // by that key
}

// Sign returns the end of a verified log as a signed note. It makes the key in
// seatbelt's home on first need.
func Sign(r *Report, home string, now time.Time) ([]byte, error) {
	if !r.OK || r.Seq == 0 {
		return nil, fmt.Errorf("%s has no verified entry to sign", r.Log)
	}
	err := store.Update(keyPath(home), func(old []byte) ([]byte, error) {
		if old != nil {
			return old, nil
		}
		private, public, err := note.GenerateKey(rand.Reader, "seatbelt")
		return fmt.Appendf(nil, "%s\n%s\n%s\n", keyTitle, public, private), err
	})
	if err != nil {
		return nil, err
	}
	public, signer, err := readKey(home)
	if err != nil {
		return nil, err
	}
	return note.Sign(&note.Note{Text: fmt.Sprintf(checkpointFormat, r.Seq, r.Hash, now.UTC().Format(time.RFC3339), public)}, signer)
}

func keyPath(home string) string { return filepath.Join(home, "checkpoint.key") }

func readKey(home string) (public string, signer note.Signer, err error) {
	data, err := os.ReadFile(keyPath(home))
	if err != nil {
		return "", nil, err
	}
	keys, titled := strings.CutPrefix(string(data), keyTitle+"\n")
	public, private, _ := strings.Cut(strings.TrimSpace(keys), "\n")
	signer, signerErr := note.NewSigner(private)
	verifier, verifierErr := note.NewVerifier(public)
	if !titled || signerErr != nil || verifierErr != nil || signer.KeyHash() != verifier.KeyHash() {
		return "", nil, fmt.Errorf("%s is damaged or from a newer seatbelt; restore it, or remove it to have a new key made", keyPath(home))
	}
	return public, signer, nil
}

// ReadCheckpoint reads a note from [Sign], which may have been indented or
// given other line ends, as in a mail. [Verify] judges its signature.
func ReadCheckpoint(path string) (*Checkpoint, error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	// Windows PowerShell redirects into UTF-16.
	data, _, _ = transform.Bytes(unicode.BOMOverride(transform.Nop), data)
	c, err := parseCheckpoint(data)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	c.path = path
	return c, nil
}

func parseCheckpoint(data []byte) (*Checkpoint, error) {
	var lines []string
	for line := range bytes.FieldsFuncSeq(data, func(r rune) bool { return r == '\r' || r == '\n' }) {
		if line = tidy(line); len(line) > 0 {
			lines = append(lines, string(line)+"\n")
		}
	}
	textLines := strings.Count(checkpointFormat, "\n")
	text := strings.Join(lines[:min(textLines, len(lines))], "")
	if strings.HasPrefix(text, checkpointTitle) && !strings.HasPrefix(text, checkpointTitle+"1\n") {
		return nil, errors.New("this checkpoint is from a newer seatbelt; upgrade this one")
	}
	var c Checkpoint
	var hash string
	_, err := fmt.Sscanf(text, checkpointFormat, &c.seq, &hash, &c.time, &c.key)
	if err != nil || len(lines) <= textLines || c.seq == 0 || len(hash) != len(c.hash) {
		return nil, errors.New(`this is not one whole checkpoint; it takes all that "seatbelt checkpoint" printed`)
	}
	c.hash = digest([]byte(hash))
	verifier, err := note.NewVerifier(c.key)
	if err == nil {
		_, err = note.Open([]byte(text+"\n"+strings.Join(lines[textLines:], "")), note.VerifierList(verifier))
	}
	c.signed = err == nil
	return &c, nil
}

// checkSigner judges who made the checkpoint. The log is held to it whatever
// comes of this, so replacing the key in seatbelt's home hides nothing.
func (c *chain) checkSigner(held bool) error {
	point, at := c.Checkpoint, Finding{File: c.Checkpoint.path}
	want, whose := c.Key, "the key given"
	if want == "" && !c.Copy {
		var err error
		if want, _, err = readKey(c.Home); err != nil && !errors.Is(err, os.ErrNotExist) {
			return err
		}
		whose = "the key in seatbelt's home: it was forged or made elsewhere, or that key was replaced; if you trust the checkpoint, name its key with --key"
	}
	switch {
	case !point.signed:
		c.problem(at, "signature", "the checkpoint does not match its signature: it was changed")
		return nil
	case want == "":
		c.note(at, "signature", "there is no key here to say who signed the checkpoint; name one with --key")
	case want != point.key:
		c.problem(at, "signature", fmt.Sprintf("the checkpoint was not signed with %s", whose))
	}
	if held {
		c.note(at, "checkpoint", fmt.Sprintf("the log holds entry %d as it was at %s", point.seq, point.time))
	}
	return nil
}
