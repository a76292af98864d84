package child

import "testing"

func TestBatchCommandLine(t *testing.T) {
	const script = `C:\Program Files\nodejs\npx.CMD`
	if !isBatchFile(script) || isBatchFile(`C:\node.exe`) {
		t.Error("a batch file is one by its extension, in any case")
	}
	for arg, want := range map[string]string{
		`@scope/server@1.2`: `@scope/server@1.2`,
		``:                  `""`,
		`C:\My Files\`:      `"C:\My Files\\"`,
		`a&b|c>d^e!f`:       `"a&b|c>d^e!f"`,
		`--json={"a":"\"}`:  `"--json={""a"":""\\""}"`,
		`%PATH%`:            `"%%cd:~,%PATH%%cd:~,%"`,
	} {
		got, err := batchCommandLine(script, []string{arg})
		if want = `cmd.exe /d /e:on /v:off /s /c ""` + script + `" ` + want + `"`; err != nil || got != want {
			t.Errorf("got  %s (%v)\nwant %s", got, err, want)
		}
	}
	if _, err := batchCommandLine(script, []string{"a\nb"}); err == nil {
		t.Error("a line break would cut the command short, and must be refused")
	}
}
