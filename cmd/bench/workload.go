package main

import (
	"embed"
	"fmt"
	"io/fs"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"github.com/seatbelt/seatbelt/schema/jsontree"
)

const (
	largeSize   = 512 << 10
	manyCalls   = 64
	manyClients = 200
)

// A workload is one kind of call, and how many are made at once.
type workload struct {
	name      string
	tool      string
	arguments string
	together  int           // calls in one timing
	repeats   int           // timings in one turn
	pause     time.Duration // before each timing
	least     int           // bytes in each reply
}

func workloads(project string, overHTTP bool) []workload {
	const small = `{"text":"hello"}`
	path := fmt.Sprintf(`{"path":%s}`, jsontree.Quote(filepath.Join(project, "src", "main.go")))
	many := workload{name: fmt.Sprintf("%d calls in flight", manyCalls), tool: "echo", arguments: small, together: manyCalls, repeats: 20}
	if overHTTP {
		many.name, many.together, many.repeats = fmt.Sprintf("%d clients at once", manyClients), manyClients, 5
	}
	return []workload{
		{name: "small call", tool: "echo", arguments: small, together: 1, repeats: 500},
		{name: "call after a pause", tool: "echo", arguments: small, together: 1, repeats: 20, pause: 3 * time.Millisecond},
		{name: "call with a path", tool: "read_file", arguments: path, together: 1, repeats: 500},
		many,
		{name: "512 KiB result", tool: "get_large", arguments: small, together: 1, repeats: 10, least: largeSize},
		{name: "512 KiB arguments", tool: "put_large", arguments: `{"text":"` + largeText() + `"}`, together: 1, repeats: 10},
	}
}

func (w workload) appendRequest(dst []byte, id int, prefix string) []byte {
	dst = fmt.Appendf(dst, `{"jsonrpc":"2.0","id":%d,"method":"tools/call","params":{"name":"%s%s","arguments":`, id, prefix, w.tool)
	return append(append(dst, w.arguments...), "}}\n"...)
}

//go:embed *.go
var source embed.FS

// largeText is source code, with its many escapes, as the inside of a JSON string.
var largeText = sync.OnceValue(func() string {
	var text strings.Builder
	names, _ := fs.Glob(source, "*.go")
	for i := 0; text.Len() < largeSize; i++ {
		file, _ := source.ReadFile(names[i%len(names)])
		text.Write(file[:min(len(file), largeSize-text.Len())])
	}
	quoted := jsontree.Quote(strings.ReplaceAll(text.String(), proof, ""))
	return string(quoted[1 : len(quoted)-1])
})
