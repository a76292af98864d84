package main_test

import (
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"runtime/debug"
	"slices"
	"strconv"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
)

var updateScripts = flag.Bool("update", false, "rewrite the expected output in scripts")

// binary is the built seatbelt that every test here runs.
var binary string

func TestMain(m *testing.M) {
	testscript.Main(built{m}, map[string]func(){"puppet": runPuppet, "toyserver": runToyServer})
}

// built runs the tests once the binary is there.
type built struct{ *testing.M }

func (b built) Run() int {
	dir, err := os.MkdirTemp("", "seatbelt-bin")
	if err != nil {
		fmt.Println(err)
		return 1
	}
	defer os.RemoveAll(dir)
	binary = filepath.Join(dir, "seatbelt")
	if runtime.GOOS == "windows" {
		binary += ".exe"
	}
	info, _ := debug.ReadBuildInfo()
	race := slices.Contains(info.Settings, debug.BuildSetting{Key: "-race", Value: "true"})
	if out, err := exec.Command("go", "build", "-race="+strconv.FormatBool(race), "-ldflags=-s -w", "-o", binary, ".").CombinedOutput(); err != nil {
		fmt.Printf("%v\n%s", err, out)
		return 1
	}
	return b.M.Run()
}

// TestScripts runs testdata/script. A script starts in $WORK, with $WORK/home
// as the user's home. "exits N COMMAND..." is exec that demands an exit code.
func TestScripts(t *testing.T) {
	testscript.Run(t, testscript.Params{
		Dir: filepath.Join("testdata", "script"), UpdateScripts: *updateScripts,
		Setup: func(env *testscript.Env) error {
			home := filepath.Join(env.WorkDir, "home")
			repo, err := filepath.Abs(filepath.Join("..", ".."))
			if err != nil {
				return err
			}
			env.Vars = append(env.Vars, scratchVars(home)...)
			env.Setenv("REPO", repo)
			return os.MkdirAll(home, 0o700)
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){
			"exits": func(ts *testscript.TestScript, _ bool, args []string) {
				code := exitCode(ts.Exec(args[1], args[2:]...))
				if strconv.Itoa(code) != args[0] {
					ts.Fatalf("exit code %d, want %s", code, args[0])
				}
			},
		},
	})
}
