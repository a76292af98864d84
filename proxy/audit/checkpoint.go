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
	Time time.Time
	Key  string // the public key that signed it
}

// Seq returns the entry that c names.
func (c *Checkpoint) Seq() uint64 { return c.seq }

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

// PublicKey returns the key that checks this home's checkpoints, or "" if it has none.
func PublicKey(home string) (string, error) {
	public, _, err := readKey(home)
	if errors.Is(err, os.ErrNotExist) {
		return "", nil
	}
	return public, err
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

// ErrSignature says that a checkpoint is not as it was signed.
var ErrSignature = errors.New("the checkpoint does not match its signature: it was changed")

// ParseCheckpoint reads a note from [Sign], and checks it against the key that
// it names. Whether to trust that key is for the caller to say. The note may
// have been indented or given other line ends, as in a mail.
func ParseCheckpoint(data []byte) (*Checkpoint, error) {
	var lines []string
	for line := range bytes.Lines(data) {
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
	var hash, when string
	_, err := fmt.Sscanf(text, checkpointFormat, &c.seq, &hash, &when, &c.Key)
	if err != nil || len(lines) <= textLines {
		return nil, errors.New(`this is not a whole checkpoint; give it all that "seatbelt checkpoint" printed, as UTF-8`)
	}
	verifier, err := note.NewVerifier(c.Key)
	if err == nil {
		_, err = note.Open([]byte(text+"\n"+strings.Join(lines[textLines:], "")), note.VerifierList(verifier))
	}
	if err != nil || c.seq == 0 || copy(c.hash[:], hash) != len(hash) || c.Time.UnmarshalText([]byte(when)) != nil {
		return nil, ErrSignature
	}
	return &c, nil
}
