package clients

import (
	"cmp"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/seatbelt/seatbelt/schema"
)

// A File is a client's config, which need not exist.
type File struct {
	Client  Client
	Path    string // absolute
	Project string // the project that shares the file, or "" if it is the user's own
}

const serversSuffix = ".seatbelt-servers.json"

// ServersFile returns the private file, beside a config, that holds the servers of its gateway.
func ServersFile(config string) string { return strings.TrimSuffix(config, ".json") + serversSuffix }

// A place is where a client keeps a file or folder. Its dir may be a glob.
type place struct {
	root      func(env schema.Env, goos string) string // "" on a system that lacks the place
	dir, name string
}

func home(env schema.Env, _ string) string { return env.UserHome }

func appData(env schema.Env, goos string) string {
	switch goos {
	case "darwin":
		return filepath.Join(env.UserHome, "Library", "Application Support")
	case "windows":
		return folderIn(env, "APPDATA", "AppData/Roaming")
	}
	return folderIn(env, "XDG_CONFIG_HOME", ".config")
}

func localAppData(env schema.Env, goos string) string {
	if goos != "windows" {
		return ""
	}
	return folderIn(env, "LOCALAPPDATA", "AppData/Local")
}

func claudeHome(env schema.Env, _ string) string { return folderIn(env, "CLAUDE_CONFIG_DIR", "") }
func claudeData(env schema.Env, _ string) string {
	return folderIn(env, "CLAUDE_CONFIG_DIR", ".claude")
}

func claudeManaged(_ schema.Env, goos string) string {
	switch goos {
	case "darwin":
		return "/Library/Application Support/ClaudeCode"
	case "windows":
		return `C:\Program Files\ClaudeCode`
	}
	return "/etc/claude-code"
}

// folderIn returns the folder that a variable names, else one below the user's home.
func folderIn(env schema.Env, variable, fallback string) string {
	return env.Abs(cmp.Or(env.Get(variable), filepath.Join(env.UserHome, fallback)))
}

func (p place) paths(env schema.Env, goos string) (paths []string) {
	root := p.root(env, goos)
	if root == "" {
		return nil
	}
	dirs := []string{p.dir}
	if strings.Contains(p.dir, "*") {
		dirs, _ = fs.Glob(os.DirFS(root), p.dir) // fails only on a malformed pattern
	}
	for _, dir := range dirs {
		paths = append(paths, filepath.Join(root, dir, p.name))
	}
	return paths
}

// Files returns the places where the client reads the user's own servers, the usual one first.
func (c Client) Files(env schema.Env) []File { return c.files(env, runtime.GOOS) }

func (c Client) files(env schema.Env, goos string) (files []File) {
	for _, p := range c.places {
		for _, path := range p.paths(env, goos) {
			files = append(files, File{Client: c, Path: path})
		}
	}
	return files
}

// Shared returns the client's config in a project, if it has one.
func (c Client) Shared(project string) (File, bool) {
	return File{c, filepath.Join(project, c.ProjectFile), project}, c.ProjectFile != "" && project != ""
}

// Settings returns the files in which the client can be told to allow or deny servers everywhere.
func (c Client) Settings(env schema.Env) (paths []string) {
	for _, p := range c.settings {
		paths = append(paths, p.paths(env, runtime.GOOS)...)
	}
	return paths
}

// ProjectSettings is [Client.Settings] for one project, which may be "".
func (c Client) ProjectSettings(project string) (paths []string) {
	for _, name := range c.projectSettings {
		if project != "" {
			paths = append(paths, filepath.Join(project, name))
		}
	}
	return paths
}

// FileAt tells from its path whose config a file is.
func FileAt(env schema.Env, path string) File {
	file := File{Client: other(), Path: env.Abs(path)}
	config := file.Path
	if stem, ok := strings.CutSuffix(config, serversSuffix); ok {
		config = stem + ".json"
	}
	name := filepath.Base(config)
	for _, c := range All() {
		if slices.ContainsFunc(c.Files(env), func(f File) bool { return f.Path == config }) {
			return File{Client: c, Path: file.Path}
		}
		if project, ok := strings.CutSuffix(config, filepath.FromSlash("/"+c.ProjectFile)); ok {
			return File{c, file.Path, project}
		}
		if strings.HasPrefix(name, c.ID) || name == c.places[0].name && name != "mcp.json" {
			file.Client = c
		}
	}
	return file
}

// UserFiles returns the absolute paths of every client's user-level config,
// and of its gateway's servers, whether or not they exist.
func UserFiles(env schema.Env) (paths []string) {
	unmoved := env // a variable may move the files for this process and not for the client
	unmoved.Vars = nil
	for _, c := range All() {
		for _, f := range slices.Concat(c.Files(env), c.Files(unmoved)) {
			if !slices.Contains(paths, f.Path) {
				paths = append(paths, f.Path, ServersFile(f.Path))
			}
		}
	}
	return paths
}

// ProjectFiles is [UserFiles] for a project. The paths are relative to it, with forward slashes.
func ProjectFiles() (paths []string) {
	for _, c := range All() {
		if c.ProjectFile != "" {
			paths = append(paths, c.ProjectFile, ServersFile(c.ProjectFile))
		}
	}
	return paths
}

// HistoryDir returns the folder below which a client keeps its transcripts.
func HistoryDir(env schema.Env, client string) (string, error) {
	c, err := Named(client)
	if err != nil {
		return "", err
	}
	if c.history.root == nil {
		return "", fmt.Errorf("%s keeps no history of calls that seatbelt can read; claude-code and cursor do", c.Name)
	}
	return c.history.paths(env, runtime.GOOS)[0], nil
}
