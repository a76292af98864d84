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
	inotify int
	epoll   int // of inotify and the table of mounts
	ready   [2]unix.EpollEvent
	watches map[int]bool
}

// newWatcher returns nil if the system has no watcher to spare.
func newWatcher() *watcher {
	w := &watcher{watches: map[int]bool{}}
	own := func(fd int, err error) int {
		if err != nil {
			return -1
		}
		runtime.AddCleanup(w, func(fd int) { unix.Close(fd) }, fd)
		return fd
	}
	w.inotify = own(unix.InotifyInit1(unix.IN_CLOEXEC | unix.IN_NONBLOCK))
	w.epoll = own(unix.EpollCreate1(unix.EPOLL_CLOEXEC))
	// Not an os.File: the runtime's poller would use up the news of a mount.
	mounts := own(unix.Open("/proc/self/mounts", unix.O_RDONLY|unix.O_CLOEXEC, 0))
	if unix.EpollCtl(w.epoll, unix.EPOLL_CTL_ADD, w.inotify, &unix.EpollEvent{Events: unix.EPOLLIN}) != nil ||
		unix.EpollCtl(w.epoll, unix.EPOLL_CTL_ADD, mounts, &unix.EpollEvent{Events: unix.EPOLLPRI}) != nil {
		return nil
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
	id, err := unix.InotifyAddWatch(w.inotify, dir, unix.IN_CREATE|unix.IN_DELETE|unix.IN_MOVE|unix.IN_ONLYDIR)
	if err == nil {
		w.watches[id] = true
	}
	return err == nil
}

// changed reports whether anything may have changed since it was last asked.
func (w *watcher) changed() bool {
	defer runtime.KeepAlive(w)
	full := len(w.watches) >= mostWatches
	if ready, err := unix.EpollWait(w.epoll, w.ready[:], 0); ready == 0 && err == nil && !full {
		return false
	}
	if full {
		for id := range w.watches {
			_, _ = unix.InotifyRmWatch(w.inotify, uint32(id)) // it fails if the folder is gone
		}
		clear(w.watches)
	}
	var discard [4096]byte
	for {
		if n, _ := unix.Read(w.inotify, discard[:]); n < len(discard)/2 {
			return true
		}
	}
}
