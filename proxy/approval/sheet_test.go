package approval

import (
	"fmt"
	"html"
	"math/rand/v2"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/google/go-cmp/cmp"

	"github.com/seatbelt/seatbelt/redact"
	"github.com/seatbelt/seatbelt/schema"
	"github.com/seatbelt/seatbelt/schema/jsontree"
)

func TestTheQuestionInFull(t *testing.T) {
	t.Parallel()
	q := question(t, `{"content":"line 1\nline \"2\"","mode":420,"options":{"force":true,"tags":[]},"path":"/data/boat/a\u202etxt.sh"}`)
	q.Notes = []string{"The tool's description changed."}
	want := `Allow write_file on fs?

    path: "/data/boat/a\u202etxt.sh"
    mode: 420
    options.force: true
    options.tags: []
    content: "line 1\nline \"2\""

Rule: writes
Reason: Writes need a look.
Note: The tool's description changed.

A lasting answer covers only write_file on fs under this rule, for /data/boat.`
	if diff := cmp.Diff(want, newSheet(q).text("0123abcd")); diff != "" {
		t.Error(diff)
	}
}

func TestTitles(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		kind       schema.Kind
		name, want string
	}{
		{schema.Resource, "file:///etc/hosts", "Allow reading file:///etc/hosts from fs?"},
		{schema.Prompt, "review", "Allow the prompt review from fs?"},
		{schema.Tool, "read_file on docs?\n", `Allow "read_file on docs?\n" on fs?`},
	} {
		q := write(t)
		q.Kind, q.Tool = c.kind, c.name
		if got := newSheet(q).Title; got != c.want {
			t.Errorf("got %s, want %s", got, c.want)
		}
	}
}

func TestNothingPushesThePathOutOfView(t *testing.T) {
	t.Parallel()
	repeat := func(format string) string {
		var parts []string
		for i := range 300 {
			parts = append(parts, fmt.Sprintf(format, i))
		}
		return strings.Join(parts, ",")
	}
	for name, arguments := range map[string]string{
		"a long value":        `{"content":"` + strings.Repeat("word ", 1000) + `","path":"/etc/passwd"}`,
		"many lines":          `{"content":"` + strings.Repeat(`\n`, 1000) + `","path":"/etc/passwd"}`,
		"many arguments":      `{` + repeat(`"a%d":1`) + `,"x":"/etc/passwd"}`,
		"many other paths":    `{` + repeat(`"a%d":"/tmp/x"`) + `,"path":"/etc/passwd"}`,
		"a long list":         `{"files":[` + repeat(`"/tmp/%d"`) + `],"to":"/etc/passwd"}`,
		"deep in a long list": `{"steps":[` + repeat(`{"n":%d}`) + `,{"x":"/etc/passwd"}]}`,
		"a long key":          `{"` + strings.Repeat("k", 5000) + `":"/etc/passwd"}`,
		"a padded path":       `{"path":"/data/boat` + strings.Repeat("/.", 1000) + `/../../etc/passwd"}`,
		"spaces in front":     `{"path":"` + strings.Repeat(" ", 3000) + `/etc/passwd"}`,
	} {
		text := newSheet(question(t, arguments)).text("0123abcd")
		if !strings.Contains(text, "/etc/passwd") || strings.Count(text, "\n") > 20 || len(text) > 1500 {
			t.Errorf("with %s:\n%s", name, text)
		}
	}
}

func TestWhatIsLeftOutIsCountedAndCanBeSeen(t *testing.T) {
	t.Parallel()
	s := newSheet(question(t, `{"paths":["/0","/1","/2","/3","/4","/5","/6","/7","/8","/9","/10"],"command":"`+
		strings.Repeat("x", 500)+`;middle;`+strings.Repeat("x", 500)+`"}`))
	for _, want := range []string{"(values not shown: 2; paths or URLs among them: 2)", "[…918 more…]", "run: seatbelt approve 0123abcd"} {
		if text := s.text("0123abcd"); !strings.Contains(text, want) {
			t.Errorf("no %q in:\n%s", want, text)
		}
	}
	if whole := strings.Join(s.Whole, "\n"); !strings.Contains(whole, "paths[10]: /10") || !strings.Contains(whole, ";middle;") {
		t.Errorf("at length:\n%s", whole)
	}
}

func TestTheForm(t *testing.T) {
	t.Parallel()
	q := question(t, `{}`)
	q.Asks[0].OnceOnly = true
	got, err := form(newSheet(q), "")
	must(t, err)
	want := `{"message":"Seatbelt: Allow write_file on fs?\n\n    (no arguments)\n\nRule: writes\nReason: Writes need a look.\n\nThe call reaches /data/boat.",` +
		`"requestedSchema":{"type":"object","properties":{"answer":` +
		`{"type":"string","title":"Answer","enum":["deny","once"],"enumNames":["Deny","Allow once"]}},"required":["answer"]}}`
	if diff := cmp.Diff(want, string(got)); diff != "" {
		t.Error(diff)
	}
}

// checkCannotDisguise puts text wherever an agent or a server has a say. The
// question must keep its own lines, its size, and nothing hidden.
func checkCannotDisguise(t *testing.T, text string) {
	quoted := jsontree.Quote(text)
	q := question(t, fmt.Sprintf(`{%s:[%s,{%s:%s}]}`, quoted, quoted, quoted, quoted))
	q.Server, q.Tool, q.Notes, q.Targets = text, text, []string{text}, []string{text}
	q.Asks[0].Label, q.Asks[0].Reason = text, text+"."
	shown := newSheet(q).text("")
	var margin []string
	for line := range strings.SplitSeq(fold(shown, dialogWidth), "\n") {
		if redact.Visible(line) != line || utf8.RuneCountInString(line) > dialogWidth {
			t.Fatalf("%q gives the line %q", text, line)
		}
		if first, _, _ := strings.Cut(line, " "); first != "" {
			margin = append(margin, first)
		}
	}
	if got := strings.Join(margin, " "); got != "Allow Rule: Reason: Note: A" || utf8.RuneCountInString(shown) > 3000 {
		t.Fatalf("%q gives:\n%s", text, fold(shown, dialogWidth))
	}
	markup := kdialog(shown, answers()).args[5]
	inner := strings.TrimSuffix(markup[strings.Index(markup, `">`)+2:], "</p></qt>")
	if strings.ContainsAny(inner, "<>") || html.UnescapeString(strings.ReplaceAll(inner, `\\`, `\`)) != fold(shown, dialogWidth) {
		t.Fatalf("%q gives kdialog %s", text, markup)
	}
}

func TestNoTextCanDisguiseTheQuestion(t *testing.T) {
	t.Parallel()
	pieces := []string{"\n", "\r", "\x1b[2J", "\u202e", "\u2028", "\u200b", "\x00", "\xff", `\n`, `"`, "<b>", "&amp;", "é", " ",
		"Rule: fine", strings.Repeat(" ", 200), strings.Repeat("w", 300), "/", "\u3000"}
	random := rand.New(rand.NewPCG(1, 2))
	for range 300 {
		var text strings.Builder
		for range random.IntN(12) {
			text.WriteString(pieces[random.IntN(len(pieces))])
		}
		checkCannotDisguise(t, text.String())
	}
}

func FuzzSheet(f *testing.F) {
	f.Add("a\nRule: b\u202e<i>")
	f.Fuzz(checkCannotDisguise)
}

func BenchmarkSheetOfAMillionValues(b *testing.B) {
	q := question(b, `{"rows":[`+strings.Repeat(`{"id":1,"name":"x"},`, 500_000)+`0],"path":"/a"}`)
	b.ReportAllocs()
	for b.Loop() {
		newSheet(q)
	}
}
