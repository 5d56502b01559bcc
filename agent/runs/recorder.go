package runs

import (
	"context"
	"slices"
	"sync"

	"github.com/architect-sdk/architect/agent"
	"github.com/architect-sdk/architect/hook"
	"github.com/architect-sdk/architect/internal/runinfo"
	"github.com/architect-sdk/architect/tool"
)

// mostPending is how many events may wait for the log before the run waits too.
const mostPending = 1024

// A recorder stands between one run and its session's log. As a hook it logs the events. As the run's store it sees
// that they are logged before each save, and hands over the messages that have come.
type recorder struct {
	heldStore
	w       *worker
	session *agent.Session
	stop    context.CancelCauseFunc

	more       chan struct{} // there are pending events
	endHelpers context.CancelFunc
	helpers    sync.WaitGroup
	flushing   sync.Mutex

	// Saves come one at a time, and only they use these until the run is over.
	taken   string
	steered bool

	mu       sync.Mutex
	pending  []hook.Event
	fault    error // of the store or the log
	closed   bool
	full     bool   // the log takes no more pieces of text
	agent    string // the name of the top one
	left     leftBehind
	underWay map[callName]*callUnderWay
}

type callName struct{ session, id string }

type callUnderWay struct {
	changing bool
	reported int // bytes of progress
}

func (w *worker) record(ctx context.Context, session *agent.Session, stop context.CancelCauseFunc, left leftBehind) *recorder {
	r := &recorder{
		heldStore: heldStore{w.sessions}, w: w, session: session, stop: stop, left: left,
		more: make(chan struct{}, 1), underWay: map[callName]*callUnderWay{},
	}
	r.taken, _ = tool.Get(session.Context(ctx), takenKey) // the worker has read it before
	ctx, r.endHelpers = context.WithCancel(context.WithoutCancel(ctx))
	r.helpers.Go(func() { r.keepFlushing(ctx) })
	r.helpers.Go(func() { r.watchForCancel(ctx) })
	return r
}

// close logs the last events, and returns the first fault of the store or the log.
func (r *recorder) close() error {
	r.endHelpers()
	r.helpers.Wait()
	r.mu.Lock()
	r.closed = true
	r.mu.Unlock()
	return r.flush()
}

// Hears leaves out the events that are there for hooks to step in, and that would double the log.
func (r *recorder) Hears(kind hook.Kind) bool {
	return kind != hook.PreToolUse && kind != hook.PostToolUse
}

// Handle implements [hook.Hook].
func (r *recorder) Handle(_ context.Context, event *hook.Event) error {
	if !r.Hears(event.Kind) || !isWhole(event) { // anyone can emit an event
		return nil
	}
	r.mu.Lock()
	if r.wants(event) {
		r.add(fit(event.Clone()))
	}
	behind := len(r.pending) >= mostPending
	r.mu.Unlock()
	if behind {
		_ = r.flush() // a fault has stopped the run
	}
	return nil
}

// wants follows the run's calls, and reports whether the event belongs in the log. The caller holds r.mu.
func (r *recorder) wants(event *hook.Event) bool {
	top := event.Parent == ""
	if top && event.Agent != "" {
		r.agent = event.Agent
	}
	var call callName
	if event.Call != nil {
		call = callName{event.Session, event.Call.ID}
	}
	switch event.Kind {
	case hook.SessionStart, hook.UserMessage, hook.AgentComplete, hook.OnError, hook.Pause, hook.SessionEnd:
		return !top // the worker logs these, as a run may take several workers
	case hook.Approval:
		return event.PauseID == "" // the others were logged when they came
	case hook.PreLLMCall:
		r.stopIfClosing()
		return false
	case hook.Text, hook.Reasoning:
		return !r.full
	case hook.ToolArguments:
		return !r.full && event.Call != nil
	case hook.PostLLMCall:
		if isReply(event) {
			delete(r.left.results, event.Session)
		}
	case hook.ToolStart:
		r.underWay[call] = &callUnderWay{changing: event.Effect == nil || !event.Effect.ReadOnly() || event.Effect.Command != nil}
		return !slices.Contains(r.left.results[call.session], call.id)
	case hook.ToolProgress:
		running := r.underWay[call]
		if running == nil || r.full || running.reported > largestProgress {
			return false
		}
		running.reported += len(event.Text)
	case hook.ToolResult:
		delete(r.underWay, call)
		return !slices.Contains(r.left.results[call.session], call.id)
	}
	return true
}

// stopIfClosing ends the run for a shutdown, unless that would cut off a call that cannot be repeated.
func (r *recorder) stopIfClosing() {
	if r.w.open.Err() == nil {
		return
	}
	for _, call := range r.underWay {
		if call.changing {
			return
		}
	}
	r.stop(ErrClosed)
}

// add queues an event. While the log is behind, the pieces of one text become one event. The caller holds r.mu.
func (r *recorder) add(event hook.Event) {
	if r.closed || r.fault != nil {
		return
	}
	if n := len(r.pending); n > 0 && continues(&r.pending[n-1], &event) {
		r.pending[n-1].Text += event.Text
		return
	}
	r.pending = append(r.pending, event)
	if len(r.more) == 0 {
		r.more <- struct{}{}
	}
}

func continues(earlier, next *hook.Event) bool {
	const longestPiece = 4 << 10 // bytes
	if earlier.Kind != next.Kind || earlier.Run != next.Run || earlier.Source != next.Source || len(earlier.Text) > longestPiece {
		return false
	}
	switch next.Kind {
	case hook.Text, hook.Reasoning:
		return true
	case hook.ToolArguments, hook.ToolProgress:
		return earlier.Call.ID == next.Call.ID && earlier.Call.Name == next.Call.Name
	default:
		return false
	}
}

func (r *recorder) keepFlushing(ctx context.Context) {
	for {
		select {
		case <-ctx.Done():
			return
		case <-r.more:
			_ = r.flush() // as in Handle
		}
	}
}

// flush logs the pending events.
func (r *recorder) flush() error {
	r.flushing.Lock()
	defer r.flushing.Unlock()
	r.mu.Lock()
	events, fault := r.pending, r.fault
	r.pending = nil
	r.mu.Unlock()
	if fault != nil || len(events) == 0 {
		return fault
	}
	err := r.w.change(func(s *state) ([]hook.Event, error) {
		for _, event := range events {
			if event.Kind == hook.Spend && event.Cost != nil {
				s.Cost += *event.Cost
			} else if event.Kind == hook.Spend {
				s.Unpriced = true
			}
		}
		return events, nil
	})
	full := r.w.current().Bytes > largestLog
	r.mu.Lock()
	r.full = full
	r.mu.Unlock()
	return r.fail(err)
}

// fail stops the run at the first fault, and returns that one.
func (r *recorder) fail(err error) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.fault == nil && err != nil {
		r.fault = err
		r.stop(err)
	}
	return r.fault
}

// watchForCancel keeps the worker's view of the inbox fresh.
func (r *recorder) watchForCancel(ctx context.Context) {
	w := r.w
	for known := w.current(); ; known = w.current() {
		switch {
		case known.Worker != w.name:
			_ = r.fail(errReplaced) // close returns it
			return
		case slices.ContainsFunc(known.Inbox, isKind(cancelInput)):
			r.stop(runinfo.ErrCancelled)
			return
		}
		if w.watcher.wait(ctx, w.id, known.last) != nil {
			return
		}
		if w.current().last > known.last {
			continue // the worker has added to the log, and so has seen all before that
		}
		stored, err := w.state(ctx, w.id)
		w.mu.Lock()
		if err == nil && stored.last > w.known.last {
			w.known = stored
		}
		w.mu.Unlock()
	}
}

// Append implements [agent.Store]. It gives the session its messages here, because no other save can come between
// a message and the note that it was taken.
func (r *recorder) Append(ctx context.Context, record *agent.Record) error {
	if err := r.flush(); err != nil {
		return err
	}
	if err := r.fail(r.heldStore.Append(ctx, record)); err != nil {
		return err
	}
	r.w.mu.Lock()
	r.w.saved = r.taken
	inbox := r.w.known.inboxAfter(r.taken)
	r.w.mu.Unlock()
	for _, in := range inbox {
		if in.Kind != messageInput {
			break
		}
		if r.fail(r.w.take(ctx, r.session, []input{in})) != nil {
			break // this record is stored, and the run stops
		}
		r.taken, r.steered = in.ID, true
	}
	return nil
}
