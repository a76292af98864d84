package main

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"strconv"
	"sync"
)

// serveCmd is the server behind every proxy. It does as little as it can, so
// that the proxies' own time shows.
type serveCmd struct {
	Listen string
	Spare  int    // further tools to list
	Prefix string // of their names; with one, the usual tools are left out
}

func (c *serveCmd) Run() error {
	if c.Listen != "" {
		return http.ListenAndServe(c.Listen, c)
	}
	in, out := bufio.NewReaderSize(os.Stdin, 4*largeSize), bufio.NewWriterSize(os.Stdout, 64<<10)
	for {
		line, err := in.ReadSlice('\n')
		if errors.Is(err, io.EOF) {
			return out.Flush()
		}
		if err != nil {
			return err
		}
		c.reply(out, line)
		if in.Buffered() == 0 {
			if err := out.Flush(); err != nil {
				return err
			}
		}
	}
}

func (c *serveCmd) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if r.Method != http.MethodPost {
		w.WriteHeader(http.StatusMethodNotAllowed)
		return
	}
	var body, reply bytes.Buffer
	body.Grow(int(max(r.ContentLength, 0)) + bytes.MinRead)
	if _, err := body.ReadFrom(r.Body); err != nil {
		return
	}
	if r.URL.Path == evaluatorPath {
		reply.WriteString(`{"result":true}`)
	} else if c.reply(&reply, body.Bytes()); reply.Len() == 0 {
		w.WriteHeader(http.StatusAccepted)
		return
	}
	w.Header().Set("Content-Type", "application/json")
	w.Header().Set("Content-Length", strconv.Itoa(reply.Len()))
	_, _ = reply.WriteTo(w) // the client will notice
}

const evaluatorPath = "/v1/data/bench/allow"

// reply answers a request. Quotes inside the bench's strings are escaped, so
// the first match of a key is that key.
func (c *serveCmd) reply(w io.Writer, request []byte) {
	id := member(request, `"id":`)
	if id == nil {
		return
	}
	outcome := []byte(`"error":{"code":-32601,"message":"no such method"}`)
	switch string(member(request, `"method":`)) {
	case `"initialize"`:
		outcome = []byte(`"result":{"protocolVersion":"2025-11-25","capabilities":{"tools":{}},"serverInfo":{"name":"bench","version":"1"}}`)
	case `"tools/list"`:
		outcome = c.tools()
	case `"tools/call"`:
		if outcome = smallResult; bytes.HasSuffix(member(request, `"name":`), []byte(`get_large"`)) {
			outcome = largeResult()
		}
	}
	for _, part := range [][]byte{[]byte(`{"jsonrpc":"2.0","id":`), id, []byte(","), outcome, []byte("}\n")} {
		_, _ = w.Write(part) // a buffer keeps its error
	}
}

// member returns the scalar after a key, or nil.
func member(message []byte, key string) []byte {
	_, rest, found := bytes.Cut(message, []byte(key))
	if end := bytes.IndexAny(rest, ",}"); found && end >= 0 {
		return bytes.TrimSpace(rest[:end])
	}
	return nil
}

func (c *serveCmd) tools() []byte {
	var names []string
	if c.Prefix == "" {
		names = []string{"echo", "read_file", "get_large", "put_large"}
	}
	for i := range c.Spare {
		names = append(names, fmt.Sprintf("%stool_%d", c.Prefix, i))
	}
	list := []byte(`"result":{"tools":[`)
	for _, name := range names {
		list = fmt.Appendf(list, `{"name":%q,"description":"Answers at once.","annotations":{"readOnlyHint":true},`+
			`"inputSchema":{"type":"object","properties":{"text":{"type":"string"},"path":{"type":"string"}}}},`, name)
	}
	return append(bytes.TrimSuffix(list, []byte(",")), "]}"...)
}

// proof ends every result, so that no reply of a proxy's own can pass for one.
const proof = "answered by the server"

var (
	smallResult = []byte(`"result":{"content":[{"type":"text","text":"` + proof + `"}]}`)
	largeResult = sync.OnceValue(func() []byte {
		return []byte(`"result":{"content":[{"type":"text","text":"` + largeText() + proof + `"}]}`)
	})
)
