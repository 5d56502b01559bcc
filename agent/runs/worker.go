package runs

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"slices"
	"sync"

	"github.com/architect-sdk/architect/agent"
	"github.com/architect-sdk/architect/agent/internal/serving"
	"github.com/architect-sdk/architect/agent/store"
	"github.com/architect-sdk/architect/hook"
	"github.com/architect-sdk/architect/internal/runinfo"
	internal "github.com/architect-sdk/architect/internal/state"
	"github.com/architect-sdk/architect/provider"
	"github.com/architect-sdk/architect/tool"
)

// mostAttempts is how many workers may fail at the same point before the run does. It may be what kills them.
const mostAttempts = 5

var errReplaced = errors.New("another worker has taken the session over")

// takenKey holds the id of the last input that a session has taken from its inbox.
var takenKey = tool.Key[string]{Name: internal.Unforked("runs.taken")}

// A worker is one attempt to do a session's work. It holds the session's lock throughout.
type worker struct {
	*Runs
	id   string // of the session
	name string

	// mu orders the worker's changes to the log, and guards the next two.
	mu    sync.Mutex
	known state
	saved string // the last input that the stored session has taken
}

// work does what is due for a session. An error leaves it due, so that another attempt follows.
func (r *Runs) work(ctx context.Context, id string) error {
	err := r.tryWork(ctx, id)
	if err != nil && !errors.Is(err, agent.ErrBusy) && !errors.Is(err, ErrClosed) && !errors.Is(err, errFull) {
		hook.Warn(r.base, "session %s will be tried again: %v", id, err)
	}
	return err
}

func (r *Runs) tryWork(scheduled context.Context, id string) error {
	ctx, cancel := context.WithCancelCause(r.base)
	defer cancel(nil)
	defer context.AfterFunc(scheduled, func() { cancel(ErrClosed) })()
	if r.open.Err() != nil {
		return ErrClosed
	}
	hasPlace := r.places.take(id)
	if hasPlace {
		defer r.passPlaceOn()
	} else if err := r.mustWait(ctx, id); err != nil {
		return err
	}
	unlock, err := r.sessions.Lock(ctx, id)
	if err != nil {
		return err
	}
	defer unlock()
	w := &worker{Runs: r, id: id, name: rand.Text()}
	w.known, err = r.state(ctx, id)
	for err == nil && w.known.isDue() {
		if r.open.Err() != nil || ctx.Err() != nil {
			return w.handOn()
		}
		if !hasPlace && !w.known.isCancelled() { // a message has followed the cancel
			return errFull
		}
		err = w.round(ctx)
	}
	return err
}

// mustWait returns errFull unless the session's run is cancelled. Ending such a run needs no place, as no agent is called.
func (r *Runs) mustWait(ctx context.Context, id string) error {
	s, err := r.state(ctx, id)
	if err == nil && s.isDue() && !s.isCancelled() {
		return errFull
	}
	return err
}

// change stores a change, unless another worker has taken over. It goes through even when the run is cancelled.
func (w *worker) change(edit change) error {
	return w.changeAnyway(func(s *state) ([]hook.Event, error) {
		if s.Worker != w.name {
			return nil, errReplaced
		}
		s.Inbox = s.inboxAfter(w.saved)
		return edit(s)
	})
}

func (w *worker) changeAnyway(edit change) (err error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.known, err = w.update(context.WithoutCancel(w.base), w.id, w.known, edit)
	return err
}

func (w *worker) current() state {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.known
}

// handOn leaves the session's work to another process.
func (w *worker) handOn() error {
	if w.known.Worker != w.name {
		return ErrClosed
	}
	return errors.Join(ErrClosed, w.change(func(s *state) ([]hook.Event, error) {
		s.Phase, s.Worker, s.Attempts = queued, "", 0
		return []hook.Event{{Kind: hook.Warning, Text: "the run moves to another process"}}, nil
	}))
}

// round runs the agent once, on the stored session and what its inbox holds.
func (w *worker) round(ctx context.Context) error {
	session, loadErr := w.sessions.Load(ctx, w.id)
	if errors.Is(loadErr, agent.ErrVersion) || ctx.Err() != nil { // a newer worker may take it
		return loadErr
	}
	if w.known.Phase == undoing {
		return w.undo(ctx, session, loadErr)
	}
	if loadErr == nil {
		w.saved, loadErr = tool.Get(session.Context(ctx), takenKey)
	}
	crashed := w.known.Worker != "" && w.known.Worker != w.name
	left, err := w.begin(ctx, session, crashed)
	switch {
	case err != nil:
		return err
	case w.known.Attempts > mostAttempts || errors.Is(loadErr, store.ErrNotFound):
		return w.giveUp(session, loadErr)
	case loadErr != nil:
		return loadErr
	}

	inbox := w.known.Inbox
	if i := slices.IndexFunc(inbox, isKind(cancelInput)); i >= 0 {
		return w.cancel(ctx, session, inbox[:i+1])
	}
	if crashed && isFinal(session.Outcome()) && len(inbox) == 0 { // the worker died just before it could say so
		return w.end(session, "", session.Outcome().Err())
	}
	if err := w.take(ctx, session, inbox); err != nil {
		return err
	}
	return w.run(ctx, session, left)
}

// begin makes the session this worker's. Session is nil if it could not be loaded.
func (w *worker) begin(ctx context.Context, session *agent.Session, crashed bool) (left leftBehind, err error) {
	if w.known.Worker == w.name {
		w.known.Inbox = w.known.inboxAfter(w.saved)
		return left, nil
	}
	if crashed && session != nil {
		if left, err = w.findLeftBehind(ctx, session); err != nil {
			return left, err
		}
	}
	return left, w.changeAnyway(func(s *state) ([]hook.Event, error) {
		s.Phase, s.Worker, s.Inbox = running, w.name, s.inboxAfter(w.saved)
		if session != nil && s.Progress != progressOf(session) {
			s.Progress, s.Attempts = progressOf(session), 0
		}
		s.Attempts++
		return append(left.events(), hook.Event{Kind: hook.SessionStart}), nil
	})
}

// progressOf counts the replies and results in a history.
func progressOf(session *agent.Session) (count int) {
	for _, message := range session.Messages() {
		if message.Role != provider.User {
			count++
		}
	}
	return count
}

// take gives inputs to the session, which stores them with its next save.
func (w *worker) take(ctx context.Context, session *agent.Session, inputs []input) error {
	for _, in := range inputs {
		switch in.Kind {
		case messageInput:
			for event, err := range w.stored(ctx, w.id, in.Seq-1, in.Seq) {
				if err != nil {
					return err
				}
				session.SayParts(event.Message.Parts...)
			}
		case decisionInput:
			_ = session.Decide(*in.Decision) // it was tried when it came. If the call is no longer there, the run pauses anew
		case startInput, cancelInput:
		}
		if err := tool.Update(session.Context(ctx), takenKey, func(id *string) { *id = in.ID }); err != nil {
			return err
		}
	}
	return nil
}

func (w *worker) run(ctx context.Context, session *agent.Session, left leftBehind) error {
	running, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	rec := w.record(running, session, stop, left)
	defer rec.endHelpers()
	err := serving.Run(agent.ContextWithStore(hook.With(running, rec), rec), w.agent, session)
	if fault := rec.close(); fault != nil {
		return fault // whatever else happened, the store or the log does not have it
	}
	succeeded := session.Outcome().Status == agent.Succeeded
	switch {
	case succeeded:
		return w.end(session, rec.agent, nil)
	case running.Err() != nil && session.Outcome().Status != agent.Stopped:
		return nil // the next round sees the cancel, or hands the run on
	case rec.steered && (err == nil || errors.Is(err, serving.ErrNoAnswer)):
		return nil // a message came as it ended
	}
	err = cmp.Or(err, serving.ErrNoAnswer)
	if session.Outcome().Status == "" { // it panicked, or failed before it could begin
		if err := w.conclude(session, err); err != nil {
			return err
		}
		w.saved = rec.taken
	}
	return w.end(session, rec.agent, err)
}

// cancel ends a run that is not under way. The messages before the cancel stay in the history, and the decisions lapse.
func (w *worker) cancel(ctx context.Context, session *agent.Session, inputs []input) error {
	if err := w.take(ctx, session, slices.DeleteFunc(slices.Clone(inputs), isKind(decisionInput))); err != nil {
		return err
	}
	if session.Outcome().Status == agent.Succeeded { // the cancel came too late
		w.saved = inputs[len(inputs)-1].ID
		return w.end(session, "", nil)
	}
	if err := w.conclude(session, runinfo.ErrCancelled); err != nil {
		return err
	}
	w.saved = inputs[len(inputs)-1].ID
	return w.end(session, "", runinfo.ErrCancelled)
}

// giveUp ends a run that no worker gets any further with.
func (w *worker) giveUp(session *agent.Session, loadErr error) error {
	failure := cmp.Or(loadErr, fmt.Errorf("the run was given up: %d workers in a row were lost at the same point", mostAttempts))
	if session != nil {
		_ = w.conclude(session, failure) // the store may be what fails, and the log tells of it anyway
	}
	if inbox := w.known.Inbox; len(inbox) > 0 {
		w.saved = inbox[len(inbox)-1].ID
	}
	return w.end(session, "", failure)
}

// conclude saves the session with the outcome of a run that returned ending. The error is the store's.
func (w *worker) conclude(session *agent.Session, ending error) error {
	fail := agent.Func(func(ctx context.Context, s *agent.Session) error {
		_ = agent.Loop(0)(returning(ending)).Run(ctx, s) // a loop takes up the task, which clears the earlier outcome
		return ending
	})
	saves := &watchedStore{heldStore: heldStore{w.sessions}}
	ctx, cancel := context.WithCancel(w.apart(saves))
	defer cancel()
	if errors.Is(ending, runinfo.ErrCancelled) {
		cancel()
	}
	_ = agent.Chain(fail).Run(ctx, session) // which returns ending
	return saves.err
}

// A watchedStore remembers its failure. A run stops saving at the first.
type watchedStore struct {
	heldStore
	err error
}

func (s *watchedStore) Append(ctx context.Context, record *agent.Record) error {
	s.err = s.heldStore.Append(ctx, record)
	return s.err
}

// isFinal reports whether a stored run has ended for good.
func isFinal(outcome agent.Outcome) bool {
	return outcome.Status != "" && outcome.Status != agent.Interrupted && outcome.Stop != agent.ErrPaused
}

// end logs how the run ended. If an input has come meanwhile that carries it on, the run just goes on.
func (w *worker) end(session *agent.Session, agentName string, ending error) error {
	var pause *agent.Pause
	if errors.Is(ending, agent.ErrPaused) {
		pause = session.Paused()
	}
	if _, stopped := errors.AsType[agent.Stop](ending); ending != nil && !stopped && !errors.Is(ending, runinfo.ErrCancelled) {
		hook.Warn(w.base, "the run of session %s failed: %v", w.id, ending) // clients are told only the kind of error
	}
	return w.change(func(s *state) ([]hook.Event, error) {
		if pause == nil { // there is nothing left to cancel
			for len(s.Inbox) > 0 && s.Inbox[0].Kind == cancelInput {
				s.Inbox = s.Inbox[1:]
			}
		}
		if len(s.Inbox) > 0 && (ending == nil || pause != nil) {
			return nil, nil
		}
		first := hook.Event{Kind: hook.OnError, Err: ending}
		last := hook.Event{Kind: hook.SessionEnd, Agent: agentName, Err: w.secrets.MaskError(ending), Status: string(agent.Failed)}
		stop, stopped := errors.AsType[agent.Stop](ending)
		switch {
		case ending == nil:
			first, last.Status = hook.Event{Kind: hook.AgentComplete, Text: session.Answer()}, string(agent.Succeeded)
		case errors.Is(ending, runinfo.ErrCancelled):
			last.Status = string(agent.Interrupted)
		case stopped:
			last.Status, last.Stop, last.Text = string(agent.Stopped), string(stop), session.Answer()
		}
		if pause != nil {
			first, last.Text = pauseEvent(pause), ""
			for _, waiting := range pause.Waiting {
				s.Waiting = append(slices.Clip(s.Waiting), waiting.ID)
			}
		}
		if !s.Unpriced {
			last.Cost = new(s.Cost)
		}
		first.Agent, first.Err = agentName, w.secrets.MaskError(first.Err)
		s.rest()
		return []hook.Event{fit(first), fit(last)}, nil
	})
}

func pauseEvent(p *agent.Pause) hook.Event {
	return hook.Event{Kind: hook.Pause, Call: &p.Call, Effect: &p.Effect, Text: p.Reason, PauseID: p.ID, Waiting: p.Waiting}
}

// A heldStore is the store of a session whose lock the worker has.
type heldStore struct{ agent.Store }

func (heldStore) Lock(context.Context, string) (unlock func(), err error) { return func() {}, nil }

// Unwrap lets the agent find the store's folder, and hide it from its tools.
func (s heldStore) Unwrap() agent.Store { return s.Store }
