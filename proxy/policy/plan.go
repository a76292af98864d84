package policy

import (
	"slices"
	"strings"
	"sync"
	"unicode/utf8"

	"github.com/seatbelt/seatbelt/proxy/policy/internal/literals"
	"github.com/seatbelt/seatbelt/schema"
)

const (
	mostPlans   = 1 << 12
	longestName = 1 << 10 // that a plan is kept for
	fanOut      = 8       // how many blocks a run is split into
)

// A subject is a call without its arguments.
type subject struct {
	kind         schema.Kind
	server, name string
}

// A plan holds, for each layer, the rules that name a subject. A URI seldom
// comes twice, so one plan serves all of a server's resources, whatever their match.
type plan [layers][]block

// A block is one rule, or a run of blocks that can be passed over together.
type block struct {
	rule   *Rule
	blocks []block
	// No rule in the run applies if all of the screens fail and the URI holds none of these texts.
	screens []condition
	uris    *literals.Set
}

type planCache struct {
	mu    sync.RWMutex
	plans map[subject]*plan
}

func (p *Policy) plan(s subject) *plan {
	if s.kind == schema.Resource {
		s.name = ""
	}
	cache := &p.plans
	cache.mu.RLock()
	found := cache.plans[s]
	cache.mu.RUnlock()
	if found != nil {
		return found
	}
	found = new(plan)
	keep := len(s.name) <= longestName
	for i, l := range p.layers {
		for _, r := range l.rules {
			if key := r.mismatch(s); key == "" || key == "match" && s.kind == schema.Resource {
				found[i] = append(found[i], block{rule: r})
			}
		}
		if keep && len(found[i]) > fanOut {
			found[i] = screened(found[i], s.kind)
		}
	}
	if keep {
		cache.mu.Lock()
		defer cache.mu.Unlock()
		if cache.plans == nil || len(cache.plans) == mostPlans {
			cache.plans = map[subject]*plan{}
		}
		cache.plans[subject{s.kind, strings.Clone(s.server), strings.Clone(s.name)}] = found
	}
	return found
}

// mismatch returns the key by which r does not name s, or "".
func (r *Rule) mismatch(s subject) string {
	switch {
	case !slices.Contains(r.Kinds, s.kind):
		return "kind"
	case r.Server != nil && !AnyWildcard(r.Server, s.server):
		return "server"
	case !AnyWildcard(r.Match, s.name):
		return "match"
	}
	return ""
}

// AnyWildcard reports whether a name matches one of the patterns, as under match and server.
func AnyWildcard(patterns []string, name string) bool {
	return slices.ContainsFunc(patterns, func(pattern string) bool { return wildcard(pattern, name) })
}

// wildcard matches a whole name, where * is any text and ? any character.
func wildcard(pattern, name string) bool {
	var afterStar, retry string
	for starred := false; name != ""; {
		_, size := utf8.DecodeRuneInString(name)
		switch {
		case pattern == "*":
			return true
		case strings.HasPrefix(pattern, "*"):
			pattern = pattern[1:]
			starred, afterStar, retry = true, pattern, name
		case strings.HasPrefix(pattern, "?"):
			pattern, name = pattern[1:], name[size:]
		case strings.HasPrefix(pattern, name[:size]):
			pattern, name = pattern[size:], name[size:]
		case starred:
			_, size = utf8.DecodeRuneInString(retry)
			retry = retry[size:]
			pattern, name = afterStar, retry
		default:
			return false
		}
	}
	return strings.Trim(pattern, "*") == ""
}

func isLiteral(pattern string) bool { return !strings.ContainsAny(pattern, "*?") }
