package runs

import (
	"context"
	"sync"
)

// A localScheduler works on each session in a goroutine of this process.
type localScheduler struct {
	mu   sync.Mutex
	work func(context.Context, string) error // nil unless it serves
	// again has the sessions that are being worked on, and says which have been woken meanwhile.
	again   map[string]bool
	working sync.WaitGroup
}

func (l *localScheduler) Serve(work func(context.Context, string) error) (stop func(), err error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.work, l.again = work, map[string]bool{}
	return func() {
		l.mu.Lock()
		l.work = nil
		l.mu.Unlock()
		l.working.Wait()
	}, nil
}

// Wake does nothing in a process that does not serve. One that does finds the session among those that are due.
func (l *localScheduler) Wake(_ context.Context, session string) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	work := l.work
	if work == nil {
		return nil
	}
	_, busy := l.again[session]
	l.again[session] = busy
	if busy {
		return nil
	}
	l.working.Go(func() {
		for again := true; again; again = l.wasWoken(session) {
			_ = work(context.Background(), session) // it has warned, and the session is still due
		}
	})
	return nil
}

func (l *localScheduler) wasWoken(session string) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.again[session] {
		l.again[session] = false
		return true
	}
	delete(l.again, session)
	return false
}
