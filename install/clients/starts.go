package clients

import (
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/seatbelt/seatbelt/schema"
	"github.com/seatbelt/seatbelt/schema/store"
)

// A start is noted in starts/v1/LABEL/CLIENT.PROJECT below seatbelt's home. The
// label and project are digests, the file holds the project's path, and its
// modification time is that of the start. So noting one needs no lock.
func startsDir(env schema.Env, label string) string {
	return filepath.Join(env.Home(), "starts", "v1", ShortDigest(label))
}

// ShortDigest returns a file name that stands for text.
func ShortDigest(text string) string {
	sum := sha256.Sum256([]byte(text))
	return fmt.Sprintf("%x", sum[:8])
}

// starter is the name under which c's starts are noted. Clients that set no
// variable of their own cannot be told apart.
func (c Client) starter() string {
	if c.markers == nil {
		return other().ID
	}
	return c.ID
}

// NoteStart records that a server has just started through seatbelt. It does
// not fail: a server must start even if the note cannot be written.
func NoteStart(env schema.Env, label string) {
	client := other()
	for _, c := range slices.Backward(All()) { // Claude Code, run in Cursor's terminal, inherits Cursor's variables
		if slices.ContainsFunc(c.markers, func(name string) bool { return env.Get(name) != "" }) {
			client = c
		}
	}
	path := filepath.Join(startsDir(env, label), client.starter()+"."+ShortDigest(env.Project()))
	if now := time.Now(); os.Chtimes(path, now, now) != nil {
		_ = store.Write(path, []byte(env.Project()))
	}
}

// LastStart returns when the client last started a server in a project, or
// anywhere if that is "". It returns the zero time if it never did.
func (c Client) LastStart(env schema.Env, label, project string) (last time.Time) {
	dir := startsDir(env, label)
	notes, _ := os.ReadDir(dir)
	for _, note := range notes {
		info, err := note.Info()
		if err != nil || !strings.HasPrefix(note.Name(), c.starter()+".") || !info.ModTime().After(last) {
			continue
		}
		where, _ := os.ReadFile(filepath.Join(dir, note.Name()))
		if rel, err := filepath.Rel(project, string(where)); project == "" || err == nil && filepath.IsLocal(rel) {
			last = info.ModTime()
		}
	}
	return last
}
