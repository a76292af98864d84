package proxy

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync/atomic"
	"time"

	"github.com/mark3labs/mcp-go/mcp"

	"github.com/seatbelt/seatbelt/proxy/gate"
	"github.com/seatbelt/seatbelt/proxy/internal/listen"
	"github.com/seatbelt/seatbelt/proxy/internal/wire"
)

// serve connects clients to dial, over HTTP or stdio.
func (p *Proxy) serve(ctx context.Context, dial wire.Dial) (err error) {
	ctx, p.stop = context.WithCancelCause(ctx)
	defer p.stop(nil)
	if p.Listen != nil {
		err = listen.Serve(ctx, *p.Listen, dial, p.refuseFaulty)
	} else {
		err = p.serveStdio(ctx, dial)
	}
	if cause := context.Cause(ctx); errors.Is(cause, gate.ErrRaised) {
		return cause
	}
	return err
}

func (p *Proxy) refuseFaulty(m *wire.Message) {
	p.say("refused a message from the client: " + m.Fault.Reason)
	p.refuse(cmp.Or(p.label, "gateway"), m, "The message was refused: "+m.Fault.Reason+".")
}

func (p *Proxy) serveStdio(ctx context.Context, dial wire.Dial) error {
	out := &stdout{proxy: p}
	out.lines = wire.NewLineWriter(out)
	conn, err := dial(ctx, wire.Client{Deliver: out.deliver})
	if err != nil {
		return err
	}
	go func() {
		err := wire.ReadLines(p.Desk.Input(), wire.FromClient, func(m *wire.Message) { p.receive(m, conn, out) })
		if err != nil {
			p.say("cannot read from the client: " + err.Error())
		}
		conn.CloseSend()
	}()
	ended := make(chan error, 1)
	go func() { ended <- conn.Wait() }()
	return out.watch(ctx, ended)
}

func (p *Proxy) receive(m *wire.Message, conn wire.Conn, out *stdout) {
	if m.Fault == nil {
		if err := conn.Send(m); err != nil && m.Kind == wire.Request {
			p.refuse(cmp.Or(p.label, "gateway"), m, "The server has ended.")
			out.deliver(m.Ticket().Fail(mcp.INTERNAL_ERROR, "seatbelt could not pass this on: "+err.Error()))
		}
		return
	}
	p.refuseFaulty(m)
	if refusal := m.Refusal(); refusal != nil {
		out.deliver(refusal)
	} else if m.ID != "" { // whoever asked must not wait for ever
		_ = conn.Send(wire.NewError(m.ID, m.Fault.Code, "seatbelt refused the client's reply: "+m.Fault.Reason))
	}
}

// stdout is the way to a stdio client. A client that stops reading holds up its
// server, as it would without seatbelt; nothing is dropped or piles up.
type stdout struct {
	proxy             *Proxy
	lines             *wire.LineWriter
	started, finished atomic.Uint64 // writes
}

func (s *stdout) deliver(m *wire.Message) { _ = s.lines.Send(m) } // Write acts on any error

func (s *stdout) Write(p []byte) (int, error) {
	s.started.Add(1)
	n, err := s.proxy.Stdout.Write(p)
	s.finished.Add(1)
	if err != nil {
		s.proxy.stop(err) // the client has gone
	}
	return n, err
}

const (
	stalledAfter = 5 * time.Second
	// abandonAfter is how long a stopped proxy tries to deliver its last replies.
	abandonAfter = 2 * time.Second
)

// watch waits for the connection to end, and says so if the client stops reading.
func (s *stdout) watch(ctx context.Context, ended <-chan error) error {
	ticker := time.NewTicker(stalledAfter)
	defer ticker.Stop()
	var started, finished uint64
	for told := false; ; {
		select {
		case err := <-ended:
			return err
		case <-ctx.Done():
			select {
			case err := <-ended:
				return err
			case <-time.After(abandonAfter):
				return errors.New("stopped with replies that the client has not read")
			}
		case <-ticker.C:
			stalled := started > finished && s.finished.Load() == finished
			if stalled && !told {
				s.proxy.say(fmt.Sprintf("the client has read nothing for %s; replies wait until it does", stalledAfter))
			}
			started, finished, told = s.started.Load(), s.finished.Load(), stalled
		}
	}
}
