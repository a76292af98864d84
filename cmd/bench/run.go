package main

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"
)

type runCmd struct {
	Proxies []string `arg:"" optional:"" name:"name=command" help:"The proxies to time."`
	Rounds  int      `default:"20" help:"How many turns each one gets at each workload."`
	Only    string   `placeholder:"TEXT" help:"Time only the workloads whose name holds this."`
	HTTP    bool     `name:"http" help:"Time proxies from HTTP to HTTP, beside Go's reverse proxy."`
	Against string   `placeholder:"NAME" help:"Give each proxy's added time as a share of this one's. Default: the last."`
}

func (*runCmd) Help() string {
	return `A command is split at spaces. If it ends in --, the server's command line is added to it. A config can instead start the server as "$BENCH serve", and reach an OPA that allows everything at $BENCH_EVALUATOR. With --http, {listen} and {url} stand for the address to serve and the server's URL.

Each proxy gets a scratch home and a cleared environment. A workload in which it refuses or cuts a call is reported as refused, not timed.

  bench 'seatbelt=./seatbelt wrap -p cmd/bench/policy.yaml --' 'peer=peer -c peer.yaml --'
  bench --http 'seatbelt=./seatbelt wrap -p cmd/bench/policy.yaml --no-auth --listen {listen} --url {url}'`
}

func (c *runCmd) Run() (err error) {
	s := &stage{overHTTP: c.HTTP}
	if s.self, err = os.Executable(); err != nil {
		return err
	}
	contenders, err := c.contenders(s.self)
	if err != nil {
		return err
	}
	tidy, err := s.setUp()
	if err != nil {
		return err
	}
	defer tidy()
	report := newReport(contenders)
	if err := c.timeCalls(s, contenders, report); err != nil {
		return err
	}
	if err := c.timeStarts(s, contenders, report); err != nil {
		return err
	}
	return report.print(os.Stdout, c.Against)
}

func (c *runCmd) contenders(self string) ([]contender, error) {
	all := []contender{{"direct", []string{self, "serve"}}, {"relay", []string{self, "relay", "--"}}}
	if c.HTTP {
		all[0].words = []string{self, "serve", "--listen", "{listen}"}
		all[1].words = []string{self, "relay", "--listen", "{listen}", "--url", "{url}"}
	}
	for _, proxy := range c.Proxies {
		name, command, _ := strings.Cut(proxy, "=")
		if strings.ContainsAny(name, ` /\`) || strings.TrimSpace(command) == "" {
			return nil, fmt.Errorf("%q is not NAME=COMMAND", proxy)
		}
		all = append(all, contender{name, strings.Fields(command)})
	}
	return all, nil
}

// setUp makes the scratch project and starts the HTTP server.
func (s *stage) setUp() (tidy func(), err error) {
	if s.server, err = freeAddress(); err != nil {
		return nil, err
	}
	if s.dir, err = os.MkdirTemp("", "bench"); err != nil {
		return nil, err
	}
	server := exec.Command(s.self, "serve", "--listen", s.server)
	if err := server.Start(); err != nil {
		return nil, errors.Join(err, os.Remove(s.dir))
	}
	tidy = func() { _, _, _ = server.Process.Kill(), server.Wait(), os.RemoveAll(s.dir) }
	src := filepath.Join(s.project(), "src")
	if err := errors.Join(os.MkdirAll(src, 0o700), os.WriteFile(filepath.Join(src, "main.go"), nil, 0o600), awaitListener(s.server)); err != nil {
		tidy()
		return nil, err
	}
	return tidy, nil
}

func (c *runCmd) timeCalls(s *stage, contenders []contender, report *report) error {
	var all []*running
	for _, contender := range contenders {
		r, err := s.start(contender)
		if err != nil {
			return err
		}
		defer r.stop()
		all = append(all, r)
	}
	for n, w := range workloads(s.project(), c.HTTP) {
		if !strings.Contains(w.name, c.Only) {
			continue
		}
		row := report.add(w.name)
		for round := range c.Rounds + 1 {
			for turn := range all {
				i := (round + turn) % len(all) // nobody always follows the same one
				if row.refusals[i] != nil {
					continue
				}
				times, err := timeCalls(all[i].client, w, &all[i].lastID, all[i].prefix)
				switch {
				case errors.Is(err, errRefused):
					row.refusals[i] = err
				case err != nil:
					return fmt.Errorf("%s, %s: %w", contenders[i].name, w.name, err)
				case round > 0: // the first warms up
					row.times[i] = append(row.times[i], times...)
				}
			}
		}
		if n == 0 || w.together > 1 {
			report.addMemory("memory after "+w.name, all)
		}
	}
	report.addMemory("memory at the end", all)
	return nil
}

// timeStarts times each contender from its launch to its first list of tools.
func (c *runCmd) timeStarts(s *stage, contenders []contender, report *report) error {
	const name = "start-up"
	if !strings.Contains(name, c.Only) {
		return nil
	}
	row := report.add(name)
	for range c.Rounds {
		for i, contender := range contenders {
			start := time.Now()
			r, err := s.start(contender)
			if err != nil {
				return err
			}
			row.times[i] = append(row.times[i], time.Since(start))
			r.stop()
		}
	}
	return nil
}
