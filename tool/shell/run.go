package shell

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/architect-sdk/architect/guard"
	"github.com/architect-sdk/architect/guard/redact"
	"github.com/architect-sdk/architect/guard/sandbox"
	"github.com/architect-sdk/architect/hook"
	"github.com/architect-sdk/architect/internal/mask"
	"github.com/architect-sdk/architect/internal/runinfo"
	"github.com/architect-sdk/architect/internal/work"
	"github.com/architect-sdk/architect/tool"
)

// startWait is how long a call waits for a background command, so that one which fails at once is seen to.
const startWait = 500 * time.Millisecond

// A request is a command that may run.
type request struct {
	tool.Command
	timeout    time.Duration
	background bool
	terminal   bool
	isCheck    bool // it is the program's own, so it leaves no job
}

func (s *Shell) run(ctx context.Context, r request) (tool.Result, error) {
	ws := work.From(ctx)
	if ws == nil {
		return tool.Result{}, errNoWorkspace
	}
	if ws.IsDryRun() {
		return tool.Result{}, errors.New("no command runs in a dry run")
	}
	place, err := s.place(ctx)
	lasts := err == nil
	if errors.Is(err, tool.ErrNoLifetime) && !r.background {
		var end func()
		ctx, end = tool.WithLifetime(ctx)
		defer end()
		place, err = s.place(ctx)
	}
	if err != nil {
		return tool.Result{}, err
	}
	if r.background && len(place.live()) >= maxJobs {
		return tool.Result{}, fmt.Errorf("%d jobs are running, which is the limit: stop one first", maxJobs)
	}
	j, err := s.start(ctx, place, r, lasts)
	if err != nil {
		return tool.Result{}, err
	}

	wait := r.timeout
	if r.background {
		wait = min(wait, startWait)
	}
	timedOut := !j.watch(ctx, wait, j.shellEnded) && !r.background
	if timedOut || ctx.Err() != nil {
		j.stop()
	}
	switch {
	case ctx.Err() != nil:
		return tool.Result{}, ctx.Err()
	case timedOut:
		return s.result(ctx, j, true, fmt.Sprintf("timed out after %s, and was ended with all that it started. "+
			"If it needs longer, raise timeout or use background", r.timeout)), nil
	case !j.ended() || r.background:
		place.adopt(ctx, j)
		place.forwardPorts()
	}
	if j.ended() && j.err != nil {
		return tool.Result{}, fmt.Errorf("the command could not be run: %w", j.err)
	}
	return s.report(ctx, j), nil
}

// start has the runner begin a command. It runs apart from ctx, as it may become a job.
func (s *Shell) start(ctx context.Context, place *place, r request, lasts bool) (*job, error) {
	can, err := s.abilities(ctx)
	if err != nil {
		return nil, err
	}
	ctx, err = protectUnstorable(s.withSecrets(ctx), r.Command, can)
	if err != nil {
		return nil, err
	}
	passed, masker := s.environment(ctx)
	command := Command{
		Line: r.Line, Dir: work.From(ctx).Abs(r.Dir), Env: slices.Concat(passed, unattended, r.Env), PassEnv: s.config.PassEnv,
		ReadOnly: r.ReadOnly, Series: string(place.series), Hosts: r.Hosts, Writable: r.Paths, Detached: s.config.KeepJobs,
		Terminal: r.terminal,
	}
	// A sandbox leaves the rest to the host, which saves a round trip. Any other runner must be told.
	_, isSandbox := s.config.Runner.(*sandbox.Sandbox)
	if !isSandbox {
		if command.Access, err = access(ctx); err != nil {
			return nil, err
		}
		command.HostEnv = append(slices.Clip(command.Access.Env), "PWD="+command.Dir)
		if err := s.checkRunner(ctx, command); err != nil {
			return nil, err
		}
		masker = mask.Joined(masker, place.host.Secrets())
	}
	j := newJob(r.Command, masker, s.config.MaxOutputLines)
	j.explain = can.Explain
	place.newest.Store(j)
	command.Output, command.Refused = j.output, j.output.refuse
	if !isSandbox {
		command.Output = hostMasked{j.output, place.host}
	}
	if s.config.Forward != nil && lasts && !r.isCheck {
		command.Listening = func(ports []uint16) { place.listens(j, ports) }
	}
	if !r.isCheck {
		s.share(ctx)
	}
	ctx = context.WithoutCancel(ctx)
	if lasts {
		j.output.save = place.keeper(ctx)
	}
	if lasts && !r.isCheck && len(place.live()) < maxJobs {
		command.Lingering = j.linger
	}
	if r.background {
		if command.Input, j.input, err = os.Pipe(); err != nil {
			return nil, err
		}
	}
	warn := func(message string) { hook.Warn(ctx, "%s", message) }
	running, cancel := context.WithCancel(runinfo.WithWarn(ctx, warn))
	j.cancel = cancel
	go j.run(running, s.config.Runner, command)
	return j, nil
}

// protectUnstorable makes read-only, in the autonomous mode, what undo could not bring back.
func protectUnstorable(ctx context.Context, command tool.Command, can Abilities) (context.Context, error) {
	if command.ReadOnly || !can.HidesFiles || !guard.IsAutonomous(ctx) {
		return ctx, nil
	}
	large, err := work.From(ctx).Unstorable(ctx)
	if len(large) == 0 {
		return ctx, err
	}
	isLarge := func(name string) bool { return slices.Contains(large, name) }
	return work.Restrict(ctx, work.Restriction{Protects: func(context.Context) func(string) bool { return isLarge }}), err
}

// report gives a command's new output and its state.
func (s *Shell) report(ctx context.Context, j *job) tool.Result {
	name := ""
	if j.id > 0 {
		name = fmt.Sprintf("job %d: ", j.id)
	}
	switch {
	case j.ended() && j.stopped.Load():
		return s.result(ctx, j, false, name+"stopped")
	case j.ended() && j.err != nil:
		return s.result(ctx, j, true, fmt.Sprintf("%scould not be run: %v", name, j.err))
	case j.ended():
		return s.result(ctx, j, j.code != 0, fmt.Sprintf("%sexit code %d", name, j.code))
	case isClosed(j.shellEnded):
		return s.result(ctx, j, j.shellCode != 0, fmt.Sprintf("exit code %d; what it left running is job %d", j.shellCode, j.id))
	}
	return s.result(ctx, j, false, name+"running")
}

func (s *Shell) result(ctx context.Context, j *job, failed bool, status string) tool.Result {
	page := j.output.take()
	work.From(ctx).FindSecrets(ctx) // a job may have printed a value before its file was known
	if strings.Contains(page.text, redact.SecretMark) || strings.Contains(page.text, redact.KeyMark) {
		redact.NoteShown(ctx)
	}
	lines := []string{"[" + status + "]"}
	if page.text != "" {
		lines = slices.Insert(lines, 0, strings.TrimSuffix(page.text, "\n"))
	}
	if page.file != "" {
		lines = append(lines, "The output that was left out is in "+page.file)
	}
	if len(page.refused) > 0 {
		lines = append(lines, "The sandbox refused network access to "+strings.Join(page.refused, ", ")+
			". The user can list it in commands.network, or approve a call that gives hosts.")
	} else if j.explain != nil && (failed || !j.command.ReadOnly) { // what a reading command prints is often someone else's error
		lines = append(lines, j.explain(page.text))
	}
	lines = append(lines, j.takeNews()...)
	result := tool.Text(strings.Join(slices.DeleteFunc(lines, func(line string) bool { return line == "" }), "\n"))
	result.Failed = failed
	return result
}
