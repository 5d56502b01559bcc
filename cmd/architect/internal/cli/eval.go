package cli

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"

	"github.com/urfave/cli/v3"

	"github.com/architect-sdk/architect/agent/config"
	"github.com/architect-sdk/architect/cmd/architect/internal/report"
	"github.com/architect-sdk/architect/cmd/architect/internal/terminal"
	"github.com/architect-sdk/architect/eval/suite"
	"github.com/architect-sdk/architect/guard"
	"github.com/architect-sdk/architect/internal/text"
	"github.com/architect-sdk/architect/provider"
)

func (a *app) evalCommand() *cli.Command {
	return &cli.Command{
		Name: "eval", Usage: "Measure models or configs on a suite of tasks", ArgsUsage: "SUITE",
		Flags: []cli.Flag{
			jsonFlag(),
			&cli.StringFlag{Name: "models", Usage: "compare these `MODELS`, with commas between them"},
			&cli.StringSliceFlag{Name: "variant", Usage: "compare the settings in `FILE` with those of each other --variant", TakesFile: true},
			&cli.StringSliceFlag{Name: "task", Usage: "run only the task with this `ID`"},
			&cli.IntFlag{Name: "repeat", Value: 1, Usage: "try each task `N` times"},
			&cli.IntFlag{Name: "parallel", Value: 1, Usage: "run `N` trials at once"},
			&cli.StringFlag{Name: "predictions", Usage: "write the patches to `FILE` for SWE-bench", TakesFile: true},
			switchFlag("verify", "call no model: see that each check fails at first, and passes with its solution"),
		},
		Action: a.action(a.evaluate),
	}
}

func (a *app) evaluate(ctx context.Context, cmd *cli.Command) error {
	tasks, err := loadSuite(cmd.Args().First(), cmd.StringSlice("task"))
	if err != nil {
		return report.Usage(err)
	}
	repeats, parallel := cmd.Int("repeat"), cmd.Int("parallel")
	if repeats < 1 || repeats > 1000 || parallel < 1 {
		return report.Usagef("--repeat takes 1 to 1000, and --parallel at least 1")
	}
	if a.Config.Run.DryRun || a.Config.Run.KeepJobs {
		return report.Usagef("eval runs its checks in copies that it deletes, so it takes neither --dry-run nor --keep-jobs")
	}
	options, err := a.Config.SuiteOptions()
	if err != nil {
		return err
	}
	if cmd.Bool("verify") {
		if err = tasks.Verify(ctx, options...); err == nil {
			a.Stdout.Printf("Tasks verified: %d\n", len(tasks.Tasks))
		}
		return err
	}
	contenders, err := a.contenders(ctx, cmd)
	if err != nil {
		return err
	}
	if cmd.String("predictions") != "" && len(contenders)*repeats > 1 {
		return report.Usagef("--predictions holds one patch for each task, so it takes one model or variant, and no --repeat")
	}
	predictions, err := a.openResultFile("--predictions", cmd.String("predictions"))
	if err != nil {
		return err
	}
	progress := &trialProgress{app: a, total: len(tasks.Tasks) * len(contenders) * repeats}
	results, err := tasks.Run(ctx, contenders, append(options, suite.WithRepeats(repeats), suite.WithParallel(parallel), suite.WithProgress(progress.ended), suite.WithStarts(progress.began))...)
	if err == nil && slices.ContainsFunc(results, func(t suite.Trial) bool { return t.Verdict == suite.Broken }) {
		err = errors.New("some trials could not be run, and count as not passed")
	}
	if predictions != nil {
		for i := range results {
			results[i].Patch = a.Secrets.Mask(results[i].Patch)
		}
		var lines bytes.Buffer
		err = errors.Join(err, results.WritePredictions(&lines), predictions.write(lines.Bytes()))
	}
	return errors.Join(err, a.printResults(results, cmd.Bool("json")))
}

// loadSuite keeps the tasks with the given ids, or all if there are none.
func loadSuite(path string, ids []string) (*suite.Suite, error) {
	s, err := suite.Load(path)
	if err != nil || len(ids) == 0 {
		return s, err
	}
	var known []string
	for _, task := range s.Tasks {
		known, s.Private = append(known, task.ID), append(s.Private, task.CheckFiles, task.Solution)
	}
	for _, id := range ids {
		if !slices.Contains(known, id) {
			return nil, fmt.Errorf("the suite has no task %q. %s", id, text.Suggest(id, known))
		}
	}
	s.Tasks = slices.DeleteFunc(s.Tasks, func(task suite.Task) bool { return !slices.Contains(ids, task.ID) })
	return s, nil
}

// contenders returns one for each model in each variant.
func (a *app) contenders(ctx context.Context, cmd *cli.Command) (contenders []suite.Contender, err error) {
	variants, vendors := cmd.StringSlice("variant"), map[string]bool{}
	if len(variants) == 0 {
		variants = []string{""}
	}
	for _, variant := range variants {
		for model := range strings.SplitSeq(cmd.String("models"), ",") {
			worker, err := a.variant(ctx, cmd, variant, strings.TrimSpace(model))
			if err != nil {
				return nil, err
			}
			used := provider.Describe(ctx, worker.Model, &provider.Request{})
			vendors[used.Provider] = true
			if len(vendors) > 1 && cmp.Or(cmd.String("api-key"), os.Getenv("ARCHITECT_API_KEY")) != "" {
				return nil, report.Usagef("one key would go to several providers: give each its own variable, such as OPENAI_API_KEY")
			}
			name := strings.TrimSpace(cmp.Or(worker.Config.LLM.Model, used.String()) + " " + variant)
			contenders = append(contenders, suite.Contender{Name: name, Prices: worker.Prices, Agent: worker})
		}
	}
	return contenders, nil
}

// variant loads the configuration again, with one more file and another model. Either may be empty.
func (a *app) variant(ctx context.Context, cmd *cli.Command, file, model string) (*config.Agent, error) {
	sources := sourcesFrom(cmd)
	sources.OtherProjects = true
	sources.Files = append(slices.Clip(sources.Files), file)
	if model != "" {
		sources.Settings = append(sources.Settings, config.Setting{Key: "llm.model", Value: model, Origin: "--models"})
	}
	if a.Config.Run.Mode == "" {
		sources.Settings = append(sources.Settings, config.Setting{Key: "run.mode", Value: string(guard.Autonomous), Origin: "eval"})
	}
	own := a.Another()
	a.OnClose(own.Close)
	if err := own.Load(ctx, sources); err != nil {
		return nil, err
	}
	if own.Config.CommandsOn() && own.Config.Commands.Sandbox == "off" {
		a.Stderr.Warn("with no sandbox, the agent's commands can read the checks and the solutions")
	}
	own.Config.Checkpoints.Enabled = true
	return own.Config.Open(ctx, config.FrontEnd{Unattended: true})
}

// trialProgress tells of each trial as it begins and ends.
type trialProgress struct {
	*app
	total, done int
}

func (p *trialProgress) began(t suite.Trial) {
	if !p.Stderr.Quiet {
		p.Stderr.Line(terminal.Dim, "› %s, %s", text.Line(t.Task), t.Contender)
	}
}

func (p *trialProgress) ended(t suite.Trial) {
	p.done++
	if t.Verdict == suite.Broken {
		p.Stderr.Warn("%s, %s: %s", t.Task, t.Contender, t.Detail)
	}
	if p.Stderr.Quiet || t.Report == nil {
		return
	}
	line := fmt.Sprintf("[%d/%d] %s, %s: %s · %s · %.0fs · %s", p.done, p.total, text.Line(t.Task), t.Contender, t.Verdict,
		terminal.Count(t.Report.Steps, "step"), t.Seconds, terminal.Dollars(t.Report.Cost.USD))
	if p.Config.Sessions.Save {
		line += " · session " + t.Report.Session
	}
	p.Stderr.Line(terminal.Dim, "%s", line)
}

func (a *app) printResults(results suite.Results, asJSON bool) error {
	if len(results) == 0 {
		return nil
	}
	if asJSON {
		return a.Stdout.JSON(struct {
			Version int           `json:"version"`
			Scores  []suite.Score `json:"scores"`
			Trials  suite.Results `json:"trials"`
		}{1, results.Scores(), results}, "  ")
	}
	rows := [][]string{{"CONTENDER", "PASSED", "RATE", "BROKEN", "COST", "MEAN STEPS"}}
	for _, s := range results.Scores() {
		rate, usd := "-", "unknown"
		if s.Trials > s.Unchecked {
			rate = fmt.Sprintf("%.0f%%", 100*s.PassRate())
		}
		if s.USD != nil {
			usd = provider.USD(*s.USD).String()
		}
		rows = append(rows, []string{
			s.Contender, fmt.Sprintf("%d/%d", s.Passed, s.Trials-s.Unchecked), rate, strconv.Itoa(s.Broken), usd, fmt.Sprintf("%.1f", float64(s.Steps)/float64(s.Trials)),
		})
	}
	a.Stdout.Table(rows)
	return nil
}
