// Bench times MCP proxies side by side, beside a direct connection and a plain
// byte relay. Run "bench --help".
package main

import (
	"fmt"
	"os"

	"github.com/alecthomas/kong"
)

type cli struct {
	Run   runCmd   `cmd:"" default:"withargs" help:"Time proxies."`
	Serve serveCmd `cmd:"" hidden:""`
	Relay relayCmd `cmd:"" hidden:""`
}

func main() {
	command := kong.Parse(new(cli), kong.Name("bench"), kong.Description("Time MCP proxies side by side."))
	if err := command.Run(); err != nil {
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(2)
	}
}
