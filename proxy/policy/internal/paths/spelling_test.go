package paths

import (
	"math/rand/v2"
	"path"
	"slices"
	"strings"
	"testing"

	"github.com/seatbelt/seatbelt/schema"
	"github.com/seatbelt/seatbelt/schema/jsontree"
)

func TestWindowsForms(t *testing.T) {
	t.Parallel()
	for _, text := range []string{
		`C:\Users\u\.ssh`, `C:/Users/u/.ssh`, `\\?\C:\Users\u\.ssh`, `\\.\C:\Users\u\.ssh`, `\??\C:\Users\u\.ssh`, `C:Users\u\.ssh`, `\Users\u\.ssh`,
		`/C:/Users/u/.ssh`, `/C/Users/u/.ssh`, `/mnt/C/Users/u/.ssh`, `C:\Users\u.\.ssh. `, `C:\Users\u\.ssh::$INDEX_ALLOCATION`,
		`\\localhost\C$\Users\u\.ssh`, `\\?\UNC\localhost\C$\Users\u\.ssh`,
	} {
		forms := localForms(text, true, `C:\work`)
		if !slices.ContainsFunc(forms, func(s spelling) bool { return s.text == "C:/Users/u/.ssh" }) {
			t.Errorf("%s reads only as %v", text, forms)
		}
	}
	for _, text := range []string{"", "/", `\\`, `\\?\`, `\\host`, "C:", "/C:", "/mnt"} {
		if len(localForms(text, true, `C:\work`)) == 0 {
			t.Errorf("%q has no reading", text)
		}
	}
}

func TestTooLongOnlyIfStillSoWhenCleaned(t *testing.T) {
	t.Parallel()
	r := rand.New(rand.NewPCG(1, 1))
	names := []string{"", ".", "..", "..", "a", strings.Repeat("b", longestName), strings.Repeat("c", longestName+1)}
	dismissed := 0
	for range 5000 {
		parts := make([]string, r.IntN(12))
		for i := range parts {
			parts[i] = names[r.IntN(len(names))]
		}
		text := "/" + strings.Join(parts, "/")
		if !tooLong(text) {
			continue
		}
		dismissed++
		if cleaned := path.Clean(text); len(cleaned) <= longestPath && !strings.Contains(cleaned, "c") {
			t.Fatalf("a path of %d bytes was dismissed", len(cleaned))
		}
	}
	if dismissed == 0 {
		t.Error("nothing was dismissed")
	}
}

func TestRunningTextHasNoReading(t *testing.T) {
	t.Parallel()
	r := rand.New(rand.NewPCG(2, 1))
	dir := t.TempDir()
	view := NewDisk(schema.Env{UserHome: dir}).Open(schema.Place{Bases: []string{dir}})
	defer view.Close()
	short := []string{"", "", "text", "file:///a?", "\f FILE:/a#", "\u00a0file:/a?", `["a","`, `"]`, "/a\x00", "/../a", "/..", "/.. ", `/.."`, "~/"}
	long := []string{"some text\n", "a b/", "./", " ", "\n", "/..", `\ `, "'"}
	dismissed := 0
	for range 600 {
		var text strings.Builder
		for range 1 + r.IntN(2) {
			text.WriteString(short[r.IntN(len(short))] + strings.Repeat(long[r.IntN(len(long))], 12_000))
		}
		text.WriteString(short[r.IntN(len(short))])
		if RunningText(jsontree.Quote(text.String())) {
			if dismissed++; len(view.Read([]byte(text.String())).readings) > 0 {
				t.Fatalf("a path was dismissed: %.40q ... %q", text.String(), text.String()[text.Len()-40:])
			}
		}
	}
	if dismissed == 0 && !onWindows {
		t.Error("nothing was dismissed")
	}
}
