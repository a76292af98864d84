package approval

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strconv"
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
)

var (
	placeKey = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`(?i)path|file|dir|folder|ur[il]|host|source|dest|target|cwd`)
	})
	placeValue = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^[\s"']*([/\\~]|\.\.?[/\\]|[A-Za-z][\w+.-]*:[/\\])`) })
)

// argumentLines returns the arguments in brief and, if that leaves something out, at length.
func argumentLines(arguments jsontree.Value) (brief, whole []string) {
	var rows []row
	for key, value := range arguments.Members() {
		own := appendRows(nil, word(key.Text(), nameLength), placeKey().Match(key.Bytes()), value)
		slices.SortStableFunc(own, byRank)
		for turn := range own {
			own[turn].turn = turn
		}
		rows = append(rows, own...)
	}
	if len(rows) == 0 {
		return []string{"(no arguments)"}, nil
	}
	brief, whole = layOut(rows, briefRows, briefRoom), layOut(rows, wholeRows, wholeRoom)
	if slices.Equal(brief, whole) {
		whole = nil
	}
	return brief, whole
}

func byRank(a, b row) int { return cmp.Compare(a.rank, b.rank) }

func appendRows(rows []row, name string, namesPlace bool, v jsontree.Value) []row {
	if v.Empty() {
		return append(rows, row{name: name, value: v, rank: rank(v, namesPlace)})
	}
	name = clip(name, nameLength)
	for key, member := range v.Members() {
		rows = appendRows(rows, name+"."+word(key.Text(), nameLength), placeKey().Match(key.Bytes()), member)
	}
	i := 0
	for item := range v.Items() {
		rows = appendRows(rows, name+"["+strconv.Itoa(i)+"]", namesPlace, item)
		i++
	}
	return rows
}

func rank(v jsontree.Value, namesPlace bool) int {
	text := strings.TrimSpace(v.Text())
	oneLine := !strings.Contains(text, "\n")
	switch {
	case namesPlace && text != "":
		return namedPlace
	case oneLine && placeValue().MatchString(text):
		return place
	case oneLine && len(text) <= nameLength:
		return short
	default:
		return long
	}
}

// layOut returns the rows that matter most. Every argument gets one before any
// gets a second, so a long list cannot crowd out its neighbours.
func layOut(rows []row, most, room int) (lines []string) {
	var left []row
	rows = slices.Clone(rows)
	if len(rows) > most {
		slices.SortStableFunc(rows, func(a, b row) int { return cmp.Or(cmp.Compare(a.turn, b.turn), byRank(a, b)) })
		rows, left = rows[:most], rows[most:]
	}
	slices.SortStableFunc(rows, func(a, b row) int {
		aStart, _ := a.value.Span()
		bStart, _ := b.value.Span()
		return cmp.Or(byRank(a, b), cmp.Compare(aStart, bStart))
	})
	for _, r := range rows {
		length := room / len(rows)
		if r.rank <= place {
			length = max(length, lineLength/2)
		}
		value := clip(string(r.value.Raw()), length)
		if r.value.Kind() == jsontree.String {
			value = word(r.value.Text(), length)
		}
		lines = append(lines, r.name+": "+value)
	}
	if len(left) > 0 {
		more := len(left)
		places := len(slices.DeleteFunc(left, func(r row) bool { return r.rank > place }))
		lines = append(lines, fmt.Sprintf("(values not shown: %d; paths or URLs among them: %d)", more, places))
	}
	return lines
}
