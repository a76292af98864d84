//go:build interop

package main_test

import (
	"context"
	"encoding/base64"
	"encoding/json"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/go-json-experiment/json/jsontext"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
)

const warnsAndRedacts = redacting + "rules:\n- {match: [read_text_file, warned], action: warn, reason: Careful.}"

// wantRedacted checks a result as the TypeScript client returned it.
func wantRedacted(t *testing.T, result string, warned bool) {
	t.Helper()
	structured := string(parse(t, result).Get("structuredContent").Raw())
	for _, blob := range regexp.MustCompile(`[A-Za-z0-9+/]{40,}=*`).FindAllString(result, -1) {
		text, _ := base64.StdEncoding.DecodeString(blob)
		result, structured = result+string(text), structured+string(text)
	}
	if strings.Contains(result, githubToken) || !taggedPlaceholder.MatchString(structured) || strings.Contains(structured, "Careful.") != warned {
		t.Errorf("want it redacted, and warned %v: %s", warned, result)
	}
}

func TestInteropTypeScriptAcceptsEditedResultsOfTheFilesystemServer(t *testing.T) {
	t.Parallel()
	for _, version := range []string{"v1", "v2-legacy"} {
		w := newWorld(t).policy(warnsAndRedacts)
		w.write("project/.env", "GITHUB_TOKEN="+githubToken+"\n")
		path := jsontext.Value(`{"path":".env"}`)
		steps, _ := w.driveTS(tsPlan{
			SDK: version, Command: slices.Concat([]string{binary, "wrap", "--"}, npmServer(t, "filesystem", w.project)),
			Steps: []tsStep{{Method: "listTools"}, {Tool: "read_text_file", Arguments: path}, {Tool: "read_file", Arguments: path}, {Tool: "read_media_file", Arguments: path}},
		})
		for i, result := range steps[1:] {
			wantRedacted(t, string(result.Raw()), i == 0)
		}
	}
}

func TestInteropTypeScriptAcceptsEditedResultsUnderAStrictSchema(t *testing.T) {
	t.Parallel()
	server := sdk.NewServer(&sdk.Implementation{Name: "strict", Version: "1"}, nil)
	for _, name := range []string{"warned", "plain"} {
		server.AddTool(&sdk.Tool{
			Name: name, InputSchema: json.RawMessage(`{"type":"object"}`),
			OutputSchema: json.RawMessage(`{"type":"object","additionalProperties":false,"required":["url"],"properties":{"url":{"type":"string","format":"uri"}}}`),
		}, func(context.Context, *sdk.CallToolRequest) (*sdk.CallToolResult, error) {
			url := "https://example.com/?t=" + githubToken
			return &sdk.CallToolResult{Content: []sdk.Content{&sdk.TextContent{Text: url}}, StructuredContent: map[string]string{"url": url}}, nil
		})
	}
	for _, version := range []string{"v1", "v2-legacy", "v2-modern"} {
		puppet := newPuppet(t)
		go func() {
			for { // a client may start its server twice
				conn, err := puppet.listener.Accept()
				if err != nil {
					return
				}
				_, _ = server.Connect(t.Context(), &sdk.IOTransport{Reader: conn, Writer: conn}, nil) // the client will notice
			}
		}()
		steps, _ := newWorld(t).policy(warnsAndRedacts).driveTS(tsPlan{
			SDK: version, Command: slices.Concat([]string{binary, "wrap", "--"}, puppet.command),
			Steps: []tsStep{{Method: "listTools"}, {Tool: "warned"}, {Tool: "plain"}},
		})
		wantRedacted(t, string(steps[1].Raw()), true)
		wantRedacted(t, string(steps[2].Raw()), false)
	}
}
