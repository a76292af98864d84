package install

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/seatbelt/seatbelt/install/clients"
	"github.com/seatbelt/seatbelt/redact"
	"github.com/seatbelt/seatbelt/schema"
)

// An author writes configs in one of the many ways that people do.
type author struct {
	*rand.Rand
	client        clients.Client
	newline, unit string
}

func (a author) pick(choices ...string) string { return choices[a.IntN(len(choices))] }

func (a author) list(brackets string, depth int, items ...string) string {
	gap := func(depth int) string {
		comment := ""
		if !a.client.Strict && a.IntN(6) == 0 {
			comment = a.pick(` /* "x": [1, */`, " // } , \"y\""+a.newline)
		}
		if a.unit == "" {
			return comment + a.pick("", " ")
		}
		return comment + a.newline + strings.Repeat(a.unit, depth)
	}
	parts := []string{brackets[:1]}
	for i, item := range items {
		if parts = append(parts, gap(depth+1), item); i < len(items)-1 || !a.client.Strict && a.IntN(4) == 0 {
			parts = append(parts, a.pick(",", ",", " ,"))
		}
	}
	return strings.Join(parts, "") + gap(depth) + brackets[1:]
}

func (a author) entry(depth int) string {
	var members []string
	maybe := func(member string) {
		if a.IntN(2) == 0 {
			members = append(members, member)
		}
	}
	if a.IntN(4) == 0 {
		members = append(members, `"url": `+a.pick(`"https://a.invalid/mcp"`, `"https:\/\/a.invalid/?key=hush"`, `"${URL}"`))
		maybe(`"type": ` + a.pick(`"http"`, `"sse"`, `"ws"`))
		maybe(`"headers": ` + a.list("{}", depth+1, []string{`"Authorization": "hush"`, `"X-A": "${A}"`, `"x_a": "hush"`}[:a.IntN(4)]...))
	} else {
		members = append(members, `"command": `+a.pick(`"npx"`, `"C:\\Program Files\\x.exe"`, `"uvx 'a b' --c"`, `"\"/a b/c\""`, `"\u0078"`, `"/x/seatbelt.js"`))
		maybe(`"type":"stdio"`)
		maybe(`"args": ` + a.pick("null", a.list("[]", depth+1, []string{`"--"`, `"é\ud83d"`, `8080`, `"${B}"`}[:a.IntN(5)]...), a.list("[]", depth+1, `"-y"`)))
	}
	maybe(`"env": ` + a.list("{}", depth+1, `"TOKEN": "hush-old"`))
	if a.IntN(5) == 0 {
		members = append(members, `"timeout": 1.50`)
	}
	a.Shuffle(len(members), func(i, j int) { members[i], members[j] = members[j], members[i] })
	return a.list("{}", depth, members...)
}

func (a author) table(depth int) string {
	var entries []string
	for range a.IntN(5) {
		entries = append(entries, a.pick(`"a"`, `"b c"`, `"-d"`, `"\u00e9"`, `"e/~f"`, `"g"`, `"h"`)+": "+a.pick(a.entry(depth+1), a.entry(depth+1), a.entry(depth+1), "null"))
	}
	return fmt.Sprintf("%q: %s", a.client.Key, a.list("{}", depth, entries...))
}

func (a author) config() string {
	members := []string{`"counter": 9007199254740993`}
	if a.IntN(8) > 0 {
		members = append(members, a.table(1))
	}
	if a.client.Scoped {
		members = append(members, `"projects": `+a.list("{}", 1, `"/p": `+a.list("{}", 2, a.table(3))))
	}
	a.Shuffle(len(members), func(i, j int) { members[i], members[j] = members[j], members[i] })
	return a.list("{}", 0, members...) + a.pick("", a.newline)
}

// inMemory plans against states that are never on disk.
type inMemory struct {
	*testing.T
	file clients.File
	o    Options
}

func (m inMemory) state(s state, edit func(string) string) state {
	m.Helper()
	if s.text = []byte(edit(string(s.text))); s.serversText != nil {
		s.serversText = []byte(edit(string(s.serversText)))
	}
	s.servers = nil
	if err := s.parse(m.file); err != nil {
		m.Fatalf("%v\n%s", err, s.text)
	}
	return s
}

func (m inMemory) install(s state) *Plan {
	m.Helper()
	p, err := newPlanner(schema.Env{UserHome: filepath.Dir(m.file.Path)}, s, m.o)
	if err != nil {
		m.Fatal(err)
	}
	p.command = "/my bin/seatbelt"
	plan, err := p.install(s)
	if err != nil {
		m.Fatalf("%v\n%s", err, s.text)
	}
	return plan
}

func (m inMemory) uninstall(s state) state {
	m.Helper()
	plan, err := uninstall(s)
	if err != nil {
		m.Fatalf("%v\n%s", err, s.text)
	}
	if left := plan.Remaining(); left != nil || plan.new.serversText != nil {
		m.Fatalf("%q are left in\n%s", left, plan.new.text)
	}
	return plan.new
}

func (m inMemory) same(what string, got, want []byte) {
	m.Helper()
	if string(got) != string(want) {
		m.Fatalf("%s, with %+v: got\n%s\nwant\n%s", what, m.o, got, want)
	}
}

func unedited(text string) string { return text }

// roundTrip checks what must hold for any config that does not yet run seatbelt.
func (m inMemory) roundTrip(original state) (installed *Plan) {
	m.Helper()
	installed = m.install(original)
	again := m.install(installed.new).new
	m.same("a second install", slices.Concat(again.text, again.serversText), slices.Concat(installed.new.text, installed.new.serversText))
	m.same("uninstall", m.uninstall(installed.new).text, original.text)
	forgotten := installed.new
	forgotten.record = record{}
	if diff := cmp.Diff(meaning(original), meaning(m.uninstall(forgotten))); diff != "" {
		m.Fatalf("uninstall without a record: %s", diff)
	}
	return installed
}

func modes() []Options {
	from := &schema.Config{File: "/servers.yaml", Servers: []schema.Server{{Name: "a"}, {Name: "new"}}}
	return []Options{{}, {Remote: true, Policy: "/policy.yaml"}, {Gateway: true}, {Gateway: true, Remote: true}, {From: from}}
}

func TestGeneratedConfigs(t *testing.T) {
	t.Parallel()
	path, r := filepath.Join(t.TempDir(), "mcp.json"), redact.New(schema.Redact{})
	for seed := range uint64(600) {
		a := author{Rand: rand.New(rand.NewPCG(seed, 1)), client: clients.All()[seed%4]}
		a.newline, a.unit = a.pick("\n", "\r\n"), a.pick("  ", "\t", "")
		m := inMemory{t, clients.File{Client: a.client, Path: path}, modes()[seed%5]}
		original := m.state(state{text: []byte(a.config())}, unedited)
		plan := m.roundTrip(original)
		if diff := strings.Join(plan.Diff(r), "\n"); strings.Contains(diff, "hush") {
			t.Fatalf("a secret in\n%s", diff)
		}
		for _, e := range plan.new.entries() {
			if strings.Contains(strings.Join(e.Words, " "), "hush") {
				t.Fatalf("a secret in %q", e.Words)
			}
		}

		outside := strings.NewReplacer("9007199254740993", "1").Replace
		if plan.new.record.Scaffold == nil {
			m.same("an edit elsewhere", m.uninstall(m.state(plan.new, outside)).text, m.state(original, outside).text)
		}
		for _, inside := range []func(string) string{
			strings.NewReplacer("hush-old", "hush-new").Replace,
			strings.NewReplacer(`"-y"`, `"-y", "more"`).Replace,
			func(text string) string {
				key := fmt.Sprintf("%q: {", a.client.Key)
				if empty := original.config.Root.Get(a.client.Key).Empty(); empty || a.client.Scoped || !strings.Contains(text, "9007199254740993") {
					return text
				}
				return strings.Replace(text, key, key+`"later": {"command": "x"},`, 1)
			},
		} {
			want, edited := m.state(original, inside), m.state(plan.new, inside)
			for _, s := range []state{edited, m.install(edited).new} {
				got := m.uninstall(s)
				if diff := cmp.Diff(meaning(want), meaning(got)); diff != "" {
					t.Fatalf("seed %d: an edit in between: %s", seed, diff)
				}
				if m.o.From == nil && !m.o.Gateway && !strings.Contains(string(want.text), `"url"`) && !strings.Contains(string(want.text), "more") {
					m.same("an edit in between", got.text, want.text)
				}
			}
		}
	}
}

func FuzzEdit(f *testing.F) {
	for i, path := range glob("testdata", "*.json") {
		text, err := os.ReadFile(path)
		if err != nil {
			f.Fatal(err)
		}
		f.Add(text, uint8(4*i+2))
	}
	path, r := filepath.Join(f.TempDir(), "mcp.json"), redact.New(schema.Redact{})
	f.Fuzz(func(t *testing.T, text []byte, choice uint8) {
		m := inMemory{t, clients.File{Client: clients.All()[choice%4], Path: path}, modes()[choice%5]}
		s := state{text: append([]byte{}, text...)}
		if s.parse(m.file) != nil || readable(s.config) != nil {
			return
		}
		if strings.Contains(strings.ToLower(string(text)), "seatbelt") || s.config.HasBOM && m.file.Client.Desktop {
			_, _ = uninstall(s) // it may refuse, but must not crash
			return
		}
		plan := m.roundTrip(s)
		plan.Diff(r)
		plan.Print(r)
	})
}
