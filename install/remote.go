package install

import (
	"cmp"
	"maps"
	"net/url"
	"slices"
	"strings"

	"github.com/tailscale/hujson"

	"github.com/seatbelt/seatbelt/install/clients"
	"github.com/seatbelt/seatbelt/redact/weburl"
)

// A wrapped remote entry keeps its secrets in "env", where the client still
// expands their variables and no other process can list them.
const (
	urlVariable    = "SEATBELT_URL"
	headerVariable = "SEATBELT_HEADER_"
	typeVariable   = "SEATBELT_REMOTE_TYPE" // read only by uninstall, which must work without its record
)

// loginCommand returns how to sign in to a remote server, and what the user must add to it.
func loginCommand(e clients.Entry) string {
	var missing []string
	shown := publicURL(e.URL)
	if shown != e.URL {
		shown, missing = "URL", append(missing, "its whole URL")
	}
	if e.Value.Get("oauth").Get("clientId").Exists() || e.Value.Get("auth").Get("CLIENT_ID").Exists() {
		shown, missing = shown+" --client-id ID", append(missing, "its client id")
	}
	if missing != nil {
		shown += " (with " + strings.Join(missing, " and ") + ")"
	}
	return "seatbelt login " + shown
}

// publicURL returns a URL with every part that could hold a secret left out.
// What is left is also safe to paste into a shell.
func publicURL(text string) string {
	u, err := url.Parse(text)
	if err != nil || strings.Contains(text, "${") || !plainHost(u.Hostname()) {
		return hidden
	}
	shown, whole := weburl.Show(u)
	if start, cut := strings.CutSuffix(shown, "/..."); cut {
		return start + "/" + hidden
	}
	if !whole || strings.ContainsAny(text, "?#") {
		return shown + "?" + hidden
	}
	return text
}

// plainHost reports whether a host has only the usual characters, and no part as long as a key.
func plainHost(host string) bool {
	return host != "" && !slices.ContainsFunc(strings.Split(strings.ToLower(host), "."), func(part string) bool {
		return len(part) >= 32 || strings.Trim(part, "abcdefghijklmnopqrstuvwxyz0123456789-_:") != ""
	})
}

func (p *planner) wrapRemote(entry object, e clients.Entry) {
	words := p.subcommand("wrap", flag("--server-label", e.Name)...)
	env := objectIn(*entry.get("headers"))
	extra := objectIn(*entry.get("env")).Members
	add := func(name string, value hujson.ValueTrimmed) {
		extra = append(extra, hujson.ObjectMember{Name: hujson.Value{Value: literal(name)}, Value: hujson.Value{BeforeExtra: hujson.Extra(" "), Value: value}})
	}
	if publicURL(e.URL) == e.URL {
		words = append(words, "--url", e.URL)
	} else {
		words = append(words, "--url-env", urlVariable)
		add(urlVariable, entry.get("url").Value)
	}
	headers := map[string]string{} // by variable
	for i, m := range env.Members {
		header := nameOf(m)
		variable := headerVariable + strings.Map(variableRune, strings.ToUpper(header))
		for headers[variable] != "" && headers[variable] != header {
			variable += "_"
		}
		if headers[variable] == "" {
			words = append(words, flag("--header-env", header+"="+variable)...)
		}
		headers[variable], env.Members[i].Name.Value = header, literal(variable)
	}
	if e.Type != "" {
		if e.Type != "http" {
			add(typeVariable, entry.get("type").Value)
		}
		entry.get("type").Value = literal("stdio")
	}
	entry.rename("url", "command")
	entry.get("command").Value = literal(p.command)
	entry.insertWords(0, literals(words...)...)
	entry.remove("env")
	if entry.index("headers") >= 0 {
		entry.rename("headers", "env")
	}
	for _, m := range extra {
		if n := len(env.Members); n > 0 && m.Name.BeforeExtra == nil {
			m.Name.BeforeExtra = separator(env.Members[n-1].Name.BeforeExtra, hujson.Extra(" "))
		}
		env.splice(len(env.Members), len(env.Members), m)
	}
	if len(env.Members) > 0 {
		entry.set("env", env.Object, "args")
	}
}

func variableRune(r rune) rune {
	if 'A' <= r && r <= 'Z' || '0' <= r && r <= '9' {
		return r
	}
	return '_'
}

// behind returns the server that an entry stands for, and for a remote one its
// headers' names by variable. It returns false if the entry runs seatbelt in a
// way that has no plain equivalent.
func behind(c clients.Client, e clients.Entry) (server clients.Entry, headers map[string]string, ok bool) {
	w := e.Wrapper()
	if w == nil {
		return e, nil, true
	}
	if w.Inner > 0 {
		e.Words = e.Words[w.Inner:]
		return e, nil, true
	}
	env := maps.Clone(e.Env)
	urlVariable := w.Flag("--url-env").Value
	e.Words, e.URL, e.Type = nil, cmp.Or(w.Flag("--url").Value, env[urlVariable]), cmp.Or(env[typeVariable], "http")
	ok = e.URL != "" && !w.Gateway && !c.Desktop && w.Flag("--header").Name == ""
	e.Headers, headers = map[string]string{}, map[string]string{}
	for _, f := range w.Flags {
		if header, variable, _ := strings.Cut(f.Value, "="); f.Name == "--header-env" {
			value, set := env[variable]
			e.Headers[header], headers[variable], ok = value, header, ok && set
			delete(env, variable)
		}
	}
	delete(env, urlVariable)
	delete(env, typeVariable)
	e.Env = env
	return e, headers, ok
}

func unwrapRemote(c clients.Client, entry object, e clients.Entry) bool {
	server, names, ok := behind(c, e)
	if !ok {
		return false
	}
	entry.remove("args")
	entry.rename("command", "url")
	entry.get("url").Value = literal(server.URL)
	if c.Typed || e.Type != "" {
		entry.set("type", literal(server.Type), "url")
	}
	env := objectIn(*entry.get("env"))
	headers := objectIn(hujson.Value{Value: env.Object}.Clone())
	for i, m := range slices.Backward(headers.Members) {
		if _, kept := server.Env[nameOf(m)]; !kept {
			env.splice(i, i+1)
		}
		if header, ok := names[nameOf(m)]; ok {
			headers.Members[i].Name.Value = literal(header)
		} else {
			headers.splice(i, i+1)
		}
	}
	if len(headers.Members) > 0 {
		entry.set("headers", headers.Object, "env")
	}
	if len(env.Members) == 0 {
		entry.remove("env")
	}
	return true
}
