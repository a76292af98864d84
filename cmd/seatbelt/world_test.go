package main_test

import (
	"bytes"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/seatbelt/seatbelt/schema/jsontree"
)

// patience bounds every wait, so that a hang fails its test. No test measures time by it.
const patience = 60 * time.Second

// A world is a scratch user: a home, a project in it, and a cleared environment.
type world struct {
	t             *testing.T
	home, project string
	vars          []string
}

func scratchVars(home string) []string {
	return []string{
		"HOME=" + home, "USERPROFILE=" + home,
		"PATH=" + filepath.Dir(binary) + string(os.PathListSeparator) + os.Getenv("PATH"),
		"GORACE=atexit_sleep_ms=0 halt_on_error=1",
	}
}

func newWorld(t *testing.T) *world {
	t.Helper()
	home, err := filepath.EvalSymlinks(t.TempDir())
	must(t, err)
	w := &world{t: t, home: home, project: filepath.Join(home, "project"), vars: scratchVars(home)}
	must(t, os.Mkdir(w.project, 0o755))
	return w
}

// write makes a file below the home folder, in one step, and returns its path.
func (w *world) write(name, content string) string {
	w.t.Helper()
	path := filepath.Join(w.home, name)
	must(w.t, os.MkdirAll(filepath.Dir(path), 0o700))
	must(w.t, os.WriteFile(path+".new", []byte(content), 0o600))
	must(w.t, os.Rename(path+".new", path))
	return path
}

// read returns a file below the home folder, or "" if there is none.
func (w *world) read(name string) string {
	w.t.Helper()
	data, err := os.ReadFile(filepath.Join(w.home, name))
	if !errors.Is(err, os.ErrNotExist) {
		must(w.t, err)
	}
	return string(data)
}

// policy sets the user's policy.
func (w *world) policy(text string) *world {
	w.t.Helper()
	w.write(".seatbelt/policy.yaml", text)
	return w
}

// entries returns the lines of the audit log.
func (w *world) entries() (entries []jsontree.Value) {
	w.t.Helper()
	for line := range strings.Lines(w.read(".seatbelt/audit.jsonl")) {
		entries = append(entries, parse(w.t, line))
	}
	return entries
}

// command returns a program that will run in the project. "seatbelt" is the built binary.
func (w *world) command(name string, args ...string) *exec.Cmd {
	if name == "seatbelt" {
		name = binary
	}
	cmd := exec.Command(name, args...)
	cmd.Dir, cmd.Env, cmd.WaitDelay = w.project, w.vars, time.Second
	return cmd
}

// run runs seatbelt to its end, and demands an exit code.
func (w *world) run(code int, args ...string) (stdout, stderr string) {
	w.t.Helper()
	var out, errOut bytes.Buffer
	cmd := w.command("seatbelt", args...)
	cmd.Stdout, cmd.Stderr = &out, &errOut
	if got := exitCode(cmd.Run()); got != code {
		w.t.Fatalf("seatbelt %q: exit code %d, want %d\n%s%s", args, got, code, &out, &errOut)
	}
	return out.String(), errOut.String()
}

// A process is a running seatbelt, seen from its client's side.
type process struct {
	*peer
	cmd    *exec.Cmd
	stderr *syncBuffer
	// wait returns the exit code.
	wait func() int
}

// start runs seatbelt until the test ends.
func (w *world) start(args ...string) *process {
	w.t.Helper()
	p := &process{cmd: w.command("seatbelt", args...), stderr: new(syncBuffer)}
	stdin, err := p.cmd.StdinPipe()
	must(w.t, err)
	stdout, childStdout, err := os.Pipe()
	must(w.t, err)
	p.cmd.Stdout, p.cmd.Stderr = childStdout, p.stderr
	must(w.t, p.cmd.Start())
	must(w.t, childStdout.Close())
	p.peer = newPeer(w.t, stdout, stdin)
	p.wait = sync.OnceValue(func() int {
		defer time.AfterFunc(patience, func() { _ = p.cmd.Process.Kill() }).Stop()
		return exitCode(p.cmd.Wait())
	})
	w.t.Cleanup(func() {
		_ = stdout.Close()
		if p.cmd.Process.Signal(os.Interrupt) != nil {
			_ = p.cmd.Process.Kill()
		}
		p.wait()
		if strings.Contains(p.stderr.String(), "DATA RACE") || w.t.Failed() {
			w.t.Errorf("stderr of seatbelt %q:\n%s", args, p.stderr)
		}
	})
	return p
}

// wrap starts "seatbelt wrap" around a puppet labelled toy, and returns both ends.
func (w *world) wrap(flags ...string) (client *process, server *peer) {
	w.t.Helper()
	puppet := newPuppet(w.t)
	args := append([]string{"wrap", "--server-label", "toy"}, flags...)
	client = w.start(append(append(args, "--"), puppet.command...)...)
	return client, puppet.accept()
}

type syncBuffer struct {
	mu   sync.Mutex
	text bytes.Buffer
}

func (b *syncBuffer) Write(p []byte) (int, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.text.Write(p)
}

func (b *syncBuffer) String() string {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.text.String()
}

func exitCode(err error) int {
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		return exit.ExitCode()
	}
	if err != nil {
		return -1
	}
	return 0
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func parse(t *testing.T, text string) jsontree.Value {
	t.Helper()
	v, err := jsontree.Parse([]byte(text))
	if err != nil {
		t.Fatalf("%v: %.300s", err, text)
	}
	return v
}

// wantText demands that text holds each of the parts.
func wantText(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Fatalf("no %q in:\n%.2000s", part, text)
		}
	}
}

// eventually waits until a condition holds.
func eventually(t *testing.T, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(patience); !holds(); time.Sleep(10 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("still waiting for %s", what)
		}
	}
}
