package audit

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"
)

// Every file that belongs to a log has the log's name, a dot and a suffix.
const (
	seqDigits     = 12
	foreignSuffix = ".foreign-"
	pendingSuffix = ".unrecorded"
)

// A segment is a rotated file, named after the last entry in it.
type segment struct {
	path string
	last uint64
}

func segmentPath(path string, last uint64) string {
	return fmt.Sprintf("%s.%0*d", path, seqDigits, last)
}

// Files returns the files that hold the entries of the log at a path, oldest first.
func Files(path string) (files []string, err error) {
	path = resolve(path)
	segments, _, err := siblings(path)
	for _, s := range segments {
		files = append(files, s.path)
	}
	if !absent(path) {
		files = append(files, path)
	}
	return files, err
}

// siblings lists a log's rotated files, oldest first, and the files that were
// moved aside but may not be recorded yet.
func siblings(path string) (segments []segment, pending []string, err error) {
	files, err := os.ReadDir(filepath.Dir(path))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil, nil
	}
	base := filepath.Base(path)
	for _, file := range files {
		name := file.Name()
		if !strings.HasPrefix(foldCase(name), foldCase(base)+".") || len(name) <= len(base) {
			continue
		}
		suffix := name[len(base):]
		if last, err := strconv.ParseUint(suffix[1:], 10, 63); err == nil && len(suffix) == 1+seqDigits {
			segments = append(segments, segment{path + suffix, last})
		} else if strings.HasPrefix(suffix, foreignSuffix) && strings.HasSuffix(suffix, pendingSuffix) {
			pending = append(pending, path+suffix)
		}
	}
	return segments, pending, err
}

// resolve follows the links in a path, also to a file that is not there, so
// that every spelling of a log has the same head and the same rotated files.
func resolve(path string) string {
	const mostLinks = 40
	for range mostLinks {
		if resolved, err := filepath.EvalSymlinks(path); err == nil {
			return resolved
		}
		dir := filepath.Dir(path)
		if dir == path {
			break
		}
		if _, err := os.Lstat(path); err != nil {
			return filepath.Join(resolve(dir), filepath.Base(path))
		}
		target, err := os.Readlink(path)
		if err != nil {
			break
		}
		if path = target; !filepath.IsAbs(target) {
			path = filepath.Join(resolve(dir), target)
		}
	}
	return path
}

// headPath names the head of the log at a resolved path. A log inside the home
// is known by its place there, so that the two can move together.
func headPath(path, home string) string {
	if rel, err := filepath.Rel(resolve(home), path); err == nil && filepath.IsLocal(rel) {
		path = rel
	}
	name := digestOf([]byte(foldCase(filepath.ToSlash(path))))
	return filepath.Join(home, "heads", string(name[:32]))
}

func foldCase(name string) string {
	if runtime.GOOS == "darwin" || runtime.GOOS == "windows" {
		return strings.ToLower(name)
	}
	return name
}

func absent(path string) bool {
	_, err := os.Lstat(path)
	return errors.Is(err, fs.ErrNotExist)
}
