package main_test

import (
	"go/parser"
	"go/token"
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"
	"testing"
)

const module = "github.com/seatbelt/seatbelt/"

// layers lists the packages from the top down. Each, with the packages below
// its folder, may import only those on later lines.
var layers = [][]string{
	{"cmd", "examples"},
	{"proxy", "simulate", "install"},
	{"proxy/gate", "schema/load"},
	{"proxy/policy", "proxy/evaluator", "proxy/approval", "proxy/audit", "proxy/memory"},
	{"proxy/internal"},
	{"redact", "install/clients"},
	{"schema"},
}

// layerOf returns the longest entry of layers that holds a package, and its line.
func layerOf(pkg string) (entry string, line int) {
	for i, entries := range layers {
		for _, e := range entries {
			if strings.HasPrefix(pkg+"/", e+"/") && len(e) > len(entry) {
				entry, line = e, i
			}
		}
	}
	return entry, line
}

func TestImportsPointOneWay(t *testing.T) {
	t.Parallel()
	repo := os.DirFS("../..")
	must(t, fs.WalkDir(repo, ".", func(name string, entry fs.DirEntry, err error) error {
		if err == nil && slices.Contains([]string{"testdata", ".git", "dist"}, entry.Name()) {
			return fs.SkipDir
		}
		if err != nil || !strings.HasSuffix(name, ".go") || strings.HasSuffix(name, "_test.go") {
			return err
		}
		source, _ := fs.ReadFile(repo, name)
		file, err := parser.ParseFile(token.NewFileSet(), name, source, parser.ImportsOnly)
		if err != nil {
			return err
		}
		from, fromLine := layerOf(path.Dir(name))
		if from == "" {
			t.Errorf("%s is outside the layout", name)
		}
		for _, spec := range file.Imports {
			target, own := strings.CutPrefix(strings.Trim(spec.Path.Value, `"`), module)
			to, toLine := layerOf(target)
			switch {
			case strings.HasPrefix(target, "cuelang.org/") && from != "schema/load",
				own && to != from && toLine <= fromLine,
				own && from == "install" && strings.HasPrefix(to, "proxy"),
				own && to == "schema/load" && strings.HasPrefix(from, "proxy"):
				t.Errorf("%s must not import %s", name, target)
			}
		}
		return nil
	}))
}
