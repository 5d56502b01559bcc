package cli

import (
	"slices"
	"strings"

	"github.com/urfave/cli/v3"

	"github.com/architect-sdk/architect/agent"
	"github.com/architect-sdk/architect/agent/config"
	"github.com/architect-sdk/architect/agent/flow"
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

// stayIsolated keeps a session from going on in the workspace from work that is not there.
func (a *app) stayIsolated(session *agent.Session) error {
	proposal := flow.Pending(session)
	switch {
	case proposal == nil, a.Config.Run.Isolated:
	case strings.HasPrefix(proposal.Workspace(), "remote://") && !a.Config.IsRemote() && proposal.Outcome().Status != agent.Succeeded:
		return report.Usagef("that session worked in a copy on another machine: go on with --container IMAGE, or on this machine with --isolated")
	case session.Outcome().Status == "", session.Outcome().Status == agent.Interrupted, proposal.Outcome().Status != agent.Succeeded:
		a.Config.Run.Isolated = true
		a.Stderr.Warn("that session worked in a copy and did not succeed, so it goes on in one: architect apply merges the result")
	case len(proposal.FilesChanged()) > 0:
		return report.Usagef("that session's changes are not in the workspace: run architect apply first, or go on with --isolated")
	}
	return nil
}

func otherSessionFlag() cli.Flag {
	return &cli.StringFlag{Name: "session", Usage: "the session's `ID`, if not the workspace's newest"}
}
