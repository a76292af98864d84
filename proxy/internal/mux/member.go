package mux

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/mark3labs/mcp-go/mcp"

	"github.com/seatbelt/seatbelt/proxy/internal/wire"
)

// A server is restarted after firstDelay, and then after twice as long each
// time up to longestDelay. A run as long as that starts the series again.
const (
	firstDelay   = 100 * time.Millisecond
	longestDelay = 30 * time.Second
)

// A member is a server of one hub, through all its runs.
type member struct {
	Server
	tag  string // starts the ids that it chose, as the client sees them
	link *link  // the current run, or nil

	runs     int
	failures int    // runs that ended in a row
	worked   bool   // whether any run has answered with a result
	trouble  string // why it is not serving, to follow its name in a sentence
	reported string // the last trouble that the user was told of

	era        era
	lists      [kinds]list
	subscribed map[string]bool // the resources that a legacy client subscribed to
}

func (m *member) serving() bool { return m.link != nil && m.link.ready }

// down reports whether m has had its second chance, so that nobody waits for it.
func (m *member) down() bool { return m.failures >= 2 }

func (m *member) says(words string) string { return fmt.Sprintf("server %q %s", m.Name, words) }

// absence says why m is not serving.
func (m *member) absence() string { return m.says(cmp.Or(m.trouble, "has not finished starting")) }

// member returns the server with a name, or nil.
func (h *hub) member(name string) *member {
	if i := slices.IndexFunc(h.members, func(m *member) bool { return m.Name == name }); i >= 0 {
		return h.members[i]
	}
	return nil
}

// absences says which servers are not serving and why, or returns "".
func (h *hub) absences() string {
	var all []string
	for _, m := range h.members {
		if !m.serving() {
			all = append(all, m.absence())
		}
	}
	return strings.Join(all, "; ")
}

// report warns of something about a server, unless that was the last warning about it.
func (h *hub) report(m *member, text string) {
	if m.reported != text {
		m.reported = text
		h.warn(text)
	}
}

func (h *hub) add(server Server) {
	m := &member{Server: server, tag: url.QueryEscape(server.Name) + ":", subscribed: map[string]bool{}}
	h.members = append(h.members, m)
	first := h.attach(m)
	h.supervised.Go(func() {
		for l := first; l != nil; {
			l = h.restart(m, h.detach(l, h.run(l)))
		}
	})
}

// attach begins a run. Its messages queue until the server is dialled.
func (h *hub) attach(m *member) *link {
	m.runs++
	l := &link{member: m, tag: fmt.Sprintf("%s%d:", m.tag, m.runs), started: time.Now()}
	l.ctx, l.stop = context.WithCancel(h.ctx)
	m.link = l
	h.greet(l)
	return l
}

// run dials a server, and returns when nothing more goes to it or comes from it.
func (h *hub) run(l *link) error {
	defer l.stop()
	client := h.client
	client.Deliver = func(m *wire.Message) { h.receive(l, m) }
	conn, err := l.member.Dial(l.ctx, client)
	if err != nil {
		return err
	}
	h.mu.Lock()
	l.conn = conn
	h.flush(l)
	h.unlock()

	err = conn.Wait()

	h.mu.Lock()
	l.conn = nil
	h.unlock()
	l.sending.Wait()
	return err
}

// detach settles everything that a run left open, and returns how long to wait before the next.
func (h *hub) detach(l *link, cause error) time.Duration {
	h.mu.Lock()
	defer h.unlock()
	m := l.member
	h.withdraw(l)
	m.link = nil
	var delay time.Duration
	if !l.replaced {
		if time.Since(l.started) >= longestDelay {
			m.failures, m.reported = 0, ""
		}
		delay = min(firstDelay<<min(m.failures, 16), longestDelay)
		m.failures++
		m.trouble = cmp.Or(l.refusal, "has stopped")
		if cause != nil && l.refusal == "" {
			m.trouble += " (" + cause.Error() + ")"
		}
		if !h.ending() {
			h.report(m, m.absence()+"; restarting it")
		}
	}
	for _, queued := range l.queue {
		h.undelivered(l, queued)
	}
	l.queue = nil
	for _, r := range h.requests {
		if r.link == l {
			h.answered(r, r.ticket.Fail(mcp.INTERNAL_ERROR, "seatbelt: "+m.absence()+". The request was not sent again; it may have been carried out."))
		}
	}
	h.forget(l)
	if !h.ending() && !slices.ContainsFunc(h.members, func(m *member) bool { return m.worked || !m.down() }) {
		h.failure = errors.New("no server could start: " + h.absences())
		h.stop()
	}
	return delay
}

// restart begins a member's next run after a delay. It returns nil if the connection ends first.
func (h *hub) restart(m *member, delay time.Duration) *link {
	select {
	case <-time.After(delay):
	case <-h.released:
	case <-h.ctx.Done():
	}
	h.mu.Lock()
	defer h.unlock()
	if h.ending() {
		return nil
	}
	return h.attach(m)
}

// replace ends a run that is sound but can be of no more use. The next begins at once.
func (h *hub) replace(l *link) {
	h.withdraw(l)
	l.replaced = true
	l.stop()
}
