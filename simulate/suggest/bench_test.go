package suggest_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/seatbelt/seatbelt/schema"
	"github.com/seatbelt/seatbelt/simulate/record"
	"github.com/seatbelt/seatbelt/simulate/suggest"
)

func BenchmarkLearn(b *testing.B) {
	env := schema.Env{UserHome: b.TempDir(), Dir: b.TempDir()}
	learner, err := suggest.New(env, new(schema.Config))
	if err != nil {
		b.Fatal(err)
	}
	var calls strings.Builder
	for i := range b.N/4 + 1 {
		fmt.Fprintln(&calls,
			call("fs", "write_file", fmt.Sprintf(`"path":"src/a%d.txt","content":"hello\nworld"`, i%1000)),
			call("fs", "read_file", fmt.Sprintf(`"path":"/srv/pkg%d/file%d.go"`, i%50, i%1000)),
			call("gh", "create_issue", fmt.Sprintf(`"owner":"acme","repo":"site","title":"Bug %d"`, i)),
			call("web", "fetch", fmt.Sprintf(`"url":"https://example.com/p/%d"`, i)))
	}
	b.ReportAllocs()
	b.ResetTimer()
	for r := range (&record.Source{Env: env}).Read("calls", strings.NewReader(calls.String())) {
		learner.Learn(r)
	}
}
