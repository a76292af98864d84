package install

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/seatbelt/seatbelt/install/clients"
	"github.com/seatbelt/seatbelt/schema"
)

// A user has a scratch home, with a seatbelt binary and one client's config in it.
type user struct {
	testing.TB
	env  schema.Env
	file clients.File
}

func newUser(t testing.TB, client, text string) *user {
	t.Helper()
	home := resolve(t.TempDir())
	u := &user{TB: t, env: schema.Env{UserHome: home, Dir: home, Executable: filepath.Join(home, "bin", binaryName())}}
	u.write(u.env.Executable, "the binary")
	u.must(os.Chmod(u.env.Executable, 0o755))
	u.file = named(client).Files(u.env)[0]
	u.write(u.file.Path, text)
	return u
}

func named(id string) clients.Client {
	client, _ := clients.Named(id)
	return client
}

func (u *user) must(err error) {
	u.Helper()
	if err != nil {
		u.Fatal(err)
	}
}

func (u *user) write(path, text string) {
	u.Helper()
	u.must(os.MkdirAll(filepath.Dir(path), 0o700))
	u.must(os.WriteFile(path, []byte(text), 0o600))
}

func (u *user) text() string {
	u.Helper()
	text, err := os.ReadFile(u.file.Path)
	u.must(err)
	return string(text)
}

// want demands the config's exact text.
func (u *user) want(text string) {
	u.Helper()
	if got := u.text(); got != text {
		u.Fatalf("the config is\n%.3000s\nwant\n%.3000s", got, text)
	}
}

func (u *user) install(o Options) *Plan {
	u.Helper()
	plan, err := Install(u.env, u.file, o)
	u.must(err)
	return plan
}

func (u *user) uninstall() {
	u.Helper()
	_, err := Uninstall(u.env, u.file, false)
	u.must(err)
}

// refused demands that an install fails with a message, and leaves the config alone.
func (u *user) refused(o Options, message string) {
	u.Helper()
	before := u.text()
	if _, err := Install(u.env, u.file, o); err == nil || !strings.Contains(err.Error(), message) {
		u.Fatalf("got %v, want an error with %q", err, message)
	}
	u.want(before)
}

// standings returns a line for each server: its name and how it stands.
func (u *user) standings() string {
	u.Helper()
	report, err := Inspect(u.env, u.file)
	u.must(err)
	var lines []string
	for _, s := range report.Servers {
		lines = append(lines, s.Name+" "+string(s.Standing))
	}
	return strings.Join(lines, ", ")
}

func sample(t testing.TB, name string) string {
	t.Helper()
	text, err := os.ReadFile(filepath.Join("testdata", name+".json"))
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}
