package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/urfave/cli/v3"

	"github.com/architect-sdk/architect/agent"
	"github.com/architect-sdk/architect/agent/flow"
	"github.com/architect-sdk/architect/cmd/architect/internal/report"
	"github.com/architect-sdk/architect/cmd/architect/internal/terminal"
	"github.com/architect-sdk/architect/guard/redact"
	"github.com/architect-sdk/architect/hook"
	"github.com/architect-sdk/architect/tool/workspace"
)

func (a *app) applyCommand() *cli.Command {
	return &cli.Command{
		Name: "apply", Usage: "Merge the changes of a run with --isolated into the workspace, or make a branch of them",
		Flags: []cli.Flag{
			&cli.StringFlag{Name: "session", Usage: "the session's `ID`, if not the newest that waits"},
			&cli.StringFlag{Name: "branch", Usage: "make the branch `NAME` with the agent's commits, and leave the checkout alone"},
			switchFlag("force", "take the work even if it failed its checks, or a branch would hold your uncommitted work"),
		},
		Action: a.withCheckpoints(a.apply),
	}
}

func (a *app) apply(ctx context.Context, cmd *cli.Command, ws *workspace.Workspace) error {
	if ws.IsDryRun() {
		return report.Usagef("apply has no dry run: architect diff shows what it would change")
	}
	session, err := a.sessionToApply(ctx, cmd.String("session"))
	if err != nil {
		return err
	}
	if session.Workspace() != ws.Location() {
		return report.Usagef("that session belongs to %s: run apply there, or pipe architect diff to git apply", session.Workspace())
	}
	unlock, err := a.Config.Store().Lock(ctx, session.ID())
	if err != nil { // in the store, a run that is under way looks like one that was cut off
		return fmt.Errorf("nothing was applied: %w", err)
	}
	unlock()
	var options []flow.ApplyOption
	if cmd.Bool("force") {
		options = append(options, flow.Force())
	}
	ctx = redact.With(ctx, a.Secrets)
	if cmd.IsSet("branch") {
		err = a.Config.ApplyAsBranch(hook.With(ctx, a.Progress(false)), session, cmd.String("branch"), options...)
	} else {
		err = flow.Apply(ctx, ws, session, options...)
	}
	if conflict, ok := errors.AsType[*workspace.ConflictError](err); ok {
		return fmt.Errorf("nothing was applied, because the same lines of these files have changed since the run: %s. "+
			"architect apply --branch NAME makes a branch that you can merge with git", strings.Join(conflict.Files, ", "))
	}
	if errors.Is(err, agent.ErrCheckFailed) {
		return fmt.Errorf("nothing was applied (--force takes the work anyway): %w", err)
	}
	if err != nil {
		return err
	}
	a.describeApplied(session, cmd.String("branch"))
	return agent.Save(ctx, a.Config.Store(), session)
}

func (a *app) sessionToApply(ctx context.Context, typed string) (*agent.Session, error) {
	if typed == "" {
		return a.Config.WaitingSession(ctx)
	}
	return a.Config.ResumeSession(ctx, typed)
}

func (a *app) describeApplied(session *agent.Session, branch string) {
	proposal := flow.Proposal(session)
	if outcome := proposal.Outcome(); outcome.Status != agent.Succeeded {
		a.Stderr.Warn("that run did not succeed: %s", cmp.Or(outcome.Error, "it was cut off"))
	}
	if ignored := proposal.IgnoredFilesChanged(); len(ignored) > 0 {
		a.Stderr.Warn("its changes to files that git ignores are left out: %s", strings.Join(ignored, ", "))
	}
	if branch != "" {
		a.Stdout.Line(terminal.Plain, "made the branch %s", branch)
		return
	}
	if flow.HasCommits(session) {
		a.Stderr.Warn("its commits are left out: architect apply --branch NAME makes a branch of them")
	}
	a.Stdout.Line(terminal.Plain, "applied: %s", cmp.Or(strings.Join(proposal.FilesChanged(), ", "), "no file was changed"))
}
