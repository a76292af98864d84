package main_test

import (
	"context"
	"encoding/json"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"golang.org/x/sync/errgroup"
)

// pondering is how long a test's person takes. A faster refusal would not count as a person's.
const pondering = 700 * time.Millisecond

// serveGreeter plays a go-sdk server on each start of a puppet. Its tool greet
// asks for a name itself. The function returns the tools that have run.
func serveGreeter(p *puppet) (ran func() string) {
	var record syncBuffer
	server := mcp.NewServer(&mcp.Implementation{Name: "greeter", Version: "1"}, nil)
	for _, name := range []string{"read_file", "write_file", "greet"} {
		server.AddTool(&mcp.Tool{Name: name, InputSchema: json.RawMessage(`{"type":"object"}`)},
			func(_ context.Context, call *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
				text := "wrote"
				if reply, ok := call.Params.InputResponses["who"].(*mcp.ElicitResult); ok {
					text = "hello " + reply.Content["name"].(string)
				} else if name == "greet" {
					form := json.RawMessage(`{"type":"object","properties":{"name":{"type":"string"}}}`)
					return &mcp.CallToolResult{InputRequests: mcp.InputRequestMap{"who": &mcp.ElicitParams{Message: "Who are you?", RequestedSchema: form}}}, nil
				}
				_, _ = record.Write([]byte(name + " "))
				return &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: text}}}, nil
			})
	}
	go func() {
		for conn, err := p.listener.Accept(); err == nil; conn, err = p.listener.Accept() {
			_, _ = server.Connect(p.t.Context(), &mcp.IOTransport{Reader: conn, Writer: conn}, nil)
		}
	}()
	return record.String
}

// askedCalls is a conversation for any SDK's client: each call, the replies to
// the forms that it brings up, and what its result must hold.
var askedCalls = []struct {
	tool    string
	replies []string
	want    string
}{
	{"write_file", []string{choose("once")}, "wrote"},
	{"write_file", []string{choose("deny")}, "denied this call"},
	{"write_file", []string{`{"action":"decline"}`}, "denied this call"},
	{"write_file", []string{`{"action":"cancel"}`}, "seatbelt approve "},
	{"greet", []string{choose("once"), `{"action":"accept","content":{"name":"sailor"}}`}, "hello sailor"},
	{"write_file", []string{choose("connection")}, "wrote"},
	{"write_file", nil, "wrote"},
}

const askedCallsRun = "write_file greet write_file write_file "

// meetGreeter connects a go-sdk client to a greeter through seatbelt. reply gives the result of each form.
func meetGreeter(t *testing.T, revision string, reply func() string) (session *mcp.ClientSession, ran func() string) {
	t.Helper()
	greeter := newPuppet(t)
	ran = serveGreeter(greeter)
	proxy := newWorld(t).policy(askAboutWrites).start(append([]string{"wrap", "--"}, greeter.command...)...)
	client := mcp.NewClient(&mcp.Implementation{Name: "t", Version: "1"}, &mcp.ClientOptions{
		ElicitationHandler: func(context.Context, *mcp.ElicitRequest) (*mcp.ElicitResult, error) {
			result := new(mcp.ElicitResult)
			return result, json.Unmarshal([]byte(reply()), result)
		},
	})
	session, err := client.Connect(t.Context(), &mcp.IOTransport{Reader: proxy, Writer: proxy}, &mcp.ClientSessionOptions{ProtocolVersion: revision})
	must(t, err)
	if got := session.InitializeResult().ProtocolVersion; got != revision {
		t.Fatalf("the client speaks %s", got)
	}
	return session, ran
}

func TestAskWithTheGoSDK(t *testing.T) {
	t.Parallel()
	for _, revision := range append([]string{"2025-06-18"}, eras...) {
		t.Run(revision, func(t *testing.T) {
			t.Parallel()
			replies := make(chan string, 2)
			session, ran := meetGreeter(t, revision, func() string {
				reply := <-replies
				if strings.Contains(reply, "decline") || strings.Contains(reply, "deny") {
					time.Sleep(pondering)
				}
				return reply
			})
			for _, call := range askedCalls {
				for _, reply := range call.replies {
					replies <- reply
				}
				result, err := session.CallTool(t.Context(), &mcp.CallToolParams{Name: call.tool})
				must(t, err)
				wantText(t, result.Content[0].(*mcp.TextContent).Text, call.want)
			}
			if ran() != askedCallsRun {
				t.Fatalf("the server ran %q", ran())
			}
		})
	}
}

func TestAskKeepsFiftyCallsOfTheGoSDKWaiting(t *testing.T) {
	t.Parallel()
	for _, revision := range eras {
		t.Run(revision, func(t *testing.T) {
			t.Parallel()
			var open atomic.Int32
			back := make(chan struct{})
			session, ran := meetGreeter(t, revision, func() string {
				open.Add(1)
				<-back
				return choose("once")
			})
			call := func(tool string) error {
				_, err := session.CallTool(t.Context(), &mcp.CallToolParams{Name: tool})
				return err
			}
			var waiting errgroup.Group
			for range 50 {
				waiting.Go(func() error { return call("write_file") })
			}
			eventually(t, "fifty forms", func() bool { return open.Load() == 50 })
			must(t, call("read_file"))
			close(back)
			must(t, waiting.Wait())
			if ran() != "read_file "+strings.Repeat("write_file ", 50) {
				t.Fatalf("the server ran %q", ran())
			}
		})
	}
}
