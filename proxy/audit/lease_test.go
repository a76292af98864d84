package audit

import (
	"os"
	"testing"
	"time"
)

// leased returns a log that holds its lock, as in a burst, until the test ends the lease.
func (f *fixture) leased() *Log {
	f.Helper()
	log := f.open()
	log.recheck = 0
	f.must(log.Append(sample(), time.Now()))
	f.must(log.lock())
	log.lease.held = true
	return log
}

// locked reports whether another process would find the log locked.
func (f *fixture) locked() bool {
	f.Helper()
	other, err := openLog(f.path, os.O_RDONLY)
	f.must(err)
	defer other.release()
	free, err := lockFile(other.fd, false)
	f.must(err)
	return !free
}

// later is an arrival after any look at the file, whatever the clock's grain.
func later() time.Time { return time.Now().Add(time.Hour) }

func TestOnlyALoneFastWriterKeepsTheLock(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		entries           uint64 // since its last one
		sinceEntry, since time.Duration
		keeps             bool
	}{
		"burst":             {1, burstGap / 2, time.Second, true},
		"slow":              {1, burstGap, time.Second, false},
		"another writer":    {2, burstGap / 2, time.Second, false},
		"just after a turn": {1, burstGap / 2, burstGap / 2, false},
	} {
		f := newFixture(t)
		log, now := f.append(2).open(), time.Now()
		log.mu.Lock() // which keeps the lease from ending
		f.must(log.acquire(now))
		log.lease = lease{seq: log.head.seq - c.entries, written: now.Add(-c.sinceEntry), ended: now.Add(-c.since)}
		log.unlock(now)
		if f.locked() != c.keeps {
			t.Errorf("%s: kept the lock: %v", name, !c.keeps)
		}
		log.mu.Unlock()
		// A lease ends by itself, so another writer gets through.
		f.append(1).must(log.Append(sample(), time.Now()))
		f.wantIntact()
	}
}

func TestClosingEndsALease(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	log := f.leased()
	log.Close()
	if log.endLease(); f.locked() { // its timer may fire later
		t.Error("the log is still locked")
	}
}

func TestACallThatArrivesInALeaseSeesADeletedLog(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	log := f.leased()
	f.must(os.Remove(f.path))
	f.must(log.Append(sample(), later()))
	if lines := f.lines(); len(lines) != 2 { // the gap, and the call
		t.Errorf("the new log holds %q", lines)
	}
}

func TestCallsThatArrivedTogetherShareOneLookOnlyInALease(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	arrived := time.Now().Add(-time.Hour)
	log := f.leased()
	looked := log.lease.probed
	f.must(log.Append(sample(), arrived))
	if !log.lease.probed.Equal(looked) {
		t.Error("it looked at the file again")
	}
	log.endLease()
	f.append(1).must(log.Append(sample(), arrived))
	if report := f.wantIntact(); report.Entries != 4 {
		t.Errorf("%d entries, want 4", report.Entries)
	}
}
