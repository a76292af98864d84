//go:build !linux

package paths

// A watcher needs a kernel that reports a change before the change returns.
// Without one, every call looks everything up afresh.
type watcher struct{}

func newWatcher() *watcher         { return nil }
func (*watcher) watch(string) bool { return false }
func (*watcher) changed() bool     { return true }
