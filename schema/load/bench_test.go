package load_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/seatbelt/seatbelt/schema"
	"github.com/seatbelt/seatbelt/schema/load"
)

func manyRules(n int) []byte {
	var text strings.Builder
	text.WriteString("version: 1\ndefault: ask\nrules:\n")
	for i := range n {
		fmt.Fprintf(&text, "  - name: rule-%d\n    match: [tool_%[1]d, \"other_%[1]d_*\"]\n    when:\n      path: {under: /srv/%[1]d, not: {glob: \"**/.env*\"}}\n    action: allow\n", i)
	}
	return []byte(text.String())
}

func BenchmarkText(b *testing.B) {
	for _, policy := range []struct {
		name string
		text []byte
	}{{"starter", load.Starter()}, {"10", manyRules(10)}, {"1000", manyRules(1000)}, {"10000", manyRules(10000)}} {
		b.Run(policy.name, func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				if _, err := load.Text(schema.Env{}, "policy.yaml", policy.text); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
