package memory

import (
	"sync"
	"time"
)

// Scratch returns an empty ledger that lives in this process alone.
func Scratch() *Ledger {
	return &Ledger{&scratch{calls: map[string][]time.Time{}, marked: map[string]map[string]Mark{}}}
}

type scratch struct {
	committing sync.Mutex
	mu         sync.Mutex
	calls      map[string][]time.Time
	marked     map[string]map[string]Mark
}

func (s *scratch) lock() (func(), error) {
	s.committing.Lock()
	return s.committing.Unlock, nil
}

func (s *scratch) nthLatest(counter string, n int) (time.Time, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if calls := s.calls[counter]; len(calls) >= n {
		return calls[len(calls)-n], nil
	}
	return time.Time{}, nil
}

func (s *scratch) count(counter string, at time.Time, keep int) (func(), error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	calls := s.calls[counter]
	calls = calls[max(0, len(calls)-keep):]
	s.calls[counter] = append(calls, at)
	return func() {
		s.mu.Lock()
		defer s.mu.Unlock()
		s.calls[counter] = calls
	}, nil
}

func (s *scratch) marks(client string) (map[string]Mark, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.marked[client], nil
}

func (s *scratch) setMarks(client string, marks map[string]Mark) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.marked[client] = marks
	return nil
}
