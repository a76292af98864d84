//go:build unix

package main_test

import (
	"io"
	"os"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/creack/pty"
)

// A seat is a person at seatbelt, on a pseudo-terminal.
type seat struct {
	t      *testing.T
	keys   *os.File
	screen syncBuffer
	read   int // how much of the screen has been looked at
	// wait returns the exit code.
	wait func() int
}

func (w *world) sit(args ...string) *seat {
	w.t.Helper()
	cmd := w.command("seatbelt", args...)
	cmd.Env = append([]string{"NO_COLOR=1"}, cmd.Env...)
	keys, err := pty.Start(cmd)
	must(w.t, err)
	s := &seat{t: w.t, keys: keys}
	s.wait = sync.OnceValue(func() int {
		defer time.AfterFunc(patience, func() { _ = cmd.Process.Kill() }).Stop()
		return exitCode(cmd.Wait())
	})
	go func() { _, _ = io.Copy(&s.screen, keys) }()
	w.t.Cleanup(func() {
		_ = cmd.Process.Signal(os.Interrupt)
		s.wait()
		_ = keys.Close()
		if w.t.Failed() || strings.Contains(s.screen.String(), "DATA RACE") {
			w.t.Errorf("the terminal of seatbelt %q:\n%s", args, &s.screen)
		}
	})
	return s
}

func (s *seat) press(keys string) {
	s.t.Helper()
	_, err := io.WriteString(s.keys, keys)
	must(s.t, err)
}

// see waits for text, and returns what has appeared up to its end.
func (s *seat) see(text string) (shown string) {
	s.t.Helper()
	eventually(s.t, text, func() (found bool) {
		shown, _, found = strings.Cut(s.screen.String()[s.read:], text)
		return found
	})
	s.read += len(shown) + len(text)
	return strings.ReplaceAll(shown, "\r", "") + text
}

// answer waits for a question, types a line and returns the question.
func (s *seat) answer(line string) string {
	s.t.Helper()
	question := s.see("[n]: ")
	s.press(line + "\n")
	return question
}

func (s *seat) wantExit(code int) {
	s.t.Helper()
	if got := s.wait(); got != code {
		s.t.Fatalf("exit code %d, want %d", got, code)
	}
}

// watch starts "seatbelt approve" and waits until proxies can count on it.
func (w *world) watch() *seat {
	w.t.Helper()
	s := w.sit("approve")
	s.see("Press Ctrl-C to stop.")
	return s
}

func TestApproveAnswersTheCallsOfAllProxies(t *testing.T) {
	t.Parallel()
	w := newWorld(t).policy(askAboutWrites)
	person := w.watch()
	client, server := w.wrap()
	call := toolCall(1, "write_file", `{"content":"hi","mode":420}`)
	client.send(call)
	const question = `

Allow write_file on toy?

    content: hi
    mode: 420

Rule: writes
Reason: Writes need a look.

A lasting answer covers only write_file on toy under this rule, in calls that name no path or URL.

  n  Deny
  y  Allow once
  c  Allow until this connection ends
  a  Always allow

Answer [n]: `
	if got := person.answer("maybe"); got != question {
		t.Fatalf("got:\n%s\nwant:\n%s", got, question)
	}
	gotNothing(client.peer, server)
	person.answer(" Y ")
	wantRun(client, server, 1, call)
	client.send(call)
	person.answer("")
	wantRefusal(client, server, "denied this call")

	// This client cancels its form at once, as one with no user does.
	client, server = offerForms(w.wrap())
	client.send(call)
	client.answer("elicitation/create", `{"action":"cancel"}`)
	person.answer("c")
	wantRun(client, server, 1, call)
	client.send(call)
	wantRun(client, server, 1, call)
	w.wantAnswers("ask-allow once approve", "ask-deny deny approve", "ask-allow connection approve", "ask-allow connection standing")

	// When the person leaves, what waited for them alone is denied at once.
	client.send(toolCall(2, "move_file", "{}"))
	client.answer("elicitation/create", `{"action":"cancel"}`)
	person.see("[n]: ")
	person.press("\x03")
	person.wantExit(0)
	wantRefusal(client, server, "seatbelt approve ")
}

func TestApproveWithdrawsTheClientsForm(t *testing.T) {
	t.Parallel()
	w := newWorld(t).policy(askAboutWrites)
	client, server := offerForms(w.wrap())
	client.send(toolCall(1, "write_file", w.notes("a")))
	form := nextForm(client)
	w.watch().answer("n")
	wantText(t, client.next(), "notifications/cancelled", string(form.Get("id").Raw()))
	client.send(fillIn(form, choose("once")))
	wantRefusal(client, server, "denied this call")
}

func TestApproveIgnoresTypeAhead(t *testing.T) {
	t.Parallel()
	w := newWorld(t).policy(askAboutWrites)
	person := w.watch()
	client, server := w.wrap()
	call := func(id int) string { return toolCall(id, "write_file", "{}") }

	person.press("y\ny\ny") // whole lines, and half of one
	client.send(call(1))
	person.answer("")
	wantRefusal(client, server, "denied this call")

	client.send(call(2))
	client.send(call(3))
	person.answer("n\ny") // one line too many
	wantRefusal(client, server, "denied this call")
	person.answer("")
	wantRefusal(client, server, "denied this call")

	client.send(call(4))
	person.see("[n]: ")
	person.press("y") // meant for a call that then goes away
	client.send(call(5))
	client.send(cancellation(4))
	person.see("This question is closed.")
	person.answer("")
	wantRefusal(client, server, "denied this call")
}

func TestApproveAfterTheTimeOut(t *testing.T) {
	t.Parallel()
	w := newWorld(t).policy(strings.Replace(askAboutWrites, "300000", "1000", 1))
	restart := w.sameServer()
	client, server := restart()
	watcher := w.watch()
	long := strings.Repeat("x", 1000)
	call := toolCall(1, "write_file", `{"content":"`+long+`;middle;`+long+`"}`)
	client.send(call)
	id := callID(t, wantRefusal(client, server, "did not answer within 1s"))
	watcher.press("\x03")
	watcher.wantExit(0)

	person := w.sit("approve", strings.ToUpper(id))
	if question := person.answer("y"); !strings.Contains(question, ";middle;") || strings.Contains(question, "connection ends") {
		t.Fatalf("got:\n%s", question)
	}
	person.see("Allowed once, within ten minutes. Tell the agent to repeat the call.")
	person.wantExit(0)
	used := w.sit("approve", id)
	used.see("no call has the id")
	used.wantExit(2)

	w.policy(askAboutWrites)
	client, server = restart()
	wantAsked := func(call string) string {
		t.Helper()
		client.send(call)
		return callID(t, wantRefusal(client, server))
	}
	other := wantAsked(strings.Replace(call, "middle", "muddle", 1))
	client.send(call)
	wantRun(client, server, 1, call)
	again := wantAsked(call)

	person = w.sit("approve", other)
	person.answer("n")
	person.wantExit(1)
	person = w.sit("approve", again)
	person.answer("a")
	person.wantExit(0)
	client.send(call)
	wantRun(client, server, 1, call)
	w.wantAnswers("ask-deny timeout", "ask-deny nobody", "ask-allow once approve", "ask-deny nobody", "ask-allow always standing")
}

func TestApproveDropsTheCallsOfAKilledProxy(t *testing.T) {
	t.Parallel()
	w := newWorld(t).policy(askAboutWrites)
	person := w.watch()
	client, _ := w.wrap()
	client.send(toolCall(1, "write_file", "{}"))
	person.see("[n]: ")
	must(t, client.cmd.Process.Kill())
	person.see("This question is closed.")
	if listed, _ := w.run(0, "approve", "--list"); listed != "No standing approvals.\n" {
		t.Fatalf("listed:\n%s", listed)
	}
	person.press("\x04")
	person.wantExit(0)
}

func TestAskOnTheProxysOwnTerminal(t *testing.T) {
	t.Parallel()
	w := newWorld(t).policy(askAboutWrites)
	toy := newPuppet(t)
	person := w.sit(append([]string{"wrap", "--"}, toy.command...)...)
	server := toy.accept()
	call, read := toolCall(1, "write_file", "{}"), toolCall(2, "read_file", "{}")

	person.press(call + "\n")
	person.see("[n]: ")
	person.press(read + "\n") // messages still flow
	server.expect(read)
	person.press("y\n")
	server.expect(call)

	person.press(toolCall(3, "write_file", "{}") + "\ny\n")
	person.answer("n")
	person.see("denied this call")
	const marker = `{"jsonrpc":"2.0","method":"test/marker"}`
	person.press(marker + "\n")
	server.expect(marker)
	w.wantAnswers("ask-allow once terminal", "ask-deny deny terminal")
}
