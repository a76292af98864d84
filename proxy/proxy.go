// Package proxy relays MCP between a client and its servers, and puts every
// call through the gate on the way.
//
// [Proxy.Wrap] guards one server, and [Proxy.Gateway] many. Both rest on the
// relay, which holds the one place where a call is forwarded.
package proxy

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/seatbelt/seatbelt/install/clients"
	"github.com/seatbelt/seatbelt/proxy/approval"
	"github.com/seatbelt/seatbelt/proxy/gate"
	"github.com/seatbelt/seatbelt/proxy/internal/child"
	"github.com/seatbelt/seatbelt/proxy/internal/listen"
	"github.com/seatbelt/seatbelt/proxy/internal/remote"
	"github.com/seatbelt/seatbelt/proxy/internal/wire"
	"github.com/seatbelt/seatbelt/proxy/memory"
	"github.com/seatbelt/seatbelt/redact"
	"github.com/seatbelt/seatbelt/schema"
)

// A Proxy is one running seatbelt. Call one of its methods, once.
type Proxy struct {
	Env            schema.Env
	Gate           *gate.Gate
	Desk           *approval.Desk
	Stdout, Stderr io.Writer
	Listen         *ListenOptions // nil serves the Desk's input and Stdout

	private []string // variables that no child inherits, beside the usual ones
	label   string   // the server that refused messages are recorded under
	stop    context.CancelCauseFunc
}

// An ExitError is the end of a wrapped server whose exit status was not 0.
type ExitError = child.ExitError

// Wrap guards one server until it or the client ends, or ctx does.
func (p *Proxy) Wrap(ctx context.Context, server schema.Server) error {
	p.label = p.Label(server)
	return p.serve(ctx, p.guard(server))
}

// Label returns what rules call a server: its name, else its command line or
// URL without any secret.
func (p *Proxy) Label(server schema.Server) string {
	label, _ := p.identify(server)
	return label
}

// identify returns a server's label, and how it is shown and told from others.
func (p *Proxy) identify(server schema.Server) (label string, identity memory.Server) {
	// The user's own patterns stay out of it, so that editing them makes no new server.
	words := redact.New(schema.Redact{}).Args(append([]string{cmp.Or(server.URL, server.Command)}, server.Args...))
	address := strings.Join(words, " ")
	if server.URL != "" {
		address, _ = ShowURL(server.URL) // a bad one fails when it is dialled
	}
	label, redactor := cmp.Or(server.Name, address), p.Gate.Rulebook().Redactor
	return label, memory.Server{ID: memory.ServerID(label, words), Label: redactor.Text(label), Address: redactor.Text(address)}
}

// guard returns the way to a server behind the gate.
func (p *Proxy) guard(server schema.Server) wire.Dial {
	label, identity := p.identify(server)
	dial := p.dial(server)
	return func(ctx context.Context, client wire.Client) (wire.Conn, error) {
		link := &gate.Link{
			Server: label, ServerID: identity.ID, Client: memory.ClientID(client.Session),
			Shared: client.Shared, Approvals: p.Desk.Connect(),
		}
		r := newRelay(p, link, identity, p.Env.Place(server), client)
		if err := r.start(ctx, dial); err != nil {
			return nil, fmt.Errorf("cannot start %s: %w", identity.Label, err)
		}
		clients.NoteStart(p.Env, identity.Label)
		return r, nil
	}
}

// dial returns the unguarded way to a server.
func (p *Proxy) dial(server schema.Server) wire.Dial {
	if server.URL != "" {
		return remote.Dial(server, p.Env, p.Stderr)
	}
	return child.Dial(server, p.inherited(), p.Stderr)
}

// inherited returns the surroundings of a child: seatbelt's own, less the
// secrets that are meant for seatbelt or for another server.
func (p *Proxy) inherited() schema.Env {
	config := p.Gate.Rulebook().Config
	private := slices.Concat([]string{"SAFENODE_API_KEY", listen.TokenVar}, p.private)
	for _, server := range config.Servers {
		private = append(private, server.Private...)
	}
	env := p.Env
	env.Vars = slices.DeleteFunc(slices.Clone(env.Vars), func(variable string) bool {
		name, value, _ := strings.Cut(variable, "=")
		return value != "" && strings.TrimSpace(value) == config.Evaluator.APIKey ||
			slices.ContainsFunc(private, func(p string) bool { return strings.EqualFold(p, name) })
	})
	return env
}

// say tells the user something on stderr, which clients keep in their logs.
func (p *Proxy) say(text string) {
	fmt.Fprintln(p.Stderr, "seatbelt: "+redact.Visible(p.Gate.Rulebook().Redactor.Text(text)))
}

// report acts on what went wrong around a call that has been answered.
func (p *Proxy) report(trouble error) {
	switch {
	case errors.Is(trouble, gate.ErrRaised):
		p.stop(trouble)
	case trouble != nil:
		p.say(trouble.Error())
	}
}

// refuse records a message that is turned away before it reaches a relay, if it is a call.
func (p *Proxy) refuse(server string, m *wire.Message, reason string) {
	if call := gate.ReadCall(m, &gate.Link{Server: server}); call != nil {
		p.report(p.Gate.Refuse(call, reason).Trouble)
	}
}
