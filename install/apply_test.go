package install

import (
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/seatbelt/seatbelt/install/clients"
)

const oneServer = `{"mcpServers": {"a": {"command": "x"}}}`

func TestLinksAndModesAreKept(t *testing.T) {
	t.Parallel()
	if runtime.GOOS == "windows" {
		t.Skip("links need a privilege, and there are no modes")
	}
	u := newUser(t, "cursor", "")
	target := filepath.Join(u.env.UserHome, "dotfiles", "mcp.json")
	u.write(target, oneServer)
	u.must(os.Chmod(target, 0o664))
	u.must(os.Remove(u.file.Path))
	u.must(os.Symlink(target, u.file.Path))
	u.install(Options{Gateway: true})
	if link, _ := os.Readlink(u.file.Path); link != target {
		t.Error("the link was replaced")
	}
	for path, mode := range map[string]os.FileMode{
		target: 0o664, clients.ServersFile(u.file.Path): 0o600, recordPath(u.env, u.file): 0o600, Backups(u.env, nil)[0]: 0o600, u.env.Home(): 0o700,
	} {
		if info, err := os.Stat(path); err != nil || info.Mode().Perm() != mode {
			t.Errorf("%s: got %v, %v; want mode %v", path, info, err, mode)
		}
	}
	if backup, _ := os.ReadFile(Backups(u.env, nil)[0]); string(backup) != oneServer {
		t.Errorf("the backup is %q", backup)
	}
}

func TestReadOnlyConfig(t *testing.T) {
	t.Parallel()
	u := newUser(t, "cursor", oneServer)
	u.must(os.Chmod(u.file.Path, 0o444))
	u.refused(Options{}, "is read-only; make it writable")
}

func TestClientLock(t *testing.T) {
	t.Parallel()
	u := newUser(t, "claude-code", oneServer)
	lock := u.file.Path + ".lock"
	u.must(os.Mkdir(lock, 0o700))
	u.must(os.Chtimes(lock, time.Time{}, time.Now().Add(time.Hour))) // as if its holder kept it fresh
	u.refused(Options{}, "Claude Code holds its lock")
	if !exists(lock) {
		t.Fatal("a held lock was taken away")
	}
	u.must(os.Chtimes(lock, time.Time{}, time.Now().Add(-time.Minute)))
	if u.install(Options{}); exists(lock) || u.standings() != "a guarded" {
		t.Error("a stale lock stood in the way, or is left")
	}
}

func TestRacingWriter(t *testing.T) {
	t.Parallel()
	for _, writes := range []int{2, 100} {
		u := newUser(t, "cursor", oneServer)
		var last string
		written := 0
		_, err := run(u.env, u.file, false, func(old state) (*Plan, error) {
			if written < writes { // the client saves between seatbelt's read and its write
				written++
				last = fmt.Sprintf(`{"saves": %d, %s`, written, oneServer[1:])
				u.write(u.file.Path, last)
			}
			p, err := newPlanner(u.env, old, Options{})
			u.must(err)
			p.command = u.env.Executable
			return p.install(old)
		})
		if writes == 2 {
			u.must(err)
			if u.standings() != "a guarded" {
				t.Error("not installed")
			}
			u.uninstall()
		} else if err == nil || !strings.Contains(err.Error(), "another program keeps changing it; quit Cursor") {
			t.Errorf("got %v", err)
		}
		u.want(last)
	}
}

func TestFailedWriteLeavesNothing(t *testing.T) {
	t.Parallel()
	u := newUser(t, "cursor", oneServer)
	u.write(filepath.Join(u.file.Path+".seatbelt-new", "in-the-way"), "")
	u.refused(Options{Gateway: true}, "so it is not changed")
	if exists(clients.ServersFile(u.file.Path)) || exists(recordPath(u.env, u.file)) || Backups(u.env, nil) != nil {
		t.Error("a part of the edit is left")
	}
}

func TestRecordThatCannotBeRead(t *testing.T) {
	t.Parallel()
	u := newUser(t, "cursor", oneServer)
	for text, message := range map[string]string{"{": "is damaged; delete it", `{"version": 2, "tables": 1}`: "is from a newer seatbelt"} {
		u.write(recordPath(u.env, u.file), text)
		u.refused(Options{}, message)
	}
}

func TestLauncher(t *testing.T) {
	t.Parallel()
	if runtime.GOOS == "windows" {
		t.Skip("links need a privilege")
	}
	const own = ".seatbelt/bin/seatbelt"
	for _, c := range []struct{ client, binary, link, want string }{
		{"cursor", "brew/Cellar/seatbelt/1.2.3/bin/seatbelt", "brew/bin/seatbelt", "brew/bin/seatbelt"},
		{"cursor", "tools/seatbelt/1.2.3/seatbelt", "path/seatbelt", "path/seatbelt"},
		{"cursor", "tools/seatbelt_1.2.3_linux/seatbelt", "", own},
		{"cursor", "tmp/go-build123/b001/exe/seatbelt", "", own},
		{"cursor", ".cache/go-build/ab/abcd-d/seatbelt", "", own},
		{"cursor", "bin/sb", "", own},
		{"cursor", "my tools/seatbelt", "", own},
		{"claude-code", "my tools/seatbelt", "", "my tools/seatbelt"},
	} {
		u := newUser(t, c.client, oneServer)
		in := func(name string) string { return filepath.Join(u.env.UserHome, name) }
		u.env.Executable, u.env.Vars = in(c.binary), []string{"PATH=" + in("path")}
		u.write(u.env.Executable, "the binary")
		u.must(os.Chmod(u.env.Executable, 0o755))
		if c.link != "" {
			u.must(os.MkdirAll(filepath.Dir(in(c.link)), 0o700))
			u.must(os.Symlink(u.env.Executable, in(c.link)))
		}
		u.install(Options{})
		if strings.Contains(c.binary, "go-build") {
			u.must(os.Remove(u.env.Executable))
		}
		if !strings.Contains(u.text(), `"`+in(c.want)+`"`) || u.standings() != "a guarded" {
			t.Errorf("%s: %s\n%s", c.binary, u.standings(), u.text())
		}
	}
}

// BenchmarkLargeConfig installs into a Claude Code file of about 50 MB.
func BenchmarkLargeConfig(b *testing.B) {
	var text strings.Builder
	text.WriteString(`{"mcpServers": {"a": {"command": "x"}}, "projects": {`)
	history := strings.Repeat(`{"display": "mend the \"failing\" test in the parser, then run it again", "pastedContents": {}},`+"\n", 260)
	for i := range 2000 {
		fmt.Fprintf(&text, `"/data/p%d": {"history": [%s null], "mcpServers": {%s}},`, i, history, strings.Repeat(`"b": {"command": "y"}`, max(0, 1-i%20)))
	}
	text.WriteString(`"/end": {}}}`)
	u := newUser(b, "claude-code", "")
	b.SetBytes(int64(text.Len()))
	for b.Loop() {
		b.StopTimer()
		u.must(os.RemoveAll(u.env.Home()))
		u.write(u.file.Path, text.String())
		b.StartTimer()
		u.install(Options{}).Report(u.env)
	}
}
