package audit

import "time"

const (
	// burstGap is the longest time between two entries of one burst.
	burstGap = 200 * time.Microsecond
	// leaseTime is how long a burst may keep other writers waiting.
	leaseTime = 2 * time.Millisecond
)

// A lease lets a burst of entries share one taking of the lock, which costs
// about as much as writing an entry. The Log's mutex guards it.
type lease struct {
	held   bool
	timer  *time.Timer
	ended  time.Time
	probed time.Time // when the file was last seen to be in order
	// The last entry that this process wrote:
	seq     uint64
	written time.Time
}

// unlock ends an Append that began at now. It keeps the lock for a moment if
// this process alone is writing, and fast.
func (l *Log) unlock(now time.Time) {
	lease := &l.lease
	burst := l.head.seq == lease.seq+1 && now.Sub(lease.written) < burstGap
	lease.seq, lease.written = l.head.seq, now
	switch {
	case lease.held:
	case !burst || now.Sub(lease.ended) < burstGap: // between leases, others get their turn
		unlockFile(l.file.fd)
	case lease.timer == nil:
		lease.held, lease.timer = true, time.AfterFunc(leaseTime, l.endLease)
	default:
		lease.held = true
		lease.timer.Reset(leaseTime)
	}
}

func (l *Log) endLease() {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.lease.held {
		unlockFile(l.file.fd)
		l.lease.held, l.lease.ended = false, time.Now()
	}
}
