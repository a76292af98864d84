package listen

import (
	"context"
	"errors"
	"sync"
	"time"

	"github.com/seatbelt/seatbelt/proxy/internal/wire"
)

// endGrace is how long a connection that is no longer wanted has to end by itself.
const endGrace = 2 * time.Second

var errFull = errors.New("as many clients as --max-sessions allows are busy; try again later")

// links are the connections that clients are using, or may come back to.
type links struct {
	ctx     context.Context
	dial    wire.Dial
	refused func(*wire.Message)
	most    int
	running sync.WaitGroup

	mu    sync.Mutex
	byKey map[linkKey]*link
}

// A linkKey finds a link: by a legacy session's id, or else by what tells one
// modern client from others. Those names are no proof, so they grant nothing.
type linkKey struct {
	session string
	client  string // the name in its URL
	program string // the name that it gives itself
}

func (k linkKey) modern() bool { return k.session == "" }

func newLinks(ctx context.Context, o Options, dial wire.Dial, refused func(*wire.Message)) *links {
	ls := &links{ctx: ctx, dial: dial, refused: refused, most: o.MaxSessions, byKey: map[linkKey]*link{}}
	ls.running.Go(func() { ls.sweep(o.Idle) })
	return ls
}

// find returns the link with a key, or nil. The caller must release it.
func (ls *links) find(key linkKey) *link {
	ls.mu.Lock()
	defer ls.mu.Unlock()
	k := ls.byKey[key]
	if k != nil {
		k.users++
	}
	return k
}

// open is find, but makes a link that is missing, in place of the longest
// unused if there is no room. Session is its name for the guard.
func (ls *links) open(key linkKey, session func() string) (*link, error) {
	ls.mu.Lock()
	defer ls.mu.Unlock()
	if ls.ctx.Err() != nil {
		return nil, errors.New("it is shutting down")
	}
	k := ls.byKey[key]
	if k == nil {
		if len(ls.byKey) >= ls.most && !ls.evict() {
			return nil, errFull
		}
		k = newLink(key, ls.refused)
		ls.byKey[key] = k
		ls.running.Go(func() {
			k.run(ls.ctx, ls.dial, session(), func() { ls.retire(k) })
		})
	}
	k.users++
	return k, nil
}

func (ls *links) release(k *link) {
	ls.mu.Lock()
	defer ls.mu.Unlock()
	if k.users--; k.users == 0 {
		k.lastUsed = time.Now()
		if k.undiscovered.Load() && !k.served.Load() { // a legacy server, to which no modern client will come back
			ls.drop(k)
		}
	}
}

// retire ends a link. Its key no longer finds it.
func (ls *links) retire(k *link) {
	ls.mu.Lock()
	defer ls.mu.Unlock()
	ls.drop(k)
}

func (ls *links) drop(k *link) {
	if ls.byKey[k.key] == k {
		delete(ls.byKey, k.key)
		close(k.unwanted)
	}
}

func (ls *links) evict() bool {
	var oldest *link
	for _, k := range ls.byKey {
		if k.users == 0 && (oldest == nil || k.lastUsed.Before(oldest.lastUsed)) {
			oldest = k
		}
	}
	if oldest != nil {
		ls.drop(oldest)
	}
	return oldest != nil
}

func (ls *links) sweep(idle time.Duration) {
	for tick := time.Tick(max(idle/8, time.Millisecond)); ; {
		select {
		case <-ls.ctx.Done():
		case <-tick:
		}
		ls.mu.Lock()
		for _, k := range ls.byKey {
			if k.users == 0 && time.Since(k.lastUsed) > idle {
				ls.drop(k)
			}
		}
		over := ls.ctx.Err() != nil // seen under the lock, so that no link is opened after it
		ls.mu.Unlock()
		if over {
			return
		}
	}
}

// wait blocks until the context is done and every link has ended.
func (ls *links) wait() { ls.running.Wait() }
