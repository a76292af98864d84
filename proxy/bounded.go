package proxy

import "github.com/seatbelt/seatbelt/proxy/gate"

// A bounded is a map for what a peer may never come back for. It keeps at
// least the latest boundedSize entries, and at most twice that. The zero one is
// ready to use.
type bounded[V aftercare | *question | *gate.Round] struct{ recent, older map[string]V }

const boundedSize = 1024

func (b *bounded[V]) put(key string, value V) {
	if b.recent == nil || len(b.recent) == boundedSize {
		b.older, b.recent = b.recent, map[string]V{}
	}
	b.recent[key] = value
}

func (b *bounded[V]) get(key string) (V, bool) {
	value, ok := b.recent[key]
	if !ok {
		value, ok = b.older[key]
	}
	return value, ok
}

// take gets an entry and removes it.
func (b *bounded[V]) take(key string) (V, bool) {
	defer delete(b.recent, key)
	defer delete(b.older, key)
	return b.get(key)
}
