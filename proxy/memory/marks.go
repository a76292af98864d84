package memory

import (
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/go-json-experiment/json"

	"github.com/seatbelt/seatbelt/proxy/internal/proc"
	"github.com/seatbelt/seatbelt/schema/store"
)

// ClientID returns the name under which a client's marks are kept. With no
// session, the client is the process that started this one; a session is one
// of this process's own clients, and ends with it.
func ClientID(session string) string {
	if session == "" {
		return proc.Client().String()
	}
	self, _ := proc.Find(os.Getpid()) // the session alone is unique
	digest := sha256.Sum256([]byte(session))
	return fmt.Sprintf("%s-%x", self, digest[:8])
}

const marksVersion = 1

type marksFile struct {
	Version int             `json:"version"`
	Marks   map[string]Mark `json:"marks"`
}

func (d disk) marksPath(client string) string {
	return filepath.Join(string(d), "marks", client+".json")
}

func (d disk) marks(client string) (map[string]Mark, error) {
	path := d.marksPath(client)
	data, err := store.Read(path)
	if err != nil || data == nil {
		return nil, err
	}
	var file marksFile
	if json.Unmarshal(data, &file) != nil || file.Version != marksVersion || len(file.Marks) == 0 {
		return nil, damaged(path, "restart the client, which begins with no marks, or delete the file")
	}
	return file.Marks, nil
}

func (d disk) setMarks(client string, marks map[string]Mark) error {
	data, err := json.Marshal(marksFile{marksVersion, marks}, json.Deterministic(true))
	if err != nil {
		return err
	}
	path := d.marksPath(client)
	sweep(filepath.Dir(path))
	return store.Write(path, data)
}

// sweep removes the marks of clients that have ended. They can do no harm, so it may fail.
func sweep(dir string) {
	files, _ := os.ReadDir(dir)
	for _, file := range files {
		client, err := proc.Parse(strings.TrimSuffix(file.Name(), ".json"))
		if err == nil && client.Ended() {
			_ = os.Remove(filepath.Join(dir, file.Name()))
		}
	}
}
