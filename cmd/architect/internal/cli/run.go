package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/urfave/cli/v3"

	"github.com/architect-sdk/architect"
	"github.com/architect-sdk/architect/agent/flow"
	"github.com/architect-sdk/architect/cmd/architect/internal/report"
	"github.com/architect-sdk/architect/cmd/architect/internal/terminal"
	"github.com/architect-sdk/architect/eval"
	"github.com/architect-sdk/architect/hook"
	"github.com/architect-sdk/architect/internal/textfile"
	"github.com/architect-sdk/architect/provider"
	"github.com/architect-sdk/architect/tool"
	"github.com/architect-sdk/architect/tool/workspace"
)

func (a *app) runCommand() *cli.Command {
	return &cli.Command{
		Name: "run", Aliases: []string{"exec"}, Usage: "Hand the agent a task", ArgsUsage: "PROMPT",
		Description: "A PROMPT of - is read from stdin. The answer goes to stdout, and progress to stderr.",
		Flags: append([]cli.Flag{
			jsonFlag(),
			switchFlag("events", "print each event as a JSON line, in place of the answer"),
			sessionFlag(), switchFlag("continue", "continue this folder's newest session"),
			&cli.StringSliceFlag{Name: "image", Usage: "attach the image in `FILE`", TakesFile: true},
			&cli.StringSliceFlag{Name: "attach", Usage: "attach the text, image or PDF in `FILE`, or in stdin for -", TakesFile: true},
			&cli.StringFlag{Name: "output-schema", Usage: "require an answer that fits the JSON Schema in `FILE`", TakesFile: true},
			&cli.StringFlag{Name: "report", Usage: "write a report of the run to `FILE`: .md, .json or .html", TakesFile: true},
			switchFlag("cache-clear", "empty the response cache first"),
		}, flowFlags()...),
		OnUsageError: func(_ context.Context, cmd *cli.Command, err error, _ bool) error {
			err = usageHint(cmd, err)
			if result := report.New(); slices.Contains(cmd.Root().Args().Slice(), "--json") {
				result.End(err, time.Now())
				return errors.Join(err, a.Stdout.JSON(result, "  "))
			}
			return err
		},
		Action: func(ctx context.Context, cmd *cli.Command) error {
			began, result := time.Now(), report.New()
			file, err := a.openResultFile("--report", cmd.String("report"), reportFormats...)
			if err == nil {
				err = a.action(func(ctx context.Context, cmd *cli.Command) error { return a.run(ctx, cmd, result) })(ctx, cmd)
			}
			result.End(err, began)
			if writeErr := a.writeReport(file, result, nil); writeErr != nil {
				err = errors.Join(err, fmt.Errorf("write the report: %w", writeErr))
				result.End(err, began)
			}
			switch {
			case cmd.Bool("json") && cmd.Bool("events"):
				return errors.Join(err, a.Stdout.JSON(result, ""))
			case cmd.Bool("json"):
				return errors.Join(err, a.Stdout.JSON(result, "  "))
			}
			return err
		},
	}
}

// A task is one request, from the command line or a schedule.
type task struct {
	prompt   string
	attached []tool.Part
	resume   string // a session, as typed
	person   *terminal.Editor
	options  []architect.Option
}

func (a *app) run(ctx context.Context, cmd *cli.Command, result *report.Report) error {
	t, err := a.taskFrom(ctx, cmd)
	if err != nil {
		return err
	}
	if err := a.readFlowFlags(cmd); err != nil {
		return err
	}
	if cmd.Bool("cache-clear") {
		if _, err := provider.ClearCache(a.Config.Cache.Dir); err != nil {
			return err
		}
	}
	forPeople := !cmd.Bool("json") && !cmd.Bool("events")
	display := a.Progress(forPeople && a.Config.Run.Attempts == 1) // the text of several attempts would mix
	t.options = append(t.options, architect.WithHooks(display))
	if cmd.Bool("events") {
		t.options = append(t.options, architect.WithHooks(hook.Func(func(_ context.Context, e *hook.Event) error { return a.Stdout.JSON(e, "") })))
	}

	err = a.perform(ctx, t, result)
	if err == nil && len(cmd.StringSlice("check")) > 0 && len(result.Gates) == 0 {
		err = report.Usagef("--check was not run, because the agent %s has no tool that changes anything", a.Config.Run.Agent)
	}
	if forPeople {
		err = errors.Join(err, a.PrintAnswer(result.Output, display, err))
		if result.Diff != nil {
			a.PrintDiff(*result.Diff)
		}
	}
	if result.Costs != nil && (a.Config.Costs.Show || a.Config.Logging.Verbose > 0 && !a.Stderr.Quiet) {
		a.Stderr.Line(terminal.Dim, "%s", result.Costs.InFull())
	}
	if result.SessionID != "" && !a.Stderr.Quiet && a.Config.Logging.Level != "warn" {
		a.Stderr.Line(terminal.Dim, "%s", strings.Join(a.lastWords(result), " · "))
	}
	return err
}

// lastWords says what a run changed and cost, and how to see or undo that.
func (a *app) lastWords(result *report.Report) (facts []string) {
	const namesShown = 3
	files, cfg := result.FilesChanged, a.Config
	what := terminal.Count(len(files), "file")
	if len(files) == 0 {
		what = "no file"
	} else if len(files) <= namesShown {
		what = terminal.Clip(strings.Join(files, ", "), terminal.FailureShown)
	}
	var next []string
	switch {
	case cfg.Run.DryRun:
		facts = []string{"would change " + what}
	case cfg.Run.Isolated || cfg.Run.Container != "":
		facts, next = []string{"changed " + what + " in a copy"}, []string{"architect apply merges that"}
	default:
		facts, next = []string{"changed " + what}, []string{"see: architect diff", "undo: architect undo --turn"}
	}
	if result.Costs != nil {
		facts = append(facts, terminal.Dollars(result.Costs.USD))
	}
	if len(files) == 0 {
		return facts
	}
	return append(facts, slices.DeleteFunc(next, func(hint string) bool {
		if strings.HasPrefix(hint, "undo") {
			return !cfg.Checkpoints.Enabled
		}
		return !cfg.Sessions.Save
	})...)
}

// perform runs a task to its end, and fills in the report.
func (a *app) perform(ctx context.Context, t task, result *report.Report) error {
	result.Model = a.Config.LLM.Model
	ctx, stopClock := a.Config.WithMaxTime(ctx) // the wait for servers and plugins counts too
	a.OnClose(stopClock)
	session, err := a.Config.ResumeSession(ctx, t.resume)
	if err == nil {
		err = a.Config.StayIsolated(session)
	}
	if err != nil {
		return cmp.Or(context.Cause(ctx), err)
	}
	front, err := a.FrontEnd(t.person, append(t.options, architect.WithHooks(result.Recorder(a.Config.LLM.Model)))...)
	if err != nil {
		return err
	}
	worker, err := a.Config.Open(ctx, front)
	if err != nil {
		return cmp.Or(context.Cause(ctx), err)
	}
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	a.Quit = func() { cancel(report.ErrQuit) }

	prompt, err := a.Expand(ctx, t.prompt)
	if err != nil {
		return err
	}

	parts := []tool.Part{{Text: prompt, Quoted: prompt != t.prompt}}
	for _, part := range t.attached {
		part.Quoted = part.Text != ""
		parts = append(parts, part)
	}
	session.SayParts(parts...)
	err = worker.Run(ctx, session)

	result.Describe(session, a.Config.Run)
	result.Keep(session, worker.Prices)
	if a.Config.Costs.Enabled {
		result.Costs = report.CostsOf(session, worker.Prices)
	}
	if worker.Workspace.IsDryRun() || a.Config.Run.Isolated {
		diff, diffErr := cmp.Or(flow.Proposal(session), session).Diff()
		if incomplete, ok := errors.AsType[*workspace.IncompleteDiffError](diffErr); ok {
			a.Stderr.Warn("%v", incomplete)
			result.NotInDiff, diffErr = incomplete.Files, nil
		}
		result.Diff, err = &diff, errors.Join(err, diffErr)
	}
	return err
}

func (a *app) taskFrom(ctx context.Context, cmd *cli.Command) (t task, err error) {
	t.prompt, t.resume = cmd.Args().First(), cmd.String("session")
	if cmd.Bool("continue") {
		t.resume = cmp.Or(t.resume, "last")
	}
	readsStdin := t.prompt == "-" || slices.Contains(slices.Concat(cmd.StringSlice("image"), cmd.StringSlice("attach")), "-")
	t.person = a.Terminal(readsStdin)
	if !readsStdin {
		a.NoteUnreadStdin("add --attach - to send it along, or give - as the prompt")
	}
	if t.prompt == "-" {
		if t.prompt, err = a.ReadStdin(ctx); err != nil {
			return t, err
		}
	}
	if strings.TrimSpace(t.prompt) == "" {
		return t, report.Usagef("the prompt is empty")
	}
	if t.attached, err = a.attachments(ctx, cmd); err != nil {
		return t, err
	}
	if path := cmd.String("output-schema"); path != "" {
		schema, err := readSchema(path)
		if err != nil {
			return t, report.Usagef("--output-schema %s: %w", path, err)
		}
		t.options = append(t.options, architect.WithMiddleware(eval.Schema(schema)))
	}
	return t, nil
}

func readSchema(path string) (*tool.Schema, error) {
	source, err := textfile.ReadFile(path)
	if err != nil {
		return nil, err
	}
	return tool.ParseSchema([]byte(source))
}
