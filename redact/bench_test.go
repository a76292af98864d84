package redact

import (
	"encoding/base64"
	"go/build"
	"math/rand/v2"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/seatbelt/seatbelt/schema"
)

const benchSize = 512 << 10

// sourceText returns 512 KiB of net/http, which often speaks of keys, tokens and passwords.
func sourceText(b *testing.B) string {
	files, _ := filepath.Glob(filepath.Join(build.Default.GOROOT, "src", "net", "http", "*.go"))
	var text []byte
	for _, file := range files {
		if !strings.HasSuffix(file, "_test.go") {
			text = append(text, must(os.ReadFile(file))...)
		}
	}
	if len(text) < benchSize {
		b.Fatal("the Go distribution has no source of net/http")
	}
	return string(text[:benchSize])
}

func benchFind(b *testing.B, name, document string, types Set) {
	v := parse(b, document)
	b.Run(name, func(b *testing.B) {
		b.SetBytes(int64(len(document)))
		b.ReportAllocs()
		for b.Loop() {
			plain.Find(v, types)
		}
	})
}

// BenchmarkSource reads source text as a result carries it: in a JSON string, full of escapes.
func BenchmarkSource(b *testing.B) {
	text := sourceText(b)
	benchFind(b, "credentials", quoted(text), credentials)
	benchFind(b, "all", quoted(text), credentials|pii)
	benchFind(b, "nested", quoted(quoted(text)), credentials)
	b.Run("regexp", func(b *testing.B) {
		re := regexp.MustCompile(`sk-[\w-]{16,}|gh[pousr]_\w{36}|xox[baprs]-[\w-]{10,}|AKIA[A-Z0-9]{16}|AIza[\w-]{35}|Bearer [\w.-]{16,}|-----BEGIN [A-Z ]*PRIVATE KEY`)
		b.SetBytes(benchSize)
		for b.Loop() {
			re.FindAllStringIndex(text, -1)
		}
	})
}

func BenchmarkData(b *testing.B) {
	image := make([]byte, benchSize/4*3)
	_, _ = rand.NewChaCha8([32]byte{}).Read(image)
	benchFind(b, "image", quoted(base64.StdEncoding.EncodeToString(image)), All)
	benchFind(b, "encoded source", quoted(encoded(sourceText(b)[:len(image)])), All)
}

func BenchmarkSmall(b *testing.B) {
	const arguments = `{"path":"/home/ann/project/src/main.go","head":20}`
	benchFind(b, "arguments", arguments, All)
	benchFind(b, "result", `{"content":[{"type":"text","text":"package main\n\nfunc main() {}\n"}],"isError":false}`, credentials)
	b.Run("logged", func(b *testing.B) {
		f, line := plain.Find(parse(b, arguments), All), make([]byte, 0, 100)
		b.ReportAllocs()
		for b.Loop() {
			f.AppendLogged(line, schema.Redacted)
		}
	})
}

// hostile holds texts that, repeated, make a detector start again and again.
var hostile = []string{
	"x", "1", "1 ", "111-", "+1 111 ", "@", "a@", "a@a.", "://a:", "://a:b@", `\`, `\u0041`, `\\\\u005c`, "sk-", "sk-a.", "AKIA-", "eyJ-", "eyJhbGciOiJub25lIn0x.", "ghs_xxxxxxxxxxxxxxxxxxxx.",
	"key", "key ", "password=", "password ", `password="`, `password:\"`, "password: a1 ", "<password>", "bearer ", "authorization:", "token\n value:",
	"token=?,", "?token=", "${token:-", "cookie:a=b;", "cookie:a=",
	"-----BEGIN PRIVATE KEY", "END PRIVATE KEY ", "YWFh", strings.Repeat("YWFh", 16) + "\n", "aaaaaaaaaaaaaaaaaaaa.", "REDACTED:00000000000000000000 ",
}

// BenchmarkHostile shows that time is linear: both sizes of a text run at one speed.
func BenchmarkHostile(b *testing.B) {
	for _, unit := range hostile {
		name := strings.NewReplacer("/", "|", "\n", "¶").Replace(unit[:min(len(unit), 24)])
		benchFind(b, name+"/64K", quoted(strings.Repeat(unit, 64<<10/len(unit))), All)
		benchFind(b, name+"/1M", quoted(strings.Repeat(unit, 1<<20/len(unit))), All)
	}
}
