package schema

import (
	"path/filepath"
	"runtime"
	"slices"
	"strings"
)

// Env is what seatbelt takes from its surroundings. Only main reads them;
// everything else is handed an Env.
type Env struct {
	UserHome   string   // the user's home folder
	Dir        string   // the working folder
	Executable string   // the running binary
	Vars       []string // the environment, as NAME=value
}

// Lookup returns an environment variable and whether it is set.
func (e Env) Lookup(name string) (string, bool) {
	for _, v := range slices.Backward(e.Vars) {
		key, value, _ := strings.Cut(v, "=")
		if key == name || runtime.GOOS == "windows" && strings.EqualFold(key, name) {
			return value, true
		}
	}
	return "", false
}

// Get returns an environment variable, or "".
func (e Env) Get(name string) string {
	value, _ := e.Lookup(name)
	return value
}

// Abs resolves a path that a user typed, against ~ and the working folder.
// Clients start seatbelt with no shell to do that.
func (e Env) Abs(path string) string {
	if path == "~" || strings.HasPrefix(filepath.ToSlash(path), "~/") {
		return filepath.Join(e.UserHome, path[1:])
	}
	if filepath.IsAbs(path) {
		return filepath.Clean(path)
	}
	return filepath.Join(e.Dir, path)
}

// Home returns seatbelt's home. It ignores the XDG variables: desktop clients
// strip them, and a proxy must find the same files as a terminal does.
func (e Env) Home() string {
	if home := e.Get("SEATBELT_HOME"); home != "" {
		return e.Abs(home)
	}
	return filepath.Join(e.UserHome, ".seatbelt")
}

// Project returns the folder that the client names, else the working folder
// unless that is the root or the user's home, else "".
func (e Env) Project() string {
	if dir := e.Get("CLAUDE_PROJECT_DIR"); dir != "" {
		return e.Abs(dir)
	}
	// Cursor joins its open folders with commas, which a folder's name may hold too.
	if dirs := e.Get("WORKSPACE_FOLDER_PATHS"); dirs != "" {
		several := slices.ContainsFunc(strings.Split(dirs, ",")[1:], filepath.IsAbs)
		if !several {
			return e.Abs(dirs)
		}
	}
	if e.Dir == filepath.Dir(e.Dir) || e.Dir == filepath.Clean(e.UserHome) {
		return ""
	}
	return e.Dir
}
