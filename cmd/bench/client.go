package main

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"net/http"
	"sync"
	"time"
)

// A client makes calls through one running proxy.
type client interface {
	// exchange sends requests, a line each, and passes each of the n responses to check.
	exchange(requests []byte, n int, check func(response []byte) error) error
}

const (
	initialize  = `{"jsonrpc":"2.0","id":0,"method":"initialize","params":{"protocolVersion":"2025-11-25","capabilities":{},"clientInfo":{"name":"bench","version":"1"}}}` + "\n"
	initialized = `{"jsonrpc":"2.0","method":"notifications/initialized"}` + "\n"
	listTools   = `{"jsonrpc":"2.0","id":1,"method":"tools/list","params":{}}` + "\n"
)

// handshake opens a session and lists the tools, as every real client does.
// It returns what the proxy has put before the server's tool names.
func handshake(c client) (prefix string, err error) {
	succeeded := func(response []byte) error {
		if !bytes.Contains(response, []byte(`"result"`)) {
			return fmt.Errorf("the handshake failed: %.200s", response)
		}
		if before, _, found := bytes.Cut(response, []byte(`echo"`)); found {
			prefix = string(before[bytes.LastIndexByte(before, '"')+1:])
		}
		return nil
	}
	if err := c.exchange([]byte(initialize), 1, succeeded); err != nil {
		return "", err
	}
	if err := c.exchange([]byte(initialized), 0, succeeded); err != nil {
		return "", err
	}
	return prefix, c.exchange([]byte(listTools), 1, succeeded)
}

// errRefused is a reply that did not come from the server, whole.
var errRefused = errors.New("refused")

func (w workload) check(response []byte) error {
	const tail = 200
	if len(response) < w.least || !bytes.Contains(response[max(0, len(response)-tail):], []byte(proof)) {
		return fmt.Errorf("%w: %.200s", errRefused, bytes.TrimSpace(response))
	}
	return nil
}

type stdioClient struct {
	in  io.Writer
	out *bufio.Reader
}

func (c *stdioClient) exchange(requests []byte, n int, check func([]byte) error) (failure error) {
	if _, err := c.in.Write(requests); err != nil {
		return err
	}
	for n > 0 {
		line, err := c.out.ReadSlice('\n')
		if err != nil {
			return err
		}
		if member(line[:min(len(line), 100)], `"method":`) == nil { // not a notification
			failure, n = errors.Join(check(line), failure), n-1
		}
	}
	return failure
}

// An httpClient is many clients, each with its own session and connection.
type httpClient struct {
	url      string
	sessions []*httpSession
}

type httpSession struct {
	url, id   string
	transport http.Transport
	body      bytes.Buffer
}

func (c *httpClient) exchange(requests []byte, n int, check func([]byte) error) error {
	for len(c.sessions) < max(n, 1) {
		s := &httpSession{url: c.url}
		if len(c.sessions) > 0 { // the first is opened by its user
			if _, err := handshake(s); err != nil {
				return err
			}
		}
		c.sessions = append(c.sessions, s)
	}
	if n <= 1 {
		return c.sessions[0].exchange(requests, n, check)
	}
	var all sync.WaitGroup
	failures := make([]error, n)
	for i, request := range bytes.SplitAfterN(requests, []byte("\n"), n) {
		all.Go(func() { failures[i] = c.sessions[i].exchange(request, 1, check) })
	}
	all.Wait()
	return errors.Join(failures...)
}

func (s *httpSession) exchange(body []byte, n int, check func([]byte) error) error {
	request, err := http.NewRequest(http.MethodPost, s.url, bytes.NewReader(body))
	if err != nil {
		return err
	}
	request.Header.Set("Content-Type", "application/json")
	request.Header.Set("Accept", "application/json, text/event-stream")
	request.Header.Set("Mcp-Protocol-Version", "2025-11-25")
	if s.id != "" {
		request.Header.Set("Mcp-Session-Id", s.id)
	}
	response, err := s.transport.RoundTrip(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	if id := response.Header.Get("Mcp-Session-Id"); id != "" {
		s.id = id
	}
	s.body.Reset()
	if _, err := s.body.ReadFrom(response.Body); err != nil || n == 0 {
		return err
	}
	return check(s.body.Bytes()) // as JSON or as events, it ends with the response
}

// timeCalls returns how long each of a workload's repeats took.
func timeCalls(c client, w workload, nextID *int, prefix string) (times []time.Duration, err error) {
	var requests []byte
	for range w.repeats {
		requests = requests[:0]
		for range w.together {
			*nextID++
			requests = w.appendRequest(requests, *nextID, prefix)
		}
		time.Sleep(w.pause)
		start := time.Now()
		if err := c.exchange(requests, w.together, w.check); err != nil {
			return nil, err
		}
		times = append(times, time.Since(start))
	}
	return times, nil
}
