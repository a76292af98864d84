package redact

import (
	"bytes"
	"flag"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"testing"
	"unicode/utf8"
)

var trees = flag.String("trees", "", "the folder whose text files BenchmarkTrees reads")

// BenchmarkTrees times the scan on a folder of real files, and lists what it
// finds there, so that false alarms can be counted.
func BenchmarkTrees(b *testing.B) {
	if *trees == "" {
		b.Skip("name a folder with -trees")
	}
	var texts [][]byte
	size, s := 0, plain.searchFor(All)
	err := filepath.WalkDir(*trees, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.Type().IsRegular() {
			return err
		}
		text, err := os.ReadFile(path)
		if err == nil && len(text) <= 2<<20 && utf8.Valid(text) && bytes.IndexByte(text, 0) < 0 {
			texts, size = append(texts, text), size+len(text)
			list(path, text, s.text(text, secretName{}, 0))
		}
		return err
	})
	if err != nil {
		b.Fatal(err)
	}
	b.SetBytes(int64(size))
	for b.Loop() {
		for _, text := range texts {
			s.text(text, secretName{}, 0)
		}
	}
	b.ReportMetric(float64(len(texts)), "files")
	b.ReportMetric(float64(size)/1e6, "MB")
}

func list(path string, text []byte, matches []match) {
	for _, m := range matches {
		if m.blob != nil {
			list(path, m.blob.text, m.blob.matches)
			continue
		}
		fmt.Printf("%s\t%q\t%.50q\t%s\n", builtInNames[m.kind], text[max(0, m.start-32):m.start], text[m.start:m.end], path)
	}
}
