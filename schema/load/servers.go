package load

import (
	"fmt"
	"net/http"
	"slices"
	"strings"

	"golang.org/x/net/http/httpguts"

	"github.com/seatbelt/seatbelt/schema"
)

func (b *builder) servers(list *node, evaluator schema.EvaluatorKind) (servers []schema.Server) {
	lines := map[string]int{}
	for _, n := range list.all() {
		name := n.get("name")
		if line, taken := lines[name.string()]; taken && name != nil {
			b.refuse(name, fmt.Sprintf("the server on line %d has this name too; give each its own", line))
		}
		lines[name.string()] = n.line
		b.refuseBlank(name, "name")

		server := schema.Server{Name: name.string(), Settings: b.settings(n, evaluator), Pos: b.pos(n)}
		switch command, url := n.get("command"), n.get("url"); {
		case command != nil:
			b.refuseOthers(n, "command", "url", "headers")
			b.localServer(n, &server)
		case url != nil:
			b.refuseOthers(n, "url", "args", "env", "cwd")
			b.remoteServer(n, &server)
		case !n.pruned:
			b.refuse(n, `a server needs "command" or "url"`)
		}
		servers = append(servers, server)
	}
	return servers
}

func (b *builder) refuseOthers(server *node, given string, others ...string) {
	for _, other := range others {
		if member := server.get(other); member != nil && (member.text != "" || len(member.children) > 0) {
			b.refuse(member.key, fmt.Sprintf("a server with %s cannot also have %s", given, other))
		}
	}
}

func (b *builder) localServer(n *node, server *schema.Server) {
	server.Command = b.expand(n.get("command"))
	b.refuseBlank(n.get("command"), "command")
	if strings.HasPrefix(server.Command, "~/") {
		server.Command = b.env.Abs(server.Command)
	}
	for _, arg := range n.get("args").all() {
		server.Args = append(server.Args, b.expand(arg))
	}
	server.Cwd = b.path(n.get("cwd"))
	server.Env = b.expandMap(n.get("env"), b.lookup)
	for _, variable := range n.get("env").all() {
		if name := variable.key.text; name == "" || strings.ContainsAny(name, "=\x00") {
			b.refuse(variable.key, `this is not a variable's name; write NAME: value`)
		}
	}
}

func (b *builder) remoteServer(n *node, server *schema.Server) {
	private := func(name string) (value, problem string) {
		if !slices.Contains([]string{"project", "HOME", "USER"}, name) && !slices.Contains(server.Private, name) {
			server.Private = append(server.Private, name)
		}
		return b.lookup(name)
	}
	server.URL = b.expandWith(n.get("url"), private)
	b.webURL(n.get("url"), "url", server.URL)
	server.Headers = b.expandMap(n.get("headers"), private)
	given := map[string]bool{}
	for _, header := range n.get("headers").all() {
		switch name := http.CanonicalHeaderKey(header.key.text); {
		case !httpguts.ValidHeaderFieldName(name):
			b.refuse(header.key, `this is not a header's name; write Name: value`)
		case !httpguts.ValidHeaderFieldValue(header.text):
			b.refuse(header, "a header cannot hold a line break or a control character")
		case given[name]:
			b.refuse(header.key, "this header is already given; letter case makes no difference")
		default:
			given[name] = true
		}
	}
}

func (b *builder) expandMap(n *node, lookup lookup) map[string]string {
	if n == nil {
		return nil
	}
	values := make(map[string]string, len(n.children))
	for _, member := range n.children {
		values[member.key.text] = b.expandWith(member, lookup)
	}
	return values
}
