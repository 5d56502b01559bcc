package runs

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/architect-sdk/architect/agent"
	"github.com/architect-sdk/architect/hook"
	"github.com/architect-sdk/architect/internal/runinfo"
	"github.com/architect-sdk/architect/tool"
	"github.com/architect-sdk/architect/tool/workspace"
)

// errNotUndone marks an undo that was refused or is incomplete, for a reason that names only the workspace's files.
var errNotUndone = errors.New("not undone")

// Undo takes back what the session's newest request changed, waits for that, and returns the files. It happens on a
// worker, in the workspace that the agent gives the session. The next call takes the request before.
//
// It fails with [agent.ErrBusy] during a run, and with [workspace.ErrNoCheckpoint] if there is nothing to undo.
// If someone has changed one of the files since, it changes nothing.
func (r *Runs) Undo(ctx context.Context, session string) (files []string, err error) {
	s, err := r.submit(ctx, session, func(s *state) ([]hook.Event, error) {
		if s.isDue() {
			return nil, agent.ErrBusy
		}
		s.Phase = undoing
		return []hook.Event{{Kind: Asked, Text: "undo"}}, nil
	})
	if err != nil {
		return nil, err
	}
	for event, err := range r.Events(ctx, session, s.last) {
		if err != nil {
			return nil, err
		}
		if event.Kind == Undone {
			return event.Effect.Writes(), event.Err
		}
	}
	return nil, errors.New("the undo ended without a result")
}

// undo is tried once, as a second try would take back one more request.
func (w *worker) undo(ctx context.Context, session *agent.Session, failure error) error {
	if w.known.Worker != "" {
		failure = fmt.Errorf("%w: its worker was lost, so look at the diff before you try again", errNotUndone)
	}
	err := w.changeAnyway(func(s *state) ([]hook.Event, error) {
		s.Worker = w.name
		return []hook.Event{{Kind: hook.Warning, Text: "an undo begins"}}, nil
	})
	if err != nil {
		return err
	}
	var effect tool.Effect
	if failure == nil {
		failure = w.inWorkspace(ctx, session, func(ctx context.Context) (err error) {
			effect, err = undoTurn(ctx, session)
			return err
		})
	}
	return w.change(func(s *state) ([]hook.Event, error) {
		s.rest()
		return []hook.Event{{Kind: Undone, Effect: &effect, Err: w.secrets.MaskError(failure)}}, nil
	})
}

// inWorkspace has the agent set up a run of the session, and do the errand in place of its work.
func (w *worker) inWorkspace(ctx context.Context, session *agent.Session, do func(context.Context) error) (err error) {
	defer func() {
		if p := recover(); p != nil {
			err = fmt.Errorf("the agent panicked: %v", p)
		}
	}()
	errand := &runinfo.Errand{Do: do}
	err = agent.Chain(w.agent).Run(runinfo.WithErrand(agent.ContextWithStore(ctx, heldStore{w.sessions}), errand), session)
	switch {
	case err != nil && !errors.Is(err, runinfo.ErrErrand):
		return err
	case !errand.Done:
		return fmt.Errorf("%w: the agent has no workspace", workspace.ErrNoCheckpoint)
	}
	return errand.Err
}

func undoTurn(ctx context.Context, session *agent.Session) (effect tool.Effect, err error) {
	if workspace.From(ctx).IsDryRun() {
		return effect, fmt.Errorf("%w: a dry run writes nothing", workspace.ErrNoCheckpoint)
	}
	checkpoints, err := workspace.From(ctx).UndoTurn(ctx, workspace.RevertOptions{})
	var files, left []string
	for _, checkpoint := range checkpoints {
		files, left = append(files, checkpoint.Files...), append(left, checkpoint.Left...)
	}
	slices.Sort(files)
	files = slices.DeleteFunc(slices.Compact(files), func(name string) bool { return slices.Contains(left, name) })
	for _, name := range files {
		effect.Changes = append(effect.Changes, tool.Change{Op: tool.Modify, Path: name, Unread: true})
	}
	if len(files) > 0 {
		session.Note("undo", "The user took back the changes to these files, so read them again before you rely on them: "+strings.Join(files, ", "))
	}
	if conflict, ok := errors.AsType[*workspace.ConflictError](err); ok {
		return effect, fmt.Errorf("%w: %w", errNotUndone, conflict)
	}
	if err == nil && len(left) > 0 {
		err = fmt.Errorf("%w: %s", errNotUndone, strings.Join(left, ", "))
	}
	return effect, err
}
