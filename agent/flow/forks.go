package flow

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/architect-sdk/architect/agent"
	"github.com/architect-sdk/architect/guard"
	"github.com/architect-sdk/architect/tool"
	"github.com/architect-sdk/architect/tool/workspace"
)

// A candidate is an attempt in a fork, once its agent has returned.
type candidate struct {
	session *agent.Session
	changes []tool.Change
	err     error
}

var errNoWorkspace = errors.New("this flow works in forks of a workspace: use it as middleware of an agent that has one, or give the run one with workspace.With")

// inForks runs the agents at the same time, each in a fork that starts with the given changes. No fork outlasts it.
// With no workspace they just run.
func (r run) inForks(ctx context.Context, agents []agent.Agent, start []tool.Change) ([]candidate, error) {
	candidates := make([]candidate, len(agents))
	for i := range agents {
		var err error
		if candidates[i].session, err = r.child(ctx, i, ""); err != nil {
			return nil, err
		}
	}
	var running sync.WaitGroup
	for i, a := range agents {
		running.Go(func() {
			c := &candidates[i]
			defer func() {
				if p := recover(); p != nil { // on this goroutine, nobody else could recover it
					c.err = fmt.Errorf("the agent panicked: %v", p)
				}
			}()
			c.changes, c.err = inFork(ctx, a, c.session, start)
		})
	}
	running.Wait()
	for _, c := range candidates {
		// An attempt that had failed before must not hide that the run was interrupted.
		if ctx.Err() != nil && errors.Is(c.err, ctx.Err()) || ctx.Err() == nil && errors.Is(c.err, agent.ErrPaused) {
			return candidates, c.err
		}
	}
	return candidates, context.Cause(ctx)
}

// inFork advances a child in a new fork. A child that was paused or interrupted finds its changes there again.
func inFork(ctx context.Context, a agent.Agent, child *agent.Session, start []tool.Change) ([]tool.Change, error) {
	ws := workspace.From(ctx)
	if ws == nil {
		return nil, advance(ctx, a, child)
	}
	earlier, err := child.Changes()
	if ended, how := endOf(child); ended || err != nil {
		return earlier, cmp.Or(err, how)
	}
	if pause := child.Paused(); pause != nil && guard.ApproverFrom(ctx) == nil {
		return nil, pause
	}
	fork, err := ws.Fork(ctx)
	if err != nil {
		return nil, err
	}
	defer fork.Close()
	if err := child.Move(fork.Dir()); err != nil {
		return nil, err
	}
	if len(earlier) > 0 {
		err = fork.Replay(agent.NewSession().Context(ctx), "earlier work", earlier) // the child has these on its account already
	} else {
		err = fork.Replay(child.Context(ctx), "earlier work", start)
	}
	if err != nil {
		return nil, fmt.Errorf("the workspace has changed, so the work so far can no longer be applied to it: %w", err)
	}
	failure := advance(workspace.With(ctx, fork), a, child)
	changes, err := child.Changes()
	return changes, cmp.Or(failure, err)
}

// Parallel runs the agents at the same time, each in a fork of the workspace, and then merges all of their changes as
// one checkpoint. Its answer is theirs, in order.
//
// If any agent fails, nothing is merged. The same holds, with a [*workspace.ConflictError], if two of them changed
// one file in different ways.
func Parallel(agents ...agent.Agent) agent.Agent {
	return newFlow(agents, func(ctx context.Context, r run) error {
		candidates, err := r.inForks(ctx, agents, nil)
		if err != nil {
			return err
		}
		var answers, clashes []string
		var changes []tool.Change
		var all []int
		for i, c := range candidates {
			if c.err != nil {
				return fmt.Errorf("agent %d of %d: %w", i+1, len(agents), c.err)
			}
			answers, all = append(answers, c.session.Answer()), append(all, i)
			for _, change := range c.changes {
				if j := slices.IndexFunc(changes, func(other tool.Change) bool {
					return overlap(other.Path, change.Path) && !slices.ContainsFunc(c.changes, at(other))
				}); j >= 0 {
					clashes = append(clashes, change.Path)
				} else if !slices.ContainsFunc(changes, at(change)) {
					changes = append(changes, change)
				}
			}
		}
		if len(clashes) > 0 {
			return fmt.Errorf("two agents changed the same file: %w", &workspace.ConflictError{Files: clashes})
		}
		if err := merge(ctx, changes); err != nil {
			return err
		}
		return r.finish(ctx, strings.Join(answers, "\n\n"), all...)
	})
}

func overlap(a, b string) bool {
	return strings.HasPrefix(a+"/", b+"/") || strings.HasPrefix(b+"/", a+"/")
}

// at returns a test for a change with the same result.
func at(change tool.Change) func(tool.Change) bool {
	return func(other tool.Change) bool {
		return other.Path == change.Path && other.Op == change.Op && other.NewMode == change.NewMode && bytes.Equal(other.After, change.After)
	}
}

func merge(ctx context.Context, changes []tool.Change) error {
	if len(changes) == 0 {
		return nil
	}
	return workspace.From(ctx).Replay(ctx, "merge", changes)
}
