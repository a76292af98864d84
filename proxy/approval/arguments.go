package approval

import (
	"bytes"
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/seatbelt/seatbelt/schema/jsontree"
)

// The room for arguments: so many rows, whose values share so many characters.
const (
	briefRows, briefRoom = 10, 900
	wholeRows, wholeRoom = 500, 4 << 20
)

// A row is one value in the arguments that holds no other.
type row struct {
	name  string
	value jsontree.Value
	rank  int
	// turn is how many rows of the same top-level argument matter more.
	turn int
}

// Ranks, from what matters most.
const (
	namedPlace = iota // a path or URL, under a key that says so
	place
	short
	long
	ranks
)

// argumentLines returns the arguments in brief and, if that leaves something out, at length.
func argumentLines(arguments jsontree.Value) (brief, whole []string) {
	var t table
	for key, value := range arguments.Members() {
		start := len(t.rows)
		t.inArgument = [ranks]bool{}
		t.add([]step{{key: key}}, namesPlace(key), value)
		own := t.rows[start:]
		slices.SortStableFunc(own, byRank)
		for turn := range own {
			own[turn].turn = turn
		}
	}
	if len(t.rows) == 0 {
		return []string{"(no arguments)"}, nil
	}
	brief, whole = t.lines(briefRows, briefRoom), t.lines(wholeRows, wholeRoom)
	if slices.Equal(brief, whole) {
		whole = nil
	}
	return brief, whole
}

func byRank(a, b row) int { return cmp.Compare(a.rank, b.rank) }

// A table counts every value, and keeps only the rows that could be shown.
type table struct {
	rows           []row
	values, places int
	// Rows are kept by rank, and the first of a rank in each argument apart from the later ones.
	first, later [ranks]int
	inArgument   [ranks]bool
}

// A step leads to an object's member or, with no key, to a list's item.
type step struct {
	key   jsontree.Value
	index int
}

func (t *table) add(path []step, named bool, v jsontree.Value) {
	if !v.Empty() {
		path = append(path, step{})
		last := &path[len(path)-1]
		for key, member := range v.Members() {
			last.key = key
			t.add(path, namesPlace(key), member)
		}
		for item := range v.Items() {
			t.add(path, named, item)
			last.index++
		}
		return
	}
	rank := rankOf(v.Bytes(), named)
	if t.values++; rank <= place {
		t.places++
	}
	seen := &t.first[rank]
	if t.inArgument[rank] {
		seen = &t.later[rank]
	}
	t.inArgument[rank] = true
	if *seen++; *seen <= wholeRows {
		t.rows = append(t.rows, row{name: pathName(path), value: v, rank: rank})
	}
}

func pathName(path []step) string {
	var name strings.Builder
	for _, s := range path {
		if s.key.Exists() {
			name.WriteString("." + word(s.key.Text(), nameLength))
		} else {
			fmt.Fprintf(&name, "[%d]", s.index)
		}
	}
	return clip(name.String()[1:], nameLength)
}

func namesPlace(key jsontree.Value) bool {
	lower := strings.ToLower(key.Text())
	return slices.ContainsFunc([]string{"path", "file", "dir", "folder", "cwd", "source", "dest", "target", "url", "uri", "host"},
		func(part string) bool { return strings.Contains(lower, part) })
}

var placeStart = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^["']*([/\\~]|\.\.?[/\\]|[A-Za-z][\w+.-]*:[/\\])`)
})

func rankOf(text []byte, named bool) int {
	text = bytes.TrimSpace(text)
	oneLine := bytes.IndexByte(text, '\n') < 0
	switch {
	case named && len(text) > 0:
		return namedPlace
	case oneLine && bytes.ContainsAny(text, `/\~`) && placeStart().Match(text):
		return place
	case oneLine && len(text) <= nameLength:
		return short
	default:
		return long
	}
}

// lines returns the rows that matter most. Every argument gets one before any
// gets a second, so a long list cannot crowd out its neighbours.
func (t *table) lines(most, room int) (lines []string) {
	rows := slices.Clone(t.rows)
	slices.SortStableFunc(rows, func(a, b row) int { return cmp.Or(cmp.Compare(a.turn, b.turn), byRank(a, b)) })
	rows = rows[:min(most, len(rows))]
	slices.SortFunc(rows, func(a, b row) int {
		aStart, _ := a.value.Span()
		bStart, _ := b.value.Span()
		return cmp.Or(byRank(a, b), cmp.Compare(aStart, bStart))
	})
	placesLeft := t.places
	for _, r := range rows {
		length := room / len(rows)
		if r.rank <= place {
			length = max(length, lineLength/2)
			placesLeft--
		}
		value := clip(string(r.value.Raw()), length)
		if r.value.Kind() == jsontree.String {
			value = word(r.value.Text(), length)
		}
		lines = append(lines, r.name+": "+value)
	}
	if left := t.values - len(rows); left > 0 {
		lines = append(lines, fmt.Sprintf("(values not shown: %d; paths or URLs among them: %d)", left, placesLeft))
	}
	return lines
}
