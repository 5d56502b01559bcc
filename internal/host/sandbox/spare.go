package sandbox

import (
	"context"
	"io"
	"sync"
	"time"
)

// A spare is a cell that is set up while one command runs, for the next. The setup takes several times as long as a
// command such as cat. No cell runs two commands, so nothing of one is left for another.
//
// The zero value is ready to use, and all methods do nothing on a nil one.
type spare struct {
	mu     sync.Mutex
	cell   *cell // nil if there is none
	output *lockedWriter
	expiry *time.Timer
	closed bool
}

// A service may have thousands of sessions, so few spares wait at once, and none for long.
const spareLife = 2 * time.Minute

var roomForSpares = make(chan struct{}, 16)

// prepare starts a cell, unless one waits already.
func (s *spare) prepare(d design) {
	if s == nil {
		return
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.closed || s.cell != nil {
		return
	}
	select {
	case roomForSpares <- struct{}{}:
	default:
		return
	}
	s.output = &lockedWriter{to: io.Discard}
	s.cell, _ = startCell(d, nil, s.output, nil) // the next command tries again, and reports the error
	if s.cell == nil {
		<-roomForSpares
		return
	}
	s.expiry = time.AfterFunc(spareLife, s.drop)
}

// take returns the cell that waits, if it is as good as a new one, and sends its output to a writer.
func (s *spare) take(ctx context.Context, d design, isCurrent func(processID int) bool, output io.Writer) *cell {
	c, its := s.remove()
	if c != nil && c.design.equals(d) {
		select {
		case <-ctx.Done():
		case <-c.set:
			if c.firstID != 0 && isCurrent(c.firstID) {
				its.sendTo(output)
				return c
			}
		}
	}
	c.discard()
	return nil
}

func (s *spare) remove() (*cell, *lockedWriter) {
	if s == nil {
		return nil, nil
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	c := s.cell
	if c != nil {
		s.cell = nil
		s.expiry.Stop()
		<-roomForSpares
	}
	return c, s.output
}

func (s *spare) drop() {
	c, _ := s.remove()
	c.discard()
}

func (s *spare) close() {
	s.mu.Lock()
	s.closed = true
	s.mu.Unlock()
	s.drop()
}
