package terminal

import (
	"context"
	"fmt"
	"io"
	"sync"
	"time"
)

// countdown shows the seconds that are left of a wait, on a line that it rewrites, until the wait ends or stop is called.
// It shows nothing outside a terminal, or for a wait too short to read.
func (s *Stream) countdown(ctx context.Context, wait time.Duration) (stop func()) {
	if !s.terminal || s.Quiet || wait < 2*time.Second {
		return func() {}
	}
	end := time.Now().Add(wait)
	ctx, cancel := context.WithDeadline(ctx, end)
	var running sync.WaitGroup
	running.Go(func() {
		defer s.status("")
		for ticks := time.Tick(time.Second); ; {
			s.status(fmt.Sprintf("trying again in %s", time.Until(end).Round(time.Second)))
			select {
			case <-ctx.Done():
				return
			case <-ticks:
			}
		}
	})
	return func() {
		cancel()
		running.Wait()
	}
}

// status replaces the line that the cursor is on, unless other output has begun there. It leaves the cursor at the
// line's start, so that what is printed next writes over it.
func (s *Stream) status(line string) {
	const width = 24
	s.mu.Lock()
	defer s.mu.Unlock()
	if !s.midLine {
		_, _ = io.WriteString(s.to, s.styled(Dim, fmt.Sprintf("%-*s", width, line))+"\r") // dropped as in Print
	}
}
