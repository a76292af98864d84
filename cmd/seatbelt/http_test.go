package main_test

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"regexp"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
	"golang.org/x/sync/errgroup"
)

var listeningOn = regexp.MustCompile(`listening on (http://\S+)\n`)

// listen starts a command of seatbelt's on a free port, and returns its URL.
func (w *world) listen(command string, args ...string) (url string) {
	w.t.Helper()
	p := w.start(append([]string{command, "--listen", "0"}, args...)...)
	eventually(w.t, "the listener", func() bool { return listeningOn.MatchString(p.stderr.String()) })
	return listeningOn.FindStringSubmatch(p.stderr.String())[1]
}

// A webServer is a go-sdk server over HTTP. Every tool returns its arguments.
type webServer struct {
	*httptest.Server
	handler atomic.Pointer[http.Handler]
	crashed atomic.Bool

	mu          sync.Mutex
	ran         []string
	credentials map[string]bool // the Authorization headers that it got
}

// olderSSE stands, among the eras, for a server of the HTTP+SSE transport.
const olderSSE = "2024-11-05"

func newWebServer(t *testing.T, era string) *webServer {
	s := &webServer{credentials: map[string]bool{}}
	s.restart(era)
	s.Server = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		s.mu.Lock()
		s.credentials[r.Header.Get("Authorization")] = true
		s.mu.Unlock()
		(*s.handler.Load()).ServeHTTP(w, r)
	}))
	t.Cleanup(s.Close)
	return s
}

// restart makes the server forget its sessions, and drop its connections.
func (s *webServer) restart(era string) {
	server := sdk.NewServer(&sdk.Implementation{Name: "web", Version: "1"}, nil)
	schema := json.RawMessage(`{"type":"object","properties":{"region":{"type":"string","x-mcp-header":"Region"}}}`)
	for _, name := range []string{"echo", "wipe", "fetch", "post", "crash"} {
		server.AddTool(&sdk.Tool{Name: name, InputSchema: schema}, func(_ context.Context, call *sdk.CallToolRequest) (*sdk.CallToolResult, error) {
			s.mu.Lock()
			s.ran = append(s.ran, name)
			s.mu.Unlock()
			if name == "crash" {
				s.restart(era)
				s.crashed.Store(true)
			}
			return &sdk.CallToolResult{Content: []sdk.Content{&sdk.TextContent{Text: string(call.Params.Arguments)}}}, nil
		})
	}
	get := func(*http.Request) *sdk.Server { return server }
	var handler http.Handler = sdk.NewStreamableHTTPHandler(get, &sdk.StreamableHTTPOptions{Stateless: era == eras[1]})
	if era == olderSSE {
		handler = sdk.NewSSEHandler(get, nil)
	}
	if s.handler.Swap(&handler) != nil {
		s.CloseClientConnections()
	}
}

func (s *webServer) wantRan(t *testing.T, want string) {
	t.Helper()
	s.mu.Lock()
	defer s.mu.Unlock()
	if got := strings.Join(s.ran, " "); got != want {
		t.Fatalf("the server ran %q, want %q", got, want)
	}
}

type bearer string

func (b bearer) RoundTrip(r *http.Request) (*http.Response, error) {
	r = r.Clone(r.Context())
	r.Header.Set("Authorization", "Bearer "+string(b))
	return http.DefaultTransport.RoundTrip(r)
}

// overHTTP returns the way to a listener, with the token that it made.
func (w *world) overHTTP(url string) sdk.Transport {
	token := strings.TrimSpace(w.read(".seatbelt/http-token"))
	return &sdk.StreamableClientTransport{Endpoint: url, HTTPClient: &http.Client{Transport: bearer(token)}}
}

// A webClient is a go-sdk client.
type webClient struct {
	t *testing.T
	*sdk.ClientSession
}

// connectSDK speaks the era, or with "" whichever the client settles on.
func connectSDK(t *testing.T, transport sdk.Transport, era string, options *sdk.ClientOptions) webClient {
	t.Helper()
	client := sdk.NewClient(&sdk.Implementation{Name: "test", Version: "1"}, options)
	session, err := client.Connect(t.Context(), transport, &sdk.ClientSessionOptions{ProtocolVersion: era})
	must(t, err)
	t.Cleanup(func() { _ = session.Close() })
	_, err = session.ListTools(t.Context(), nil) // from which it learns of header parameters
	must(t, err)
	return webClient{t, session}
}

// text calls a tool, and returns the text of its result or error.
func (c webClient) text(tool, region string) string {
	ctx, cancel := context.WithTimeout(c.t.Context(), patience)
	defer cancel()
	result, err := c.CallTool(ctx, &sdk.CallToolParams{Name: tool, Arguments: map[string]string{"region": region}})
	if err != nil {
		return err.Error()
	}
	return result.Content[0].(*sdk.TextContent).Text
}

func TestHTTPOnBothSides(t *testing.T) {
	t.Parallel()
	for _, era := range append([]string{olderSSE}, eras...) {
		t.Run(era, func(t *testing.T) {
			t.Parallel()
			server := newWebServer(t, era)
			w := newWorld(t).policy(allowAll + "rules: [{match: wipe, action: deny}]")
			w.vars = append(w.vars, "UPSTREAM=Bearer upstream\r\n", "OPTIONAL=")
			url := w.listen("wrap", "--url", server.URL, "--header-env", "Authorization=UPSTREAM", "--header-env", "X-Org=OPTIONAL")
			client := connectSDK(t, w.overHTTP(url), "", nil)
			if modern := client.InitializeResult().ProtocolVersion == eras[1]; modern != (era == eras[1]) {
				t.Errorf("the client settled on %s", client.InitializeResult().ProtocolVersion)
			}
			wantText(t, client.text("echo", "Zürich"), "Zürich")
			wantText(t, client.text("wipe", "eu"), "seatbelt denied this call")

			resp, err := http.Post(url, "application/json", strings.NewReader(toolCall(1, "echo", "{}")))
			must(t, err)
			if must(t, resp.Body.Close()); resp.StatusCode != http.StatusUnauthorized {
				t.Errorf("without the token: %s", resp.Status)
			}
			server.wantRan(t, "echo")
			wantEntries(w, 2)
			server.mu.Lock()
			defer server.mu.Unlock()
			if len(server.credentials) != 1 || !server.credentials["Bearer upstream"] {
				t.Errorf("the server got the credentials %v", server.credentials)
			}
		})
	}
}

func TestRemoteServerRestarts(t *testing.T) {
	t.Parallel()
	for _, era := range append([]string{olderSSE}, eras...) {
		t.Run(era, func(t *testing.T) {
			t.Parallel()
			server := newWebServer(t, era)
			stdio := newWorld(t).policy(allowAll).start("wrap", "--url", server.URL)
			client := connectSDK(t, &sdk.IOTransport{Reader: stdio, Writer: stdio}, "", nil)
			wantText(t, client.text("crash", "a"), "may or may not have carried it out")
			eventually(t, "every connection to drop", server.crashed.Load)
			// The next call may be the first to find the session gone, and is then told so.
			text := client.text("echo", "again")
			if strings.Contains(text, "It was not carried out; send it again.") {
				text = client.text("echo", "again")
			}
			wantText(t, text, `{"region":"again"}`)
			server.wantRan(t, "crash echo")
		})
	}
}

func TestHTTPClientsKeepTheirOwnApprovalsAndMarks(t *testing.T) {
	t.Parallel()
	for _, route := range []string{"wrap " + eras[0], "wrap " + eras[1], "gateway " + eras[0], "gateway " + eras[1]} {
		t.Run(route, func(t *testing.T) {
			t.Parallel()
			command, era, _ := strings.Cut(route, " ")
			server := newWebServer(t, era)
			w := newWorld(t).policy(allowAll + `servers: [{name: web, url: "` + server.URL + `"}]
rules:
- {match: echo, action: ask}
- {match: fetch, action: allow, mark: untrusted}
- {match: post, after: [untrusted], action: deny}`)
			url := w.listen(command, map[string][]string{"wrap": {"--server", "web"}}[command]...)
			var asked [2]atomic.Int32
			var clients [2]webClient
			for i := range clients {
				clients[i] = connectSDK(t, w.overHTTP(fmt.Sprintf("%s?client=%d", url, i)), era, &sdk.ClientOptions{
					ElicitationHandler: func(_ context.Context, r *sdk.ElicitRequest) (*sdk.ElicitResult, error) {
						asked[i].Add(1)
						answer := "once"
						if strings.Contains(fmt.Sprint(r.Params.RequestedSchema), "connection") {
							answer = "connection"
						}
						return &sdk.ElicitResult{Action: "accept", Content: map[string]any{"answer": answer}}, nil
					},
				})
			}
			for _, i := range []int{0, 0, 1} {
				wantText(t, clients[i].text("echo", "yes"), `{"region":"yes"}`)
			}
			want := map[string]string{eras[0]: "1 1", eras[1]: "2 1"}[era] // a modern client has no connection to remember for
			if got := fmt.Sprint(asked[0].Load(), asked[1].Load()); got != want {
				t.Errorf("the clients were asked %s times, want %s", got, want)
			}
			clients[0].text("fetch", "a")
			wantText(t, clients[0].text("post", "a"), "seatbelt denied this call")
			wantText(t, clients[1].text("post", "b"), `{"region":"b"}`)
			server.wantRan(t, "echo echo echo fetch post")
		})
	}
}

func TestManyHTTPClients(t *testing.T) {
	t.Parallel()
	const clients, calls = 200, 3
	for _, era := range eras {
		t.Run(era, func(t *testing.T) {
			server := newWebServer(t, era)
			w := newWorld(t).policy(allowAll)
			url := w.listen("wrap", "--url", server.URL)
			var all []webClient
			for range clients {
				all = append(all, connectSDK(t, w.overHTTP(url), era, nil))
			}
			var group errgroup.Group
			for i, client := range all { // each counts its ids from the same start
				group.Go(func() error {
					for j := range calls {
						own := fmt.Sprintf("%d.%d", i, j)
						if got := client.text("echo", own); got != `{"region":"`+own+`"}` {
							return fmt.Errorf("call %s got %s", own, got)
						}
					}
					return nil
				})
			}
			must(t, group.Wait())
			wantEntries(w, clients*calls)
		})
	}
}
