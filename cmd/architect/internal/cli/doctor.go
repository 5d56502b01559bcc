package cli

import (
	"context"
	"fmt"

	"github.com/urfave/cli/v3"

	"github.com/architect-sdk/architect/cmd/architect/internal/terminal"
)

func (a *app) doctorCommand() *cli.Command {
	return &cli.Command{
		Name: "doctor", Usage: "Check the configuration, setup files, keys, sandbox and MCP servers; no model is called",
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
