package mux

import (
	"context"
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/mark3labs/mcp-go/mcp"

	"github.com/seatbelt/seatbelt/proxy/internal/wire"
)

// An instant is a server that answers as it is sent a request.
type instant struct {
	ctx    context.Context
	client wire.Client
	tools  []byte
	result *wire.Message
}

func (s *instant) Send(m *wire.Message) error {
	if m.Method == mcp.MethodToolsList {
		s.client.Deliver(wire.NewResult(m.ID, s.tools))
	} else {
		s.client.Deliver(s.result)
	}
	return nil
}

func (s *instant) CloseSend()  {}
func (s *instant) Wait() error { <-s.ctx.Done(); return nil }

// benchmark times a request through a gateway of 20 servers with 100 tools each.
func benchmark(b *testing.B, prefix bool, method mcp.MCPMethod, params string) {
	o := Options{NamesFile: filepath.Join(b.TempDir(), "names.json"), PrefixTools: prefix}
	for s := range 20 {
		names := make([]string, 100)
		for i := range names {
			names[i] = fmt.Sprintf("tool_%d_%d", s, i)
		}
		o.Servers = append(o.Servers, Server{fmt.Sprint("s", s), func(ctx context.Context, client wire.Client) (wire.Conn, error) {
			return &instant{ctx, client, []byte(`{"tools":` + items("name", names) + `}`), wire.NewResult("1", []byte(`{"content":[{"type":"text","text":"hi"}]}`))}, nil
		}})
	}
	dial, err := New(o)
	if err != nil {
		b.Fatal(err)
	}
	replies := make(chan *wire.Message, 1)
	conn, _ := dial(b.Context(), wire.Client{Deliver: func(m *wire.Message) { replies <- m }})
	ask := func(m *wire.Message) {
		if err := conn.Send(m); err != nil || !servedByServer(<-replies) {
			b.Fatal("the request failed", err)
		}
	}
	ask(wire.NewRequest("1", mcp.MethodToolsList, []byte("{}")))
	request := wire.NewRequest("1", method, []byte(params))
	b.ReportAllocs()
	for b.Loop() {
		ask(request)
	}
}

func BenchmarkCall(b *testing.B) {
	benchmark(b, false, mcp.MethodToolsCall, `{"name":"tool_7_7","arguments":{"text":"hello"}}`)
}

func BenchmarkPrefixedCall(b *testing.B) {
	benchmark(b, true, mcp.MethodToolsCall, `{"name":"s7__tool_7_7","arguments":{"text":"hello"}}`)
}

func BenchmarkLargePrefixedCall(b *testing.B) {
	benchmark(b, true, mcp.MethodToolsCall, `{"name":"s7__tool_7_7","arguments":{"text":"`+strings.Repeat("x", 512<<10)+`"}}`)
}

func BenchmarkListing(b *testing.B) { benchmark(b, true, mcp.MethodToolsList, "{}") }
