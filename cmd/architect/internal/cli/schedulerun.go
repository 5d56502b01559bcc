package cli

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/urfave/cli/v3"

	"github.com/architect-sdk/architect"
	"github.com/architect-sdk/architect/agent/schedule"
	"github.com/architect-sdk/architect/cmd/architect/internal/report"
	"github.com/architect-sdk/architect/cmd/architect/internal/terminal"
)

const watchInterval = time.Second

func (a *app) runTasks(ctx context.Context, cmd *cli.Command) error {
	var firstFailure error
	ran := 0
	run := func(ctx context.Context, t schedule.Task) schedule.Outcome {
		outcome, err := a.runTask(ctx, cmd, t)
		ran++
		if err != nil && firstFailure == nil {
			firstFailure = fmt.Errorf("task %s: %w", t.ID, err)
		}
		return outcome
	}
	var err error
	switch {
	case cmd.Bool("watch") && cmd.NArg() > 0:
		return report.Usagef("--watch runs every task, so it takes no ID")
	case cmd.Bool("watch") && a.Config.Run.DryRun:
		return report.Usagef("a dry run leaves its tasks due, so --watch would repeat them forever")
	case a.Config.Run.DryRun:
		err = a.rehearse(ctx, cmd.Args().First(), run)
	case cmd.Bool("watch"):
		return a.watchTasks(ctx, run)
	case cmd.NArg() > 0:
		err = a.schedule().Run(ctx, cmd.Args().First(), run)
	default:
		err = a.schedule().RunDue(ctx, run)
	}
	if ran == 0 && err == nil && !a.Stderr.Quiet {
		a.Stderr.Line(terminal.Plain, "no task is due")
	}
	return errors.Join(firstFailure, err)
}

// rehearse runs one task, or those that are due, and leaves them due.
func (a *app) rehearse(ctx context.Context, id string, run schedule.Runner) error {
	if id != "" {
		t, err := a.schedule().Get(id)
		if err == nil {
			run(ctx, t)
		}
		return err
	}
	tasks, err := a.schedule().List()
	for _, t := range tasks {
		if t.Due() && ctx.Err() == nil {
			run(ctx, t)
		}
	}
	return errors.Join(err, ctx.Err())
}

// watchTasks outlives a fault in one task or in the file, and reports it once.
func (a *app) watchTasks(ctx context.Context, run schedule.Runner) error {
	if _, err := a.schedule().List(); err != nil {
		return err
	}
	for reported := ""; ; {
		err := a.schedule().RunDue(ctx, run)
		if err != nil && ctx.Err() == nil && err.Error() != reported {
			a.logServerError(err)
		}
		reported = report.Message(err)
		select {
		case <-ctx.Done():
			return nil
		case <-time.After(watchInterval):
		}
	}
}

func (a *app) runTask(ctx context.Context, cmd *cli.Command, t schedule.Task) (schedule.Outcome, error) {
	began, result := time.Now(), report.New()
	err := a.performTask(ctx, cmd, t, result)
	result.End(err, began)
	outcome := schedule.Outcome{Status: result.Status, Error: terminal.Clip(a.Secrets.Mask(result.Error), report.LoggedBytes), SessionID: result.SessionID}
	if cmd.Bool("json") {
		return outcome, errors.Join(err, a.Stdout.JSON(struct {
			Task string `json:"task_id"`
			*report.Report
		}{t.ID, result}, ""))
	}
	a.Stdout.Line(terminal.Bold, "%s", terminal.OneLine(fmt.Sprintf("%s %s %s %s", began.Format(terminal.MinuteLayout), t.ID, outcome.Status, outcome.Error)))
	if err == nil {
		a.Stdout.Line(terminal.Plain, "%s", result.Output)
	}
	if result.Diff != nil {
		a.Stdout.Diff(*result.Diff)
	}
	return outcome, err
}

// performTask is an invocation of its own, which loads the task's configuration anew and frees what it opens.
func (a *app) performTask(ctx context.Context, cmd *cli.Command, t schedule.Task, result *report.Report) (err error) {
	own := &app{a.Another()}
	defer own.Close()
	sources := sourcesFrom(cmd, keptSettings(t.Settings)...)
	sources.Files, sources.StartedIn = keptFiles(t.Settings, sources.Files), t.Settings.Workspace
	if err := own.Load(ctx, sources); err != nil {
		return err
	}
	own.Config.WarnOfLeftOut()
	if own.Config.Profile().Mode != t.Settings.Mode { // only then, as it overrides the sub-agents' own modes too
		own.Config.Run.Mode = t.Settings.Mode
	}
	own.Config.Run.DryRun = own.Config.Run.DryRun || a.Config.Run.DryRun // the runner's may come from a file that the task does not read
	own.Config.Memory.AutoDetectCorrections = false                      // a prompt that recurs would bring back a note that was deleted
	own.Config.Commands.ForwardPorts = false                             // nobody is there to use a port
	err = own.perform(ctx, task{prompt: t.Prompt, options: []architect.Option{architect.WithHooks(own.Progress(false))}}, result)
	if !own.Config.Sessions.Save {
		result.SessionID = ""
	}
	return err
}
