package main_test

import (
	"testing"

	"golang.org/x/sys/unix"
)

// A limit on the size of files stands in for a full disk: it too lets part of a line through.
func TestAuditNoRoom(t *testing.T) {
	t.Parallel()
	w := newWorld(t).policy(auditPolicy)
	client, server := w.wrap()
	passes(client, server, 1, "echo", `{"n":1}`)
	before := w.read(auditLog)
	var old unix.Rlimit
	must(t, unix.Getrlimit(unix.RLIMIT_FSIZE, &old))
	must(t, unix.Prlimit(client.cmd.Process.Pid, unix.RLIMIT_FSIZE, &unix.Rlimit{Cur: uint64(len(before)) + 50, Max: old.Max}, nil))
	wantText(t, blocked(client, server, 2, "echo", `{}`), unrecorded, "file too large")
	if after := w.read(auditLog); after != before {
		t.Fatalf("the log has changed:\n%s", after)
	}
	must(t, unix.Prlimit(client.cmd.Process.Pid, unix.RLIMIT_FSIZE, &old, nil))
	passes(client, server, 3, "echo", `{"n":3}`)
	w.run(0, "verify-log")
}
