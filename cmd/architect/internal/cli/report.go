package cli

import (
	"cmp"
	"context"
	"errors"

	"github.com/urfave/cli/v3"

	"github.com/architect-sdk/architect/cmd/architect/internal/report"
	"github.com/architect-sdk/architect/cmd/architect/internal/terminal"
)

func (a *app) reportCommand() *cli.Command {
	return &cli.Command{
		Name: "report", Usage: "Write a report of a saved session, step by step", ArgsUsage: "FILE",
		Description: "FILE ends in .html, .md or .json. The page loads nothing, so it can be mailed or attached.",
		Flags:       []cli.Flag{otherSessionFlag(), switchFlag("force", "replace FILE even if it is not an earlier report")},
		Action:      a.action(a.reportSession),
	}
}

func (a *app) reportSession(ctx context.Context, cmd *cli.Command) error {
	if cmd.Args().First() == "" {
		return report.Usagef("the file's name is empty")
	}
	session, err := a.Config.OpenSession(ctx, cmp.Or(cmd.String("session"), "last"))
	if err != nil {
		return err
	}
	file, err := a.openResultFile("report", cmd.Args().First(), reportFormats...)
	if err != nil {
		return err
	}
	if !cmd.Bool("force") && file.holdsOtherWork() {
		return report.Usagef("%s exists, and is not a report. Choose another name, or add --force to replace it", cmd.Args().First())
	}
	page, err := a.Config.Report(ctx, session)
	if page == nil {
		return err
	}
	if err := errors.Join(err, file.writeReport(page)); err != nil {
		return err
	}
	if !a.Stderr.Quiet {
		a.Stderr.Line(terminal.Dim, "wrote %s, of session %s", cmd.Args().First(), session.ID())
	}
	return nil
}
