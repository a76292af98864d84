//go:build interop

package main_test

import (
	"bufio"
	"fmt"
	"io"
	"maps"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/seatbelt/seatbelt/schema/jsontree"
)

// A report is what the conformance suite found: each check by scenario, id and count.
type report map[string]check

type check struct{ scenario, status, detail string }

var runStamp = regexp.MustCompile(`-\d{4}-\d\d-\d\dT[\d-]+Z$`)

// conformance runs the official suite.
func (w *world) conformance(args ...string) report {
	w.t.Helper()
	dir := w.t.TempDir()
	suite := interopFile(w.t, "node_modules/@modelcontextprotocol/conformance/dist/index.js")
	output, _ := w.command(program(w.t, "node"), append(append([]string{suite}, args...), "--output-dir", dir)...).CombinedOutput() // the checks are the outcome
	top, _ := filepath.Glob(filepath.Join(dir, "*", "checks.json"))
	nested, _ := filepath.Glob(filepath.Join(dir, "*", "*", "checks.json"))
	found := report{}
	for _, file := range append(top, nested...) {
		text, err := os.ReadFile(file)
		must(w.t, err)
		scenario, err := filepath.Rel(dir, filepath.Dir(file))
		must(w.t, err)
		scenario = strings.TrimPrefix(runStamp.ReplaceAllString(filepath.ToSlash(scenario), ""), "server-")
		seen := map[string]int{}
		stderr, _ := os.ReadFile(filepath.Join(filepath.Dir(file), "stderr.txt")) // only a client has one
		for c := range parse(w.t, string(text)).Items() {
			id := c.Get("id").Text()
			seen[id]++
			found[fmt.Sprintf("%s %s %d", scenario, id, seen[id])] = check{scenario, c.Get("status").Text(), c.Get("errorMessage").Text() + string(stderr)}
		}
	}
	if len(found) == 0 {
		w.t.Fatalf("the suite checked nothing:\n%s", output)
	}
	return found
}

// required returns the scenarios that a revision requires of a side, and demands their number.
func required(t *testing.T, era, side string, want int) []string {
	t.Helper()
	text, err := os.ReadFile(interopFile(t, "node_modules/@modelcontextprotocol/conformance/requirements/"+era+".yaml"))
	must(t, err)
	list := regexp.MustCompile(`(?m)^` + side + `:\n((?:  - .*\n)+)`).FindSubmatch(text)[1]
	scenarios := strings.Fields(strings.ReplaceAll(string(list), "  - ", ""))
	if len(scenarios) != want {
		t.Fatalf("the suite requires %d scenarios, and the docs say %d", len(scenarios), want)
	}
	return scenarios
}

func (r report) wantPassed(t *testing.T, scenario string) {
	t.Helper()
	succeeded := false
	for name, c := range r {
		if c.scenario == scenario && c.status == "FAILURE" {
			t.Errorf("%s failed: %s", name, c.detail)
		}
		succeeded = succeeded || c.scenario == scenario && c.status == "SUCCESS"
	}
	if !succeeded {
		t.Errorf("nothing succeeded in %s", scenario)
	}
}

// startEverything runs go-sdk's conformance server over HTTP, and returns its address.
func startEverything(w *world, program, era string) string {
	free, err := net.Listen("tcp", "127.0.0.1:0")
	must(w.t, err)
	must(w.t, free.Close())
	addr := free.Addr().String()
	cmd := w.command(program, "-http="+addr, "-stateless="+strconv.FormatBool(era == eras[1]))
	must(w.t, cmd.Start())
	w.t.Cleanup(func() { _, _ = cmd.Process.Kill(), cmd.Wait() })
	eventually(w.t, "the server", func() bool {
		conn, err := net.Dial("tcp", addr)
		return err == nil && conn.Close() == nil
	})
	return addr
}

// tap passes TCP on to addr byte for byte. It returns its own address, and a
// count of the calls that it has seen.
func tap(t *testing.T, addr string) (string, *atomic.Int32) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	t.Cleanup(func() { _ = listener.Close() })
	calls := new(atomic.Int32)
	relay := func(client net.Conn) {
		defer client.Close()
		server, err := net.Dial("tcp", addr)
		if err != nil {
			return
		}
		defer server.Close()
		go func() { _, _ = io.Copy(client, server) }()
		for requests := bufio.NewReader(io.TeeReader(client, server)); ; {
			request, err := http.ReadRequest(requests)
			if err != nil {
				return
			}
			body, _ := io.ReadAll(request.Body)
			m, _ := jsontree.Parse(body)
			if slices.Contains([]string{"tools/call", "prompts/get", "resources/read"}, m.Get("method").Text()) {
				calls.Add(1)
			}
		}
	}
	go func() {
		for client, err := listener.Accept(); err == nil; client, err = listener.Accept() {
			go relay(client)
		}
	}()
	return listener.Addr().String(), calls
}

// TestInteropConformance runs the suite's server scenarios directly, and then
// by each route through seatbelt. A denial would pass some of them, so the log
// must also show that every call was let through.
func TestInteropConformance(t *testing.T) {
	t.Parallel()
	everything := filepath.Join(t.TempDir(), "everything.exe")
	if out, err := exec.Command("go", "build", "-o", everything, "github.com/modelcontextprotocol/go-sdk/conformance/everything-server").CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	for era, count := range map[string]int{eras[0]: 30, eras[1]: 37} {
		t.Run(era, func(t *testing.T) {
			t.Parallel()
			w := newWorld(t)
			addr, directCalls := tap(t, startEverything(w, everything, era))
			direct := w.conformance("server", "--url", "http://"+addr+"/mcp", "--requirements", era)
			listed, err := connectSDK(t, &sdk.StreamableClientTransport{Endpoint: "http://" + addr + "/mcp"}, era, nil).ListTools(t.Context(), nil)
			must(t, err)
			for _, route := range []string{"wrap-url", "wrap-command", "gateway-url", "gateway-command"} {
				t.Run(route, func(t *testing.T) {
					command, kind, _ := strings.Cut(route, "-")
					var w *world
					var through report
					// The suite ends one subscription as it opens the next. Over stdio, go-sdk's server
					// now and then drops the new one with the old. A fault of seatbelt's shows every time.
					for attempt := 0; attempt == 0 || attempt < 3 && through.missesNotice(); attempt++ {
						w = newWorld(t)
						through = w.conformance("server", "--url", listenToEverything(w, everything, era, command, kind), "--requirements", era)
					}
					for _, scenario := range required(t, era, "server", count) {
						through.wantPassed(t, scenario)
					}
					for _, name := range slices.Sorted(maps.Keys(direct)) {
						if direct[name].status == "SUCCESS" && through[name].status != "SUCCESS" {
							t.Errorf("%s passes directly, but is %+v", name, through[name])
						}
					}
					for name, c := range through {
						// Over HTTP this server drops that reply, with no event id to resume from. Directly the suite
						// gets nothing, and checks nothing; seatbelt says that the reply is lost.
						lost := kind == "url" && c.scenario == "server-sse-polling" && c.detail == "Tool call failed"
						if c.status == "FAILURE" && direct[name].status != "FAILURE" && !lost {
							t.Errorf("%s fails only through seatbelt: %s", name, c.detail)
						}
					}
					wantAllLetThrough(w, int(directCalls.Load()), listed.Tools)
				})
			}
		})
	}
}

// listenToEverything puts the server behind wrap or gateway, by "url" or "command", and returns seatbelt's URL.
func listenToEverything(w *world, program, era, command, kind string) string {
	entry, args := fmt.Sprintf("command: %q", program), []string{"--", program}
	if kind == "url" {
		url := "http://" + startEverything(w, program, era) + "/mcp"
		entry, args = "url: "+url, []string{"--url", url}
	}
	if w.policy(allowAll); command == "gateway" {
		args = nil
		w.policy(allowAll + "prefixTools: false\nservers:\n- name: everything\n  " + entry)
	}
	return w.listen(command, append([]string{"--no-auth"}, args...)...)
}

// missesNotice reports whether a subscription was not told of a changed list.
func (r report) missesNotice() bool {
	for name, c := range r {
		if strings.Contains(name, "list-changed-on-subscription") && c.status == "WARNING" {
			return true
		}
	}
	return false
}

func wantAllLetThrough(w *world, calls int, tools []*sdk.Tool) {
	w.t.Helper()
	for _, entry := range w.entries() {
		// The suite sends wrong headers, and calls tools that the server lacks. The server refuses both too.
		reasons := string(entry.Get("reasons").Raw())
		exists := slices.ContainsFunc(tools, func(tool *sdk.Tool) bool { return entry.Get("tool").Is(tool.Name) })
		if !entry.Get("forwarded").True() && !strings.Contains(reasons, "does not match the body") && (exists || !strings.Contains(reasons, "no server has this tool")) {
			w.t.Errorf("not let through: %s", entry.Raw())
		}
	}
	wantEntries(w, calls)
}

// TestInteropClientConformance runs the suite's client scenarios, its
// authorization servers among them, against login and wrap --url.
func TestInteropClientConformance(t *testing.T) {
	t.Parallel()
	for era, count := range map[string]int{eras[0]: 18, eras[1]: 32} {
		// Left to itself the suite starts them all at once, though some measure time.
		for _, scenario := range required(t, era, "client", count) {
			t.Run(era+"/"+scenario, func(t *testing.T) {
				t.Parallel()
				client := "node " + interopFile(t, "conformance-client.mjs")
				newWorld(t).conformance("client", "--command", client, "--scenario", scenario, "--spec-version", era).wantPassed(t, scenario)
			})
		}
	}
}
