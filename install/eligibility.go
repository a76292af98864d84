package install

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/seatbelt/seatbelt/install/clients"
	"github.com/seatbelt/seatbelt/redact/weburl"
	"github.com/seatbelt/seatbelt/schema"
)

// eligibility decides which entries of a config can go behind seatbelt. Install and status share it.
type eligibility struct {
	restrictions *restrictions
	remote       bool   // also those that may need a login
	advice       string // the command that installs into the config
}

func newEligibility(env schema.Env, config *clients.Config, remote bool) eligibility {
	return eligibility{readRestrictions(env, config), remote, installCommand(env, config.File)}
}

// obstacle says why an entry cannot be put behind seatbelt, or returns "".
func (g eligibility) obstacle(e clients.Entry, scope string) string {
	if e.Fault != nil {
		return e.Fault.Error()
	}
	if e.Value.Get("sandboxEnabled").True() {
		return `it has "sandboxEnabled", and inside the client's sandbox seatbelt could not write its log`
	}
	if reason := g.restrictions.reason(e, scope); reason != "" || e.URL == "" {
		return reason
	}
	return g.remoteObstacle(e)
}

func (g eligibility) remoteObstacle(e clients.Entry) string {
	if _, err := weburl.Parse(e.URL); err != nil && !strings.Contains(e.URL, "${") {
		return `its "url" is not an http or https address`
	}
	seen := map[string]bool{}
	for key := range e.Value.Members() {
		switch name := key.Text(); {
		case seen[name]:
			return fmt.Sprintf("it has %q twice", name)
		case name == "command" || name == "args":
			return fmt.Sprintf(`it has both a "url" and %q`, name)
		case name == "headersHelper":
			return `only the client can run its "headersHelper"`
		}
		seen[key.Text()] = true
	}
	for name := range e.Headers {
		if !weburl.IsHeaderName(name) {
			return "the name of one of its headers is not valid"
		}
	}
	if !g.remote && needsLogin(e) {
		return fmt.Sprintf(`remote, with no credential in its headers; "%s --remote" wraps it`, g.advice)
	}
	return ""
}

// needsLogin reports whether a remote entry may rely on the client to sign in.
func needsLogin(e clients.Entry) bool {
	credential := func(header string) bool {
		return slices.ContainsFunc([]string{"auth", "key", "token", "secret", "cookie", "password"}, func(word string) bool {
			return strings.Contains(strings.ToLower(header), word)
		})
	}
	return e.Value.Get("oauth").Exists() || e.Value.Get("auth").Exists() || !slices.ContainsFunc(slices.Collect(maps.Keys(e.Headers)), credential)
}

// installCommand returns the command that installs into a file, for advice.
func installCommand(env schema.Env, file clients.File) string {
	if file.Project != "" {
		return "seatbelt install --project"
	}
	if slices.ContainsFunc(file.Client.Files(env), func(usual clients.File) bool { return usual.Path == file.Path }) {
		return "seatbelt install"
	}
	return "seatbelt install --client-config FILE"
}
