package cli

import (
	"slices"
	"strings"

	"github.com/urfave/cli/v3"

	"github.com/architect-sdk/architect/agent/config"
	"github.com/architect-sdk/architect/cmd/architect/internal/report"
)

const mostRounds, mostAttempts = 100, 16

func flowFlags() []cli.Flag {
	return []cli.Flag{
		switchFlag("isolated", "work in a copy, and leave the workspace alone until architect apply"),
		&cli.StringFlag{Name: "container", Usage: "work as with --isolated, in a new container of `IMAGE`"},
		&cli.StringSliceFlag{Name: "check", Usage: "accept the work only if `COMMAND` passes"},
		switchFlag("prove", "also demand that the checks fail without the fix"),
		&cli.IntFlag{Name: "rounds", Value: 1, Usage: "start afresh until the checks pass, `N` times at most"},
		&cli.IntFlag{Name: "attempts", Value: 1, Usage: "make `N` attempts in copies, and merge the best that passes"},
		&cli.StringFlag{Name: "escalate", Usage: "while the checks fail, go up through these `STEPS`: efforts or models, with commas between them"},
	}
}

// readFlowFlags puts the flags in the configuration.
func (a *app) readFlowFlags(cmd *cli.Command) error {
	f := &a.Config.Run
	f.Container = cmd.String("container")
	f.Isolated, f.Rounds, f.Attempts = cmd.Bool("isolated") || cmd.IsSet("container"), cmd.Int("rounds"), cmd.Int("attempts")
	checks := cmd.StringSlice("check")
	a.Config.Guardrails.AddChecks(checks...)
	prove := cmd.Bool("prove")
	if prove && !a.Config.Guardrails.Enabled {
		a.Config.Guardrails = config.Guardrails{Enabled: true}
	}
	a.Config.Guardrails.Prove = a.Config.Guardrails.Prove || prove
	if cmd.IsSet("escalate") {
		f.Escalate = strings.Split(cmd.String("escalate"), ",")
	}
	needsRealRun := f.Isolated || len(checks) > 0 || prove || f.Attempts > 1
	switch {
	case f.Rounds < 1 || f.Rounds > mostRounds || f.Attempts < 1 || f.Attempts > mostAttempts:
		return report.Usagef("--rounds takes 1 to %d, and --attempts 1 to %d", mostRounds, mostAttempts)
	case cmd.IsSet("container") && strings.TrimSpace(f.Container) == "":
		return report.Usagef("--container needs an image")
	case slices.ContainsFunc(checks, func(check string) bool { return strings.TrimSpace(check) == "" }):
		return report.Usagef("--check needs a command: an empty one would always pass")
	case needsRealRun && a.Config.Run.DryRun:
		return report.Usagef("a dry run runs no command, so it cannot take --isolated, --check, --prove or --attempts. --isolated alone leaves the workspace as it is too")
	case (len(checks) > 0 || prove) && a.Config.Profile().ReadOnly:
		return report.Usagef("the agent %s changes nothing, so --check would never run", a.Config.Run.Agent)
	case f.Isolated && !a.Config.Sessions.Save:
		a.Stderr.Warn("the session is not saved, so architect apply will not find it: keep the diff")
	case f.Attempts > 1 && len(a.Config.Guardrails.QualityGates) == 0 && a.Config.Evaluation.Mode == "off":
		a.Stderr.Warn("with no --check and no --self-eval, the attempt with the smallest diff wins")
	}
	return nil
}

func otherSessionFlag() cli.Flag {
	return &cli.StringFlag{Name: "session", Usage: "the session's `ID`, if not the workspace's newest"}
}
