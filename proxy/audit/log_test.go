package audit

import (
	"path/filepath"
	"testing"
	"time"
)

func sample() *Entry {
	return &Entry{
		Timestamp: time.Date(2027, 1, 2, 16, 36, 53, 79e6, time.UTC), SessionID: "0b9f6f0e-5d0c-4c57-9f0a-3f3c1c1f7a11",
		Server: "files", Tool: "read_file", Arguments: []byte(`{"path":"/home/ada/notes.txt"}`),
		Decision: "allow", Rule: "reads", Forwarded: true,
	}
}

func BenchmarkAppend(b *testing.B) {
	home := b.TempDir()
	log, e := Open(filepath.Join(home, "audit.jsonl"), home), sample()
	defer log.Close()
	b.ReportAllocs()
	for b.Loop() {
		if err := log.Append(e); err != nil {
			b.Fatal(err)
		}
	}
}
