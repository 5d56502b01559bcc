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
	"github.com/architect-sdk/architect/hook"
	"github.com/architect-sdk/architect/internal/host"
	"github.com/architect-sdk/architect/internal/ledger"
	"github.com/architect-sdk/architect/internal/text"
	"github.com/architect-sdk/architect/internal/work"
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

const inACopy = "You work in a copy of the user's project. Your changes to files are handed over afterwards. " +
	"Files that git ignores are not, and the checks run without your changes to those."

// forkChildren returns the sessions of n attempts that work in forks. A new one goes on from the earlier work, if any.
func (r run) forkChildren(ctx context.Context, n int, earlier *agent.Session) (children []*agent.Session, err error) {
	note := inACopy
	if ws := work.From(ctx); ws == nil || ws.IsFork() {
		note = ""
	}
	if earlier != nil && len(earlier.FilesChanged()) > 0 {
		note += "\nThe copy already has the changes of your earlier work, to: " + text.Ends(strings.Join(earlier.FilesChanged(), ", "), 2000)
	}
	for i := range n {
		isNew := r.session.Child(r.name(i), nil) == nil
		child, err := r.child(ctx, i, strings.TrimSpace(note))
		if err == nil && isNew && earlier != nil {
			err = accountOf(child).Append(accountOf(earlier))
		}
		if err != nil {
			return nil, err
		}
		children = append(children, child)
	}
	return children, nil
}

// inForks runs the agents at the same time, each on its child and in a fork of its own. No fork outlasts it.
// With no workspace they just run.
func inForks(ctx context.Context, agents []agent.Agent, children []*agent.Session) ([]candidate, error) {
	candidates := make([]candidate, len(agents))
	uncommitted := sync.OnceValue(func() []host.Path { return usersWork(ctx) })
	var running sync.WaitGroup
	for i, a := range agents {
		running.Go(func() {
			c := &candidates[i]
			c.session = children[i]
			defer func() {
				if p := recover(); p != nil { // on this goroutine, nobody else could recover it
					c.err = fmt.Errorf("the agent panicked: %v", p)
				}
			}()
			c.changes, c.err = inFork(ctx, a, c.session, uncommitted)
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

// usersWork returns the paths that the user has not committed.
func usersWork(ctx context.Context) []host.Path {
	paths, err := work.From(ctx).Uncommitted(ctx)
	if err != nil { // git cannot say, so any of it may be
		return []host.Path{"."}
	}
	return paths
}

// inFork advances a child in a new fork. The run makes there again what the child has done so far.
func inFork(ctx context.Context, a agent.Agent, child *agent.Session, uncommitted func() []host.Path) ([]tool.Change, error) {
	ws := workspace.From(ctx)
	if ws == nil {
		return nil, advance(ctx, a, child)
	}
	if ended, how := endOf(child); ended {
		changes, err := child.Changes()
		return changes, cmp.Or(err, how)
	}
	if pause := child.Paused(); pause != nil && guard.ApproverFrom(ctx) == nil {
		return nil, pause
	}
	accountOf(child).SetUncommitted(uncommitted())
	fork, err := ws.Fork(ctx)
	if err != nil {
		return nil, err
	}
	defer fork.Close()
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
		children, err := r.forkChildren(ctx, len(agents), nil)
		if err != nil {
			return err
		}
		candidates, err := inForks(ctx, agents, children)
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
		if err := merge(ctx, changes, work.Commits{}); err != nil {
			return err
		}
		for _, c := range candidates {
			warnOfRest(ctx, c.session, false)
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

// merge makes the changes in the workspace, with the commits that they are part of.
func merge(ctx context.Context, changes []tool.Change, commits work.Commits) error {
	if len(changes)+len(commits.Git) == 0 {
		return nil
	}
	_, err := work.From(ctx).Replay(ctx, "merge", host.Write{Changes: ledger.AllFromTool(changes), Git: commits.Git, Packs: commits.Packs})
	return asConflict(err)
}

// warnOfRest says what a merge has left behind in a child's fork.
func warnOfRest(ctx context.Context, child *agent.Session, withCommits bool) {
	if commits, _ := work.CommitsOf(accountOf(child)); commits.Made() && !withCommits {
		hook.Warn(ctx, "the agent's changes were merged, but not its commits")
	}
	if ignored := child.IgnoredFilesChanged(); len(ignored) > 0 {
		hook.Warn(ctx, "changes to files that git ignores were not merged: %s", listNames(ignored))
	}
}
