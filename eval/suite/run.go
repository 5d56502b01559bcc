package suite

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/architect-sdk/architect/agent"
	"github.com/architect-sdk/architect/cost"
	"github.com/architect-sdk/architect/eval/report"
	"github.com/architect-sdk/architect/internal/disk"
	"github.com/architect-sdk/architect/provider"
	"github.com/architect-sdk/architect/tool"
	"github.com/architect-sdk/architect/tool/shell"
	"github.com/architect-sdk/architect/tool/workspace"
)

// A Contender is an agent to be measured. For a task with files it must work in the workspace that each run is given, as one made with
// architect.WithWorkspacePerRun does.
type Contender struct {
	Name  string
	Agent agent.Agent
	// Prices adds prices of your own.
	Prices cost.Prices
}

// An Option configures [Suite.Run] and [Suite.Verify].
type Option func(*runner)

// WithShell runs the setups and checks in this shell, and not in the default sandbox.
func WithShell(sh *shell.Shell) Option { return func(r *runner) { r.shell = sh } }

// WithWorkspaceOptions opens each task's workspace with these options.
func WithWorkspaceOptions(options ...workspace.Option) Option {
	return func(r *runner) { r.workspace = append(r.workspace, options...) }
}

// WithRepeats has each contender try each task n times. The default is once.
func WithRepeats(n int) Option { return func(r *runner) { r.repeats = n } }

// WithParallel runs up to n trials at once. The default is one.
func WithParallel(n int) Option { return func(r *runner) { r.parallel = n } }

// WithProgress calls tell as each trial ends, never concurrently.
func WithProgress(tell func(Trial)) Option { return func(r *runner) { r.tell = tell } }

// WithStarts calls tell as each trial begins, with its task and contender. It never runs beside itself or [WithProgress].
func WithStarts(tell func(Trial)) Option { return func(r *runner) { r.tellStart = tell } }

type runner struct {
	shell             *shell.Shell
	workspace         []workspace.Option
	repeats, parallel int
	tell, tellStart   func(Trial)
	hidden            []string
}

func (s *Suite) runner(options []Option) (r *runner, err error) {
	r = &runner{repeats: 1, parallel: 1, tell: func(Trial) {}, tellStart: func(Trial) {}, hidden: s.hidden()}
	for _, option := range options {
		option(r)
	}
	if r.repeats < 1 || r.parallel < 1 {
		return nil, errors.New("the number of repeats, and of trials at once, must be at least 1")
	}
	if r.shell == nil && slices.ContainsFunc(s.Tasks, func(t Task) bool { return t.Check+t.Setup != "" }) {
		r.shell, err = shell.New(shell.Config{})
	}
	return r, cmp.Or(s.validate(), err)
}

// Run has each contender try each task. The check alone decides: a run that hit a limit may pass, and one that claimed
// success may fail.
//
// It stops early if ctx ends, or a provider rejects the key or has no credit left. The results are then those so far.
func (s *Suite) Run(ctx context.Context, contenders []Contender, options ...Option) (Results, error) {
	r, err := s.runner(options)
	if err != nil {
		return nil, err
	}
	for i, c := range contenders {
		if c.Agent == nil || c.Name == "" || slices.ContainsFunc(contenders[:i], func(other Contender) bool { return other.Name == c.Name }) {
			return nil, fmt.Errorf("contender %d (%s) needs an agent, and a name of its own", i+1, c.Name)
		}
	}
	group, running := errgroup.WithContext(ctx)
	group.SetLimit(r.parallel)
	var telling sync.Mutex
	var removing sync.WaitGroup
	perTask := len(contenders) * r.repeats
	results := make(Results, len(s.Tasks)*perTask)
	for t, task := range s.Tasks {
		if running.Err() != nil {
			break
		}
		start, forChecks, stageErr := r.stages(running, task)
		var trials sync.WaitGroup
		for i := range perTask {
			trials.Add(1)
			group.Go(func() error {
				defer trials.Done()
				c := contenders[i/r.repeats]
				trial, err := Trial{Task: task.ID, Contender: c.Name}, stageErr
				if err == nil && running.Err() == nil {
					telling.Lock()
					r.tellStart(trial)
					telling.Unlock()
					err = r.try(running, start, forChecks, task, c, &trial)
				}
				if running.Err() != nil {
					return nil // a trial that was cut short says nothing
				}
				if err != nil {
					trial.Verdict, trial.Detail = Broken, err.Error()
				}
				results[t*perTask+i] = trial
				telling.Lock()
				defer telling.Unlock()
				if r.tell(trial); errors.Is(err, provider.ErrAuth) || errors.Is(err, provider.ErrQuota) {
					return fmt.Errorf("%s: %w", c.Name, err)
				}
				return nil
			})
		}
		if stageErr == nil {
			removing.Go(func() { trials.Wait(); start.remove(); forChecks.remove() })
		}
	}
	err = group.Wait()
	removing.Wait()
	return slices.DeleteFunc(results, func(t Trial) bool { return t.Verdict == "" }), cmp.Or(err, ctx.Err())
}

// try fills in a trial. The error is for what kept it from being a fair one.
func (r *runner) try(ctx context.Context, start, forChecks *stage, task Task, c Contender, trial *Trial) error {
	session, began := agent.NewSession(), time.Now()
	session.Say(task.Prompt)
	working, closeFork, err := start.enter(ctx)
	if err != nil {
		return err
	}
	runErr := agent.Chain(c.Agent).Run(working, session)
	trial.Seconds = time.Since(began).Seconds()
	trial.Report, err = report.Of(session, report.WithPrices(c.Prices))
	changes, changesErr := session.Changes()
	if err := cmp.Or(err, changesErr, closeFork()); err != nil {
		return err
	}
	var patchErr error
	trial.Patch, patchErr = workspace.Patch(changes)
	if _, stopped := errors.AsType[agent.Stop](runErr); runErr != nil && !stopped && session.Outcome().Status != agent.Interrupted {
		return runErr
	}
	if patchErr != nil {
		trial.Verdict, trial.Detail = Failed, patchErr.Error()
		return nil
	}
	trial.Verdict, trial.Detail, err = r.check(ctx, forChecks, task, func(fresh *workspace.Workspace) error {
		return fresh.Replay(agent.NewSession().Context(ctx), "trial", changes)
	})
	if err == nil && trial.Verdict != Failed && task.Grade != nil {
		trial.Verdict, trial.Detail, err = grade(ctx, task, session)
	}
	return err
}

func grade(ctx context.Context, task Task, session *agent.Session) (verdict Verdict, detail string, err error) {
	defer func() {
		if p := recover(); p != nil {
			verdict, err = Broken, fmt.Errorf("the task's Grade panicked: %v", p)
		}
	}()
	return verdictOf(task.Grade(ctx, session))
}

func verdictOf(fault error) (Verdict, string, error) {
	switch {
	case errors.Is(fault, tool.ErrNotRun):
		return Broken, "", fault
	case fault != nil:
		return Failed, fault.Error(), nil
	}
	return Passed, "", nil
}

// check runs in a fork that no agent has been in, so that nothing counts but the changes that git would show.
func (r *runner) check(ctx context.Context, start *stage, task Task, change func(*workspace.Workspace) error) (Verdict, string, error) {
	if task.Check == "" {
		return Unchecked, "", nil
	}
	fresh, err := start.Fork(ctx)
	if err != nil {
		return Broken, "", err
	}
	defer fresh.Close()
	if err = change(fresh); err == nil && task.CheckFiles != "" {
		err = layOver(fresh.Dir(), disk.RealPath(task.CheckFiles), nil)
	}
	if err != nil {
		return Broken, "", err
	}
	return verdictOf(r.command(ctx, fresh, task, task.Check))
}

func (r *runner) command(ctx context.Context, ws *workspace.Workspace, task Task, line string) error {
	timeout := time.Duration(min(cmp.Or(task.Timeout, 600), 1e6) * float64(time.Second))
	return r.shell.Check(line, timeout)(agent.NewSession().Context(workspace.With(ctx, ws)))
}

// Verify tests the suite itself, with no model: each check must fail at the start, and pass with the task's solution
// if it has one.
func (s *Suite) Verify(ctx context.Context, options ...Option) error {
	r, err := s.runner(options)
	if err != nil {
		return err
	}
	var faults []error
	for _, task := range s.Tasks {
		if err := r.verify(ctx, task); ctx.Err() != nil {
			return ctx.Err()
		} else if err != nil {
			faults = append(faults, fmt.Errorf("%s: %w", task.ID, err))
		}
	}
	return errors.Join(faults...)
}

func (r *runner) verify(ctx context.Context, task Task) error {
	if task.Grade != nil && task.Check == "" {
		untouched := agent.NewSession()
		untouched.Say(task.Prompt)
		if verdict, _, _ := grade(ctx, task, untouched); verdict == Passed {
			return errors.New("its Grade passes before any work is done")
		}
	}
	start, err := r.stage(ctx, task)
	if err != nil {
		return err
	}
	defer start.remove()
	verdict, _, err := r.check(ctx, start, task, func(*workspace.Workspace) error { return nil })
	if verdict == Passed {
		return errors.New("the check passes before any work is done")
	}
	if err != nil || task.Solution == "" {
		return err
	}
	verdict, output, err := r.check(ctx, start, task, func(fresh *workspace.Workspace) error { return layOver(fresh.Dir(), disk.RealPath(task.Solution), nil) })
	if verdict == Failed {
		return fmt.Errorf("the solution fails the check:\n%s", output)
	}
	return err
}
