package shell

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/architect-sdk/architect/guard/sandbox"
	"github.com/architect-sdk/architect/internal/text"
	"github.com/architect-sdk/architect/tool"
	"github.com/architect-sdk/architect/tool/workspace"
)

const maxJobs = 16 // running at once

// A place is what a Shell's commands in one workspace share for a run, or for a longer [tool.WithLifetime].
// It is a [tool.Worker].
type place struct {
	dir       string
	session   *sandbox.Session
	keepsJobs bool

	mu   sync.Mutex
	jobs []*job
}

type placeKey struct {
	shell *Shell
	dir   string
}

func (s *Shell) place(ctx context.Context) (*place, error) {
	ws := workspace.From(ctx)
	if ws == nil {
		return nil, errNoWorkspace
	}
	return tool.Keep(ctx, placeKey{s, ws.Dir()}, func() (*place, error) {
		session, err := sandbox.NewSession()
		return &place{dir: ws.Dir(), session: session, keepsJobs: s.config.KeepJobs}, err
	})
}

// A ledger is what a session remembers of its jobs, so that a later run can tell which were lost.
type ledger struct {
	Last int         `json:"last"` // the highest id so far
	Open []listedJob `json:"open"` // those that the model has not seen end
}

type listedJob struct {
	ID   int    `json:"id"`
	Line string `json:"line"`
}

var ledgerKey = tool.Key[ledger]{Name: "shell.jobs", Scope: tool.PerWorkspace}

// adopt gives a job its id.
func (p *place) adopt(ctx context.Context, j *job) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if j.id = 1; len(p.jobs) > 0 { // a lifetime may outlast a session
		j.id = p.jobs[len(p.jobs)-1].id + 1
	}
	_ = tool.Update(ctx, ledgerKey, func(l *ledger) { // the job works without its record
		j.id = max(j.id, l.Last+1)
		if l.Last = j.id; !j.ended() {
			l.Open = append(l.Open, listedJob{j.id, text.Head(text.Line(j.command.Line), 80)})
		}
	})
	p.jobs = append(p.jobs, j)
}

func (p *place) find(id int) *job {
	p.mu.Lock()
	defer p.mu.Unlock()
	if i := slices.IndexFunc(p.jobs, func(j *job) bool { return j.id == id }); i >= 0 {
		return p.jobs[i]
	}
	return nil
}

func (p *place) live() []*job {
	p.mu.Lock()
	defer p.mu.Unlock()
	return slices.DeleteFunc(slices.Clone(p.jobs), (*job).ended)
}

func (p *place) Busy(ctx context.Context) bool {
	ws := workspace.From(ctx)
	return ws != nil && ws.Dir() == p.dir && len(p.live()) > 0
}

func (p *place) Stop(context.Context) {
	var stopping sync.WaitGroup
	for _, j := range p.live() {
		stopping.Go(j.stop)
	}
	stopping.Wait()
}

func (p *place) Close() {
	if !p.keepsJobs {
		p.Stop(context.Background())
	}
	p.session.Close()
}

// forgetJobs takes jobs off the ledger, and returns them.
func forgetJobs(ctx context.Context, gone func(listedJob) bool) (forgotten []listedJob) {
	_ = tool.Update(ctx, ledgerKey, func(l *ledger) { // as in adopt
		var open []listedJob
		for _, listed := range l.Open {
			if gone(listed) {
				forgotten = append(forgotten, listed)
			} else {
				open = append(open, listed)
			}
		}
		l.Open = open
	})
	return forgotten
}

// lostJobs tells of the jobs that ended with an earlier run of the session, or were stopped since.
func (s *Shell) lostJobs(ctx context.Context) string {
	if l, _ := tool.Get(ctx, ledgerKey); len(l.Open) == 0 || s.config.KeepJobs {
		return ""
	}
	place, err := s.place(ctx)
	var names []string
	for _, listed := range forgetJobs(ctx, func(listed listedJob) bool {
		return err != nil || place.find(listed.ID) == nil || place.find(listed.ID).stopped.Load()
	}) {
		names = append(names, fmt.Sprintf("job %d (%s)", listed.ID, listed.Line))
	}
	if len(names) == 0 {
		return ""
	}
	return "These jobs ended with the earlier run, and are no longer running: " + strings.Join(names, ", ") + ". Start them again if you need them."
}
