package shell

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/architect-sdk/architect/guard"
	"github.com/architect-sdk/architect/guard/redact"
	"github.com/architect-sdk/architect/internal/shellscan"
	"github.com/architect-sdk/architect/internal/unwrap"
	"github.com/architect-sdk/architect/tool"
	"github.com/architect-sdk/architect/tool/workspace"
)

// startWait is how long a call waits for a background command, so that one which fails at once is seen to.
const startWait = 500 * time.Millisecond

// A request is a command that may run.
type request struct {
	tool.Command
	timeout    time.Duration
	background bool
	isCheck    bool // it is the program's own, so it leaves no job
}

func (s *Shell) run(ctx context.Context, r request) (tool.Result, error) {
	ws := workspace.From(ctx)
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
	}
	if j.ended() && j.err != nil {
		return tool.Result{}, fmt.Errorf("the command could not be run: %w", j.err)
	}
	return s.report(ctx, j), nil
}

// start has the runner begin a command. It runs apart from ctx, as it may become a job.
func (s *Shell) start(ctx context.Context, place *place, r request, lasts bool) (*job, error) {
	ws := workspace.From(ctx)
	found, err := s.access(ctx, r.Class)
	if err != nil {
		return nil, err
	}
	masker := redact.New()
	host, passed := s.environment(ctx, masker)

	j := newJob(r.Command, masker, s.config.MaxOutputLines)
	if lasts {
		j.output.keepIn = place.session.Dir()
	}
	dir := filepath.Join(ws.Dir(), r.Dir)
	command := Command{
		Line: r.Line, Dir: dir, Access: found, Output: watchSecrets(j.output, masker, found), Refused: j.output.refuse,
		HostEnv: append(ws.Environ(host), "PWD="+dir), Env: slices.Concat(passed, unattended, r.Env),
		Session: place.session, Hosts: r.Hosts, Writable: r.Paths,
		Plain: lasts && len(r.Env) == 0 && shellscan.Command(ctx, r.Command, nil).Plain(r.Line),
	}
	if lasts && !r.isCheck && len(place.live()) < maxJobs {
		command.Lingering = j.linger
	}
	if r.background {
		if command.Input, j.input, err = os.Pipe(); err != nil {
			return nil, err
		}
	}
	ctx, j.cancel = context.WithCancel(context.WithoutCancel(ctx))
	go j.run(ctx, s.config.Runner, command)
	return j, nil
}

// access is the workspace's. In the autonomous mode, what undo could not bring back is read-only too.
func (s *Shell) access(ctx context.Context, class tool.Class) (*workspace.Access, error) {
	ws := workspace.From(ctx)
	found, err := ws.Access(ctx)
	if err != nil || class == tool.Safe || !guard.IsAutonomous(ctx) || !s.hidesFiles() {
		return found, err
	}
	large, err := ws.Unstorable(ctx)
	for _, name := range large {
		found.ReadOnly = append(found.ReadOnly, filepath.Join(ws.Dir(), name))
	}
	return found, err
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
	if page.masked {
		redact.NoteShown(ctx)
	}
	lines := []string{"[" + status + "]"}
	if page.text != "" {
		lines = slices.Insert(lines, 0, strings.TrimSuffix(page.text, "\n"))
	}
	if page.file != "" {
		lines = append(lines, "Commands can read the output that was left out in "+page.file)
	}
	if len(page.refused) > 0 {
		lines = append(lines, "The sandbox refused network access to "+strings.Join(page.refused, ", ")+
			". The user can list it in commands.network, or approve a call that gives hosts.")
	} else if box, ok := unwrap.As[Explainer](s.config.Runner); ok && failed {
		lines = append(lines, box.Explain(page.text))
	}
	result := tool.Text(strings.TrimSuffix(strings.Join(lines, "\n"), "\n"))
	result.Failed = failed
	return result
}
