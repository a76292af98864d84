package record_test

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/seatbelt/seatbelt/schema"
	"github.com/seatbelt/seatbelt/simulate/record"
)

func describe(r *record.Record) string {
	if r.Err != nil {
		return fmt.Sprintf("%d: %v", r.Line, r.Err)
	}
	text := fmt.Sprintf("%d %s/%s %s", r.Line, r.Server, r.Call.Name, r.Call.Args.AppendCanonical(nil))
	if r.Failed {
		text += " failed"
	}
	if r.Guessed {
		text += " guessed"
	}
	return strings.TrimSpace(text)
}

func claude(id, name string) string {
	return `{"type":"assistant","cwd":"/data","message":{"content":[{"type":"text"},{"type":"tool_use","id":"` + id + `","name":"` + name + `","input":{"a":1}}]}}` + "\n"
}

func TestForms(t *testing.T) {
	long := strings.Repeat(`{\"`, 100<<10)
	for name, c := range map[string]struct {
		input string
		want  []string
	}{
		"lines":  {"\uFEFF{\"tool\":\"a\"}\r\n\r\n# note\n// note\n\uFEFF{\"tool\":\"b\"} {\"tool\":\"c\"}", []string{"1 /a", "5 /b", "5 /c"}},
		"array":  {`[{"tool":"a"},{"tool":"b","arguments":{"x":["}"]}},]`, []string{"1 /a", `1 /b {"x":["}"]}`}},
		"empty":  {"[\n]\n/* a\nb */", nil},
		"pretty": {"[\n  {\n    \"tool\": \"a\", // why\n    \"arguments\": {\"x\": [\n      {\"u\": \"//\"},\n    ]},\n  },\n{\n\"tool\":\"b\",\"arguments\":\n{}\n}\n]", []string{`2 /a {"x":[{"u":"//"}]}`, "8 /b {}"}},
		"long":   {`{"tool":"a","note":"` + long + `"}` + "\n" + long + "\n" + `{"tool":"b"}`, []string{"1 /a", `2: the object that starts here does not end`, "3 /b"}},
		"cut short": {"{\"tool\":\"a\n{\"tool\":\"b\",\"arguments\":\n{\"tool\":\"c\"}\nwords\n{\"tool\":\"d\"", []string{
			"1: the object that starts here does not end", "2: the object that starts here does not end", "3 /c",
			`4: this is not a JSON object, such as {"tool":"read_file","arguments":{}}`, "5: the object that starts here does not end",
		}},
		"mistakes": {`{"tool":"a","expcet":"deny"}
{"tool":"a","expect":"denied"}
{"tool":"a","arguments":[]}
{"tool":"a","tool":"b"}
{"Tool":"a"}
{"tool":"a","annotations":{"readOnly":true}}
{"tool":"a","expect":" Deny "}
{"type":"call","expect":"deny"}`, []string{
			`1: unknown key "expcet"; did you mean "expect"?`, `2: "expect" must be allow, warn, ask, review or deny`,
			`3: "arguments" must be an object, and this is a JSON array`, "4: the object has a duplicate key at byte 12",
			`5: unknown key "Tool"; did you mean "tool"?`, `6: unknown key "readOnly"; use readOnlyHint, destructiveHint, openWorldHint, idempotentHint, ...`, "7 /a",
			`8: unknown key "type"; use tool, resource, prompt, arguments, ...`,
		}},
		"requests": {`{"jsonrpc":"2.0","id":1,"method":"initialize"}
{"jsonrpc":"2.0","id":1,"result":{}}
{"method":"tools/call","params":{"name":"a","arguments":{}},"server":"s"}
{"jsonrpc":"2.0","id":2,"method":"resources/read","params":{"uri":"x:y"}}
{"jsonrpc":"2.0","id":3,"method":"tools/call","params":{"name":"a","Name":"b"}}`, []string{
			"3 s/a {}", `4 /x:y {"uri":"x:y"}`, "5: the proxy would refuse this message: a key of params has a NUL or the wrong letter case",
		}},
		"claude code": {claude("1", "Bash") + claude("2", "mcp__notes__add") + claude("2", "mcp__notes__add") + claude("3", "mcp__a__b__c") +
			claude("4", "mcp__My_Docs__get__all") + claude("5", "mcp__seatbelt__fs__read") + `{"type":"summary"}` +
			`{"type":"user","message":{"content":[{"type":"tool_result","tool_use_id":"2","is_error":true}]}}`, []string{
			`2 notes/add {"a":1} failed`, `4 a__b/c {"a":1} guessed`, `5 My Docs/get__all {"a":1}`, `6 fs/read {"a":1}`,
		}},
		"cursor": {`{"role":"assistant","message":{"content":[{"type":"tool_use","name":"CallMcpTool","input":{"server":"user-notes","toolName":"add","arguments":{"a":1}}},` +
			`{"type":"tool_use","name":"CallDynamicTool","input":{"namespace":"notes","toolName":"get","arguments":"{\"a\":2}"}}]}}`, []string{`1 notes/add {"a":1}`, `1 notes/get {"a":2}`}},
		"utf-16": {"\xff\xfe{\x00}\x00\n\x00{\x00}\x00", []string{"0: this is not UTF-8 text; if it is UTF-16, save it as UTF-8"}},
	} {
		var got []string
		source := record.Source{Servers: []string{"My Docs"}}
		for r := range source.Read("calls", strings.NewReader(c.input)) {
			got = append(got, describe(r))
		}
		if !slices.Equal(got, c.want) {
			t.Errorf("%s:\ngot  %.2000q\nwant %q", name, got, c.want)
		}
	}
}

func write(t *testing.T, path, text string) {
	t.Helper()
	if os.MkdirAll(filepath.Dir(path), 0o700) != nil || os.WriteFile(path, []byte(text), 0o600) != nil {
		t.Fatal("cannot write " + path)
	}
}

func TestAFolderIsMergedByTime(t *testing.T) {
	dir := t.TempDir()
	for name, minutes := range map[string][]int{"z.jsonl": {1, 4, 5}, "sub/a.jsonl": {2, 3, 7}, "b.jsonl": {6}, "empty.jsonl": nil, "other.txt": {0}} {
		var text strings.Builder
		for _, m := range minutes {
			fmt.Fprintf(&text, `{"tool":"%d","timestamp":"2027-01-01T00:0%[1]d:00Z"}`+"\n", m)
		}
		write(t, filepath.Join(dir, name), text.String())
	}
	var got []string
	for r := range new(record.Source).ReadPath(dir) {
		got = append(got, r.Call.Name)
	}
	if strings.Join(got, "") != "1234567" {
		t.Errorf("got the order %s", got)
	}
}

func TestCursorProjectIsFoundFromItsDashedName(t *testing.T) {
	home := t.TempDir()
	project := filepath.Join(home, "my-src", "boat.log")
	write(t, filepath.Join(project, "a"), "")
	write(t, filepath.Join(home, "my", "decoy"), "")
	name := strings.Trim(strings.NewReplacer("/", "-", `\`, "-", ":", "", ".", "-").Replace(project), "-")
	write(t, filepath.Join(home, "projects", name, "agent-transcripts", "1", "1.jsonl"),
		`{"role":"assistant","message":{"content":[{"type":"tool_use","name":"CallMcpTool","input":{"server":"project-0-boat.log-db","toolName":"q"}}]}}`)
	source := record.Source{Env: schema.Env{UserHome: home}}
	var got []string
	for r := range source.ReadPath(filepath.Join(home, "projects")) {
		got = append(got, r.Server, r.Call.Place.Project)
	}
	if !slices.Equal(got, []string{"db", project}) {
		t.Errorf("got %q", got)
	}
}

// FuzzRead demands that whatever stands before it on other lines, a good line is read.
func FuzzRead(f *testing.F) {
	f.Add(`[{"tool":"a","arguments":{"x":"\"}"}}, // note`)
	f.Add("{\"method\":\"tools/call\",\"params\":{\"name\":\"a\"\n" + claude("1", "mcp__a__b"))
	f.Add(`{"seq":1,"prevHash":"0","hash":"1","tool":"a","decision":"allow","kind":"resource"}`)
	f.Fuzz(func(t *testing.T, before string) {
		var last string
		for r := range new(record.Source).Read("calls", strings.NewReader(before+"\n"+`{"tool":"last"}`)) {
			last = r.Call.Name
		}
		pretty := slices.ContainsFunc(strings.Split(before, "\n"), func(line string) bool { return strings.HasSuffix(strings.TrimSpace(line), "{") })
		if last != "last" && !pretty && !strings.Contains(before, "/*") && !strings.Contains(before, "\x00") {
			t.Errorf("after %q the last record is %q", before, last)
		}
	})
}
