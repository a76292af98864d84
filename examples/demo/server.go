package main

import (
	"context"
	"os"

	"github.com/mark3labs/mcp-go/mcp"
	"github.com/mark3labs/mcp-go/server"
)

// serve is a file server with no checks of its own: it does whatever it is asked.
func serve() error {
	s := server.NewMCPServer("files", "1")
	path := mcp.WithString("path", mcp.Required())
	s.AddTool(mcp.NewTool("read_file", path, mcp.WithReadOnlyHintAnnotation(true)),
		func(_ context.Context, call mcp.CallToolRequest) (*mcp.CallToolResult, error) {
			content, err := os.ReadFile(call.GetString("path", ""))
			return mcp.NewToolResultText(string(content)), err
		})
	s.AddTool(mcp.NewTool("write_file", path, mcp.WithString("content", mcp.Required())),
		func(_ context.Context, call mcp.CallToolRequest) (*mcp.CallToolResult, error) {
			err := os.WriteFile(call.GetString("path", ""), []byte(call.GetString("content", "")), 0o600)
			return mcp.NewToolResultText("Written."), err
		})
	return server.ServeStdio(s)
}
