//go:build unix

package main_test

import "testing"

func TestAtATerminalTheInputIsTheWholeAuditLog(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	s := w.sit("suggest")
	s.see("audit.jsonl has no calls yet")
	s.wantExit(2)
	w.write(".seatbelt/audit.jsonl.000000000001", `{"tool":"older"}`)
	w.write(".seatbelt/audit.jsonl.foreign-1", "text")
	w.write(".seatbelt/audit.jsonl", `{"tool":"newer"}`)
	s = w.sit("suggest")
	s.see("from 2 calls")
	s.wantExit(0)
}
