package proxy

import (
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/seatbelt/seatbelt/proxy/internal/mux"
	"github.com/seatbelt/seatbelt/proxy/internal/wire"
	"github.com/seatbelt/seatbelt/schema"
)

// gatewaysVar tells a child which gateways it runs under. A server whose
// command starts its own gateway, through a script say, would do so without end.
const gatewaysVar = "SEATBELT_GATEWAYS"

// A Roster is the servers of a gateway.
type Roster struct {
	File    string // the absolute path of the config that lists them
	Servers []schema.Server
}

// Gateway guards many servers behind one connection, until the client or ctx
// ends. Version is seatbelt's, for the client to see.
func (p *Proxy) Gateway(ctx context.Context, roster Roster, version string) error {
	digest := sha256.Sum256([]byte(roster.File))
	id, above := fmt.Sprintf("%x", digest[:8]), strings.Fields(p.Env.Get(gatewaysVar))
	if slices.Contains(above, id) {
		return fmt.Errorf("a server in %s starts the gateway for that same file; take its entry out", roster.File)
	}
	p.Env.Vars = append(slices.Clip(p.Env.Vars), gatewaysVar+"="+strings.Join(append(above, id), " "))

	options := mux.Options{
		PrefixTools: p.Gate.Rulebook().Config.PrefixTools,
		NamesFile:   filepath.Join(p.Env.Home(), "gateways", id+".json"),
		Version:     version,
		Warn:        p.say,
		Refuse: func(server string, call *wire.Message, reason string) {
			p.refuse(cmp.Or(server, "gateway"), call, "It was not sent: "+reason+".")
		},
	}
	for _, server := range roster.Servers { // all of them, before any server's environment is made
		p.private = append(p.private, server.Private...)
	}
	for _, server := range roster.Servers {
		if slices.ContainsFunc(options.Servers, func(s mux.Server) bool { return s.Name == server.Name }) {
			return schema.Problem{Pos: server.Pos, Message: fmt.Sprintf("two servers are named %q; rename one", server.Name)}
		}
		options.Servers = append(options.Servers, mux.Server{Name: server.Name, Dial: p.guard(server)})
	}
	dial, err := mux.New(options)
	if err != nil {
		return err
	}
	return p.serve(ctx, dial)
}
