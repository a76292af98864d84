package clients

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"runtime"
	"slices"
	"strings"
	"unicode"

	"github.com/seatbelt/seatbelt/schema/jsontree"
)

// An Entry is one server in a [Table], with its variables as they are written.
type Entry struct {
	Name     string
	Value    jsontree.Value
	Index    int  // among the table's members
	Repeated bool // an earlier member, which the client ignores, has the same name

	// Words is the command line, or nil for a remote server. The first
	// InCommand of them come from "command", and the rest from "args".
	Words     []string
	InCommand int
	Type, URL string
	Env       map[string]string
	Headers   map[string]string

	Fault error // why this is no server that the client could start, or nil
}

// Entries reads the servers that count in an object of servers.
func (c Client) Entries(table jsontree.Value) (entries []Entry) {
	for _, m := range lastOfEach(table) {
		e := c.Entry(m.key, m.value)
		e.Index, e.Repeated = m.index, m.repeated
		entries = append(entries, e)
	}
	return entries
}

// Entry reads one server.
func (c Client) Entry(name string, v jsontree.Value) Entry {
	e := Entry{Name: name, Value: v, Type: decoded(v.Get("type")), Env: texts(v.Get("env")), Headers: texts(v.Get("headers"))}
	command, url := decoded(v.Get("command")), decoded(v.Get("url"))
	hasCommand := strings.TrimSpace(command) != ""
	switch {
	case hasCommand && url != "" && e.Type == "":
		e.Fault = errors.New(`it has both a "command" and a "url"`)
	case url != "" && e.Type != "stdio":
		e.URL = url
		e.Fault = cmp.Or(c.remoteFault(e.Type), wantKind(v, "headers", jsontree.Object), wantKind(v, "env", jsontree.Object))
	case hasCommand && (e.Type == "" || e.Type == "stdio"):
		e.Fault = cmp.Or(wantKind(v, "args", jsontree.Array), c.readCommand(&e, command))
	case hasCommand:
		e.Fault = fmt.Errorf(`its "type" is %q, but it has a "command"`, e.Type)
	default:
		e.Fault = errors.New(`it has no "command" or "url"`)
	}
	return e
}

func (c Client) remoteFault(kind string) error {
	switch {
	case c.Desktop:
		return fmt.Errorf(`%s does not read a "url" from this file`, c.Name)
	case c.Typed && kind == "":
		return fmt.Errorf(`it has a "url" but no "type", so %s does not start it`, c.Name)
	case !slices.Contains([]string{"", "http", "sse", "streamable-http", "streamableHttp"}, kind):
		return fmt.Errorf("seatbelt does not speak the %q transport", kind)
	}
	return nil
}

func wantKind(entry jsontree.Value, key string, want jsontree.Kind) error {
	if kind := entry.Get(key).Kind(); kind != want && kind != jsontree.Missing && kind != jsontree.Null {
		return fmt.Errorf("its %q is not an %s", key, want)
	}
	return nil
}

func (c Client) readCommand(e *Entry, command string) (err error) {
	args := e.Value.Get("args")
	e.Words = []string{command}
	if c.Splits && isCommandLine(command, !args.Empty()) {
		if e.Words, err = Split(command); err != nil {
			return err
		}
	}
	e.InCommand = len(e.Words)
	for arg := range args.Items() {
		e.Words = append(e.Words, text(arg))
	}
	return nil
}

// isCommandLine tells several words from the path of a program that has a space in it.
func isCommandLine(command string, hasArgs bool) bool {
	first, _, several := strings.Cut(command, " ")
	if !several || hasArgs && strings.ContainsAny(first, `/\$`) {
		return false
	}
	_, err := os.Stat(command)
	return err != nil
}

// Split breaks a command line into words as a shell would, but expands nothing.
// A backslash escapes only a space or a quote, so that Windows paths stay whole.
func Split(line string) (words []string, err error) {
	var word []rune
	var quote rune
	inWord, runes := false, []rune(line)
	for i := 0; i < len(runes); i++ {
		r := runes[i]
		escapable := map[rune]string{0: ` "'`, '"': `"`}[quote]
		switch {
		case r == '\\' && runtime.GOOS != "windows" && i+1 < len(runes) && strings.ContainsRune(escapable, runes[i+1]):
			i++
			word, inWord = append(word, runes[i]), true
		case quote != 0 && r == quote:
			quote = 0
		case quote == 0 && (r == '"' || r == '\''):
			quote, inWord = r, true
		case quote != 0 || !unicode.IsSpace(r):
			word, inWord = append(word, r), true
		case inWord:
			words, word, inWord = append(words, string(word)), nil, false
		}
	}
	if inWord {
		words = append(words, string(word))
	}
	if quote != 0 || len(words) == 0 || words[0] == "" {
		return nil, errors.New(`its "command" has a quote that is empty or never closed`)
	}
	return words, nil
}

// text reads a value as JavaScript would pass it to a process: 8080 as "8080".
func text(v jsontree.Value) string {
	if v.Kind() == jsontree.String {
		return decoded(v)
	}
	return string(v.Raw())
}

// decoded reads a string as the clients and hujson do: a byte that is not
// UTF-8, as in a file saved in Latin-1, is U+FFFD.
func decoded(v jsontree.Value) string { return string([]rune(v.Text())) }

func texts(object jsontree.Value) map[string]string {
	if object.Empty() {
		return nil
	}
	values := map[string]string{}
	for key, value := range object.Members() {
		values[decoded(key)] = text(value)
	}
	return values
}
