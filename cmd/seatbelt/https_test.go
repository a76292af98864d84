package main_test

import (
	"encoding/pem"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"runtime"
	"strings"
	"testing"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
)

// secure serves s over HTTPS too, in HTTP/2 alone. It returns that server, and its certificate.
func (s *webServer) secure(t *testing.T) (*httptest.Server, string) {
	secure := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.ProtoMajor != 2 {
			t.Errorf("a request came in %s", r.Proto)
		}
		s.Config.Handler.ServeHTTP(w, r)
	}))
	secure.EnableHTTP2, secure.Config.ErrorLog = true, log.New(io.Discard, "", 0)
	secure.StartTLS()
	t.Cleanup(secure.Close)
	return secure, string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: secure.Certificate().Raw}))
}

func TestRemoteServerOverHTTP2(t *testing.T) {
	t.Parallel()
	if runtime.GOOS != "linux" {
		t.Skip("only on Linux does SSL_CERT_FILE name the roots")
	}
	for _, era := range append([]string{olderSSE}, eras...) {
		t.Run(era, func(t *testing.T) {
			t.Parallel()
			server, w := newWebServer(t, era), newWorld(t).policy(allowAll)
			secure, certificate := server.secure(t)
			w.vars = append(w.vars, "SSL_CERT_FILE="+w.write("roots.pem", certificate))
			stdio := w.start("wrap", "--url", secure.URL)
			client := connectSDK(t, &sdk.IOTransport{Reader: stdio, Writer: stdio}, "", nil)
			wantText(t, client.text("echo", "Zürich"), "Zürich")

			large := strings.Repeat("more than one flow-control window ", 1<<16)
			result, err := client.CallTool(t.Context(), &sdk.CallToolParams{Name: "post", Arguments: map[string]string{"text": large}})
			must(t, err)
			wantText(t, result.Content[0].(*sdk.TextContent).Text, large)
			server.wantRan(t, "echo post")

			secure.CloseClientConnections()
			eventually(t, "a call on a new connection", func() bool { return client.text("echo", "again") == `{"region":"again"}` })
		})
	}
}

func TestFailedHandshakeSendsNothing(t *testing.T) {
	t.Parallel()
	server, w := newWebServer(t, eras[1]), newWorld(t).policy(allowAll)
	untrusted, _ := server.secure(t)
	for url, cause := range map[string]string{untrusted.URL: "certificate", strings.Replace(server.URL, "http", "https", 1): "TLS handshake"} {
		wantText(t, w.start("wrap", "--url", url).ask(toolCall(1, "echo", "{}")), "it cannot be reached", cause, "It was not carried out.")
	}
	server.wantRan(t, "")
}
