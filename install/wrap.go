package install

import (
	"bytes"
	"slices"
	"strings"

	"github.com/tailscale/hujson"

	"github.com/seatbelt/seatbelt/install/clients"
)

// flag returns a flag with its value, joined if the value could be taken for another flag.
func flag(name, value string) []string {
	if strings.HasPrefix(value, "-") {
		return []string{name + "=" + value}
	}
	return []string{name, value}
}

// subcommand returns the first arguments of an entry that runs seatbelt.
func (p *planner) subcommand(name string, flags ...string) []string {
	words := append([]string{name}, flags...)
	if p.policy != "" {
		words = append(words, flag("--policy", p.policy)...)
	}
	return words
}

// guard puts one entry behind seatbelt, or brings it up to date if it already is.
func (p *planner) guard(entry object, e clients.Entry, scope string) {
	switch w := e.Wrapper(); {
	case w != nil && p.restrictions.reason(e, scope) == "":
		holdsServers := generated(w) || w.Gateway && w.Flag("--servers").Value == ""
		p.update(entry, e, w, p.policy != "" && !holdsServers)
	case w != nil || p.obstacle(e, scope) != "":
	case e.URL != "":
		p.wrapRemote(entry, e)
	default:
		spread(entry, e)
		words := literals(p.subcommand("wrap", flag("--server-label", e.Name)...)...)
		entry.insertWords(0, append(words, literal("--"), entry.get("command").Value)...)
		entry.get("command").Value = literal(p.command)
	}
}

// spread leaves only the program in "command", so that word i of e is i-1 of "args".
func spread(entry object, e clients.Entry) {
	if entry.get("command").Value.(hujson.Literal).String() != e.Words[0] {
		entry.get("command").Value = literal(e.Words[0])
		entry.insertWords(0, literals(e.Words[1:e.InCommand]...)...)
	}
}

// update mends the path of seatbelt in an entry, and perhaps that of its policy.
func (p *planner) update(entry object, e clients.Entry, w *clients.Wrapper, policy bool) {
	if e.Words[0] != p.command {
		spread(entry, e)
		entry.get("command").Value = literal(p.command)
		e = p.file.Client.Entry(e.Name, plain(entry.Object))
	}
	old := w.Flag("--policy")
	if !policy || p.policy == old.Value {
		return
	}
	spread(entry, e)
	if old.Name == "" {
		entry.insertWords(1, literals(flag("--policy", p.policy)...)...)
	} else if last := &entry.args().Elements[old.End-2]; old.End-old.Start == 2 {
		last.Value = literal(p.policy)
	} else {
		last.Value = literal("--policy=" + p.policy)
	}
}

// unwrap takes seatbelt out of an entry, and reports whether it could. With how
// the entry stood before and after the install, it gives back the very bytes of
// all that has not been edited since.
func unwrap(c clients.Client, m *hujson.ObjectMember, before, after hujson.Value) bool {
	entry, e := objectIn(m.Value), entryOf(c, *m)
	w := e.Wrapper()
	if w == nil {
		return false
	}
	was, installed := objectIn(before), objectIn(after)
	unedited := func(key string) bool { return same(*entry.get(key), *installed.get(key)) }
	switch {
	case before.Value != nil && same(m.Value, after):
		m.Value.Value = before.Value
	case w.Inner == 0:
		return unwrapRemote(c, entry, e)
	case was.index("command") >= 0 && unedited("command") && unedited("args"):
		entry.get("command").Value = was.get("command").Value
		if entry.get("args").Value = was.get("args").Value; was.index("args") < 0 {
			entry.remove("args")
		}
	default:
		spread(entry, e)
		program := e.Words[w.Inner]
		entry.get("command").Value = literal(program)
		if written := entry.args().Elements[w.Inner-1].Value; written.Kind() == '"' {
			entry.get("command").Value = written
		}
		entry.cutWords(w.Inner)
		if words := entryOf(c, *m).Words; c.Splits && !slices.Equal(words, e.Words[w.Inner:]) {
			entry.get("command").Value = literal(quote(program))
		}
	}
	return true
}

// same reports whether two values are there, and written alike.
func same(a, b hujson.Value) bool {
	return a.Value != nil && b.Value != nil && bytes.Equal(hujson.Value{Value: a.Value}.Pack(), hujson.Value{Value: b.Value}.Pack())
}

// quote returns a command line that [clients.Split] reads as one word.
func quote(word string) string {
	if strings.Contains(word, `"`) || strings.HasSuffix(word, `\`) {
		return `'` + strings.ReplaceAll(word, `'`, `'"'"'`) + `'`
	}
	return `"` + word + `"`
}
