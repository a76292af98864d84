package main

import (
	"context"
	"fmt"
	"os"
	"os/signal"
	"runtime"
	"runtime/debug"
	"syscall"

	"github.com/seatbelt/seatbelt/proxy"
	"github.com/seatbelt/seatbelt/proxy/approval"
	"github.com/seatbelt/seatbelt/proxy/gate"
	"github.com/seatbelt/seatbelt/proxy/memory"
	"github.com/seatbelt/seatbelt/schema"
	"github.com/seatbelt/seatbelt/schema/load"
)

// proxyFlags are what wrap and gateway have in common.
type proxyFlags struct {
	policyFlags
	logFlags
	NonInteractive bool `help:"Ask nobody: deny every ask that no standing approval covers."`
	listenFlags
}

// run calls serve with a proxy whose policy follows its files, and a context
// that ends on a signal. An invalid policy denies every call; it stops the
// command only at the start, and only if the servers are to come from it.
func (f *proxyFlags) run(ctx context.Context, t *terminal, serversInPolicy bool, serve func(context.Context, *proxy.Proxy) error) error {
	listen, err := f.options(t)
	if err != nil {
		return err
	}
	ctx, stop := signal.NotifyContext(ctx, os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	defer stop()
	// Unheard, SIGPIPE would end seatbelt before its servers. Ignored, it would be so in them too.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)

	// A goroutine blocked on a pipe keeps its processor. With none to spare, the
	// runtime wakes every 20 µs to take one back, which slows every call.
	runtime.GOMAXPROCS(max(runtime.GOMAXPROCS(0), 3))
	if listen == nil { // calls over stdio leave little garbage, so collecting it early costs nothing
		debug.SetGCPercent(50)
	}

	g := gate.New(t.env, f.AuditLog, memory.Shared(t.env.Home()))
	defer g.Close()
	source := load.NewSource(t.env, f.named())
	policies, err := source.Load()
	if err != nil && serversInPolicy {
		return err
	}
	g.Use(policies, err)
	t.sayPolicy(policies, err)
	go source.Watch(ctx, func(policies schema.Policies, err error) {
		g.Use(policies, err)
		if t.sayPolicy(policies, err); err == nil {
			t.say("the policy has been reloaded")
		}
	})
	desk := approval.NewDesk(t.env, approval.Options{Stdin: t.stdin, Stdout: t.stdout, Stderr: t.stderr, NonInteractive: f.NonInteractive})
	return serve(ctx, &proxy.Proxy{Env: t.env, Gate: g, Desk: desk, Stdout: t.stdout, Stderr: t.stderr, Listen: listen})
}

// sayPolicy tells a proxy's user what is wrong with the policies, if anything is.
func (t *terminal) sayPolicy(policies schema.Policies, err error) {
	if err != nil {
		t.fail(fmt.Errorf("the policy is invalid, so every call is denied until it is mended:\n%w", err))
	}
	for _, note := range policies.Notes {
		t.say(note.Error())
	}
}
