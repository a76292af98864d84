package proxy

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/seatbelt/seatbelt/proxy/approval"
	"github.com/seatbelt/seatbelt/proxy/gate"
	"github.com/seatbelt/seatbelt/proxy/internal/wire"
	"github.com/seatbelt/seatbelt/proxy/memory"
	"github.com/seatbelt/seatbelt/schema"
	"github.com/seatbelt/seatbelt/schema/jsontree"
	"github.com/seatbelt/seatbelt/schema/load"
)

// A treadmill is the input of both peers of a relay, with no pipes: a call and
// its result, for as long as a benchmark runs.
type treadmill struct {
	b            *testing.B
	pair, unread []byte
}

func (t *treadmill) Read(p []byte) (int, error) {
	if len(t.unread) == 0 {
		if !t.b.Loop() {
			return 0, io.EOF
		}
		t.unread = t.pair
	}
	n := copy(p, t.unread)
	t.unread = t.unread[n:]
	return n, nil
}

// sink is a server that takes everything.
type sink struct{ done <-chan struct{} }

func (sink) Send(*wire.Message) error { return nil }
func (sink) CloseSend()               {}
func (s sink) Wait() error            { <-s.done; return nil }

// BenchmarkCall is seatbelt's own work for one call and its result, log included.
func BenchmarkCall(b *testing.B) {
	source, err := os.ReadFile("relay.go")
	if err != nil {
		b.Fatal(err)
	}
	large := string(jsontree.Quote(strings.Repeat(string(source), 1+512<<10/len(source))[:512<<10]))
	var rows []string
	for i := range 100_000 {
		rows = append(rows, fmt.Sprintf(`{"id":%d,"name":"user %[1]d","tags":["a","b"]}`, i))
	}
	for _, c := range []struct{ name, tool, arguments, text string }{
		{"small", "echo", `{"text":"hello"}`, `"done"`},
		{"path", "read_file", `{"path":"PROJECT/main.go"}`, `"done"`},
		{"result", "get_large", `{}`, large},
		{"arguments", "put_large", `{"text":` + large + `}`, `"done"`},
		{"rows", "put_large", `{"rows":[` + strings.Join(rows, ",") + `]}`, `"done"`},
	} {
		b.Run(c.name, func(b *testing.B) {
			home := b.TempDir()
			env := schema.Env{UserHome: home, Dir: filepath.Join(home, "project")}
			policy, _ := filepath.Abs("../cmd/bench/policy.yaml")
			policies, err := load.Policies(env, policy)
			if err != nil || os.Mkdir(env.Dir, 0o700) != nil {
				b.Fatal(err)
			}
			p := &Proxy{Env: env, Gate: gate.New(env, "", memory.Shared(env.Home())), Stderr: os.Stderr}
			defer p.Gate.Close()
			p.Gate.Use(policies, nil)
			link := &gate.Link{Server: "bench", ServerID: "0123456789abcdef", Client: memory.ClientID(""), Approvals: approval.NewDesk(env, approval.Options{}).Connect()}
			r := newRelay(p, link, memory.Server{ID: link.ServerID}, env.Place(schema.Server{}), wire.Client{Deliver: func(m *wire.Message) {
				if m.Result.Get("isError").Exists() {
					b.Fatalf("%s", m.Line())
				}
			}})
			_ = r.start(b.Context(), func(ctx context.Context, _ wire.Client) (wire.Conn, error) { return sink{ctx.Done()}, nil })
			r.catalog.learnWhole(0, []jsontree.Value{wire.NewResult("0", fmt.Appendf(nil, `{"tools":[{"name":%q}]}`, c.tool)).Result}, nil)

			pair := fmt.Appendf(nil, `{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":%q,"arguments":%s}}`+"\n"+
				`{"jsonrpc":"2.0","id":1,"result":{"content":[{"type":"text","text":%s}]}}`+"\n", c.tool, c.arguments, c.text)
			b.ReportAllocs()
			_ = wire.ReadLines(&treadmill{b: b, pair: bytes.Replace(pair, []byte("PROJECT"), []byte(filepath.ToSlash(env.Dir)), 1)}, wire.FromClient, func(m *wire.Message) {
				if m.Kind == wire.Response {
					r.fromServer(m)
				} else {
					_ = r.Send(m) // the sink takes everything
				}
			})
		})
	}
}
