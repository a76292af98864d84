package install

import (
	"cmp"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"

	"github.com/seatbelt/seatbelt/install/clients"
	"github.com/seatbelt/seatbelt/schema"
	"github.com/seatbelt/seatbelt/schema/jsontree"
)

// restrictions are the lists in a client's settings that allow or deny servers.
// Those that go by command or URL would judge a wrapped entry differently.
type restrictions struct {
	env   schema.Env
	file  clients.File
	lists map[string][]restriction // by scope
}

// A restriction is one item of such a list.
type restriction struct {
	settings, list string
	command        []string
	url            string
}

const allowList, denyList = "allowedMcpServers", "deniedMcpServers"

func readRestrictions(env schema.Env, config *clients.Config) *restrictions {
	r := &restrictions{env, config.File, map[string][]restriction{}}
	everywhere := readLists(config.Client.Settings(env))
	in := func(project string) []restriction {
		return slices.Concat(everywhere, readLists(config.Client.ProjectSettings(project)))
	}
	r.lists[""] = in(cmp.Or(config.Project, env.Project()))
	for _, t := range config.Tables {
		if t.Scope != "" && !t.Value.Empty() {
			r.lists[t.Scope] = in(t.Scope)
		}
	}
	return r
}

// readLists passes over a file that is missing or broken, as the client does.
func readLists(paths []string) (items []restriction) {
	for _, path := range paths {
		text, _ := os.ReadFile(path)
		settings, err := clients.File{Path: path}.Parse(text)
		if err != nil {
			continue
		}
		for _, list := range []string{denyList, allowList} {
			for item := range settings.Root.Get(list).Items() {
				items = append(items, restriction{path, list, words(item.Get("serverCommand")), item.Get("serverUrl").Text()})
			}
		}
	}
	return items
}

func words(list jsontree.Value) (words []string) {
	for word := range list.Items() {
		words = append(words, word.Text())
	}
	return words
}

// none reports whether the main table's servers are free of any list, even one of names.
func (r *restrictions) none() bool { return len(r.lists[""]) == 0 }

// reason says why an entry must stay as it is, or returns "".
func (r *restrictions) reason(e clients.Entry, scope string) string {
	for _, item := range r.lists[scope] {
		switch {
		case item.list == denyList && r.names(item, e):
			return fmt.Sprintf("%s in %s denies it, and wrapping would set it free", item.list, item.settings)
		case item.list == allowList && (item.command != nil || item.url != "" && e.URL != ""):
			return fmt.Sprintf("%s in %s goes by command or URL, and wrapping would change its verdict", item.list, item.settings)
		}
	}
	return ""
}

// names errs towards a match: the cost of one too many is a server that is reported as unguarded.
func (r *restrictions) names(item restriction, e clients.Entry) bool {
	expand := func(text string) string { return expandOrKeep(r.env, r.file, text) }
	if item.url != "" && e.URL != "" {
		pattern := "(?i)^" + strings.ReplaceAll(regexp.QuoteMeta(expand(item.url)), `\*`, ".*")
		matched, _ := regexp.MatchString(pattern, expand(e.URL))
		return matched || strings.Contains(expand(e.URL), "${")
	}
	return item.command != nil && slices.EqualFunc(item.command, e.Words, func(a, b string) bool { return expand(a) == expand(b) })
}

// expandOrKeep expands a client's variables in text, unless one has no value here.
func expandOrKeep(env schema.Env, file clients.File, text string) string {
	if expanded, err := file.Expand(env, text); err == nil {
		return expanded
	}
	return text
}
