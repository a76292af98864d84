//go:build !linux

package audit

func (f *file) probe() (size int64, ok bool) { return f.stat() }
