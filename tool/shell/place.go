package shell

import (
	"context"
	"crypto/rand"
	"fmt"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/architect-sdk/architect/guard/sandbox"
	"github.com/architect-sdk/architect/internal/host"
	"github.com/architect-sdk/architect/internal/runinfo"
	"github.com/architect-sdk/architect/internal/state"
	"github.com/architect-sdk/architect/internal/unwrap"
	"github.com/architect-sdk/architect/internal/work"
	"github.com/architect-sdk/architect/tool"
)

const maxJobs = 16 // running at once

// A place is what a Shell's commands in one workspace share for a run, or for a longer [tool.WithLifetime].
// It is a [tool.Worker].
type place struct {
	host      host.Host
	series    host.Series
	keepsJobs bool

	mu   sync.Mutex
	jobs []*job

	newest atomic.Pointer[job] // the latest command, job or not

	forwarding *Forwarding // may be nil
	portsMu    sync.Mutex
	forwarded  map[uint16]context.CancelFunc
}

type placeKey struct {
	shell *Shell
	host  host.Host
}

func (s *Shell) place(ctx context.Context) (*place, error) {
	ws := work.From(ctx)
	if ws == nil {
		return nil, errNoWorkspace
	}
	return tool.Keep(ctx, placeKey{s, ws.Host()}, func() (*place, error) {
		return &place{host: ws.Host(), series: host.Series(rand.Text()), keepsJobs: s.config.KeepJobs, forwarding: s.config.Forward}, nil
	})
}

// share lets the run's file tools and hooks see what its commands see.
func (s *Shell) share(ctx context.Context) {
	box, isSandbox := unwrap.As[*sandbox.Sandbox](s.config.Runner)
	if !isSandbox || work.From(ctx).IsDryRun() {
		return
	}
	if p, err := s.place(ctx); err == nil {
		_ = (*work.Sandbox)(box).Share(ctx, p.series) // the first command reports a sandbox that does not work
	}
}

// A jobList is what a session remembers of its jobs, so that a later run can tell which were lost.
type jobList struct {
	Last int         `json:"last"` // the highest id so far
	Open []listedJob `json:"open"` // those that the model has not seen end
}

type listedJob struct {
	ID   int    `json:"id"`
	Line string `json:"line"`
}

func (l listedJob) String() string { return fmt.Sprintf("job %d (%s)", l.ID, l.Line) }

var jobsKey = tool.Key[jobList]{Name: state.Unforked("shell.jobs"), Scope: tool.PerWorkspace}

// adopt gives a job its id.
func (p *place) adopt(ctx context.Context, j *job) {
	p.mu.Lock()
	defer p.mu.Unlock()
	j.id = 1
	if len(p.jobs) > 0 { // a lifetime may outlast a session
		j.id = p.jobs[len(p.jobs)-1].id + 1
	}
	_ = tool.Update(ctx, jobsKey, func(l *jobList) { // the job works without its record
		j.id = max(j.id, l.Last+1)
		l.Last = j.id
		if !j.ended() {
			l.Open = append(l.Open, j.listed())
		}
	})
	j.session = sessionOf(ctx)
	p.jobs = append(p.jobs, j)
	remindOfJobs(ctx)
}

func (p *place) find(id int) *job {
	p.mu.Lock()
	defer p.mu.Unlock()
	if i := slices.IndexFunc(p.jobs, func(j *job) bool { return j.id == id }); i >= 0 {
		return p.jobs[i]
	}
	return nil
}

func (p *place) all() []*job {
	p.mu.Lock()
	defer p.mu.Unlock()
	return slices.Clone(p.jobs)
}

func (p *place) live() []*job { return slices.DeleteFunc(p.all(), (*job).ended) }

func (p *place) isIn(ctx context.Context) bool {
	ws := work.From(ctx)
	return ws != nil && ws.Info().ID == p.host.Info().ID
}

// Busy leaves out a job that cannot write, such as tail -f.
func (p *place) Busy(ctx context.Context) bool {
	return p.isIn(ctx) && slices.ContainsFunc(p.live(), func(j *job) bool { return !j.command.ReadOnly })
}

// keeper returns a function that adds to a new file, which the place's commands can read.
func (p *place) keeper(ctx context.Context) func(data []byte) (string, error) {
	name := "output-" + strings.ToLower(rand.Text()[:8]) + ".log"
	return func(data []byte) (string, error) { return p.host.Save(ctx, p.series, name, data) }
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
	p.host.Release(p.series)
}

// forgetJobs takes jobs off the session's list, and returns them.
func forgetJobs(ctx context.Context, gone func(listedJob) bool) (forgotten []listedJob) {
	_ = tool.Update(ctx, jobsKey, func(l *jobList) { // as in adopt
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
	if len(forgotten) > 0 {
		remindOfJobs(ctx)
	}
	return forgotten
}

// remindOfJobs keeps the model from forgetting a job in a summary.
func remindOfJobs(ctx context.Context) {
	list, _ := tool.Get(ctx, jobsKey) // as in adopt
	var lines []string
	for _, listed := range list.Open {
		lines = append(lines, "Still running: "+listed.String())
	}
	tool.Remind(ctx, "shell.jobs", strings.Join(lines, "\n"))
}

func sessionOf(ctx context.Context) string {
	if run := runinfo.RunFrom(ctx); run != nil {
		return run.Session
	}
	return ""
}

// News implements [tool.Announcer]. It tells a session of those of its jobs that have ended unseen.
// Their output stays out of it, as the model would take a note for more than a tool's result.
func (p *place) News(ctx context.Context) string {
	hasEnded := func(listed listedJob) bool {
		j := p.find(listed.ID)
		return j != nil && j.ended() && j.session == sessionOf(ctx)
	}
	if list, _ := tool.Get(ctx, jobsKey); !p.isIn(ctx) || !slices.ContainsFunc(list.Open, hasEnded) { // so that most steps store nothing
		return ""
	}
	var lines []string
	for _, listed := range forgetJobs(ctx, hasEnded) {
		lines = append(lines, fmt.Sprintf("Your %s has ended: %s. The job tool has its output.", listed, p.find(listed.ID).state()))
	}
	return strings.Join(lines, "\n")
}

// lostJobs tells of the jobs that ended with an earlier run of the session, or were stopped since.
func (s *Shell) lostJobs(ctx context.Context) string {
	if l, _ := tool.Get(ctx, jobsKey); len(l.Open) == 0 || s.config.KeepJobs {
		return ""
	}
	place, err := s.place(ctx)
	var names []string
	for _, listed := range forgetJobs(ctx, func(listed listedJob) bool {
		return err != nil || place.find(listed.ID) == nil || place.find(listed.ID).stopped.Load()
	}) {
		names = append(names, listed.String())
	}
	if len(names) == 0 {
		return ""
	}
	return "These jobs ended with the earlier run, and are no longer running: " + strings.Join(names, ", ") + ". Start them again if you need them."
}
