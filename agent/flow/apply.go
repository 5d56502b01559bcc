package flow

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/architect-sdk/architect/agent"
	"github.com/architect-sdk/architect/eval"
	"github.com/architect-sdk/architect/guard/redact"
	"github.com/architect-sdk/architect/hook"
	"github.com/architect-sdk/architect/internal/host"
	"github.com/architect-sdk/architect/internal/ledger"
	"github.com/architect-sdk/architect/internal/text"
	"github.com/architect-sdk/architect/internal/work"
	"github.com/architect-sdk/architect/tool"
	"github.com/architect-sdk/architect/tool/workspace"
)

// ErrNoProposal means that a session did not run [Isolated].
var ErrNoProposal = errors.New("the session did not run in isolation, so its changes are in the workspace already")

// An ApplyOption configures [Apply] and [ApplyAsBranch].
type ApplyOption func(*applying)

type applying struct {
	force bool
	gates []eval.Gate
}

func settingsOf(options []ApplyOption) (settings applying) {
	for _, option := range options {
		option(&settings)
	}
	return settings
}

func isForced(options []ApplyOption) bool { return settingsOf(options).force }

// Force takes the work even of a run that failed its checks. A branch then also takes the files that hold the user's work.
func Force() ApplyOption { return func(a *applying) { a.force = true } }

// Apply makes the changes of a session's [Proposal] in ws, as one checkpoint: all of them, or none. It merges them with
// what has changed in the same files since the run began. If both changed the same lines, the error is a
// [*workspace.ConflictError]. If the run failed its checks, it is [agent.ErrCheckFailed].
//
// It changes only files. [HasCommits] says whether that leaves commits out.
func Apply(ctx context.Context, ws *workspace.Workspace, session *agent.Session, options ...ApplyOption) error {
	proposal, err := acceptable(ctx, ws, session, options)
	if err != nil {
		return err
	}
	ctx, space := session.Context(ctx), (*work.Space)(ws)
	if d, _ := tool.Get(ctx, deliveryKey); d.Applied && Pending(session) == nil && !isForced(options) {
		return errors.New("that run has been applied already")
	}
	changes, err := changesOf(ctx, proposal)
	if err == nil {
		changes, err = space.Rebase(ctx, changes)
	}
	if err != nil {
		return asConflict(err)
	}
	token, err := space.Replay(ctx, "apply", host.Write{Changes: changes})
	if err != nil {
		return asConflict(err)
	}
	return tool.Update(ctx, deliveryKey, func(d *delivery) { *d = delivery{Of: cmp.Or(proposalNames(session)), Applied: true, Token: token} })
}

// changesOf returns a proposal's changes. A key that was cut out of a file comes from ctx, or else from the last run.
func changesOf(ctx context.Context, proposal *agent.Session) ([]host.Change, error) {
	if redact.From(ctx) != nil {
		return ledger.Open(proposal.Context(ctx), ledger.Home{}, false).Changes(ledger.Source{})
	}
	changes, err := proposal.Changes()
	return ledger.AllFromTool(changes), err
}

// ApplyAsBranch makes a new branch in the repository of ws. It has the commits of the session's [Proposal], and one more
// for what that left uncommitted. The files, the index and HEAD stay as they are, and an undo deletes the branch.
// If the run failed its checks, the error is [agent.ErrCheckFailed].
//
// Every commit leaves out the user's own uncommitted work, so one that had it gets a new hash. If the checks ran with such
// work, the error is the same unless they pass again without it: see [CheckWith]. A file in which the two cannot be told
// apart is an error too.
//
// Both functions also take the work of a session that ran on another machine.
func ApplyAsBranch(ctx context.Context, ws *workspace.Workspace, session *agent.Session, name string, options ...ApplyOption) error {
	proposal, err := acceptable(ctx, ws, session, options)
	if err != nil {
		return err
	}
	account := ledger.Open(proposal.Context(ctx), ledger.Home{}, false)
	commits, err := work.CommitsOf(account)
	if err != nil {
		return err
	}
	// A run that ends with other work, or with checks, may have given those commits up.
	endedElsewhere := len(proposal.FilesChanged()) > 0 || len(eval.GateResults(Result(proposal))) > 0
	if commits.LeftAside() && endedElsewhere && !isForced(options) {
		return fmt.Errorf("%w: the run's commits are on a branch that it left again, so no check or diff has seen them", agent.ErrCheckFailed)
	}
	space, message := (*work.Space)(ws), redact.From(ctx).Mask(commitMessage(proposal))
	return space.Branch(session.Context(ctx), name, message, account, func(draft work.Draft) error {
		if !isForced(options) {
			if err := vouchFor(ctx, space, draft, proposal, settingsOf(options).gates); err != nil {
				return err
			}
		}
		if len(draft.TakenOut) > 0 {
			hook.Warn(ctx, "the agent had committed your uncommitted work, which the branch leaves out: %s", listNames(draft.TakenOut))
		}
		if len(draft.Mixed) > 0 {
			hook.Warn(ctx, "the branch holds your uncommitted work in: %s", listNames(draft.Mixed))
		}
		return nil
	})
}

// HasCommits reports whether the session's [Proposal] has made commits.
func HasCommits(session *agent.Session) bool {
	proposal := Proposal(session)
	if proposal == nil {
		return false
	}
	commits, _ := work.CommitsOf(accountOf(proposal)) // a damaged session is reported when it is applied
	return commits.Made()
}

// acceptable returns the session's proposal, unless there is a reason not to take it.
func acceptable(ctx context.Context, ws *workspace.Workspace, session *agent.Session, options []ApplyOption) (*agent.Session, error) {
	if _, err := (*work.Space)(ws).PlanRebuild(session.Context(ctx)); err != nil { // the session may have been moved here
		return nil, fmt.Errorf("%w: %w", agent.ErrWorkspace, err)
	}
	proposal := Proposal(session)
	if proposal == nil && accountOf(session).Home().Remote && session.Workspace() != ws.Location() {
		proposal = session
	}
	switch {
	case proposal == nil:
		return nil, ErrNoProposal
	case isForced(options):
		return proposal, nil
	case len(accountOf(proposal).Tokens(ledger.Breached)) > 0:
		return nil, fmt.Errorf("%w: the run left changes that break a rule", agent.ErrCheckFailed)
	case proposal.Outcome().Stop == agent.ErrCheckFailed:
		_, err := endOf(proposal)
		return nil, err
	}
	results := eval.GateResults(Result(proposal))
	if i := slices.IndexFunc(results, func(r eval.GateResult) bool { return r.Required && !r.Passed }); i >= 0 {
		return nil, fmt.Errorf("%w: %s", agent.ErrCheckFailed, results[i].Name)
	}
	return proposal, nil
}

// commitMessage is the first line of the first request, and the last answer.
func commitMessage(session *agent.Session) string {
	const longestSubject = 72
	subject, _, _ := strings.Cut(taskOf(session), "\n")
	message := cmp.Or(text.Head(subject, longestSubject), "Apply the agent's changes") + "\n\n" + session.Answer()
	return strings.TrimSpace(strings.ReplaceAll(message, "\x00", "")) + "\n"
}

func asConflict(err error) error {
	if conflict, ok := errors.AsType[*host.ConflictError](err); ok {
		return &workspace.ConflictError{Files: conflict.Names}
	}
	return err
}
