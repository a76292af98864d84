// Demo builds seatbelt, and runs a real MCP client through it to a real server
// in a scratch folder. From the repository's root:
//
//	go run ./examples/demo
package main

import (
	"context"
	_ "embed"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/mark3labs/mcp-go/client"
	"github.com/mark3labs/mcp-go/client/transport"
	"github.com/mark3labs/mcp-go/mcp"
)

//go:embed policy.yaml
var policy []byte

func main() {
	var err error
	if len(os.Args) > 1 && os.Args[1] == "serve" {
		err = serve()
	} else {
		err = run(context.Background())
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, "demo:", err)
		os.Exit(1)
	}
}

// A scene is a scratch home with a project in it, so that the demo touches nothing of yours.
type scene struct{ home, project, binary string }

func run(ctx context.Context) error {
	home, err := os.MkdirTemp("", "seatbelt-demo")
	if err != nil {
		return err
	}
	defer os.RemoveAll(home)
	s := scene{home, filepath.Join(home, "project"), filepath.Join(home, "seatbelt.exe")} // the extension is for Windows
	if err := s.prepare(); err != nil {
		return err
	}
	if err := s.makeCalls(ctx); err != nil {
		return err
	}
	for _, command := range []string{"log", "verify-log"} {
		fmt.Printf("\n$ seatbelt %s\n", command)
		cmd := s.seatbelt(ctx, command)
		cmd.Stdout, cmd.Stderr = os.Stdout, os.Stderr
		if err := cmd.Run(); err != nil {
			return err
		}
	}
	return nil
}

func (s scene) prepare() error {
	if out, err := exec.Command("go", "build", "-o", s.binary, "github.com/seatbelt/seatbelt/cmd/seatbelt").CombinedOutput(); err != nil {
		return fmt.Errorf("cannot build seatbelt; run the demo inside its repository: %w\n%s", err, out)
	}
	for name, content := range map[string][]byte{
		".seatbelt/policy.yaml": policy,
		"project/notes.txt":     []byte("Ship on Friday."),
		"project/.env":          []byte("DB_PASSWORD=correct-horse-9"),
	} {
		path := filepath.Join(s.home, name)
		if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, content, 0o600)); err != nil {
			return err
		}
	}
	return nil
}

func (s scene) seatbelt(ctx context.Context, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, s.binary, args...)
	cmd.Dir, cmd.Env = s.project, []string{"HOME=" + s.home, "USERPROFILE=" + s.home, "TERM=" + os.Getenv("TERM"), "NO_COLOR=" + os.Getenv("NO_COLOR")}
	return cmd
}

func (s scene) makeCalls(ctx context.Context) error {
	self, err := os.Executable()
	if err != nil {
		return err
	}
	agent, err := client.NewStdioMCPClientWithOptions("seatbelt", nil, nil,
		transport.WithCommandFunc(func(ctx context.Context, _ string, _, _ []string) (*exec.Cmd, error) {
			return s.seatbelt(ctx, "wrap", "--server-label", "files", "--", self, "serve"), nil
		}))
	if err != nil {
		return err
	}
	defer agent.Close()
	if _, err := agent.Initialize(ctx, mcp.InitializeRequest{Params: mcp.InitializeParams{ClientInfo: mcp.Implementation{Name: "demo", Version: "1"}}}); err != nil {
		return err
	}
	fmt.Println(`A client calls a file server through "seatbelt wrap".`)
	for _, call := range []struct{ tool, path string }{
		{"read_file", "notes.txt"}, {"read_file", ".env"}, {"write_file", "plan.txt"}, {"write_file", "../.bashrc"},
	} {
		arguments := map[string]string{"path": call.path}
		if call.tool == "write_file" {
			arguments["content"] = "Hello."
		}
		result, err := agent.CallTool(ctx, mcp.CallToolRequest{Params: mcp.CallToolParams{Name: call.tool, Arguments: arguments}})
		if err != nil {
			return err
		}
		fmt.Printf("\n> %s %s\n  %s\n", call.tool, call.path, strings.ReplaceAll(mcp.GetTextFromContent(result.Content[0]), "\n", "\n  "))
		if call.tool == "write_file" {
			_, err := os.Stat(filepath.Join(s.project, call.path))
			fmt.Printf("  (on disk: %t)\n", err == nil)
		}
	}
	return nil
}
