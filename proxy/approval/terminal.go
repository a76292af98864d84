package approval

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"sync"
	"time"

	"golang.org/x/term"
)

const (
	// settleTime lets input that is already on its way arrive, and be dropped, before a question shows.
	settleTime = 200 * time.Millisecond
	// withdrawnTime does the same for a person who was about to answer a question that went away.
	withdrawnTime = 1500 * time.Millisecond
)

var errBackground = errors.New("seatbelt is not in the terminal's foreground")

// A Terminal asks one question at a time. Nothing typed before a question is shown can answer it.
type Terminal struct {
	in, out *os.File
	// Emphasize, if set, styles a question's title.
	Emphasize func(string) string

	turn   chan struct{} // holds a token while a question is open
	settle time.Duration // guarded by turn
	start  sync.Once
	ended  chan struct{} // closed at the end of input

	mu       sync.Mutex
	typed    chan string    // non-nil while a question is shown
	protocol *io.PipeWriter // nil if nothing else reads the terminal
}

// NewTerminal returns nil unless in and out are both a terminal.
func NewTerminal(in, out *os.File) *Terminal {
	if in == nil || out == nil || !term.IsTerminal(int(in.Fd())) || !term.IsTerminal(int(out.Fd())) {
		return nil
	}
	return &Terminal{in: in, out: out, turn: make(chan struct{}, 1), settle: settleTime, ended: make(chan struct{})}
}

// share returns the lines that are not answers.
func (t *Terminal) share() io.Reader {
	r, w := io.Pipe()
	t.mu.Lock()
	t.protocol = w
	t.mu.Unlock()
	t.listen()
	return r
}

// listen starts the terminal's only reader. A read cannot be called off, so it runs until input ends.
func (t *Terminal) listen() {
	t.start.Do(func() {
		go func() {
			defer close(t.ended)
			for lines := bufio.NewReader(t.in); t.route(lines.ReadString('\n')); {
			}
		}()
	})
}

// route passes on a line, and reports whether there may be more. A message
// stays the protocol's while a question is open: it may be the cancellation.
func (t *Terminal) route(line string, err error) bool {
	t.mu.Lock()
	typed, protocol := t.typed, t.protocol
	t.mu.Unlock()
	if typed != nil && !strings.HasPrefix(strings.TrimSpace(line), "{") {
		if err == nil {
			select {
			case typed <- line:
			default: // typed ahead of the last line's reply
			}
		}
	} else if protocol != nil {
		_, _ = io.WriteString(protocol, line) // fails only when nobody reads any more
	}
	if err != nil && protocol != nil {
		_ = protocol.Close()
	}
	return err == nil
}

func (t *Terminal) expect(typed chan string) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.typed = typed
}

func (t *Terminal) say(line string) { fmt.Fprintln(t.out, line) }

// ask shows a question and waits for an answer. It returns io.EOF at the end of input.
func (t *Terminal) ask(ctx context.Context, s sheet, id string) (answer, error) {
	select {
	case t.turn <- struct{}{}:
		defer func() { <-t.turn }()
	case <-ctx.Done():
		return "", ctx.Err()
	}
	if !inForeground(t.in) {
		return "", errBackground // reading would stop the whole process
	}
	t.listen()
	select {
	case <-time.After(t.settle):
	case <-t.ended:
		return "", io.EOF
	case <-ctx.Done():
		return "", ctx.Err()
	}
	t.settle = settleTime
	if err := discardInput(t.in); err != nil {
		return "", err
	}
	typed := make(chan string, 1)
	t.expect(typed)
	defer t.expect(nil)
	t.show(s.text(id), s.Offers)
	for {
		select {
		case line := <-typed:
			if a := s.offered(string(typedAnswer(line))); a != "" {
				return a, nil
			}
			fmt.Fprint(t.out, "Type one of the letters above [n]: ")
		case <-t.ended:
			t.say("")
			return "", io.EOF
		case <-ctx.Done():
			t.say("\nThis question is closed.")
			t.settle = withdrawnTime
			return "", ctx.Err()
		}
	}
}

func (t *Terminal) show(text string, offers []answer) {
	const narrowest = 40
	if width, _, _ := term.GetSize(int(t.out.Fd())); width >= narrowest {
		text = fold(text, width)
	}
	title, rest, _ := strings.Cut(text, "\n\n")
	if t.Emphasize != nil {
		title = t.Emphasize(title)
	}
	var menu strings.Builder
	letters := map[answer]string{deny: "n", once: "y", connection: "c", always: "a"}
	for _, a := range offers {
		fmt.Fprintf(&menu, "  %s  %s\n", letters[a], a.label())
	}
	fmt.Fprintf(t.out, "\n%s\n\n%s\n\n%s\nAnswer [n]: ", title, rest, &menu)
}

func typedAnswer(line string) answer {
	switch strings.ToLower(strings.TrimSpace(line)) {
	case "", "n", "no", "d", "deny":
		return deny
	case "y", "yes", "o", "once":
		return once
	case "c", "connection":
		return connection
	case "a", "always":
		return always
	default:
		return ""
	}
}
