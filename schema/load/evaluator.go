package load

import (
	"cmp"
	"net/netip"
	"net/url"
	"strings"
	"unicode"

	"github.com/seatbelt/seatbelt/schema"
)

const safeNodeURL = "https://safenode.tech"

func (b *builder) evaluator(root *node, safeNodes bool) schema.Evaluator {
	e := schema.Evaluator{Kind: schema.EvaluatorKind(root.get("evaluator").string())}
	if e.Kind == "" && safeNodes {
		e.Kind = schema.SafeNode
		if root.get("rules") != nil || root.get("default") != nil {
			b.note(root.get("servers").key, `a file with servers and no version sends its calls to SafeNode; add "version: 1", or "evaluator: safenode" if that is meant`)
		}
	}
	if e.Kind == "" {
		b.noteUnused(root, "baseUrl", "apiKey", "apiKeyFile")
		return e
	}
	e.BaseURL = b.baseURL(root, e.Kind)
	e.KeyFile = b.path(root.get("apiKeyFile"))
	e.APIKey = b.apiKey(root, e)
	return e
}

func (b *builder) baseURL(root *node, kind schema.EvaluatorKind) string {
	at, what := root.get("baseUrl"), "baseUrl"
	address := b.expand(at)
	switch {
	case at == nil && kind == schema.OPA:
		b.refuse(root.get("evaluator"), "opa needs baseUrl, the full URL of its decision, such as http://localhost:8181/v1/data/seatbelt/decision")
		return ""
	case at == nil:
		address, what = cmp.Or(b.env.Get("SAFENODE_BASE_URL"), safeNodeURL), "SAFENODE_BASE_URL"
	}
	switch u := b.webURL(at, what, address); {
	case u == nil:
	case u.User != nil:
		b.refuse(at, what+" must not hold a user or password; give the key with apiKeyFile")
	case u.Scheme == "http" && !isLoopback(u.Hostname()):
		b.refuse(at, what+" must use https: plain http is only for localhost, since calls and the key would travel in clear")
	}
	return strings.TrimRight(address, "/")
}

// webURL parses an http or https URL, or reports it and returns nil.
func (b *builder) webURL(at *node, what, address string) *url.URL {
	u, err := url.Parse(address)
	if err == nil && (u.Scheme == "http" || u.Scheme == "https") && u.Hostname() != "" {
		return u
	}
	if at == nil || !at.pruned {
		b.refuse(at, what+" must be a URL that starts with https:// or http://")
	}
	return nil
}

func isLoopback(host string) bool {
	address, err := netip.ParseAddr(host)
	return err == nil && address.IsLoopback() || strings.EqualFold(host, "localhost")
}

// apiKey returns the key, or "". Its absence is no error: a dry run needs none.
func (b *builder) apiKey(root *node, e schema.Evaluator) string {
	at, what, key := (*node)(nil), "SAFENODE_API_KEY", ""
	if e.Kind == schema.SafeNode { // no other evaluator is shown SafeNode's key
		key = b.env.Get(what)
	}
	if key == "" && e.KeyFile != "" {
		at, what = root.get("apiKeyFile"), "apiKeyFile"
		file := b.inputs.read(e.KeyFile, maxKeySize)
		if key = string(decode([]byte(file.text))); strings.TrimSpace(key) == "" {
			b.note(at, "apiKeyFile gives no key: "+cmp.Or(file.failure, "the file is missing or empty"))
		}
	}
	if strings.TrimSpace(key) == "" {
		at, what = root.get("apiKey"), "apiKey"
		var problem string
		if key, problem = substitute(at.string(), b.lookup); problem != "" {
			b.note(at, "apiKey gives no key: "+problem)
		}
	}
	key = strings.TrimSpace(key)
	if strings.ContainsFunc(key, unicode.IsControl) {
		b.refuse(at, what+" must hold the key alone, on one line")
	}
	return key
}
