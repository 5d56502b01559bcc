package runs

import (
	"context"
	"maps"
	"slices"
	"sync"
	"time"
)

// pollInterval is how soon a process learns of the events that another has added.
const pollInterval = 50 * time.Millisecond

// A watcher tells those who wait that a log has grown. It hears at once of this process's appends. For those of other
// processes it asks the log about all watched sessions together, so a reader needs no connection of its own.
type watcher struct {
	log Log

	mu      sync.Mutex
	waiters map[string][]*waiter
	polling bool
	// recent has the newest event of the sessions that this process has just added to.
	// It closes the gap between a reader's look at the log and its wait.
	recent map[string]int64
}

type waiter struct {
	seen int64
	wake chan struct{}
}

func newWatcher(log Log) *watcher {
	return &watcher{log: log, waiters: map[string][]*waiter{}, recent: map[string]int64{}}
}

// wait returns when the session may have an event after seen.
func (w *watcher) wait(ctx context.Context, session string, seen int64) error {
	me := &waiter{seen, make(chan struct{}, 1)}
	w.mu.Lock()
	if w.recent[session] > seen {
		w.mu.Unlock()
		return nil
	}
	w.waiters[session] = append(w.waiters[session], me)
	w.keepPolling()
	w.mu.Unlock()
	defer w.leave(session, me)

	patience := time.NewTimer(longestWait)
	defer patience.Stop()
	select {
	case <-ctx.Done():
		return context.Cause(ctx)
	case <-me.wake:
	case <-patience.C:
	}
	return nil
}

func (w *watcher) leave(session string, me *waiter) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.waiters[session] = slices.DeleteFunc(w.waiters[session], func(other *waiter) bool { return other == me })
	if len(w.waiters[session]) == 0 {
		delete(w.waiters, session)
	}
}

// notify reports an append by this process.
func (w *watcher) notify(session string, last int64) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.recent[session] = max(last, w.recent[session])
	w.wake(session, last)
	w.keepPolling()
}

// wake and keepPolling need w.mu.
func (w *watcher) wake(session string, last int64) {
	for _, each := range w.waiters[session] {
		if last > each.seen && len(each.wake) == 0 {
			each.wake <- struct{}{}
		}
	}
}

func (w *watcher) keepPolling() {
	if !w.polling {
		w.polling = true
		time.AfterFunc(pollInterval, w.poll)
	}
}

func (w *watcher) poll() {
	w.mu.Lock()
	clear(w.recent)
	sessions := slices.Collect(maps.Keys(w.waiters))
	w.mu.Unlock()

	var lasts []int64
	if len(sessions) > 0 {
		ctx, cancel := context.WithTimeout(context.Background(), longestWait)
		defer cancel()
		lasts, _ = w.log.Lasts(ctx, sessions) // the readers meet an outage at their next look
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	for i, last := range lasts {
		w.wake(sessions[i], last)
	}
	w.polling = false
	if len(w.waiters)+len(w.recent) > 0 {
		w.keepPolling()
	}
}
