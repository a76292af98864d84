package child

import (
	"errors"
	"path/filepath"
	"strings"
)

// isBatchFile reports whether Windows runs a program, such as npx.cmd, through cmd.exe.
func isBatchFile(path string) bool {
	extension := strings.ToLower(filepath.Ext(path))
	return extension == ".cmd" || extension == ".bat"
}

// batchCommandLine returns the command line on which cmd.exe runs a batch file
// with its arguments intact, also once the file has passed them on as %*.
func batchCommandLine(path string, args []string) (string, error) {
	words := []string{quoteForBatch(path)}
	for _, arg := range args {
		if strings.ContainsAny(arg, "\r\n") {
			return "", errors.New("cmd.exe cannot pass on an argument that holds a line break; run the program behind the batch file directly")
		}
		if arg == "" || strings.ContainsFunc(arg, needsQuotes) {
			arg = quoteForBatch(arg)
		}
		words = append(words, arg)
	}
	// /d skips AutoRun, /e:on enables the substring below, /v:off makes ! plain,
	// and /s takes off only the outer quotes.
	return `cmd.exe /d /e:on /v:off /s /c "` + strings.Join(words, " ") + `"`, nil
}

func needsQuotes(r rune) bool {
	plain := 'a' <= r && r <= 'z' || 'A' <= r && r <= 'Z' || '0' <= r && r <= '9'
	return !plain && !strings.ContainsRune(`-_./:@+\`, r)
}

// quoteForBatch keeps all of text between quotes as cmd.exe counts them, where
// only % is special. A quote is doubled, and so are the backslashes before one.
func quoteForBatch(text string) string {
	var b strings.Builder
	b.WriteByte('"')
	backslashes := 0
	for _, r := range text {
		switch r {
		case '"':
			b.WriteString(strings.Repeat(`\`, backslashes) + `"`)
		case '%':
			// An empty substring of %cd% follows each %, so that no two enclose a name.
			b.WriteString(`%%cd:~,`)
		}
		b.WriteRune(r)
		if backslashes++; r != '\\' {
			backslashes = 0
		}
	}
	return b.String() + strings.Repeat(`\`, backslashes) + `"`
}
