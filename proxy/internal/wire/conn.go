// Package wire reads and writes MCP's JSON-RPC messages as raw bytes, and
// refuses any that could be read in two ways.
//
// [Conn] is the one contract between the proxy's parts: a child process, a
// remote server, a guarded server and a gateway all are one.
package wire

import "context"

// A Conn is a connection to something that acts as an MCP server.
type Conn interface {
	// Send passes on a message from the client. It may be called from several
	// goroutines, and may block while the server is not reading. An error means
	// that the server has not got the message and never will.
	Send(*Message) error
	// CloseSend says that the client will send no more. Replies still in flight
	// are delivered, and then the connection ends.
	CloseSend()
	// Wait blocks until the connection has ended and nothing more will be
	// delivered. It returns nil for an orderly end, and may be called again.
	Wait() error
}

// A Client is the other end of a [Conn].
type Client struct {
	// Session tells apart the clients of one process, as over HTTP. It is ""
	// for the client that started the process.
	Session string
	// Shared is set where several clients that cannot be told apart may use the
	// connection, so that no person's answer may last for the rest of it.
	Shared bool
	// Deliver passes on a message from the server. It may be called from
	// several goroutines, and may block while the client is not reading.
	Deliver func(*Message)
}

// A Dial opens a connection for one client. Cancelling ctx ends it within a
// moment, replies in flight or not, and leaves nothing running.
type Dial func(ctx context.Context, client Client) (Conn, error)
