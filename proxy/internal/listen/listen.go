// Package listen serves MCP clients over Streamable HTTP, in both eras.
//
// A legacy client gets a session, and with it a connection of its own. Modern
// requests carry no session, so those that name the same client share one
// connection, on which each request's ids are made unique.
package listen

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"time"

	"github.com/mark3labs/mcp-go/mcp"

	"github.com/seatbelt/seatbelt/proxy/internal/wire"
)

// Options say where and whom to serve.
type Options struct {
	Addr        string        // host:port
	Token       string        // the bearer token; "" for none, which only a loopback address allows
	Hosts       []string      // the names, other than localhost, that clients may use for this machine
	MaxSessions int           // the most connections at once
	Idle        time.Duration // how long an unused connection is kept
	Stderr      io.Writer
}

const (
	path = "/mcp"
	// transferTimeout bounds reading one request, and each write of a reply.
	transferTimeout = time.Minute
)

type listener struct {
	Options
	links *links
	salt  string // keeps this run's modern clients apart from another's
}

// Serve serves clients until ctx is done and every connection has ended. It
// calls dial for each client, and refused with each message that has a Fault.
func Serve(ctx context.Context, o Options, dial wire.Dial, refused func(*wire.Message)) error {
	addr, err := net.ResolveTCPAddr("tcp", o.Addr)
	if err != nil {
		return fmt.Errorf("cannot listen: %w", err)
	}
	local := addr.IP.IsLoopback()
	if o.Token == "" && !local {
		return errors.New("--no-auth is only for a loopback address, such as 127.0.0.1")
	}
	socket, err := net.ListenTCP("tcp", addr)
	if err != nil {
		return fmt.Errorf("cannot listen: %w", err)
	}
	fmt.Fprintf(o.Stderr, "seatbelt: listening on http://%s%s\n", socket.Addr(), path)
	if !local {
		fmt.Fprintln(o.Stderr, "seatbelt: other machines can reach this address, and nothing is encrypted; put a TLS proxy in front of it")
	}
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	l := &listener{Options: o, salt: rand.Text(), links: newLinks(ctx, o, dial, refused)}
	server := &http.Server{
		Handler: l, ReadTimeout: transferTimeout, IdleTimeout: 2 * transferTimeout,
		ErrorLog: log.New(o.Stderr, "seatbelt: ", 0),
	}
	failed := make(chan error, 1)
	go func() { failed <- server.Serve(socket) }()
	select {
	case err = <-failed:
		stop()
	case <-ctx.Done():
	}
	// As the links end, requests in flight are answered; let those answers out.
	farewell, cancel := context.WithTimeout(context.WithoutCancel(ctx), 400*time.Millisecond)
	defer cancel()
	if server.Shutdown(farewell) != nil {
		_ = server.Close()
	}
	l.links.wait()
	return err
}

func (l *listener) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if !l.admit(w, r) {
		return
	}
	inSession := r.Header.Get(mcp.HeaderSessionID) != "" && !mcp.IsModernProtocol(r.Header.Get(mcp.HeaderProtocolVersion))
	switch {
	case r.URL.Path != path && r.URL.Path != path+"/":
		turnAway(w, http.StatusNotFound, "the MCP endpoint is "+path)
	case r.Method == http.MethodPost:
		l.post(w, r)
	case r.Method == http.MethodGet && inSession:
		l.get(w, r)
	case r.Method == http.MethodDelete && inSession:
		l.delete(w, r)
	default:
		w.Header().Set("Allow", http.MethodPost)
		turnAway(w, http.StatusMethodNotAllowed, "outside a session, only POST is allowed")
	}
}

func (l *listener) post(w http.ResponseWriter, r *http.Request) {
	// A web page can send no such request without leave, which it is never given.
	if !wire.HasType(r.Header, wire.JSONType) {
		turnAway(w, http.StatusUnsupportedMediaType, "Content-Type must be "+wire.JSONType)
		return
	}
	m, err := wire.ReadBody(r.Body, r.ContentLength, wire.FromClient)
	switch {
	case err != nil:
		turnAway(w, http.StatusBadRequest, "the request's body did not arrive whole")
	case m.Fault != nil:
		status := http.StatusBadRequest
		if r.ContentLength > wire.MaxSize {
			status = http.StatusRequestEntityTooLarge
		}
		l.failQuestion(r, m)
		l.refuse(w, status, m, m.Fault)
	case m.Modern() || mcp.IsModernProtocol(r.Header.Get(mcp.HeaderProtocolVersion)) && m.Method != mcp.MethodInitialize:
		l.postModern(w, r, m)
	default:
		l.postLegacy(w, r, m)
	}
}

// refuse records and answers a message that is not passed on.
func (l *listener) refuse(w http.ResponseWriter, status int, m *wire.Message, fault *wire.Fault) {
	m.Fault = fault
	reply := m.Refusal()
	l.links.refused(m)
	if reply == nil {
		turnAway(w, status, fault.Reason)
		return
	}
	writeJSON(w, status, reply.Root.Raw())
}

// turnAway answers a request whose message is not known.
func turnAway(w http.ResponseWriter, status int, reason string) {
	writeJSON(w, status, wire.NewError("", mcp.INVALID_REQUEST, "seatbelt: "+reason).Root.Raw())
}

func invalid(reason string) *wire.Fault {
	return &wire.Fault{Code: mcp.INVALID_REQUEST, Reason: reason}
}
