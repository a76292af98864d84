package install

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/seatbelt/seatbelt/install/clients"
	"github.com/seatbelt/seatbelt/schema"
	"github.com/seatbelt/seatbelt/schema/store"
)

const recordVersion = 1

// A record is what install knows of a config that it changed. With it,
// uninstall finds the file and gives back the same bytes; without it, entries
// that mean the same. It holds secrets.
type record struct {
	Version  int                    `json:"version"`
	Client   string                 `json:"client"`
	Path     string                 `json:"path"`
	Project  string                 `json:"project,omitzero"`
	Tables   map[string]tableRecord `json:"tables"` // by scope
	Scaffold *scaffold              `json:"scaffold,omitzero"`
}

// A tableRecord holds the text of a table of servers without seatbelt and with it.
type tableRecord struct {
	Before  []byte `json:"before"`
	After   []byte `json:"after"`
	Servers []byte `json:"servers,omitzero"` // the gateway's private file that goes with After
}

func recordsDir(env schema.Env) string { return filepath.Join(env.Home(), "installs") }

// key names a config in seatbelt's home, by whichever link it is reached.
func key(file clients.File) string { return clients.ShortDigest(resolve(file.Path)) }

func recordPath(env schema.Env, file clients.File) string {
	return filepath.Join(recordsDir(env), key(file)+".json")
}

func readRecord(path string) (r record, err error) {
	text, err := store.Read(path)
	if text == nil || err != nil {
		return r, err
	}
	const recovery = "delete it, and uninstall will still unwrap every server, though perhaps not byte for byte"
	switch err := json.Unmarshal(text, &r); {
	case r.Version > recordVersion:
		return r, fmt.Errorf("%s is from a newer seatbelt; upgrade, or %s", path, recovery)
	case err != nil || r.Version < 1:
		return r, fmt.Errorf("%s is damaged; %s", path, recovery)
	}
	return r, nil
}

// write saves the record of a config, or deletes it if there is nothing to undo.
func (r record) write(env schema.Env, file clients.File) error {
	if len(r.Tables) == 0 && r.Scaffold == nil {
		return remove(recordPath(env, file))
	}
	r.Version, r.Client, r.Path, r.Project = recordVersion, file.Client.ID, file.Path, file.Project
	text, err := json.Marshal(r)
	if err != nil {
		return err
	}
	return store.Write(recordPath(env, file), text)
}

func remove(path string) error {
	if err := os.Remove(path); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}

// recorded returns the configs that install has changed. A record that cannot
// be read is among the errors, and does not hide the others.
func recorded(env schema.Env) (files []clients.File, err error) {
	for _, path := range glob(recordsDir(env), "*.json") {
		r, unreadable := readRecord(path)
		if unreadable != nil {
			err = errors.Join(err, unreadable)
		} else if client, unknown := clients.Named(r.Client); unknown == nil {
			files = append(files, clients.File{Client: client, Path: r.Path, Project: r.Project})
		}
	}
	return files, err
}

// glob matches below a folder whose own name may hold any character.
func glob(dir, pattern string) []string {
	paths, _ := fs.Glob(os.DirFS(dir), pattern) // fails only on a malformed pattern
	for i, path := range paths {
		paths[i] = filepath.Join(dir, path)
	}
	return paths
}

// BackupsDir returns the folder that holds a copy of each config from before each edit.
func BackupsDir(env schema.Env) string { return filepath.Join(env.Home(), "backups") }

// backUp keeps a private copy of a config, or of a file that belongs to it.
func backUp(env schema.Env, config clients.File, path string, text []byte) (string, error) {
	name := time.Now().UTC().Format("2006-01-02T150405.000") + "-" + filepath.Base(path)
	backup := filepath.Join(BackupsDir(env), config.Client.ID+"-"+key(config)[:8], name)
	return backup, store.Write(backup, text)
}

// Backups returns the copies that were kept of some configs, or of all if files is nil.
func Backups(env schema.Env, files []clients.File) (paths []string) {
	if files == nil {
		return glob(BackupsDir(env), "*/*")
	}
	for _, file := range files {
		paths = append(paths, glob(BackupsDir(env), "*-"+key(file)[:8]+"/*")...)
	}
	return paths
}

// Purge deletes the [Backups]. If files is nil it also deletes what records
// are left, which are those of configs that no longer exist.
func Purge(env schema.Env, files []clients.File) (err error) {
	paths := Backups(env, files)
	if files == nil {
		paths = append(paths, glob(recordsDir(env), "*")...)
	}
	for _, path := range paths {
		err = errors.Join(err, remove(path))
	}
	for _, dir := range append(glob(BackupsDir(env), "*"), BackupsDir(env)) {
		_ = os.Remove(dir) // only an empty one goes
	}
	return err
}
