package paths

import (
	"cmp"
	"iter"
	"path/filepath"
	"slices"
	"strings"
)

// ProjectVar stands for the project's folder in a policy.
const ProjectVar = "${project}"

// An Answer is the result of a test of a path. Only No and Yes are sure.
type Answer uint8

// The answers.
const (
	No        Answer = iota
	Yes              // by every reading
	Disputed         // by some readings only
	Above            // no, but moving the path would move the folder
	NoProject        // it depends on ${project}, which is unknown
	Tangled          // a glob has too many alternatives to try
)

// Folders is a set of folders or files. It must not change once it is in use.
type Folders struct {
	// Paths are absolute, or start from ~ or the project.
	Paths []string
	// Stem is a file that also stands for those beside it, or beside what it
	// links to, whose names go on with one of the Suffixes.
	Stem     string
	Suffixes []string
	// Anywhere are relative paths, in lower case and starting with a dot, that count in any folder.
	Anywhere []string
}

// resolved is where a set of folders lies now, by [tree.key].
type resolved struct {
	tops, above map[spot]bool
	tailed      map[*node]bool // the files at which a top with a tail starts
	stems       []stem
	noProject   bool
}

// A stem is the files in a folder whose names start in one way.
type stem struct{ folder, start string }

// absolute expands a path in a policy, and reports false if it needs an unknown project.
func (v *View) absolute(text string) (string, bool) {
	switch project := v.place.Project; {
	case strings.Contains(text, ProjectVar):
		return strings.ReplaceAll(text, ProjectVar, project), project != ""
	case text == "~" || strings.HasPrefix(filepath.ToSlash(text), "~/") || isAbs(text) && onWindows:
		return v.env.Abs(text), true
	case isAbs(text):
		return text, true
	default:
		return filepath.Join(project, text), project != ""
	}
}

func (v *View) resolve(f *Folders) *resolved {
	r := v.folders[f]
	if r != nil {
		return r
	}
	r = &resolved{tops: map[spot]bool{}, above: map[spot]bool{}, tailed: map[*node]bool{}}
	v.folders[f] = r
	anchors := []spot{v.key(v.locate(v.env.UserHome))}
	if v.place.Project != "" {
		anchors = append(anchors, v.key(v.locate(v.place.Project)))
	}
	// between marks s and the folders above it, up to the home or project folder.
	between := func(s spot, first int) {
		chain := slices.Collect(v.upwards(s))
		if end := slices.IndexFunc(chain, func(s spot) bool { return slices.Contains(anchors, s) }); end > first {
			for _, s := range chain[first:end] {
				r.above[s] = true
			}
		}
	}
	for i, text := range slices.Concat(f.Paths, f.Anywhere) {
		text, ok := v.absolute(text)
		if !ok {
			r.noProject = r.noProject || i < len(f.Paths)
			continue
		}
		w := v.walk("", filepath.ToSlash(text))
		top := v.key(w.end())
		r.tops[top] = true
		r.tailed[top.at] = r.tailed[top.at] || top.tail != ""
		if w.final != nil {
			r.tops[spot{at: w.final.file}] = true
		}
		between(w.end(), 1)
		for _, link := range w.links {
			between(spot{at: link}, 0)
		}
	}
	for _, suffix := range f.Suffixes {
		for _, file := range slices.Compact([]string{f.Stem, filepath.FromSlash(v.locate(f.Stem).String())}) {
			r.stems = append(r.stems, stem{filepath.Dir(file), filepath.Base(file) + suffix})
		}
	}
	return r
}

// upwards yields the keys of s and of each folder above it.
func (t *tree) upwards(s spot) iter.Seq[spot] {
	return func(yield func(spot) bool) {
		for k := t.key(s); k.tail != ""; k.tail = parentOf(k.tail) {
			if !yield(k) {
				return
			}
		}
		for n := s.at; n != nil && yield(spot{at: n.file}); n = n.parent {
		}
	}
}

func parentOf(tail string) string { return tail[:max(0, strings.LastIndexByte(tail, '/'))] }

func (r *resolved) holds(reading *reading) bool {
	if k := reading.key; k.tail != "" && r.tailed[k.at] {
		for ; k.tail != ""; k.tail = parentOf(k.tail) {
			if r.tops[k] {
				return true
			}
		}
	}
	for n := reading.at; n != nil; n = n.parent {
		if r.tops[spot{at: n.file}] {
			return true
		}
	}
	return false
}

// named reports whether s is one of f's by its name.
func (v *View) named(s spot, f *Folders, r *resolved) bool {
	for _, stem := range r.stems {
		last := cmp.Or(s.tail, s.at.path)
		name, start := last[strings.LastIndexByte(last, '/')+1:], stem.start
		if len(name) >= len(start) && strings.EqualFold(name[:len(start)], start) {
			if rest, inside := v.below(s, stem.folder); inside && rest == name {
				return true
			}
		}
	}
	if len(f.Anywhere) == 0 || !strings.Contains(s.at.path, "/.") && !strings.HasPrefix(s.tail, ".") && !strings.Contains(s.tail, "/.") {
		return false // each of them starts with a dot
	}
	whole := fold(s.String()) + "/"
	return slices.ContainsFunc(f.Anywhere, func(name string) bool { return strings.Contains(whole, "/"+name+"/") })
}

// A tally counts how the readings of a path answer a test.
type tally struct{ yes, no, faintYes bool }

func (t *tally) add(holds, faint bool) {
	t.yes = t.yes || holds && !faint
	t.no = t.no || !holds && !faint
	t.faintYes = t.faintYes || holds
}

func (t tally) answer() Answer {
	switch {
	case t.yes && !t.no:
		return Yes
	case t.faintYes:
		return Disputed
	}
	return No
}

// Elsewhere reports whether p could also be, or can only be, something other than a path on this machine.
func (p *Path) Elsewhere() bool { return p.elsewhere || len(p.readings) == 0 }

// Under tells whether p lies in one of the folders, or is one of them.
func (v *View) Under(p *Path, f *Folders) Answer {
	if len(p.readings) == 0 {
		return No
	}
	for _, known := range p.answers {
		if known.folders == f {
			return known.answer
		}
	}
	answer := v.test(p, f)
	p.answers[p.tests%len(p.answers)] = answered{f, answer}
	p.tests++
	return answer
}

// answered is a test that need not be made again.
type answered struct {
	folders *Folders
	answer  Answer
}

func (v *View) test(p *Path, f *Folders) Answer {
	r := v.resolve(f)
	t, above := tally{no: p.elsewhere}, false
	for i := range p.readings {
		reading := &p.readings[i]
		t.add(r.holds(reading) || v.named(reading.spot, f, r), reading.faint)
		// An empty string is far more often no path than the folder that a server starts from.
		above = above || !reading.faint && !p.blank && r.above[reading.key]
	}
	switch answer := t.answer(); {
	case answer != No:
		return answer
	case r.noProject:
		return NoProject
	case above:
		return Above
	}
	return No
}
