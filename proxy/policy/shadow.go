package policy

import (
	"fmt"
	"maps"
	"slices"
	"strings"
)

// shadowsIn names, for each rule, the earlier ones that between them apply whenever it would, or gives "".
func shadowsIn(rules []*Rule) []string {
	shadows := make([]string, len(rules))
	// Comparing every pair would be slow, so a rule is filed under the starts of
	// its names and under traits, one of which each rule that it shadows must offer.
	type file struct{ start, trait string }
	files := map[file][]int{}
	firstOver := func(name string, i int) int {
		first, r := i, rules[i]
		for _, trait := range r.offeredTraits() {
			for end := range len(name) + 1 {
				for _, e := range files[file{name[:end], trait}] {
					if e < first && covers(rules[e].Match, name) && rules[e].appliesWhenever(r) {
						first = e
					}
				}
			}
		}
		return first
	}
	for i, r := range rules {
		var by []string
		for _, name := range r.Match {
			first := firstOver(name, i)
			if first == i {
				by = nil
				break
			}
			if place := fmt.Sprintf("%q (line %d)", rules[first].Label, rules[first].Pos.Line); !slices.Contains(by, place) {
				by = append(by, place)
			}
		}
		if shadows[i] = strings.Join(by, " and "); by != nil {
			continue // what it shadows, those do too
		}
		for _, trait := range r.wantedTraits() {
			for _, name := range r.Match {
				key := file{name[:strings.IndexAny(name+"*", "*?")], trait}
				files[key] = append(files[key], i)
			}
		}
	}
	return shadows
}

// traits returns the values, folders, hosts, globs and pattern that t names, by operator.
func (t *test) traits() (all [][]string) {
	for _, set := range t.values {
		all = append(all, slices.Collect(maps.Keys(set.canonical)))
	}
	var folders, globs []string
	if t.under != nil {
		for _, folder := range t.under.Paths {
			folders = append(folders, strings.TrimSuffix(folder, "/"))
		}
	}
	for _, glob := range t.globs {
		globs = append(globs, glob.Text)
	}
	if t.pattern != nil {
		all = append(all, []string{t.pattern.Text})
	}
	if !t.hosts["*"] {
		all = append(all, slices.Collect(maps.Keys(t.hosts)))
	}
	return append(all, folders, globs)
}

// wantedTraits returns those of one of r's operators, or else the empty one, which every rule offers.
func (r *Rule) wantedTraits() []string {
	for _, c := range r.when {
		for _, traits := range c.traits() {
			if len(traits) > 0 {
				return traits
			}
		}
	}
	return []string{""}
}

// offeredTraits returns a trait of each of r's operators, with the folders and domains above it.
func (r *Rule) offeredTraits() []string {
	offered := []string{""}
	for _, c := range r.when {
		for _, traits := range c.traits() {
			if len(traits) == 0 {
				continue
			}
			trait := traits[0]
			offered = append(offered, trait)
			for i := 1; i < len(trait); i++ {
				switch trait[i] {
				case '/':
					offered = append(offered, trait[:i])
				case '.':
					offered = append(offered, trait[i:])
				}
			}
		}
	}
	return offered
}

// covers reports whether one of the patterns matches every name that another does.
func covers(patterns []string, other string) bool {
	return slices.ContainsFunc(patterns, func(pattern string) bool {
		// Taken as a name, the other's * can be matched only by a * here, or wrongly by a ?.
		return pattern == other || wildcard(pattern, other) && (!strings.Contains(pattern, "?") || !strings.Contains(other, "*"))
	})
}

// appliesWhenever reports whether, names aside, r applies to every call that a later rule applies to.
func (r *Rule) appliesWhenever(later *Rule) bool {
	implied := func(want, given *bool) bool { return want == nil || given != nil && *want == *given }
	servers := later.Server
	if servers == nil {
		servers = []string{"*"}
	}
	return subset(later.Kinds, r.Kinds) && subset(r.After, later.After) &&
		(r.Server == nil || all(servers, func(s string) bool { return covers(r.Server, s) })) &&
		implied(r.Hints.ReadOnly, later.Hints.ReadOnly) && implied(r.Hints.Destructive, later.Hints.Destructive) &&
		implied(r.Hints.OpenWorld, later.Hints.OpenWorld) &&
		all(r.when, func(want condition) bool {
			return slices.ContainsFunc(later.when, func(given condition) bool {
				// On **, a later rule still counts where both only may apply, so it is shadowed only if it is no stricter.
				return given.selector == want.selector && (!want.deep || later.Action <= r.Action) && given.implies(want.test)
			})
		})
}

// implies reports whether every value that satisfies t satisfies another test.
func (t *test) implies(other *test) bool {
	inside := func(path string) bool {
		return !strings.Contains(path, "..") && slices.ContainsFunc(other.under.Paths, func(folder string) bool {
			return strings.HasPrefix(path+"/", strings.TrimSuffix(folder, "/")+"/")
		})
	}
	among := func(want *valueSet) bool {
		return slices.ContainsFunc(t.values, func(given *valueSet) bool {
			return given.byProject == nil && all(slices.Collect(maps.Keys(given.canonical)), func(v string) bool { return want.canonical[v] })
		})
	}
	return all(other.values, among) &&
		(other.pattern == nil || t.pattern != nil && t.pattern.Text == other.pattern.Text) &&
		(other.globs == nil || t.globs != nil && subset(t.globs, other.globs)) &&
		(other.under == nil || t.under != nil && all(t.under.Paths, inside)) &&
		(other.hosts == nil || t.hosts != nil && other.hosts.Covers(t.hosts)) &&
		(other.min == nil || t.min != nil && *t.min >= *other.min) &&
		(other.max == nil || t.max != nil && *t.max <= *other.max) &&
		(other.secrets == nil || t.secrets != nil && *t.secrets&^*other.secrets == 0) &&
		(other.exists == nil || t.exists != nil && *t.exists == *other.exists || *other.exists && t.needsValue()) &&
		(other.not == nil || t.not != nil && other.not.implies(t.not))
}

func all[T comparable](items []T, holds func(T) bool) bool {
	return !slices.ContainsFunc(items, func(item T) bool { return !holds(item) })
}

func subset[T comparable](some, others []T) bool {
	return all(some, func(item T) bool { return slices.Contains(others, item) })
}
