package install

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/natefinch/atomic"

	"github.com/seatbelt/seatbelt/install/clients"
	"github.com/seatbelt/seatbelt/schema"
	"github.com/seatbelt/seatbelt/schema/store"
)

var errRaced = errors.New("another program keeps changing it")

// run plans an edit and applies it. If the config changes meanwhile, it plans again.
func run(env schema.Env, file clients.File, dryRun bool, planFor func(state) (*Plan, error)) (*Plan, error) {
	const attempts = 5
	for attempt := range attempts {
		old, err := read(env, file)
		if err != nil {
			return nil, err
		}
		plan, err := planFor(old)
		if err != nil || dryRun || !plan.Changed() {
			return plan, err
		}
		if attempt == 0 {
			release, err := claim(env, file)
			if err != nil {
				return nil, err
			}
			defer release()
		}
		if err := plan.apply(env); !errors.Is(err, errRaced) {
			return plan, err
		}
	}
	return nil, fmt.Errorf("cannot edit %s: %w; quit %s and try again", file.Path, errRaced, file.Client.Name)
}

// claim makes sure that a config may be written now, and holds off the writers that can be.
func claim(env schema.Env, file clients.File) (release func(), err error) {
	if file.Client.Desktop && desktopRunning(env) {
		return nil, fmt.Errorf("%s is running, and would overwrite the edit; quit it (closing its window is not enough) and try again", file.Client.Name)
	}
	for _, path := range []string{file.Path, clients.ServersFile(file.Path)} {
		if err := writable(path); err != nil {
			return nil, err
		}
	}
	unlock, err := store.Lock(recordsDir(env))
	if err != nil || !file.Client.Scoped || file.Project != "" {
		return unlock, err
	}
	lock := file.Path + ".lock"
	if err := takeClientLock(lock); err != nil {
		unlock()
		return nil, fmt.Errorf("cannot edit %s: %w", file.Path, err)
	}
	return func() { _ = os.Remove(lock); unlock() }, nil // a lock that stays goes stale
}

// writable goes by the file's mode, since a rename would replace even a read-only file.
func writable(path string) error {
	info, err := os.Stat(path)
	if _, linked := os.Lstat(path); err != nil && linked == nil {
		return fmt.Errorf("%s is a link that leads to no file; mend or remove it", path)
	}
	if err == nil && info.Mode()&0o200 == 0 {
		return fmt.Errorf("%s is read-only; make it writable, or see the edit with --dry-run and make it where the file comes from", path)
	}
	return nil
}

// takeClientLock takes Claude Code's lock: a folder, which its holder keeps fresh.
func takeClientLock(lock string) error {
	const stale, patience = 10 * time.Second, 3 * time.Second
	if err := os.MkdirAll(filepath.Dir(lock), 0o700); err != nil {
		return err
	}
	for start := time.Now(); time.Since(start) < patience; time.Sleep(10 * time.Millisecond) {
		if err := os.Mkdir(lock, 0o700); !errors.Is(err, fs.ErrExist) {
			return err
		}
		if info, err := os.Stat(lock); err == nil && time.Since(info.ModTime()) > stale {
			if err := remove(lock); err != nil {
				return err
			}
		}
	}
	return fmt.Errorf("Claude Code holds its lock, %s; try again in %s, or quit Claude Code", lock, stale) //nolint:staticcheck // a name
}

// apply writes the plan in an order that a crash cannot make lose a server:
// the gateway's file exists before the config names it, and until it no longer does.
func (p *Plan) apply(env schema.Env) (err error) {
	config := change{p.File.Path, p.old.text, p.new.text}
	servers := change{clients.ServersFile(p.File.Path), p.old.serversText, p.new.serversText}
	if err := errors.Join(config.current(), servers.current()); err != nil {
		return err
	}
	var rollBack []func() error
	defer func() {
		for i := len(rollBack) - 1; i >= 0 && err != nil; i-- {
			_ = rollBack[i]() // the first error is the one to report
		}
	}()
	for _, c := range []change{servers, config} {
		if c.old != nil && !sameFile(c.old, c.new) {
			backup, err := backUp(env, p.File, c.path, c.old)
			if err != nil {
				return fmt.Errorf("cannot back up %s, so it is not changed: %w", c.path, err)
			}
			p.BackedUp, rollBack = true, append(rollBack, func() error { return remove(backup) })
		}
	}
	if len(p.new.record.Tables) > 0 {
		if err := p.new.record.write(env, p.File); err != nil {
			return err
		}
		rollBack = append(rollBack, func() error { return p.old.record.write(env, p.File) })
	}
	first, second := servers, config
	if servers.new == nil {
		first, second = config, servers
	}
	if err := first.write(); err != nil {
		return err
	}
	rollBack = append(rollBack, change{first.path, first.new, first.old}.write)
	return second.write()
}

// A change is one file's part of a plan. A nil text is a file that is not there.
type change struct {
	path     string
	old, new []byte
}

// current fails with errRaced if the file is not as it was read.
func (c change) current() error {
	text, err := store.Read(c.path)
	if err == nil && !sameFile(text, c.old) {
		return errRaced
	}
	return err
}

// write replaces the file in one step, through any link, and keeps its mode and owner.
func (c change) write() error {
	if sameFile(c.old, c.new) {
		return nil
	}
	target := resolve(c.path)
	// The name is fixed so that the next run clears away what a killed one left.
	staged := target + ".seatbelt-new"
	defer os.Remove(staged)
	var err error
	if c.new != nil {
		err = stage(staged, target, c.new)
	}
	if err == nil {
		err = c.current()
	}
	switch {
	case err == nil && c.new == nil:
		err = os.Remove(target)
	case err == nil:
		err = atomic.ReplaceFile(staged, target)
	}
	if err != nil {
		return fmt.Errorf("cannot write %s, so it is not changed: %w", c.path, err)
	}
	return nil
}

func stage(staged, target string, text []byte) error {
	if err := errors.Join(os.MkdirAll(filepath.Dir(staged), 0o700), remove(staged)); err != nil {
		return err
	}
	f, err := os.OpenFile(staged, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	_, err = f.Write(text)
	if info, missing := os.Stat(target); missing == nil {
		keepOwner(f, info)
		err = errors.Join(err, f.Chmod(info.Mode()))
	}
	return errors.Join(err, f.Sync(), f.Close())
}

// resolve follows the links in as much of a path as exists.
func resolve(path string) string {
	resolved, err := filepath.EvalSymlinks(path)
	if err == nil {
		return resolved
	}
	if dir := filepath.Dir(path); dir != path {
		return filepath.Join(resolve(dir), filepath.Base(path))
	}
	return path
}
