//go:build unix

package main_test

import (
	"os"
	"path/filepath"
	"syscall"
	"testing"
)

func TestAuditFrozenLockHolder(t *testing.T) {
	t.Parallel()
	w := newWorld(t).policy(auditPolicy)
	client, server := w.wrap()
	passes(client, server, 1, "echo", `{"n":1}`)
	holder, err := os.Open(filepath.Join(w.home, auditLog))
	must(t, err)
	must(t, syscall.Flock(int(holder.Fd()), syscall.LOCK_EX))
	wantText(t, blocked(client, server, 2, "echo", `{}`), unrecorded, "another process has held the lock", "resume or end it")
	w.run(0, "verify-log")
	must(t, syscall.Flock(int(holder.Fd()), syscall.LOCK_UN))
	must(t, holder.Close())
	passes(client, server, 3, "echo", `{"n":3}`)
	w.run(0, "verify-log")
}
