package paths

import (
	"runtime"

	"golang.org/x/sys/unix"
)

const mostWatches = 1024 // the user's editors draw on the same allowance

// A watcher tells in one system call whether any watched folder has gained or
// lost an entry. The kernel queues an event before the change returns to the
// process that made it, so the answer is never late.
type watcher struct {
	fds     [2]unix.PollFd // inotify, and the table of mounts
	watches map[int]bool
}

// newWatcher returns nil if the system has no watcher to spare.
func newWatcher() *watcher {
	events, err := unix.InotifyInit1(unix.IN_CLOEXEC | unix.IN_NONBLOCK)
	if err != nil {
		return nil
	}
	// Not an os.File: the runtime's poller would use up the news of a mount.
	mounts, err := unix.Open("/proc/self/mounts", unix.O_RDONLY|unix.O_CLOEXEC, 0)
	if err != nil {
		unix.Close(events)
		return nil
	}
	w := &watcher{
		fds:     [2]unix.PollFd{{Fd: int32(events), Events: unix.POLLIN}, {Fd: int32(mounts), Events: unix.POLLPRI}},
		watches: map[int]bool{},
	}
	for _, fd := range []int{events, mounts} {
		runtime.AddCleanup(w, func(fd int) { unix.Close(fd) }, fd)
	}
	return w
}

// watch reports whether changes to a folder will be noticed from now on.
func (w *watcher) watch(dir string) bool {
	defer runtime.KeepAlive(w)
	var info unix.Statfs_t
	if len(w.watches) >= mostWatches || unix.Statfs(dir, &info) != nil {
		return false
	}
	const zfsMagic = 0x2fc12fc1
	switch uint32(info.Type) {
	case unix.EXT4_SUPER_MAGIC, unix.XFS_SUPER_MAGIC, unix.BTRFS_SUPER_MAGIC, unix.F2FS_SUPER_MAGIC,
		unix.TMPFS_MAGIC, unix.OVERLAYFS_SUPER_MAGIC, zfsMagic:
	default:
		return false // another machine, or the kernel itself, may change it unannounced
	}
	id, err := unix.InotifyAddWatch(int(w.fds[0].Fd), dir, unix.IN_CREATE|unix.IN_DELETE|unix.IN_MOVE|unix.IN_ONLYDIR)
	if err == nil {
		w.watches[id] = true
	}
	return err == nil
}

// changed reports whether anything may have changed since it was last asked.
func (w *watcher) changed() bool {
	defer runtime.KeepAlive(w)
	events, full := int(w.fds[0].Fd), len(w.watches) >= mostWatches
	if ready, err := unix.Poll(w.fds[:], 0); ready == 0 && err == nil && !full {
		return false
	}
	if full {
		for id := range w.watches {
			_, _ = unix.InotifyRmWatch(events, uint32(id)) // it fails if the folder is gone
		}
		clear(w.watches)
	}
	var discard [4096]byte
	for {
		if n, _ := unix.Read(events, discard[:]); n < len(discard)/2 {
			return true
		}
	}
}
