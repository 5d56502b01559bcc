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
	"github.com/architect-sdk/architect/tool/workspace"
)

func (a *app) applyCommand() *cli.Command {
	return &cli.Command{
		Name: "apply", Usage: "Merge the changes of a run with --isolated into the workspace", Flags: []cli.Flag{otherSessionFlag()},
		Action: a.withCheckpoints(func(ctx context.Context, cmd *cli.Command, ws *workspace.Workspace) error {
			if ws.IsDryRun() {
				return report.Usagef("apply has no dry run: architect diff shows what it would change")
			}
			session, err := a.Config.OpenSession(ctx, cmp.Or(cmd.String("session"), "last"))
			if err != nil {
				return err
			}
			if session.Workspace() != ws.Dir() {
				return report.Usagef("that session belongs to %s: run apply there, or pipe architect diff to git apply", session.Workspace())
			}
			err = flow.Apply(redact.With(ctx, a.Secrets), ws, session)
			if conflict, ok := errors.AsType[*workspace.ConflictError](err); ok {
				return fmt.Errorf("nothing was applied, because these files have changed since the run: %s. architect diff prints the patch", strings.Join(conflict.Files, ", "))
			} else if err != nil {
				return err
			}
			if outcome := session.Outcome(); outcome.Status != agent.Succeeded {
				a.Stderr.Warn("that run did not succeed: %s", cmp.Or(outcome.Error, "it was cut off"))
			}
			a.Stdout.Line(terminal.Plain, "applied: %s", cmp.Or(strings.Join(flow.Proposal(session).FilesChanged(), ", "), "no file was changed"))
			return agent.Save(ctx, a.Config.Store(), session)
		}),
	}
}
