package cli

import (
	"cmp"
	"context"
	"net/url"
	"slices"
	"strconv"

	"github.com/urfave/cli/v3"

	"github.com/architect-sdk/architect/agent/config"
	"github.com/architect-sdk/architect/agent/schedule"
	"github.com/architect-sdk/architect/cmd/architect/internal/report"
	"github.com/architect-sdk/architect/cmd/architect/internal/terminal"
	"github.com/architect-sdk/architect/guard"
)

func (a *app) scheduleCommand() *cli.Command {
	list := a.action(a.listTasks)
	change := func(name, usage string, do func(*schedule.File, string) error) *cli.Command {
		return &cli.Command{Name: name, Usage: usage, ArgsUsage: "ID", Action: a.forReal(func(_ context.Context, cmd *cli.Command) error {
			err := do(a.schedule(), cmd.Args().First())
			if err == nil {
				a.Stdout.Printf("%sd %s\n", name, cmd.Args().First())
			}
			return err
		})}
	}
	return &cli.Command{
		Name: "schedule", Usage: "Keep tasks that recur, and run them", Flags: []cli.Flag{jsonFlag()}, Action: list,
		Commands: []*cli.Command{
			{
				Name: "add", Usage: "Add a task, which keeps this workspace and these options", ArgsUsage: "PROMPT", Action: a.action(a.addTask),
				Flags: []cli.Flag{
					&cli.StringFlag{Name: "every", Usage: "run it each `INTERVAL`, such as 30m, 2h or 1d"},
					&cli.StringFlag{Name: "cron", Usage: "run it at the times of `EXPR`, such as \"0 9 * * 1-5\""},
				},
			},
			{Name: "list", Usage: "List the tasks", Action: list},
			{Name: "show", Usage: "Show a task, and how its last run went", ArgsUsage: "ID", Action: a.action(a.showTask)},
			change("pause", "Stop running a task for now", (*schedule.File).Pause),
			change("resume", "Run a paused task again", (*schedule.File).Resume),
			change("remove", "Delete a task", (*schedule.File).Remove),
			{
				Name: "run", Usage: "Run the tasks that are due, or one task now", ArgsUsage: "[ID]", Action: a.action(a.runTasks),
				Flags: []cli.Flag{switchFlag("watch", "keep running tasks as they become due")},
			},
		},
	}
}

func (a *app) schedule() *schedule.File { return schedule.NewFile(a.Config.Run.ScheduleFile) }

func (a *app) addTask(ctx context.Context, cmd *cli.Command) (err error) {
	if cmd.IsSet("every") == cmd.IsSet("cron") {
		return report.Usagef("give either --every or --cron")
	}
	prompt := cmd.Args().First()
	if prompt == "-" {
		if prompt, err = a.ReadStdin(ctx); err != nil {
			return err
		}
	}
	t := schedule.Task{Prompt: a.Secrets.Mask(prompt), Every: cmd.String("every"), Cron: cmd.String("cron")}
	if err := t.Validate(); err != nil {
		return report.Usage(err)
	}
	if t.Settings, err = a.settingsToKeep(ctx, cmd); err != nil {
		return err
	}
	if t, err = a.schedule().Add(t); err != nil {
		return err
	}
	if cmd.String("api-key") != "" {
		a.Stderr.Warn("--api-key is not stored: give the runner a key, as with architect auth set")
	}
	if refused := refusedUnattended(a.Config.Profile().ReadOnly, t.Settings); refused != "" {
		a.Stderr.Warn("nobody is there to approve, so in mode %s this task's %s will be refused: add it with --mode yolo to allow them", t.Settings.Mode, refused)
	}
	if cmd.Bool("json") {
		return a.Stdout.JSON(t, "  ")
	}
	a.Stdout.Printf("added %s, first due %s\n", t.ID, t.Next.Local().Format(terminal.MinuteLayout))
	if !a.Stderr.Quiet {
		a.Stderr.Line(terminal.Dim, "tasks run while architect schedule run --watch does")
	}
	return nil
}

func refusedUnattended(readOnly bool, s schedule.Settings) string {
	switch {
	case s.DryRun:
	case s.Mode == guard.ConfirmAll:
		return "reads and writes"
	case s.Mode == guard.ConfirmSensitive && !readOnly:
		return "writes"
	}
	return ""
}

// settingsToKeep returns what must not depend on where and how the runner is started.
func (a *app) settingsToKeep(ctx context.Context, cmd *cli.Command) (schedule.Settings, error) {
	cfg := a.Config
	if base, err := url.Parse(cfg.LLM.APIBase); err == nil && (base.User != nil || base.RawQuery != "") {
		return schedule.Settings{}, report.Usage(cfg.Fault("llm.api_base", "a task stores no key, so its URL may have no user or query"))
	}
	if err := cfg.Validate(ctx); err != nil {
		return schedule.Settings{}, err
	}
	ws, err := a.Config.OpenWorkspace(ctx)
	if err != nil {
		return schedule.Settings{}, err
	}
	kept := schedule.Settings{
		Workspace: ws.Dir(), Agent: cfg.Run.Agent, Mode: a.Config.Profile().Mode, BudgetUSD: cfg.Costs.BudgetUSD,
		BaseURL: cfg.LLM.APIBase, DryRun: cfg.Run.DryRun,
	}
	if cfg.IsRemote() {
		kept.Workspace = cfg.Workspace.Root
	}
	var earlierFiles []schedule.Setting
	for _, file := range cfg.Files {
		if kept.ConfigFile != "" && kept.ConfigFile != cfg.HomeFile() {
			earlierFiles = append(earlierFiles, schedule.Setting{Key: earlierConfigFile, Value: kept.ConfigFile})
		}
		kept.ConfigFile = file
	}
	if cfg.Agents[cfg.Run.Agent].Model == "" || cfg.Rank("llm.model") > config.FromFile { // else the agent's own model holds
		kept.Model = cfg.LLM.Model
	}
	// These follow from the configuration and not the flag: a base URL goes with its key's name, and a path must be absolute.
	resolved := []schedule.Setting{{Key: "llm.provider", Value: cfg.LLM.Provider}, {Key: "llm.api_key_env", Value: cfg.LLM.APIKeyEnv}, {Key: "logging.file", Value: cfg.Logging.File}}
	kept.More = slices.DeleteFunc(append(resolved, earlierFiles...), func(s schedule.Setting) bool { return s.Value == "" })
	covered := []string{"llm.provider", "logging.file", "workspace.root", "run.agent", "costs.budget_usd", "llm.model", "llm.api_base", "run.dry_run", "run.quiet"}
	for _, s := range settingsFrom(cmd) {
		if !slices.Contains(covered, s.Key) {
			kept.More = append(kept.More, schedule.Setting{Key: s.Key, Value: s.Value})
		}
	}
	return kept, nil
}

func (a *app) listTasks(_ context.Context, cmd *cli.Command) error {
	tasks, err := a.schedule().List()
	switch {
	case err != nil:
		return err
	case cmd.Bool("json"):
		return a.Stdout.JSON(tasks, "  ")
	case len(tasks) == 0:
		a.Stderr.Line(terminal.Plain, "no tasks: add one with architect schedule add")
		return nil
	}
	rows := [][]string{{"ID", "WHEN", "NEXT", "LAST", "PROMPT"}}
	for _, t := range tasks {
		rows = append(rows, []string{t.ID, timingOf(t), nextOf(t), cmp.Or(t.Last, &schedule.Outcome{Status: "-"}).Status, terminal.Clip(t.Prompt, terminal.TitleShown)})
	}
	a.Stdout.Table(rows)
	return nil
}

func timingOf(t schedule.Task) string { return cmp.Or(t.Cron, "every "+t.Every) }

func nextOf(t schedule.Task) string {
	if t.Paused {
		return "paused"
	}
	return t.Next.Local().Format(terminal.MinuteLayout)
}

func (a *app) showTask(_ context.Context, cmd *cli.Command) error {
	t, err := a.schedule().Get(cmd.Args().First())
	if err != nil {
		return err
	}
	if cmd.Bool("json") {
		return a.Stdout.JSON(t, "  ")
	}
	rows := [][]string{{"id", t.ID}, {"prompt", t.Prompt}, {"when", timingOf(t)}, {"next", nextOf(t)}, {"config", t.Settings.ConfigFile}, {"mode", string(t.Settings.Mode)}}
	for _, s := range keptSettings(t.Settings) {
		if s.Key != "run.mode" {
			rows = append(rows, []string{s.Key, s.Value})
		}
	}
	if last := t.Last; last != nil {
		rows = append(rows, []string{"last run", last.Started.Local().Format(terminal.MinuteLayout) + " " + last.Status}, []string{"error", last.Error}, []string{"session", last.SessionID})
	}
	a.Stdout.Table(slices.DeleteFunc(rows, func(row []string) bool { return row[1] == "" }))
	return nil
}

// earlierConfigFile is the key under which a task keeps each -c but the last.
const earlierConfigFile = "config"

// keptFiles returns a task's config files, or the runner's if it has none.
func keptFiles(s schedule.Settings, runners []string) (files []string) {
	if s.ConfigFile == "" {
		return runners
	}
	for _, setting := range s.More {
		if setting.Key == earlierConfigFile {
			files = append(files, setting.Value)
		}
	}
	return append(files, s.ConfigFile)
}

// keptSettings gives a task's settings as if they were flags. What it leaves unset is up to the runner.
func keptSettings(s schedule.Settings) (settings []config.Setting) {
	all := []schedule.Setting{{Key: "workspace.root", Value: s.Workspace}, {Key: "run.agent", Value: s.Agent}, {Key: "llm.model", Value: s.Model}, {Key: "llm.api_base", Value: s.BaseURL}}
	if s.BudgetUSD > 0 {
		all = append(all, schedule.Setting{Key: "costs.budget_usd", Value: strconv.FormatFloat(s.BudgetUSD, 'f', -1, 64)})
	}
	if s.DryRun {
		all = append(all, schedule.Setting{Key: "run.dry_run", Value: "true"})
	}
	for _, setting := range append(all, s.More...) {
		if setting.Value != "" && setting.Key != earlierConfigFile {
			settings = append(settings, config.Setting{Key: setting.Key, Value: setting.Value, Origin: "--" + setting.Key + " (kept by the task)"})
		}
	}
	return settings
}
