package audit

import (
	"crypto/sha256"
	"fmt"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/seatbelt/seatbelt/schema"
	"github.com/seatbelt/seatbelt/schema/jsontree"
)

func (f *fixture) entry(line string) (Entry, bool) {
	f.Helper()
	v, err := jsontree.Parse([]byte(line))
	f.must(err)
	return ParseEntry(v)
}

func TestLineFormat(t *testing.T) {
	t.Parallel()
	f := newFixture(t).append(1)
	hashed := `{"v":1,"seq":1,"timestamp":"2027-01-02T16:36:53.079Z","sessionId":"0b9f6f0e-5d0c-4c57-9f0a-3f3c1c1f7a11",` +
		`"server":"files","tool":"read_file","arguments":{"path":"/home/user/notes.txt"},"redactions":{},"decision":"allow",` +
		`"rule":"reads","reasons":[],"forwarded":true,"degraded":false,"traceId":null,"durationMs":0,"prevHash":"` + strings.Repeat("0", 64) + `"`
	want := fmt.Sprintf(`%s,"hash":"%x"}`+"\n", hashed, sha256.Sum256([]byte(hashed)))
	if diff := cmp.Diff(want, f.read(f.path)); diff != "" {
		t.Fatal(diff)
	}
}

func TestEveryFieldComesBack(t *testing.T) {
	t.Parallel()
	e := Entry{
		Timestamp: sample().Timestamp, SessionID: "s", Server: "a\nb", Kind: schema.Resource, Tool: `","hash":"é`,
		Arguments: []byte(`{"event":1}`), Redactions: map[string]int{"email": 2, "card": 1}, Decision: "ask-allow", Rule: "r",
		Reasons: []string{"one", "two\x00"}, Forwarded: true, Degraded: true, TraceID: "t", Duration: 143 * time.Millisecond,
		Place: schema.Place{Project: `C:\p`, Bases: []string{"/a", "/b"}}, Observed: true, Answer: "once", Channel: "dialog",
		ServerID: "id", Client: "c", Evaluator: "unreachable", ToolChanged: true, Continued: true, Refused: true,
	}
	f := newFixture(t)
	log := f.open()
	for i, hints := range []schema.Hints{{}, {ReadOnly: true}, {Destructive: true}, {OpenWorld: true}, {Destructive: true, OpenWorld: true}} {
		e.Hints = &hints
		f.must(log.Append(&e, time.Now()))
		got, ok := f.entry(f.lines()[i])
		if diff := cmp.Diff(e, got); diff != "" || !ok {
			t.Fatal(ok, diff)
		}
	}
	for field, value := range reflect.ValueOf(e).Fields() {
		if value.IsZero() {
			t.Errorf("this test leaves out %s", field.Name)
		}
	}
	f.wantIntact()
}

func TestArgumentsStayOnOneLine(t *testing.T) {
	t.Parallel()
	f, e := newFixture(t), sample()
	e.Arguments = []byte("{\r\n \"a\": \"x\\ny\"\n}")
	f.must(f.open().Append(e, time.Now()))
	if got, _ := f.entry(f.lines()[0]); string(got.Arguments) != `{ "a": "x\ny"}` {
		t.Fatalf("%s", got.Arguments)
	}
}

func TestParseEntryOfOtherTools(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	f.path = mcpseatbeltLog
	got, ok := f.entry(f.lines()[2])
	want := Entry{
		Seq: 3, Timestamp: time.Date(2027, 1, 2, 16, 36, 53, 885e6, time.UTC), Server: "files", Kind: schema.Tool, Tool: "write_file",
		Arguments: []byte(`{"path":"/home/ada/a","size":1e+21,"reason":"tidy"}`), Decision: "ask-deny", Rule: "confirm-writes",
		Reasons: []string{"no controlling terminal available; failing closed"},
	}
	if diff := cmp.Diff(want, got); diff != "" || !ok {
		t.Fatal(ok, diff)
	}
	if got, _ := f.entry(f.lines()[0]); !got.Forwarded {
		t.Error("an allowed call was forwarded")
	}
	for _, line := range []string{`{"server":"fs","tool":"t","decision":"allow"}`, `{"v":1,"seq":1,"event":"torn","hash":""}`, `[]`} {
		if _, ok := f.entry(line); ok {
			t.Errorf("%s is no entry", line)
		}
	}
}
