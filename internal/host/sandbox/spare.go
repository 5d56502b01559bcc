package sandbox

import (
	"context"
	"io"
	"slices"
	"sync"
	"time"
)

// spares are cells that are set up while one command runs, for the next. The setup takes several times as long as a
// command such as cat. No cell runs two commands, so nothing of one is left for another.
//
// The zero value is ready to use, and all methods do nothing on a nil one.
type spares struct {
	mu      sync.Mutex
	waiting []spare // the oldest first
	// hurried says that a command has come before its cell was ready, as when a model makes several calls at once.
	// From then on, two are set up ahead.
	hurried bool
	expiry  *time.Timer
	closed  bool
}

type spare struct {
	*cell
	output *lockedWriter
}

// A service may have thousands of sessions, so few spares wait at once, and none for long.
const spareLife = 2 * time.Minute

var roomForSpares = make(chan struct{}, 16)

// prepare starts cells, unless enough wait already.
func (s *spares) prepare(d design) {
	if s == nil {
		return
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	for !s.closed && (len(s.waiting) == 0 || s.hurried && len(s.waiting) == 1) {
		select {
		case roomForSpares <- struct{}{}:
		default:
			return
		}
		output := &lockedWriter{to: io.Discard}
		c, err := startCell(d, nil, output, nil)
		if err != nil { // the next command tries again, and reports the error
			<-roomForSpares
			return
		}
		s.waiting = append(s.waiting, spare{c, output})
		if s.expiry == nil {
			s.expiry = time.AfterFunc(spareLife, s.drop)
		}
		s.expiry.Reset(spareLife)
	}
}

// take returns a cell that waits, if it is as good as a new one, and sends its output to a writer.
func (s *spares) take(ctx context.Context, d design, isCurrent func(processID int) bool, output io.Writer) *cell {
	next := s.remove()
	if next.cell == nil {
		return nil
	}
	if next.design.equals(d) && s.await(ctx, next.cell) && isCurrent(next.firstID) {
		next.output.sendTo(output)
		return next.cell
	}
	next.discard()
	s.drop() // any other is about as old
	return nil
}

// await reports whether a cell's setup has worked.
func (s *spares) await(ctx context.Context, c *cell) bool {
	select {
	case <-c.set:
	default:
		s.mu.Lock()
		s.hurried = true
		s.mu.Unlock()
	}
	select {
	case <-ctx.Done():
		return false
	case <-c.set:
		return c.firstID != 0
	}
}

// remove returns the oldest, or the zero value.
func (s *spares) remove() spare {
	if s == nil {
		return spare{}
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if len(s.waiting) == 0 {
		return spare{}
	}
	oldest := s.waiting[0]
	s.waiting = slices.Delete(s.waiting, 0, 1)
	if len(s.waiting) == 0 {
		s.expiry.Stop()
	}
	<-roomForSpares
	return oldest
}

func (s *spares) drop() {
	for next := s.remove(); next.cell != nil; next = s.remove() {
		next.discard()
	}
}

func (s *spares) close() {
	s.mu.Lock()
	s.closed = true
	s.mu.Unlock()
	s.drop()
}
