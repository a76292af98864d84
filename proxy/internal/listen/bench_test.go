package listen_test

import (
	"bytes"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"strconv"
	"strings"
	"testing"

	"github.com/seatbelt/seatbelt/proxy/internal/listen"
	"github.com/seatbelt/seatbelt/proxy/internal/remote"
	"github.com/seatbelt/seatbelt/schema"
)

// BenchmarkHop times a call made directly, through Go's reverse proxy, and
// through the listener and the remote side with no guard between them.
func BenchmarkHop(b *testing.B) {
	upstream := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		id, _, _ := bytes.Cut(bytes.TrimPrefix(body, []byte(`{"jsonrpc":"2.0","id":`)), []byte(","))
		w.Header().Set("Content-Type", "application/json")
		fmt.Fprintf(w, `{"jsonrpc":"2.0","id":%s,"result":{"content":[{"type":"text","text":"done"}]}}`, id)
	}))
	b.Cleanup(upstream.Close)
	target, _ := url.Parse(upstream.URL)
	reverse := httptest.NewServer(httputil.NewSingleHostReverseProxy(target))
	b.Cleanup(reverse.Close)
	seatbelt := serve(b, listen.Options{}, remote.Dial(schema.Server{URL: upstream.URL}, schema.Env{UserHome: b.TempDir()}, io.Discard), nil)

	id := 0
	for _, size := range []int{16, 512 << 10} {
		rest := `,"method":"tools/call","params":{"name":"t","arguments":{"text":"` + strings.Repeat("x", size) +
			`"},"_meta":{"io.modelcontextprotocol/protocolVersion":"2026-07-28","io.modelcontextprotocol/clientCapabilities":{}}}}`
		for _, route := range [][2]string{{"direct", upstream.URL}, {"reverse", reverse.URL}, {"seatbelt", seatbelt}} {
			b.Run(fmt.Sprintf("%d/%s", size, route[0]), func(b *testing.B) {
				for b.Loop() {
					id++
					req, _ := http.NewRequest(http.MethodPost, route[1], strings.NewReader(`{"jsonrpc":"2.0","id":`+strconv.Itoa(id)+rest))
					req.Header = http.Header{
						"Content-Type": {"application/json"}, "Accept": {"application/json, text/event-stream"},
						"Mcp-Protocol-Version": {"2026-07-28"}, "Mcp-Method": {"tools/call"}, "Mcp-Name": {"t"},
					}
					resp, err := http.DefaultClient.Do(req)
					if err != nil {
						b.Fatal(err)
					}
					reply, _ := io.ReadAll(resp.Body)
					if _ = resp.Body.Close(); !bytes.Contains(reply, []byte("done")) {
						b.Fatalf("got %s", reply)
					}
				}
			})
		}
	}
}
