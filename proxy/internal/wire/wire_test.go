package wire_test

import (
	"bytes"
	"encoding/json"
	"io"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/seatbelt/seatbelt/proxy/internal/wire"
)

// chunked reads its text in pieces of random size.
type chunked struct {
	text []byte
	r    *rand.Rand
}

func (c *chunked) Read(p []byte) (int, error) {
	if len(c.text) == 0 {
		return 0, io.EOF
	}
	n := copy(p[:min(len(p), 1+c.r.IntN(1<<c.r.IntN(18)))], c.text)
	c.text = c.text[n:]
	return n, nil
}

func TestLinesSurviveAnyChunking(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 1))
	for range 30 {
		var input bytes.Buffer
		var want []string
		for range 40 {
			line := `{"jsonrpc":"2.0","method":"m","params":{"a":"` + strings.Repeat("x", r.IntN(1<<r.IntN(19))) + `"}}`
			want = append(want, line+"\n")
			input.WriteString(line + []string{"\n", "\r\n", "\n\n", "\n \r\n"}[r.IntN(4)])
		}
		var kept []*wire.Message
		err := wire.ReadLines(&chunked{bytes.TrimSpace(input.Bytes()), r}, wire.FromClient, func(m *wire.Message) { kept = append(kept, m.Keep()) })
		same := func(m *wire.Message, line string) bool {
			return m.Fault == nil && string(m.Line()) == line && string(m.Root.Raw())+"\n" == line
		}
		if err != nil || !slices.EqualFunc(kept, want, same) {
			t.Fatalf("got %d messages that differ from the %d sent (%v)", len(kept), len(want), err)
		}
	}
}

func TestSizeLimit(t *testing.T) {
	const head, tail = `{"jsonrpc":"2.0","method":"tools/call","params":{"name":"t","arguments":{"a":"`, `"}},"id":7}`
	padding := bytes.Repeat([]byte("x"), wire.MaxSize-len(head+tail))
	var parts []io.Reader
	for _, extra := range []string{"", "x", "xxx", `\"}}` + strings.Repeat("x", 1000)} {
		parts = append(parts, strings.NewReader(head), bytes.NewReader(padding), strings.NewReader(extra+tail+"\n"))
	}
	var refused []bool
	err := wire.ReadLines(io.MultiReader(parts...), wire.FromClient, func(m *wire.Message) {
		refused = append(refused, m.Fault != nil)
		if name, _ := m.Subject(); m.ID != "7" || !name.Is("t") {
			t.Errorf("got id %q and tool %q", m.ID, name.Text())
		}
	})
	if want := []bool{false, true, true, true}; err != nil || !slices.Equal(refused, want) {
		t.Errorf("refused: %v, want %v (%v)", refused, want, err)
	}
}

func TestIDs(t *testing.T) {
	for id, want := range map[string]wire.ID{
		`7`: "7", `7.0`: "7", `70e-1`: "7", `-0`: "0", `"7"`: `"7"`, `"\u0061"`: `"a"`, `9007199254740991`: "9007199254740991",
		`7.5`: "", `9007199254740992`: "", `1e400`: "", `null`: "", `true`: "", `[1]`: "", `"\ud83d"`: "",
	} {
		m := wire.Parse([]byte(`{"jsonrpc":"2.0","method":"ping","id":`+id+`}`), wire.FromClient)
		if m.ID != want || (m.Fault == nil) != (want != "") {
			t.Errorf("id %s: got %q and %v, want %q", id, m.ID, m.Fault, want)
		}
	}
}

func TestParseJoinsLines(t *testing.T) {
	m := wire.Parse([]byte("{\r\n  \"jsonrpc\": \"2.0\",\n  \"method\": \"m\"\n}\n"), wire.FromClient)
	if want := `{  "jsonrpc": "2.0",  "method": "m"}` + "\n"; m.Fault != nil || string(m.Line()) != want {
		t.Errorf("got %q and %v", m.Line(), m.Fault)
	}
}

// FuzzOneReading holds whatever would be forwarded to a second parser, and a
// careless one: encoding/json folds the case of keys and takes the last of two.
func FuzzOneReading(f *testing.F) {
	f.Add([]byte(`{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"a","arguments":{"path":"x"}}}`))
	f.Add([]byte(`{"jsonrpc":"2.0","id":"a","method":"resources\/read","params":{"uri":"a","URI":"b"}}` + "\r\n\n{}"))
	f.Add([]byte(`{"jsonrpc":"2.0","method":"n","params":` + "\r" + `{"id":2,"n\u0061me":"\ud83d"}` + "\r}"))
	f.Add([]byte(`{"result":{},"jsonrpc":"2.0","id":7.0,"paramſ":NaN}`))
	f.Fuzz(func(t *testing.T, input []byte) {
		_ = wire.ReadLines(bytes.NewReader(input), wire.FromClient, func(m *wire.Message) {
			if m.Fault != nil {
				if refusal := m.Refusal(); refusal != nil && (refusal.Fault != nil || !json.Valid(refusal.Line())) {
					t.Fatalf("its refusal is invalid: %s", refusal.Line())
				}
				return
			}
			line := m.Line()
			if bytes.IndexAny(line, "\r\n") != len(line)-1 {
				t.Fatalf("%q is not one line", line)
			}
			var envelope struct {
				Method         string
				Params, Result json.RawMessage
			}
			if err := json.Unmarshal(line, &envelope); err != nil || envelope.Method != string(m.Method) ||
				!bytes.Equal(envelope.Params, m.Params.Raw()) || !bytes.Equal(envelope.Result, m.Result.Raw()) {
				t.Fatalf("%q has a second reading: %+v (%v)", line, envelope, err)
			}
			subject, call := m.Subject()
			if !call {
				return
			}
			var params struct{ Name, URI, Arguments json.RawMessage }
			err := json.Unmarshal(envelope.Params, &params)
			if m.Method == "resources/read" {
				params.Name = params.URI
			}
			var name string
			if err != nil || json.Unmarshal(params.Name, &name) != nil || name != subject.Text() || !bytes.Equal(params.Arguments, m.Params.Get("arguments").Raw()) {
				t.Fatalf("%q calls something else: %s (%v)", line, params, err)
			}
		})
	})
}
