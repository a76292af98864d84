package main

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"
)

// A stage is what all the contenders of a run share.
type stage struct {
	self     string // this program
	dir      string // scratch space
	overHTTP bool
	server   string // the address of the HTTP server, which is the evaluator too
}

// A contender is one way to reach the server.
type contender struct {
	name  string
	words []string
}

// A running contender has been started and has listed its tools.
type running struct {
	client
	cmd    *exec.Cmd
	stdin  io.Closer
	prefix string
	lastID int
}

func (s *stage) project() string { return filepath.Join(s.dir, "project") }

// start runs a contender with a home of its own and a cleared environment.
func (s *stage) start(c contender) (r *running, err error) {
	words, address := slices.Clone(c.words), ""
	if len(words) > 0 && words[len(words)-1] == "--" {
		words = append(words, s.self, "serve")
	}
	if s.overHTTP {
		if address, err = freeAddress(); err != nil {
			return nil, err
		}
	}
	for i, word := range words {
		words[i] = strings.NewReplacer("{listen}", address, "{url}", "http://"+s.server+"/mcp").Replace(word)
	}
	home := filepath.Join(s.dir, "home-"+c.name)
	if err := os.MkdirAll(home, 0o700); err != nil {
		return nil, err
	}
	r = &running{cmd: exec.Command(words[0], words[1:]...), lastID: 1}
	r.cmd.Env = []string{
		"PATH=" + os.Getenv("PATH"), "HOME=" + home, "USERPROFILE=" + home, "CLAUDE_PROJECT_DIR=" + s.project(),
		"BENCH=" + s.self, "BENCH_EVALUATOR=http://" + s.server + evaluatorPath,
	}
	stderr, err := os.Create(filepath.Join(home, "stderr"))
	if err != nil {
		return nil, err
	}
	defer stderr.Close()
	r.cmd.Stderr = stderr
	stdin, stdout, err := startPiped(r.cmd)
	if err != nil {
		return nil, err
	}
	r.stdin, r.client = stdin, &stdioClient{stdin, bufio.NewReaderSize(stdout, 4*largeSize)}
	if s.overHTTP {
		r.client, err = &httpClient{url: "http://" + address + "/mcp"}, awaitListener(address)
	}
	if err == nil {
		r.prefix, err = handshake(r.client)
	}
	if err != nil {
		r.stop()
		said, _ := os.ReadFile(stderr.Name())
		return nil, fmt.Errorf("%s: %w\n%.2000s", c.name, err, said)
	}
	return r, nil
}

func (r *running) stop() {
	_ = r.stdin.Close()
	_ = r.cmd.Process.Signal(os.Interrupt)
	defer time.AfterFunc(2*time.Second, func() { _ = r.cmd.Process.Kill() }).Stop()
	_ = r.cmd.Wait() // it was told to stop, and any status will do
}

// resident returns the size of the process in memory, in KiB, or 0 where ps cannot tell.
func (r *running) resident() int {
	out, _ := exec.Command("ps", "-o", "rss=", "-p", strconv.Itoa(r.cmd.Process.Pid)).Output()
	size, _ := strconv.Atoi(strings.TrimSpace(string(out)))
	return size
}

func freeAddress() (string, error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return "", err
	}
	return listener.Addr().String(), listener.Close()
}

func awaitListener(address string) error {
	for deadline := time.Now().Add(30 * time.Second); time.Now().Before(deadline); time.Sleep(time.Millisecond) {
		if conn, err := net.Dial("tcp", address); err == nil {
			return conn.Close()
		}
	}
	return errors.New("nothing listens on " + address)
}
