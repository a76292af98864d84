package main_test

import (
	"bufio"
	"fmt"
	"io"
	"net"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/seatbelt/seatbelt/schema/jsontree"
)

// A peer is one end of a connection through seatbelt, played by the test line
// by line. It is also a plain stream, to hand to an SDK.
type peer struct {
	t *testing.T
	*bufio.Reader
	io.WriteCloser
	source deadlineReader
}

type deadlineReader interface {
	io.Reader
	SetReadDeadline(time.Time) error
}

func newPeer(t *testing.T, r deadlineReader, w io.WriteCloser) *peer {
	return &peer{t, bufio.NewReader(r), w, r}
}

func (p *peer) send(line string) {
	p.t.Helper()
	_, err := io.WriteString(p, line+"\n")
	must(p.t, err)
}

// next returns the next line that arrives, without its newline.
func (p *peer) next() string {
	p.t.Helper()
	_ = p.source.SetReadDeadline(time.Now().Add(patience)) // Windows pipes have none
	line, err := p.ReadString('\n')
	must(p.t, err)
	return strings.TrimSuffix(line, "\n")
}

// expect demands that exactly this line arrives next.
func (p *peer) expect(line string) {
	p.t.Helper()
	if got := p.next(); got != line {
		p.t.Fatalf("got  %.2000s\nwant %.2000s", got, line)
	}
}

// answer reads the next request, which must have the method, and sends it a result.
func (p *peer) answer(method, result string) (request jsontree.Value) {
	p.t.Helper()
	request = parse(p.t, p.next())
	if !request.Get("method").Is(method) {
		p.t.Fatalf("got %.2000s, want %s", request.Raw(), method)
	}
	p.send(fmt.Sprintf(`{"jsonrpc":"2.0","id":%s,"result":%s}`, request.Get("id").Raw(), result))
	return request
}

// gotNothing shows that nothing more has reached one peer: a notification sent
// from the other now is the next line that it gets.
func gotNothing(from, to *peer) {
	to.t.Helper()
	const marker = `{"jsonrpc":"2.0","method":"test/marker"}`
	from.send(marker)
	to.expect(marker)
}

func toolCall(id int, name, arguments string) string {
	return fmt.Sprintf(`{"jsonrpc":"2.0","id":%d,"method":"tools/call","params":{"name":%s,"arguments":%s}}`, id, jsontree.Quote(name), arguments)
}

func textResult(id int, text string) string {
	return fmt.Sprintf(`{"jsonrpc":"2.0","id":%d,"result":{"content":[{"type":"text","text":%s}]}}`, id, jsontree.Quote(text))
}

// A puppet is a server process whose stdin and stdout are played by the test.
type puppet struct {
	t        *testing.T
	command  []string
	listener *net.TCPListener
}

func newPuppet(t *testing.T) *puppet {
	t.Helper()
	listener, err := net.ListenTCP("tcp", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)})
	must(t, err)
	t.Cleanup(func() { _ = listener.Close() })
	return &puppet{t, []string{"puppet", listener.Addr().String()}, listener}
}

// accept waits for the command to be started. Closing the peer makes it exit with status 7.
func (p *puppet) accept() *peer {
	p.t.Helper()
	must(p.t, p.listener.SetDeadline(time.Now().Add(patience)))
	conn, err := p.listener.Accept()
	must(p.t, err)
	p.t.Cleanup(func() { _ = conn.Close() })
	return newPeer(p.t, conn, conn)
}

func runPuppet() {
	conn, err := net.Dial("tcp", os.Args[1])
	if err != nil {
		os.Exit(1)
	}
	go func() {
		_, _ = io.Copy(conn, os.Stdin)
		_ = conn.(*net.TCPConn).CloseWrite()
	}()
	_, _ = io.Copy(os.Stdout, conn)
	os.Exit(7)
}

// runToyServer is a server for scripts: "toyserver [FILE]" lists the tools
// read_file and write_file, echoes each call, and adds every line that it gets to FILE.
func runToyServer() {
	record := io.Discard
	if len(os.Args) > 1 {
		record, _ = os.OpenFile(os.Args[1], os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	}
	for input := bufio.NewReader(os.Stdin); ; {
		line, err := input.ReadBytes('\n')
		if err != nil {
			return
		}
		_, _ = record.Write(line)
		request, _ := jsontree.Parse(line)
		reply := `"error":{"code":-32601,"message":"no such method"}`
		switch request.Get("method").Text() {
		case "initialize":
			reply = `"result":{"protocolVersion":"2025-11-25","capabilities":{"tools":{}},"serverInfo":{"name":"toy","version":"1"}}`
		case "tools/list":
			reply = `"result":{"tools":[` +
				`{"name":"read_file","annotations":{"readOnlyHint":true},"inputSchema":{"type":"object","properties":{"path":{"type":"string"}},"required":["path"]}},` +
				`{"name":"write_file","inputSchema":{"type":"object","properties":{"path":{"type":"string"},"content":{"type":"string"},"force":{"type":"boolean"}},"required":["path","content"]}}]}`
		case "tools/call":
			reply = fmt.Sprintf(`"result":{"content":[{"type":"text","text":%s}]}`, jsontree.Quote("ran "+request.Get("params").Get("name").Text()))
		}
		if id := request.Get("id"); id.Exists() {
			fmt.Printf(`{"jsonrpc":"2.0","id":%s,%s}`+"\n", id.Raw(), reply)
		}
	}
}
