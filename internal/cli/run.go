package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/urfave/cli/v3"

	"github.com/architect-sdk/architect"
	"github.com/architect-sdk/architect/eval"
	"github.com/architect-sdk/architect/hook"
	"github.com/architect-sdk/architect/internal/config"
	"github.com/architect-sdk/architect/internal/text"
	"github.com/architect-sdk/architect/provider"
	"github.com/architect-sdk/architect/tool"
)

const (
	maxPrompt = 8 << 20
	maxImage  = 20 << 20
)

func (a *app) runCommand() *cli.Command {
	return &cli.Command{
		Name: "run", Usage: "Hand the agent a task", ArgsUsage: "PROMPT",
		Description: "A PROMPT of - is read from stdin. The answer goes to stdout, and progress to stderr.",
		Flags: []cli.Flag{
			jsonFlag(),
			switchFlag("events", "print each event as a JSON line, in place of the answer"),
			sessionFlag(),
			&cli.StringSliceFlag{Name: "image", Usage: "attach the image in `FILE`", TakesFile: true},
			&cli.StringFlag{Name: "output-schema", Usage: "require an answer that fits the JSON Schema in `FILE`", TakesFile: true},
			switchFlag("cache-clear", "empty the response cache first"),
		},
		OnUsageError: func(_ context.Context, cmd *cli.Command, err error, _ bool) error {
			err = usageHint(cmd, err)
			if result := newReport(); slices.Contains(cmd.Root().Args().Slice(), "--json") {
				result.end(err, time.Now())
				return errors.Join(err, a.stdout.json(result, "  "))
			}
			return err
		},
		Action: func(ctx context.Context, cmd *cli.Command) error {
			began, result := time.Now(), newReport()
			err := a.action(func(ctx context.Context, cmd *cli.Command) error { return a.run(ctx, cmd, result) })(ctx, cmd)
			result.end(err, began)
			switch {
			case cmd.Bool("json") && cmd.Bool("events"):
				return errors.Join(err, a.stdout.json(result, ""))
			case cmd.Bool("json"):
				return errors.Join(err, a.stdout.json(result, "  "))
			}
			return err
		},
	}
}

// A task is one request, from the command line or a schedule.
type task struct {
	prompt  string
	images  []tool.Image
	resume  string // a session, as typed
	person  console
	options []architect.Option
}

func (a *app) run(ctx context.Context, cmd *cli.Command, result *report) error {
	t, err := a.taskFrom(ctx, cmd)
	if err != nil {
		return err
	}
	if cmd.Bool("cache-clear") {
		if _, err := provider.ClearCache(a.cfg.Cache.Dir); err != nil {
			return err
		}
	}
	forPeople := !cmd.Bool("json") && !cmd.Bool("events")
	display := a.progress(forPeople)
	t.options = append(t.options, architect.WithHooks(display))
	if cmd.Bool("events") {
		t.options = append(t.options, architect.WithHooks(hook.Func(func(_ context.Context, e *hook.Event) error { return a.stdout.json(e, "") })))
	}

	err = a.perform(ctx, t, result)
	if forPeople {
		err = errors.Join(err, a.printAnswer(result.Output, display, err))
		if result.Diff != nil {
			a.printDiff(*result.Diff)
		}
	}
	if result.Costs != nil && (a.cfg.Costs.Show || a.cfg.Logging.Verbose > 0 && !a.stderr.quiet) {
		a.stderr.line(dim, "%s", result.Costs)
	}
	return err
}

// printDiff ends a dry run. The diff is for a person to read: --json has it byte for byte.
func (a *app) printDiff(diff string) {
	switch {
	case a.stderr.quiet:
	case diff == "":
		a.stderr.line(dim, "dry run: no file would change")
	case a.stderr.terminal:
		a.stderr.diff(diff)
	default:
		a.stderr.endLine()
		a.stderr.print(plain, diff)
	}
}

// printAnswer prints the answer of a run that ended with runErr, unless the person has just watched it stream.
func (a *app) printAnswer(answer string, display *progress, runErr error) error {
	// Text that came with a call, or before the model failed, is no answer.
	hasAnswer := slices.Contains([]string{"llm_done", "max_steps", "max_tokens", "check_failed", "approval_unavailable"}, endingOf(runErr).reason)
	if !hasAnswer && !display.answered() || answer == "" || display.showed(answer) && a.stdout.sameAs(a.stderr) {
		return nil
	}
	_, err := io.WriteString(a.stdout, strings.TrimSuffix(answer, "\n")+"\n")
	return err
}

// perform runs a task to its end, and fills in the report.
func (a *app) perform(ctx context.Context, t task, result *report) error {
	result.Model = a.cfg.LLM.Model
	ctx, stopClock := a.withMaxTime(ctx) // the wait for servers and plugins counts too
	a.atExit(stopClock)
	r, err := a.rig(ctx, t.person)
	if err != nil {
		return err
	}
	if err := r.checkFolders(ctx); err != nil {
		return err
	}
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	profile := a.profile()
	a.quit = func() { cancel(errQuit) }
	r.asker = &approvals{app: a, person: t.person, mode: profile.Mode}
	options := append(t.options, architect.WithHooks(&recorder{report: result, named: a.cfg.LLM.Model}))
	if a.cfg.Sessions.Save {
		options = append(options, architect.WithStore(a.sessions()))
	}
	worker, err := r.agent(profile, options...)
	if err != nil {
		return err
	}
	session, err := a.openSession(ctx, t.resume, r.ws.Dir())
	if err != nil {
		return err
	}

	session.Say(a.secrets.mask(t.prompt), t.images...)
	err = worker.Run(ctx, session)

	result.describe(session)
	if a.cfg.Costs.Enabled {
		result.Costs = costsOf(r.prices.Total(session.Spend()))
	}
	if r.ws.IsDryRun() {
		diff, diffErr := session.Diff()
		result.Diff, err = &diff, errors.Join(err, diffErr)
	}
	return err
}

func (a *app) taskFrom(ctx context.Context, cmd *cli.Command) (t task, err error) {
	t.prompt, t.resume = cmd.Args().First(), cmd.String("session")
	t.person = a.terminal(t.prompt == "-")
	if t.prompt == "-" {
		if t.prompt, err = a.readStdin(ctx); err != nil {
			return t, err
		}
	}
	if strings.TrimSpace(t.prompt) == "" {
		return t, usagef("the prompt is empty")
	}
	for _, path := range cmd.StringSlice("image") {
		image, err := readImage(path)
		if err != nil {
			return t, usagef("--image: %w", err)
		}
		t.images = append(t.images, image)
	}
	if path := cmd.String("output-schema"); path != "" {
		schema, err := readSchema(path)
		if err != nil {
			return t, usagef("--output-schema %s: %w", path, err)
		}
		t.options = append(t.options, architect.WithMiddleware(eval.Schema(schema)))
	}
	return t, nil
}

// unlessCancelled waits for a read that cannot be interrupted, or for ctx to end.
func unlessCancelled[T any](ctx context.Context, read func() (T, error)) (none T, err error) {
	var value T
	done := make(chan error, 1)
	go func() {
		var err error
		value, err = read()
		done <- err
	}()
	select {
	case <-ctx.Done():
		return none, ctx.Err()
	case err := <-done:
		return value, err
	}
}

func (a *app) readStdin(ctx context.Context) (string, error) {
	data, err := unlessCancelled(ctx, func() ([]byte, error) { return io.ReadAll(io.LimitReader(a.stdin, maxPrompt+1)) })
	if err != nil {
		return "", fmt.Errorf("read stdin: %w", err)
	}
	if len(data) > maxPrompt {
		return "", usagef("stdin has more than the limit of %d MB", maxPrompt>>20)
	}
	return text.Decode(data)
}

func readImage(path string) (tool.Image, error) {
	if info, err := os.Stat(path); err == nil && (info.Size() > maxImage || !info.Mode().IsRegular()) {
		return tool.Image{}, fmt.Errorf("%s is not a file of at most %d MB", path, maxImage>>20)
	}
	data, err := os.ReadFile(path)
	if err != nil {
		return tool.Image{}, err
	}
	mediaType := http.DetectContentType(data)
	if !slices.Contains([]string{"image/png", "image/jpeg", "image/gif", "image/webp"}, mediaType) {
		return tool.Image{}, fmt.Errorf("%s is not a PNG, JPEG, GIF or WebP image", path)
	}
	return tool.Image{MediaType: mediaType, Data: data}, nil
}

func readSchema(path string) (*tool.Schema, error) {
	source, err := config.ReadText(path)
	if err != nil {
		return nil, err
	}
	return tool.ParseSchema([]byte(source))
}
