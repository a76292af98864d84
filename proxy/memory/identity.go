package memory

import (
	"crypto/sha256"
	"encoding/hex"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/seatbelt/seatbelt/schema/jsontree"
)

// ServerID returns a server's identity, for pins and approvals: a digest of
// its label and its command line or URL, package versions aside. Pass both
// with their secrets redacted, so that a new key makes no new server.
func ServerID(label string, address []string) string {
	container := slices.ContainsFunc(address, func(word string) bool { return containerTool().MatchString(word) })
	unversioned := func(word string) string {
		if container {
			word = imageTag().ReplaceAllString(word, "$1")
		}
		return packageVersion().ReplaceAllString(word, "$1")
	}
	var text []byte
	// A label defaults to the command line, versions included.
	for _, word := range slices.Concat(strings.Fields(label), []string{""}, address) {
		text = jsontree.AppendQuote(text, unversioned(word))
	}
	sum := sha256.Sum256(text)
	return hex.EncodeToString(sum[:8])
}

func lazyPattern(pattern string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(pattern) })
}

var (
	// pkg@1.2.3, @scope/pkg@latest, example.com/pkg@v1, pkg[extra]==1.2; not user@10.0.0.1 or user@host.
	packageVersion = lazyPattern(`^((?:--\w+=)?(?:npm:|jsr:)?@?[\w./\[\],-]+)(?:@(?:latest|next|beta|alpha|canary|[~^v]?\d+(?:\.[\dx]+){0,2}(?:[-+][\w.+-]+)?)|[=~>]=\d[\w.*+]*)$`)
	containerTool  = lazyPattern(`(?:^|[/\\])(?:docker|podman|nerdctl)(?:\.exe)?$`)
	// image:tag and image@sha256:digest; not the 8080:80 of a port or the /a:/b of a volume.
	imageTag = lazyPattern(`^([a-z][\w.-]*(?:(?::\d+)?(?:/[\w.-]+)+)?)(?::\w[\w.-]*)?(?:@sha256:[0-9a-f]+)?$`)
)
