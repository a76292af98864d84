package clients

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/seatbelt/seatbelt/schema"
)

// ReadServers returns the [File.Servers] of the config at a path.
func ReadServers(env schema.Env, path string) (servers []schema.Server, skipped []string, err error) {
	file := FileAt(env, path)
	text, err := os.ReadFile(file.Path)
	if err != nil {
		return nil, nil, err
	}
	return file.Servers(env, text)
}

// Servers returns the servers that a client would start from a config's text in
// the current project, with their variables expanded. Each of skipped is
// "name: reason" for an entry that is left out, such as one that runs seatbelt.
func (f File) Servers(env schema.Env, text []byte) (servers []schema.Server, skipped []string, err error) {
	f.Client.Key, f.Client.Desktop, f.Client.Typed = "", false, false // take what the file holds
	config, err := f.Parse(text)
	if err != nil {
		return nil, nil, err
	}
	for _, table := range config.Tables {
		if table.Scope != "" && filepath.Clean(table.Scope) != env.Project() {
			continue
		}
		for _, e := range f.Client.Entries(table.Value) {
			if table.Scope != "" {
				servers = slices.DeleteFunc(servers, func(s schema.Server) bool { return s.Name == e.Name })
			}
			server, err := f.server(env, e)
			if err != nil {
				skipped = append(skipped, e.Name+": "+err.Error())
				continue
			}
			start, _ := e.Value.Span()
			server.Pos = config.pos(start)
			servers = append(servers, server)
		}
	}
	return servers, skipped, nil
}

func (f File) server(env schema.Env, e Entry) (server schema.Server, err error) {
	switch {
	case e.Fault != nil:
		return server, e.Fault
	case e.Wrapper() != nil:
		return server, errors.New("it runs seatbelt itself")
	case e.Value.Get("disabled").True():
		return server, errors.New("it is disabled")
	}
	for _, key := range []string{"envFile", "headersHelper"} {
		if e.Value.Get(key).Exists() {
			return server, fmt.Errorf("only the client can act on its %q", key)
		}
	}
	expand := func(text string) string {
		text, unknown := f.Expand(env, text)
		err = cmp.Or(err, unknown)
		return text
	}
	server = schema.Server{Name: e.Name, URL: expand(e.URL), Env: e.Env, Headers: e.Headers, Private: credentialVariables(env, e)}
	if len(e.Words) > 0 {
		server.Command = expand(e.Words[0])
		for _, arg := range e.Words[1:] {
			server.Args = append(server.Args, expand(arg))
		}
	}
	for _, values := range []map[string]string{server.Env, server.Headers} {
		for name, value := range values {
			values[name] = expand(value)
		}
	}
	if cwd := e.Value.Get("cwd").Text(); cwd != "" {
		server.Cwd = env.Abs(expand(cwd))
	}
	return server, err
}

// credentialVariables returns the environment variables that a remote entry's URL and headers name.
func credentialVariables(env schema.Env, e Entry) (names []string) {
	for _, text := range append(slices.Collect(maps.Values(e.Headers)), e.URL) {
		for _, reference := range strings.Split(text, "${")[1:] {
			name, _, _ := strings.Cut(strings.TrimPrefix(reference, "env:"), "}")
			name, _, _ = strings.Cut(name, ":-")
			if _, set := env.Lookup(name); set && name != "HOME" && name != "USER" {
				names = append(names, name)
			}
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// A dialect is the set of variable forms that a client expands.
type dialect uint8

const (
	shellVariables  dialect = 1 << iota // ${NAME} and ${NAME:-default}
	editorVariables                     // ${env:NAME}, ${workspaceFolder} and the like
)

// Expand replaces the variables in text as the file's client would. It fails
// on one that has no value here.
func (f File) Expand(env schema.Env, text string) (string, error) {
	var out strings.Builder
	for {
		before, rest, _ := strings.Cut(text, "${")
		name, after, closed := strings.Cut(rest, "}")
		if !closed {
			return out.String() + text, nil
		}
		value, known := f.variable(env, name)
		if !known {
			return "", fmt.Errorf("${%s} has no value here", name)
		}
		out.WriteString(before + value)
		text = after
	}
}

func (f File) variable(env schema.Env, name string) (value string, known bool) {
	if f.Client.variables&editorVariables != 0 {
		project := cmp.Or(f.Project, env.Project())
		switch kind, key, _ := strings.Cut(name, ":"); kind {
		case "env":
			return env.Lookup(key)
		case "input", "config", "command":
			return "", false
		case "userHome":
			return env.UserHome, true
		case "workspaceFolder":
			return project, project != ""
		case "workspaceFolderBasename":
			return filepath.Base(project), project != ""
		case "/", "pathSeparator":
			return string(filepath.Separator), true
		}
	}
	if f.Client.variables&shellVariables == 0 {
		return "${" + name + "}", true
	}
	name, fallback, optional := strings.Cut(name, ":-")
	if value, known = env.Lookup(name); !known && optional {
		return fallback, true
	}
	return value, known
}
