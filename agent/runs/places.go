package runs

import (
	"errors"
	"slices"
	"sync"
)

const (
	defaultMaxRuns = 64
	longestLine    = 1000 // a sweep finds the sessions that it leaves out
)

// errFull leaves a session due, for this process or another to take up when it has room.
var errFull = errors.New("this process has as many runs as it may")

// An Option configures [Open] and [New].
type Option func(*Runs)

// WithMaxRuns sets how many runs this process works on at once, and so how many machines it has at work.
// The default is 64, and the least is 1. Further runs wait in line, and can be cancelled meanwhile.
// An undo takes a place too, and a paused run takes none.
func WithMaxRuns(runs int) Option {
	return func(r *Runs) { r.places.free = max(1, runs) }
}

// places counts the runs of one process. A session that finds no place holds no lock and no worker while it waits,
// so another process may take it. Its name in the line is then of no use, and does no harm.
type places struct {
	mu   sync.Mutex
	free int
	line []string
}

// take gives a session a place, or puts it in line.
func (p *places) take(session string) bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	i := slices.Index(p.line, session)
	if p.free == 0 {
		if i < 0 && len(p.line) < longestLine {
			p.line = append(p.line, session)
		}
		return false
	}
	if i >= 0 {
		p.line = slices.Delete(p.line, i, i+1)
	}
	p.free--
	return true
}

// leave frees a place, and returns the session that has waited longest, or "".
func (p *places) leave() (next string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.free++
	if len(p.line) > 0 {
		next, p.line = p.line[0], p.line[1:]
	}
	return next
}

// passPlaceOn frees a place, and wakes the next session in line.
func (r *Runs) passPlaceOn() {
	next := r.places.leave()
	if next != "" && r.open.Err() == nil {
		_ = r.scheduler.Wake(r.open, next) // if that fails, a sweep finds the session
	}
}
