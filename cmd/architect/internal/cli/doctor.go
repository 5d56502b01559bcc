package cli

import (
	"context"
	"fmt"

	"github.com/urfave/cli/v3"

	"github.com/architect-sdk/architect/cmd/architect/internal/terminal"
)

func (a *app) doctorCommand() *cli.Command {
	return &cli.Command{
		Name: "doctor", Usage: "Check the configuration, setup files, keys, sandbox, disk use and MCP servers; no model is called",
		Action: a.action(a.doctor),
	}
}

func (a *app) doctor(ctx context.Context, _ *cli.Command) error {
	failed := 0
	for _, finding := range a.Config.Diagnose(ctx) {
		switch {
		case finding.Err == nil:
			a.Stdout.Line(terminal.Green, "ok    %-10s %s", finding.Subject, terminal.OneLine(finding.Detail))
		case finding.Minor:
			a.Stdout.Line(terminal.Yellow, "note  %-10s %s", finding.Subject, terminal.OneLine(finding.Err.Error()))
		default:
			failed++
			a.Stdout.Line(terminal.Red, "FAIL  %-10s %v", finding.Subject, finding.Err)
		}
	}
	if failed > 0 {
		return fmt.Errorf("%d of the checks failed", failed)
	}
	return nil
}

func (a *app) cleanCommand() *cli.Command {
	return &cli.Command{
		Name: "clean", Usage: "Delete the sandbox's caches and the copies that killed runs left, of all workspaces",
		Flags:  []cli.Flag{switchFlag("all", "delete the journals too, so that nothing done so far can be undone")},
		Action: a.action(a.clean),
	}
}

func (a *app) clean(ctx context.Context, cmd *cli.Command) (err error) {
	a.Stdout.Printf("before: %s\n", a.Config.DiskUse())
	if a.Config.Run.DryRun {
		return nil
	}
	a.Config.FreeCaches()
	if cmd.Bool("all") {
		err = a.Config.FreeJournals(ctx)
	}
	a.Stdout.Printf("now:    %s\n", a.Config.DiskUse())
	return err
}
