package policy_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/seatbelt/seatbelt/proxy/policy"
	"github.com/seatbelt/seatbelt/schema/jsontree"
)

func BenchmarkStarter(b *testing.B) {
	var many []string
	for i := range 100_000 {
		many = append(many, fmt.Sprintf(`"word %d"`, i))
	}
	for _, c := range []struct{ name, args string }{
		{"word", `{"text":"hello"}`},
		{"path", `{"path":"@ROOT/home/project/src/main.go","head":10}`},
		{"512KiB", `{"text":` + string(jsontree.Quote(strings.Repeat("import \"../x\" // a\n", 1<<19/19))) + `}`},
		{"512KiB-one-word", `{"text":"` + strings.Repeat("x", 1<<19) + `"}`},
		{"100000-strings", `{"words":[` + strings.Join(many, ",") + `]}`},
	} {
		b.Run(c.name, func(b *testing.B) {
			w := newWorld(b).make("home/.ssh/id", "home/project/src/main.go")
			repeat(b, w.starter(), w.call("read_file", c.args, readOnly))
		})
	}
	b.Run("unwatched", func(b *testing.B) { // as are a policy's first calls
		w := newWorld(b).make("home/.ssh/id", "home/project/src/main.go")
		call, p := w.call("read_file", pathArgs("@ROOT/home/project/src/main.go"), readOnly), w.starter()
		for i := 1; b.Loop(); i++ {
			if p.Judge(call); i%30 == 0 {
				b.StopTimer()
				p = w.starter()
				b.StartTimer()
			}
		}
	})
	b.Run("new-path-each-call", func(b *testing.B) {
		w := newWorld(b).make("home/.ssh/id", "home/project/src/main.go")
		calls := make([]*policy.Call, 50_000)
		for i := range calls {
			calls[i] = w.call("read_file", pathArgs(fmt.Sprint("@ROOT/home/project/src/file", i)), readOnly)
		}
		repeat(b, w.starter(), calls...)
	})
}

func BenchmarkRules(b *testing.B) {
	for _, c := range []struct{ name, rule string }{
		{"tools", `{match: "tool_#_*", action: deny}`},
		{"equals", `{match: t, when: {path: {equals: "v#"}}, action: deny}`},
		{"under", `{match: t, when: {path: {under: ["~/d#"]}}, action: deny}`},
		{"matches", `{match: t, when: {path: {matches: "^v#$"}}, action: deny}`},
		{"glob", `{match: t, when: {path: {glob: "**/v#.*"}}, action: deny}`},
		{"glob-by-name", `{match: t, when: {path: {glob: "**/v#/*.go"}}, action: deny}`},
		{"glob-by-folder", `{match: t, when: {path: {glob: "~/d#/**"}}, action: deny}`},
		{"resource-match", `{kind: resource, match: "file://*/v#/*", action: deny}`},
		{"resource-under", `{kind: resource, match: "*", when: {uri: {under: ["~/d#"]}}, action: deny}`},
	} {
		for _, count := range []int{10, 1000} {
			b.Run(fmt.Sprint(c.name, "/", count), func(b *testing.B) {
				list := make([]string, count)
				for i := range list {
					list[i] = strings.ReplaceAll(c.rule, "#", fmt.Sprint(i))
				}
				w := newWorld(b)
				call := w.call("t", pathArgs("src/main.go"), readOnly)
				if strings.HasPrefix(c.name, "resource") {
					call = w.read("file://@ROOT/home/project/src/main.go")
				}
				repeat(b, w.policy(rules("allow", list...)), call)
			})
		}
	}
}

func BenchmarkLint(b *testing.B) {
	for _, count := range []int{1000, 8000} {
		b.Run(fmt.Sprint(count), func(b *testing.B) {
			list := make([]string, count)
			for i := range list {
				list[i] = fmt.Sprintf([]string{`{match: "t%d_*", action: deny}`, `{match: t, when: {path: {under: ["~/d%d"]}}, action: deny}`}[i%2], i)
			}
			p := newWorld(b).policy(rules("allow", list...))
			for b.Loop() {
				p.Lint()
			}
		})
	}
}

func repeat(b *testing.B, p *policy.Policy, calls ...*policy.Call) {
	b.ReportAllocs()
	for i := 0; b.Loop(); i++ {
		if d := p.Judge(calls[i%len(calls)]); !d.Verdict.Forwards() {
			b.Fatal(d.Reasons)
		}
	}
}
