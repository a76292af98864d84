package listen_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/seatbelt/seatbelt/proxy/internal/listen"
	"github.com/seatbelt/seatbelt/schema"
)

func TestToken(t *testing.T) {
	t.Parallel()
	const token = "a-token-for-this-test"
	env := schema.Env{UserHome: t.TempDir(), Dir: t.TempDir()}
	want := func(file, want string) {
		t.Helper()
		if got, _, err := listen.Token(env, file); got != want || (err != nil) != (want == "") {
			t.Errorf("got %q and %v, want %q", got, err, want)
		}
	}
	made, _, err := listen.Token(env, "")
	if err != nil {
		t.Fatal(err)
	}
	want("", made)
	env.Vars = []string{listen.TokenVar + "=from-the-environment"}
	want("", "from-the-environment")
	for content, read := range map[string]string{token: token, "\uFEFF" + token + " \r\n\r\n": token, "": "", "short": "", "# mine\n" + token: "", "Bearer " + token: ""} {
		if err := os.WriteFile(filepath.Join(env.Dir, "token"), []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
		want("token", read)
	}
}
