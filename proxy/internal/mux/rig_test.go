package mux

import (
	"context"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/mark3labs/mcp-go/mcp"

	"github.com/seatbelt/seatbelt/proxy/internal/wire"
	"github.com/seatbelt/seatbelt/schema/jsontree"
)

// The tests run on synctest's clock, which moves only when everything waits.

const modernMeta = `"_meta":{"io.modelcontextprotocol/protocolVersion":"2026-07-28","io.modelcontextprotocol/clientCapabilities":{}}`

const anyInput = `"inputSchema":{"type":"object"}`

// lend passes a line to take as a stream's reader does, and then overwrites it.
func lend(line string, from wire.Side, take func(*wire.Message)) {
	_ = wire.ReadLines(io.MultiReader(strings.NewReader(line+"\n"), strings.NewReader(strings.Repeat(" ", len(line))+"\n")), from, take)
}

// A tape collects messages from any goroutine.
type tape[T string | *wire.Message] struct {
	mu    sync.Mutex
	items []T
}

func (t *tape[T]) add(item T) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.items = append(t.items, item)
}

// take returns what has been added since the last take, once nothing more is under way.
func (t *tape[T]) take() []T {
	synctest.Wait()
	t.mu.Lock()
	defer t.mu.Unlock()
	items := t.items
	t.items = nil
	return items
}

// A fake is a server. It answers the methods in its replies, and leaves the rest to the test.
type fake struct {
	name string
	got  tape[*wire.Message]

	mu      sync.Mutex
	replies map[mcp.MCPMethod]func(*fakeRun, *wire.Message) string // the "result" or "error" member, or ""
	delay   time.Duration                                          // before a run begins to read
	broken  bool                                                   // every run ends at once
	runs    []*fakeRun
}

// A fakeRun has a pipe of the smallest size in front of it.
type fakeRun struct {
	client  wire.Client
	started time.Time
	ctx     context.Context
	end     context.CancelCauseFunc
	done    chan struct{}

	mu             sync.Mutex
	changed        *sync.Cond
	pipe           []*wire.Message
	unread         int
	frozen, closed bool
}

func result(text string) func(*fakeRun, *wire.Message) string {
	return func(*fakeRun, *wire.Message) string { return `"result":` + text }
}

func failure(code int) func(*fakeRun, *wire.Message) string {
	return func(*fakeRun, *wire.Message) string { return fmt.Sprintf(`"error":{"code":%d,"message":"no"}`, code) }
}

// legacyFake returns a legacy server with tools that answer "SERVER ran TOOL", but for one named wait.
func legacyFake(name string, toolNames ...string) *fake {
	f := &fake{name: name, replies: map[mcp.MCPMethod]func(*fakeRun, *wire.Message) string{}}
	f.on(mcp.MethodServerDiscover, failure(mcp.METHOD_NOT_FOUND)).declaring(`{"tools":{}}`).withTools(toolNames...)
	return f.on(mcp.MethodToolsCall, func(_ *fakeRun, m *wire.Message) string {
		if tool := m.Params.Get("name").Text(); !strings.HasPrefix(tool, "wait") {
			return fmt.Sprintf(`"result":{"content":[%s]}`, wire.TextContent(name+" ran "+tool))
		}
		return ""
	})
}

func modernFake(name string, toolNames ...string) *fake {
	return legacyFake(name, toolNames...).on(mcp.MethodInitialize, failure(mcp.METHOD_NOT_FOUND)).
		on(mcp.MethodServerDiscover, result(`{"supportedVersions":["2026-07-28"],"capabilities":{"tools":{},"resources":{}}}`)).
		withResources(``, ``)
}

func (f *fake) on(method mcp.MCPMethod, reply func(*fakeRun, *wire.Message) string) *fake {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.replies[method] = reply
	return f
}

func (f *fake) declaring(capabilities string) *fake {
	return f.on(mcp.MethodInitialize, result(`{"protocolVersion":"2025-11-25","capabilities":`+capabilities+`}`))
}

func items(key string, names []string) string {
	all, rest := make([]string, len(names)), `"name":"n"`
	if key == "name" {
		rest = anyInput
	}
	for i, name := range names {
		all[i] = fmt.Sprintf(`{%q:%s,%s}`, key, jsontree.Quote(name), rest)
	}
	return "[" + strings.Join(all, ",") + "]"
}

func (f *fake) withTools(names ...string) *fake {
	return f.on(mcp.MethodToolsList, result(`{"tools":`+items("name", names)+`}`))
}

// withResources takes URIs and templates, each set apart by spaces. A read gives the server's name.
func (f *fake) withResources(uris, templates string) *fake {
	return f.on(mcp.MethodResourcesList, result(`{"resources":`+items("uri", strings.Fields(uris))+`}`)).
		on(mcp.MethodResourcesTemplatesList, result(`{"resourceTemplates":`+items("uriTemplate", strings.Fields(templates))+`}`)).
		on(mcp.MethodResourcesRead, result(fmt.Sprintf(`{"from":%q}`, f.name)))
}

func (f *fake) setBroken(broken bool) *fake {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.broken = broken
	return f
}

func (f *fake) dial(ctx context.Context, client wire.Client) (wire.Conn, error) {
	r := &fakeRun{client: client, started: time.Now(), done: make(chan struct{})}
	r.changed = sync.NewCond(&r.mu)
	r.ctx, r.end = context.WithCancelCause(ctx)
	context.AfterFunc(r.ctx, func() { r.update(func() {}) })
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.runs = append(f.runs, r); f.broken {
		r.crash()
	}
	go f.serve(r)
	return r, nil
}

func (f *fake) serve(r *fakeRun) {
	defer close(r.done)
	select {
	case <-time.After(f.delay):
	case <-r.ctx.Done():
	}
	for m := r.read(); m != nil; m = r.read() {
		f.got.add(m)
		f.mu.Lock()
		reply := f.replies[m.Method]
		f.mu.Unlock()
		if reply != nil {
			if body := reply(r, m); body != "" {
				r.say(fmt.Sprintf(`"id":%s,%s`, m.ID, body))
			}
		}
	}
	r.end(io.EOF)
}

func (f *fake) started() []*fakeRun {
	synctest.Wait()
	f.mu.Lock()
	defer f.mu.Unlock()
	return slices.Clone(f.runs)
}

func (f *fake) run() *fakeRun {
	runs := f.started()
	return runs[len(runs)-1]
}

func (r *fakeRun) update(change func()) {
	r.mu.Lock()
	defer r.mu.Unlock()
	change()
	r.changed.Broadcast()
}

func (r *fakeRun) read() *wire.Message {
	r.mu.Lock()
	defer r.mu.Unlock()
	for r.ctx.Err() == nil && (r.frozen || len(r.pipe) == 0 && !r.closed) {
		r.changed.Wait()
	}
	if r.ctx.Err() != nil || len(r.pipe) == 0 {
		return nil
	}
	m := r.pipe[0]
	r.pipe, r.unread = r.pipe[1:], r.unread-len(m.Line())
	r.changed.Broadcast()
	return m
}

func (r *fakeRun) Send(m *wire.Message) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.pipe, r.unread = append(r.pipe, m.Keep()), r.unread+len(m.Line())
	r.changed.Broadcast()
	for r.ctx.Err() == nil && r.unread > pipeRoom {
		r.changed.Wait()
	}
	if r.unread > pipeRoom {
		return io.ErrClosedPipe
	}
	return nil
}

func (r *fakeRun) CloseSend() { r.update(func() { r.closed = true }) }

func (r *fakeRun) Wait() error {
	<-r.done
	if err := context.Cause(r.ctx); !errors.Is(err, io.EOF) {
		return err
	}
	return nil
}

func (r *fakeRun) freeze(frozen bool) { r.update(func() { r.frozen = frozen }) }
func (r *fakeRun) crash()             { r.end(errors.New("exit status 1")) }

// say sends the hub a message with these members.
func (r *fakeRun) say(members string) {
	lend(`{"jsonrpc":"2.0",`+members+`}`, wire.FromServer, r.client.Deliver)
}

// A rig is a gateway with one client, played by the test.
type rig struct {
	t                 *testing.T
	conn              wire.Conn
	got               tape[*wire.Message]
	warnings, refused tape[string]
	meta              string // for each request that ask makes
	asked             int
}

func options(t *testing.T, fakes ...*fake) Options {
	o := Options{NamesFile: filepath.Join(t.TempDir(), "names.json"), Version: "1"}
	return withServers(o, fakes...)
}

func withServers(o Options, fakes ...*fake) Options {
	o.Servers = nil
	for _, f := range fakes {
		o.Servers = append(o.Servers, Server{Name: f.name, Dial: f.dial})
	}
	return o
}

func start(t *testing.T, o Options) *rig {
	t.Helper()
	g := &rig{t: t}
	o.Warn = g.warnings.add
	o.Refuse = func(server string, m *wire.Message, reason string) {
		name, _ := m.Subject()
		g.refused.add(fmt.Sprintf("%s/%s: %s", server, name.Text(), reason))
	}
	dial, err := New(o)
	if err != nil {
		t.Fatal(err)
	}
	g.conn, _ = dial(t.Context(), wire.Client{Deliver: func(m *wire.Message) { g.got.add(m.Keep()) }})
	t.Cleanup(func() { _ = g.conn.Wait() })
	return g
}

// opened returns a legacy client that has shaken hands and listed the tools. The fakes' tapes are empty.
func opened(t *testing.T, fakes ...*fake) *rig {
	t.Helper()
	g := start(t, options(t, fakes...))
	g.shakeHands()
	g.tools()
	for _, f := range fakes {
		f.got.take()
	}
	return g
}

func (g *rig) say(members string) {
	g.t.Helper()
	lend(`{"jsonrpc":"2.0",`+members+`}`, wire.FromClient, func(m *wire.Message) {
		if m.Fault != nil {
			g.t.Fatal(m.Fault)
		}
		if err := g.conn.Send(m); err != nil {
			g.t.Fatal(err)
		}
	})
}

// ask sends a request, and lets time pass until the reply has come. Other messages stay on the tape.
func (g *rig) ask(method mcp.MCPMethod, params string) *wire.Message {
	g.t.Helper()
	g.asked++
	id := wire.ID(fmt.Sprintf(`"ask%d"`, g.asked))
	g.say(fmt.Sprintf(`"id":%s,"method":%q,"params":{%s}`, id, method, strings.Trim(g.meta+","+params, ",")))
	var others []*wire.Message
	for range 3000 {
		others = append(others, g.got.take()...)
		if i := slices.IndexFunc(others, func(m *wire.Message) bool { return m.ID == id }); i >= 0 {
			reply := others[i]
			for _, m := range slices.Delete(others, i, i+1) {
				g.got.add(m)
			}
			return reply
		}
		time.Sleep(10 * time.Millisecond)
	}
	g.t.Fatalf("no reply to %s", method)
	return nil
}

const handshake = `"protocolVersion":"2025-11-25","capabilities":{"sampling":{}},"clientInfo":{"name":"test"}`

func (g *rig) shakeHands() *wire.Message {
	g.t.Helper()
	g.meta = ""
	reply := g.ask(mcp.MethodInitialize, handshake)
	g.say(`"method":"notifications/initialized"`)
	return reply
}

func (g *rig) discover() *wire.Message {
	g.t.Helper()
	g.meta = modernMeta
	return g.ask(mcp.MethodServerDiscover, "")
}

// names returns what a list names, set apart by spaces.
func (g *rig) names(k kind) string {
	g.t.Helper()
	var names []string
	for item := range g.ask(k.spec().method, "").Result.Get(k.spec().field).Items() {
		names = append(names, item.Get(k.spec().key).Text())
	}
	return strings.Join(names, " ")
}

func (g *rig) tools() string { return g.names(tools) }

// call returns a call's text, or its error's.
func (g *rig) call(name string) string {
	g.t.Helper()
	return textOf(g.ask(mcp.MethodToolsCall, fmt.Sprintf(`"name":%s`, jsontree.Quote(name))))
}

// read returns the name of the server that was asked for a resource.
func (g *rig) read(uri string) string {
	g.t.Helper()
	return g.ask(mcp.MethodResourcesRead, fmt.Sprintf(`"uri":%q`, uri)).Result.Get("from").Text()
}

func textOf(reply *wire.Message) string {
	for block := range reply.Result.Get("content").Items() {
		return block.Get("text").Text()
	}
	return reply.Error.Get("message").Text()
}

func same[T comparable](t *testing.T, got, want T) {
	t.Helper()
	if got != want {
		t.Fatalf("got  %v\nwant %v", got, want)
	}
}

// holds demands exactly these messages, each given by its members after "jsonrpc".
func holds(t *testing.T, got *tape[*wire.Message], want ...string) {
	t.Helper()
	var lines []string
	for _, m := range got.take() {
		lines = append(lines, strings.TrimSuffix(strings.TrimPrefix(string(m.Line()), `{"jsonrpc":"2.0",`), "}\n"))
	}
	same(t, strings.Join(lines, "\n     "), strings.Join(want, "\n     "))
}

func says(t *testing.T, got *tape[string], want ...string) {
	t.Helper()
	same(t, strings.Join(got.take(), "\n     "), strings.Join(want, "\n     "))
}

func inBubble(t *testing.T, test func(*testing.T)) {
	t.Parallel()
	synctest.Test(t, test)
}
