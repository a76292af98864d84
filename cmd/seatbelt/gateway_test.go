package main_test

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	mcpgo "github.com/mark3labs/mcp-go/mcp"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/seatbelt/seatbelt/schema/jsontree"
)

// serverEntry returns an item of a policy's servers.
func serverEntry(name string, command ...string) string {
	args, _ := json.Marshal(command[1:])
	return fmt.Sprintf("- {name: %s, command: %q, args: %s}\n", name, command[0], args)
}

const gatewayHandshake = `{"jsonrpc":"2.0","id":0,"method":"initialize","params":{"protocolVersion":"2025-11-25","capabilities":{},"clientInfo":{"name":"test","version":"1"}}}`

// gateway starts "seatbelt gateway" on two puppets, a and b, which list the same tools.
func (w *world) gateway(policy string, tools ...string) (client *process, a, b *peer, listed []string) {
	w.t.Helper()
	const rest = `","inputSchema":{"type":"object"}}`
	first, second := newPuppet(w.t), newPuppet(w.t)
	client = w.policy(policy + "\nservers:\n" + serverEntry("a", first.command...) + serverEntry("b", second.command...)).start("gateway")
	a, b = first.accept(), second.accept()
	client.send(gatewayHandshake)
	client.send(`{"jsonrpc":"2.0","id":1,"method":"tools/list"}`)
	for _, server := range []*peer{a, b} {
		server.answer("initialize", `{"protocolVersion":"2025-11-25","capabilities":{"tools":{}}}`)
	}
	for _, server := range []*peer{a, b} {
		server.answer("tools/list", `{"tools":[{"name":"`+strings.Join(tools, rest+`,{"name":"`)+rest+`]}`)
	}
	client.next()
	return client, a, b, toolNames(parse(w.t, client.next()).Get("result"))
}

func toolNames(listing jsontree.Value) (names []string) {
	for tool := range listing.Get("tools").Items() {
		names = append(names, tool.Get("name").Text())
	}
	return names
}

func TestGatewayJudgesByTheServersOwnNames(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	client, a, b, listed := w.gateway(allowAll+`rules:
- {server: a, match: wipe, action: deny, reason: Not on a.}
- {match: admin, action: deny, hide: true}
- {match: "b__*", action: deny}`, "wipe", "admin")
	if want := []string{"a__wipe", "b__wipe"}; !slices.Equal(listed, want) {
		t.Fatalf("listed %q, want %q", listed, want)
	}
	wantText(t, blocked(client, a, 2, "a__wipe", "{}"), "Not on a.")
	b.next() // the marker
	client.send(toolCall(3, "b__wipe", `{"n":12345678901234567890}`))
	b.expect(toolCall(3, "wipe", `{"n":12345678901234567890}`))
	b.send(textResult(3, "done"))
	client.expect(textResult(3, "done"))

	client.send(toolCall(4, "b__admin", "{}"))
	for _, server := range []*peer{a, b} {
		server.answer("tools/list", `{"tools":[{"name":"wipe"},{"name":"admin"}]}`)
	}
	wantText(t, client.next(), `"id":4,"error"`, "no server has this tool: b__admin")
	gotNothing(client.peer, b)

	must(t, a.Close())
	wantText(t, client.next(), "notifications/tools/list_changed")
	client.send(toolCall(5, "a__wipe", "{}"))
	wantText(t, toolError(t, client.next(), 5), `server "a" has stopped (it exited with status 7)`)

	var recorded []string
	for _, e := range w.entries() {
		recorded = append(recorded, fmt.Sprintf("%s %s %s %s", e.Get("server").Text(), e.Get("tool").Text(), e.Get("decision").Text(), e.Get("forwarded").Raw()))
	}
	if want := []string{"a wipe deny false", "b wipe allow true", "gateway b__admin deny false", "a wipe deny false"}; !slices.Equal(recorded, want) {
		t.Errorf("recorded %q, want %q", recorded, want)
	}
}

func TestGatewayPrefixChangesNoOverride(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	evaluator := newEvaluator(w, answerByName)
	client, a, _, _ := w.gateway("tools: {allow: {payloadMode: metadata_only}, hangs-up: {failMode: raise}}", "allow", "hangs-up")
	client.send(toolCall(2, "a__allow", `{"n":1}`))
	a.expect(toolCall(2, "allow", `{"n":1}`))
	wantText(t, evaluator.received()[0], `"payload":{"n":"sha256:6b86b273ff34fce1"}`, `"tool_name":"allow"`, `"exposed_tool_name":"a__allow"`, `"server_name":"a"`)

	client.send(toolCall(3, "b__hangs-up", "{}"))
	if code := client.wait(); code != 2 || strings.Contains(client.stderr.String(), "restarting") {
		t.Errorf("after failMode raise: exit code %d, want 2 and no restart", code)
	}
}

// interviewer returns a go-sdk server whose one tool, named as the server is,
// reports progress and asks for a sample and a form that name the server.
func interviewer(name string) *sdk.Server {
	server := sdk.NewServer(&sdk.Implementation{Name: name, Version: "1"}, &sdk.ServerOptions{PageSize: 1})
	server.AddTool(&sdk.Tool{Name: name, InputSchema: json.RawMessage(`{"type":"object"}`)}, func(ctx context.Context, call *sdk.CallToolRequest) (*sdk.CallToolResult, error) {
		if len(call.Params.InputResponses) > 0 {
			heard, err := json.Marshal(call.Params.InputResponses)
			return &sdk.CallToolResult{Content: []sdk.Content{&sdk.TextContent{Text: string(heard)}}}, err
		}
		err := call.Session.NotifyProgress(ctx, &sdk.ProgressNotificationParams{ProgressToken: call.Params.GetProgressToken(), Progress: 1})
		return &sdk.CallToolResult{InputRequests: sdk.InputRequestMap{
			"sample": &sdk.CreateMessageParams{MaxTokens: 9, SystemPrompt: name, Messages: []*sdk.SamplingMessage{{Role: "user", Content: &sdk.TextContent{Text: "Hi"}}}},
			"form":   &sdk.ElicitParams{Message: name, RequestedSchema: json.RawMessage(`{"type":"object","properties":{"for":{"type":"string"}}}`)},
		}}, err
	})
	return server
}

// servePuppet has a go-sdk server play every run of a puppet, and returns its command.
func servePuppet(t *testing.T, server *sdk.Server) []string {
	p := newPuppet(t)
	go func() {
		for {
			conn, err := p.listener.Accept()
			if err != nil {
				return
			}
			go func() { _ = server.Run(t.Context(), &sdk.IOTransport{Reader: conn, Writer: conn}) }()
		}
	}()
	return p.command
}

func TestGatewayWithGoSDKPeers(t *testing.T) {
	t.Parallel()
	for _, c := range []struct{ name, asked, agreed, more string }{
		{"legacy", mcpgo.ProtocolVersion20251125, mcpgo.ProtocolVersion20251125, ""},
		{"modern", mcpgo.ProtocolVersion20260728, mcpgo.ProtocolVersion20260728, ""},
		{"modern with a broken server", mcpgo.ProtocolVersion20260728, mcpgo.ProtocolVersion20260728, serverEntry("broken", "puppet", "no address") + serverEntry("missing", "no-such-program")},
		{"fallback for a legacy server", mcpgo.ProtocolVersion20260728, mcpgo.ProtocolVersion20251125, serverEntry("old", "toyserver")},
	} {
		t.Run(c.name, func(t *testing.T) {
			t.Parallel()
			one, far := interviewer("one"), interviewer("far")
			remote := httptest.NewServer(sdk.NewStreamableHTTPHandler(func(*http.Request) *sdk.Server { return far },
				&sdk.StreamableHTTPOptions{Stateless: c.agreed == mcpgo.ProtocolVersion20260728}))
			t.Cleanup(func() { remote.CloseClientConnections(); remote.Close() })
			gateway := newWorld(t).policy(allowAll + "servers:\n" + serverEntry("one", servePuppet(t, one)...) +
				serverEntry("two", servePuppet(t, interviewer("two"))...) + "- {name: far, url: '" + remote.URL + "'}\n" + c.more).start("gateway")

			var progress, changes atomic.Int32
			session, err := sdk.NewClient(&sdk.Implementation{Name: "test", Version: "1"}, &sdk.ClientOptions{
				ProgressNotificationHandler: func(context.Context, *sdk.ProgressNotificationClientRequest) { progress.Add(1) },
				ToolListChangedHandler:      func(context.Context, *sdk.ToolListChangedRequest) { changes.Add(1) },
				CreateMessageHandler: func(_ context.Context, r *sdk.CreateMessageRequest) (*sdk.CreateMessageResult, error) {
					return &sdk.CreateMessageResult{Model: "m", Role: "assistant", Content: &sdk.TextContent{Text: "sample for " + r.Params.SystemPrompt}}, nil
				},
				ElicitationHandler: func(_ context.Context, r *sdk.ElicitRequest) (*sdk.ElicitResult, error) {
					return &sdk.ElicitResult{Action: "accept", Content: map[string]any{"for": r.Params.Message}}, nil
				},
			}).Connect(t.Context(), &sdk.IOTransport{Reader: gateway, Writer: gateway}, &sdk.ClientSessionOptions{ProtocolVersion: c.asked})
			must(t, err)
			wantText(t, session.InitializeResult().ProtocolVersion, c.agreed)

			var calls sync.WaitGroup
			for _, name := range []string{"one", "two", "far"} {
				calls.Go(func() {
					result, err := session.CallTool(t.Context(), &sdk.CallToolParams{Name: name, Meta: sdk.Meta{"progressToken": name}})
					text, _ := json.Marshal(result)
					if err != nil || !strings.Contains(string(text), "sample for "+name) || !strings.Contains(string(text), `\"for\":\"`+name) {
						t.Errorf("%s: %s, %v", name, text, err)
					}
				})
			}
			calls.Wait()
			eventually(t, "progress from each server", func() bool { return progress.Load() == 3 })

			one.AddTool(&sdk.Tool{Name: "second_page", InputSchema: json.RawMessage(`{"type":"object"}`)}, nil)
			eventually(t, "news of the change", func() bool { return changes.Load() > 0 })
			listing, err := session.ListTools(t.Context(), nil)
			must(t, err)
			text, _ := json.Marshal(listing)
			wantText(t, strings.Join(toolNames(parse(t, string(text))), " "), "one second_page two far")
		})
	}
}
