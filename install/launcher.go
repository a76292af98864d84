package install

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"

	"github.com/seatbelt/seatbelt/install/clients"
	"github.com/seatbelt/seatbelt/schema"
	"github.com/seatbelt/seatbelt/schema/store"
)

// A launcher is the path by which a config names seatbelt.
type launcher struct {
	path   string
	source string // the binary that path is to be made from, or "" if path is there already
	link   bool   // whether a link to source will do
	note   string
}

func binaryName() string {
	if runtime.GOOS == "windows" {
		return "seatbelt.exe"
	}
	return "seatbelt"
}

// findLauncher returns a path to the running binary that will outlast an
// upgrade or the end of "go run", and that the file's client can start.
func findLauncher(env schema.Env, file clients.File) launcher {
	if file.Project != "" {
		l := launcher{path: "seatbelt"}
		if !startable(env, l.path) {
			l.note = "Seatbelt is not on your PATH, so these servers will not start until you put it there."
		}
		return l
	}
	own := filepath.Join(env.Home(), "bin", binaryName())
	splits := func(path string) bool { return file.Client.Splits && strings.Contains(path, " ") }
	path := lastingPath(env)
	l := launcher{path: path}
	switch {
	case path == "" && !sameProgram(own, env.Executable):
		l = launcher{path: own, source: env.Executable}
	case path == "":
		l = launcher{path: own}
	case !clients.IsSeatbelt(path) || splits(path) && !splits(own):
		l = launcher{path: own, source: path, link: runtime.GOOS != "windows"}
	}
	if l.source != "" && !l.link {
		l.note = fmt.Sprintf("The entries run a copy of seatbelt, %s, since its own path would not keep working. Install again after an upgrade.", own)
	}
	if splits(l.path) {
		l.note = fmt.Sprintf("%s may split the path of seatbelt at its space. If its servers do not start, move seatbelt to a folder without one and install again.", file.Client.Name)
	}
	return l
}

// lastingPath returns a path to the running binary with no build cache or version in it, or "".
func lastingPath(env schema.Env) string {
	candidates := onPath(env, binaryName())
	if prefix, _, homebrew := strings.Cut(resolve(env.Executable), "/Cellar/"); homebrew {
		candidates = append(candidates, filepath.Join(prefix, "bin", "seatbelt"), filepath.Join(prefix, "opt", "seatbelt", "bin", "seatbelt"))
	}
	// A version in the path of the user's own home says nothing about seatbelt.
	fleeting := regexp.MustCompile(`/go-build[^/]*/|^/nix/store/|/Cellar/|[/@_-]v?\d+\.\d+\.\d+`)
	for _, path := range append(candidates, env.Executable) {
		if sameProgram(path, env.Executable) && !fleeting.MatchString(filepath.ToSlash(strings.TrimPrefix(path, env.UserHome))) {
			return path
		}
	}
	return ""
}

// onPath returns every place where PATH would look for a program.
func onPath(env schema.Env, name string) (paths []string) {
	for _, dir := range filepath.SplitList(env.Get("PATH")) {
		if filepath.IsAbs(dir) {
			paths = append(paths, filepath.Join(dir, name))
		}
	}
	return paths
}

func sameProgram(a, b string) bool {
	infoA, errA := os.Stat(a)
	infoB, errB := os.Stat(b)
	return errA == nil && errB == nil && os.SameFile(infoA, infoB)
}

// place makes the launcher's link or copy, if it needs one.
func (l launcher) place() error {
	if l.source == "" || l.link && sameProgram(l.path, l.source) {
		return nil
	}
	if l.link {
		if err := os.MkdirAll(filepath.Dir(l.path), 0o700); err != nil {
			return err
		}
		_ = os.Remove(l.path) // if it stays, making the link fails
		return os.Symlink(l.source, l.path)
	}
	binary, err := os.ReadFile(l.source)
	if err != nil {
		return err
	}
	if old, _ := store.Read(l.path); !bytes.Equal(old, binary) {
		if err := store.Write(l.path, binary); err != nil {
			return err
		}
	}
	return os.Chmod(l.path, 0o700)
}

// startable reports whether a command names a program that a client could start.
func startable(env schema.Env, command string) bool {
	paths := []string{env.Abs(command)}
	if filepath.Base(command) == command {
		paths = onPath(env, command)
	}
	return slices.ContainsFunc(paths, func(path string) bool {
		if runtime.GOOS == "windows" && filepath.Ext(path) == "" {
			path += ".exe"
		}
		info, err := os.Stat(path)
		return err == nil && info.Mode().IsRegular() && (runtime.GOOS == "windows" || info.Mode()&0o111 != 0)
	})
}
