package audit

import (
	"bufio"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/seatbelt/seatbelt/schema/jsontree"
)

func TestMain(m *testing.M) {
	if path := os.Getenv("WRITE_TO"); path != "" {
		writeForever(path, os.Getenv("WRITE_HOME"), os.Getenv("WRITE_AS"))
	}
	m.Run()
}

// writeForever prints the number of each entry once it is recorded.
func writeForever(path, home, name string) {
	log, e := Open(path, home), sample()
	log.fullSize, e.Server = 256<<10, name
	for i := 0; ; i++ {
		e.Arguments = jsontree.Quote(strings.Repeat("x", 1<<(i%17))) // only a line over several pages can be torn
		if err := log.Append(e, time.Now()); err != nil {
			fmt.Println(err)
			os.Exit(1)
		}
		fmt.Println(e.Seq)
	}
}

// Writers that do nothing else are killed at random, so that many die under the
// lock: in a line, in the head, in a rotation, in each other's recovery.
func TestKills(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	f.write(f.path, f.read(mcpseatbeltLog))
	var recorded sync.Map
	var writers sync.WaitGroup
	for w := range uint64(4) {
		writers.Go(func() {
			random := rand.New(rand.NewPCG(w, 7))
			for round := range 25 {
				name := fmt.Sprint(w, "/", round)
				cmd := exec.Command(os.Args[0])
				cmd.Env = []string{"WRITE_TO=" + f.path, "WRITE_HOME=" + f.home, "WRITE_AS=" + name}
				out, _ := cmd.StdoutPipe()
				if err := cmd.Start(); err != nil {
					t.Error(err)
					return
				}
				for lines, n := bufio.NewScanner(out), 0; lines.Scan(); n++ {
					seq, err := strconv.ParseUint(lines.Text(), 10, 64)
					if _, twice := recorded.Swap(seq, name); twice || err != nil {
						t.Errorf("writer %s: %s", name, lines.Text())
					}
					if n == 0 {
						time.AfterFunc(time.Duration(random.IntN(500))*time.Microsecond, func() { _ = cmd.Process.Kill() })
					}
				}
				_ = cmd.Wait()
				if round%8 != 0 {
					continue
				}
				if report, err := Verify(f.path, Options{Home: f.home}); err != nil || !report.OK {
					t.Errorf("while others write: %+v, %v", report, err)
				}
			}
		})
	}
	writers.Wait()
	report := f.append(1).wantProblems()
	events := map[string]int{}
	for _, line := range f.drain(f.reader()) {
		if e, ok := f.entry(line); ok {
			recorded.CompareAndDelete(e.Seq, e.Server)
		} else if event, _ := ParseEvent([]byte(line)); event.Kind == gap {
			t.Error(line)
		} else {
			events[event.Kind]++
		}
	}
	for seq, name := range recorded.Range {
		t.Errorf("entry %d of writer %s is not in the log", seq, name)
	}
	t.Log(report.Entries, "entries;", events)
}

func TestGoroutines(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	f.fullSize = 20 * smallFile
	var writers sync.WaitGroup
	for range 3 {
		log := f.open()
		for range 3 {
			writers.Go(func() {
				for range 200 {
					if err := log.Append(sample(), time.Now()); err != nil {
						t.Error(err)
					}
				}
			})
		}
	}
	writers.Wait()
	if report := f.wantIntact(); report.Entries != 1800+report.Files-1 {
		t.Fatalf("%+v", report)
	}
}
