package db

import "context"

// Hold makes work wait as it does for a running transaction, until it is released.
func (s *Sharer) Hold() (release func()) {
	s.change(context.Background(), func() { s.young++ })
	return func() { s.change(context.Background(), func() { s.young-- }) }
}

// Waiting counts the work that waits.
func (s *Sharer) Waiting() int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return len(s.waiting)
}
