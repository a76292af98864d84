// Package child runs a stdio server as a process, and ends its whole tree.
package child

import (
	"context"
	"fmt"
	"io"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/seatbelt/seatbelt/proxy/internal/wire"
	"github.com/seatbelt/seatbelt/schema"
)

const (
	// killAfter is the time between SIGTERM and SIGKILL. Claude Code kills
	// seatbelt itself half a second after its first signal.
	killAfter = 300 * time.Millisecond
	// exitAfter is how long a server that has closed its output gets to exit.
	exitAfter = time.Second
)

// An ExitError is the end of a server whose status was not 0. After a signal,
// Status is 128 plus its number, as in a shell.
type ExitError struct{ Status int }

func (e *ExitError) Error() string { return fmt.Sprintf("it exited with status %d", e.Status) }

// Dial returns a Dial that starts the server's command, with env's variables
// and the server's own.
func Dial(server schema.Server, env schema.Env, stderr io.Writer) wire.Dial {
	env.Vars = slices.Clone(env.Vars)
	for _, name := range slices.Sorted(maps.Keys(server.Env)) {
		env.Vars = append(env.Vars, name+"="+server.Env[name])
	}
	if server.Cwd != "" {
		env.Dir = server.Cwd
	}
	return func(ctx context.Context, client wire.Client) (wire.Conn, error) {
		p, err := start(server, env, stderr)
		if err != nil {
			return nil, err
		}
		go p.supervise(ctx, client)
		return p, nil
	}
}

type process struct {
	*wire.LineWriter
	cmd           *exec.Cmd
	tree          *tree
	stdin, stdout *os.File

	reads atomic.Uint64 // odd while a read of stdout is under way
	done  chan struct{}
	err   error
}

func start(server schema.Server, env schema.Env, stderr io.Writer) (*process, error) {
	if _, err := os.Stat(env.Dir); err != nil {
		return nil, fmt.Errorf("its working folder is unusable: %w", err)
	}
	path, err := lookPath(server.Command, env)
	if err != nil {
		return nil, err
	}
	cmd := &exec.Cmd{
		Path: path, Args: append([]string{server.Command}, server.Args...),
		Dir: env.Dir, Env: env.Vars, Stderr: stderr, WaitDelay: killAfter,
	}
	childIn, stdin, err := pipe()
	if err != nil {
		return nil, err
	}
	defer childIn.Close()
	stdout, childOut, err := pipe()
	if err != nil {
		_ = stdin.Close()
		return nil, err
	}
	defer childOut.Close()
	cmd.Stdin, cmd.Stdout = childIn, childOut
	tree, err := startTree(cmd)
	if err != nil {
		_, _ = stdin.Close(), stdout.Close()
		return nil, err
	}
	return &process{LineWriter: wire.NewLineWriter(stdin), cmd: cmd, tree: tree, stdin: stdin, stdout: stdout, done: make(chan struct{})}, nil
}

// lookPath finds a command as the clients do: by the server's own PATH and working folder.
func lookPath(command string, env schema.Env) (string, error) {
	if strings.Contains(filepath.ToSlash(command), "/") {
		return exec.LookPath(env.Abs(command))
	}
	for _, dir := range filepath.SplitList(env.Get("PATH")) {
		if path, err := exec.LookPath(filepath.Join(env.Abs(dir), command)); err == nil {
			return path, nil
		}
	}
	return "", fmt.Errorf("no program %q is on the PATH; give its full path", command)
}

func (p *process) CloseSend() {
	p.tree.remember()
	_ = p.stdin.Close()
}

func (p *process) Wait() error {
	<-p.done
	return p.err
}

// Read reads the server's output, and lets supervise see that it is waiting.
func (p *process) Read(buf []byte) (int, error) {
	p.reads.Add(1)
	defer p.reads.Add(1)
	return p.stdout.Read(buf)
}

func (p *process) supervise(ctx context.Context, client wire.Client) {
	defer close(p.done)
	var delivering sync.Mutex
	exited, drained := make(chan struct{}), make(chan struct{})
	go func() {
		defer close(exited)
		_ = p.cmd.Wait() // ProcessState has the outcome
	}()
	go func() {
		defer close(drained)
		defer p.stdout.Close()
		_ = wire.ReadLines(p, wire.FromServer, func(m *wire.Message) { // a failed read is an end like any other
			if delivering.TryLock() {
				defer delivering.Unlock()
				client.Deliver(m)
			}
		})
	}()
	select {
	case <-exited:
	case <-ctx.Done():
	case <-drained:
		p.CloseSend()
		select {
		case <-exited:
		case <-ctx.Done():
		case <-time.After(exitAfter):
		}
	}
	p.CloseSend()
	p.tree.end()
	<-exited
	p.awaitOutput(drained)
	delivering.Lock() // for good
	if status := exitStatus(p.cmd.ProcessState); status != 0 {
		p.err = &ExitError{status}
	}
}

// awaitOutput waits until what the server wrote has been delivered. A daemon
// that it left behind may hold the pipe open, so an idle pipe counts as empty.
func (p *process) awaitOutput(drained <-chan struct{}) {
	for {
		before := p.reads.Load()
		select {
		case <-drained:
			return
		case <-time.After(killAfter):
			if before%2 == 1 && p.reads.Load() == before {
				return
			}
		}
	}
}
