package main_test

import (
	"context"
	"encoding/json"
	"io"
	"testing"
	"time"

	mcpclient "github.com/mark3labs/mcp-go/client"
	"github.com/mark3labs/mcp-go/client/transport"
	mcpgo "github.com/mark3labs/mcp-go/mcp"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
)

var eras = []string{mcpgo.ProtocolVersion20251125, mcpgo.ProtocolVersion20260728}

// A talkativeServer is a go-sdk server whose tool "interview" reports progress
// and asks for a sample, a form and the roots, and whose tool "hang" waits to be cancelled.
type talkativeServer struct {
	client             *process
	hanging, cancelled chan struct{}
}

func startTalkativeServer(t *testing.T) *talkativeServer {
	client, stream := newWorld(t).policy(redacting + "onToolChange: ask\nrules:\n- {match: wipe, action: deny}").wrap()
	s := &talkativeServer{client, make(chan struct{}), make(chan struct{})}
	server := sdk.NewServer(&sdk.Implementation{Name: "talkative", Version: "1"}, nil)
	object := json.RawMessage(`{"type":"object"}`)
	server.AddTool(&sdk.Tool{Name: "interview", InputSchema: object}, func(ctx context.Context, call *sdk.CallToolRequest) (*sdk.CallToolResult, error) {
		if len(call.Params.InputResponses) > 0 {
			heard, err := json.Marshal(call.Params.InputResponses)
			return &sdk.CallToolResult{Content: []sdk.Content{&sdk.TextContent{Text: string(heard)}}}, err
		}
		err := call.Session.NotifyProgress(ctx, &sdk.ProgressNotificationParams{ProgressToken: call.Params.GetProgressToken(), Progress: 1})
		return &sdk.CallToolResult{InputRequests: sdk.InputRequestMap{
			"sample": &sdk.CreateMessageParams{MaxTokens: 9, Messages: []*sdk.SamplingMessage{{Role: "user", Content: &sdk.TextContent{Text: "Hi"}}}},
			"form":   &sdk.ElicitParams{Message: "Colour?", RequestedSchema: json.RawMessage(`{"type":"object","properties":{"colour":{"type":"string"}}}`)},
			"roots":  &sdk.ListRootsParams{},
		}}, err
	})
	server.AddTool(&sdk.Tool{Name: "hang", InputSchema: object}, func(ctx context.Context, _ *sdk.CallToolRequest) (*sdk.CallToolResult, error) {
		close(s.hanging)
		<-ctx.Done()
		close(s.cancelled)
		return nil, ctx.Err()
	})
	server.AddTool(&sdk.Tool{Name: "wipe", InputSchema: object}, func(context.Context, *sdk.CallToolRequest) (*sdk.CallToolResult, error) {
		t.Error("the denied tool ran")
		return &sdk.CallToolResult{}, nil
	})
	_, err := server.Connect(t.Context(), &sdk.IOTransport{Reader: stream, Writer: stream}, nil)
	must(t, err)
	return s
}

// exercise makes calls through a client, which returns each result as JSON.
func (s *talkativeServer) exercise(t *testing.T, progress <-chan struct{}, call func(ctx context.Context, tool string) (any, error)) {
	result := func(tool string) string {
		result, err := call(t.Context(), tool)
		must(t, err)
		text, err := json.Marshal(result)
		must(t, err)
		return string(text)
	}
	await := func(what string, event <-chan struct{}) {
		select {
		case <-event:
		case <-time.After(patience):
			t.Fatal("no " + what)
		}
	}
	wantText(t, result("interview"), "a sample", "teal", "file:///work")
	await("progress", progress)
	wantText(t, result("wipe"), `"isError":true`, "seatbelt denied this call")

	ctx, cancel := context.WithCancel(t.Context())
	go func() { <-s.hanging; cancel() }()
	if _, err := call(ctx, "hang"); err == nil {
		t.Error("the cancelled call succeeded")
	}
	await("cancellation", s.cancelled)
}

func TestGoSDKClient(t *testing.T) {
	t.Parallel()
	for _, era := range eras {
		t.Run(era, func(t *testing.T) {
			t.Parallel()
			s, progress := startTalkativeServer(t), make(chan struct{}, 9)
			client := sdk.NewClient(&sdk.Implementation{Name: "test", Version: "1"}, &sdk.ClientOptions{
				ProgressNotificationHandler: func(context.Context, *sdk.ProgressNotificationClientRequest) { progress <- struct{}{} },
				CreateMessageHandler: func(context.Context, *sdk.CreateMessageRequest) (*sdk.CreateMessageResult, error) {
					return &sdk.CreateMessageResult{Model: "m", Role: "assistant", Content: &sdk.TextContent{Text: "a sample"}}, nil
				},
				ElicitationHandler: func(context.Context, *sdk.ElicitRequest) (*sdk.ElicitResult, error) {
					return &sdk.ElicitResult{Action: "accept", Content: map[string]any{"colour": "teal"}}, nil
				},
			})
			client.AddRoots(&sdk.Root{URI: "file:///work"})
			session, err := client.Connect(t.Context(), &sdk.IOTransport{Reader: s.client, Writer: s.client}, &sdk.ClientSessionOptions{ProtocolVersion: era})
			must(t, err)
			wantText(t, session.InitializeResult().ProtocolVersion, era)
			s.exercise(t, progress, func(ctx context.Context, tool string) (any, error) {
				return session.CallTool(ctx, &sdk.CallToolParams{Name: tool, Meta: sdk.Meta{"progressToken": tool}})
			})
		})
	}
}

// obligingUser answers an mcp-go client's requests.
type obligingUser struct{}

func (obligingUser) CreateMessage(context.Context, mcpgo.CreateMessageRequest) (*mcpgo.CreateMessageResult, error) {
	return &mcpgo.CreateMessageResult{Model: "m", SamplingMessage: mcpgo.SamplingMessage{Role: "assistant", Content: mcpgo.NewTextContent("a sample")}}, nil
}

func (obligingUser) Elicit(context.Context, mcpgo.ElicitationRequest) (*mcpgo.ElicitationResult, error) {
	return &mcpgo.ElicitationResult{ElicitationResponse: mcpgo.ElicitationResponse{Action: "accept", Content: map[string]any{"colour": "teal"}}}, nil
}

func (obligingUser) ListRoots(context.Context, mcpgo.ListRootsRequest) (*mcpgo.ListRootsResult, error) {
	return &mcpgo.ListRootsResult{Roots: []mcpgo.Root{{URI: "file:///work"}}}, nil
}

func TestMCPGoClient(t *testing.T) {
	t.Parallel()
	for _, era := range eras {
		t.Run(era, func(t *testing.T) {
			t.Parallel()
			s, progress := startTalkativeServer(t), make(chan struct{}, 9)
			user := obligingUser{}
			client := mcpclient.NewClient(transport.NewIO(s.client, s.client, io.NopCloser(&io.LimitedReader{})), mcpclient.WithProtocolVersion(era),
				mcpclient.WithDiscoverTimeout(patience), mcpclient.WithSamplingHandler(user), mcpclient.WithElicitationHandler(user), mcpclient.WithRootsHandler(user))
			client.OnNotification(func(n mcpgo.JSONRPCNotification) {
				if n.Method == string(mcpgo.MethodNotificationProgress) {
					progress <- struct{}{}
				}
			})
			must(t, client.Start(t.Context()))
			hello, err := client.Initialize(t.Context(), mcpgo.InitializeRequest{Params: mcpgo.InitializeParams{ProtocolVersion: era, ClientInfo: mcpgo.Implementation{Name: "test", Version: "1"}}})
			must(t, err)
			wantText(t, hello.ProtocolVersion, era)
			s.exercise(t, progress, func(ctx context.Context, tool string) (any, error) {
				return client.CallTool(ctx, mcpgo.CallToolRequest{Params: mcpgo.CallToolParams{Name: tool, Meta: &mcpgo.Meta{ProgressToken: tool}}})
			})
		})
	}
}
