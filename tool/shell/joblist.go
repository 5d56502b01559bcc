package shell

import (
	"context"
	"time"

	"github.com/architect-sdk/architect/internal/lifetime"
)

// A Job is a command that still runs after its call has returned.
type Job struct {
	ID      int
	Command string
	Began   time.Time

	running *job
}

// Jobs lists the jobs that run in the workspace and the [tool.WithLifetime] of ctx, the oldest first.
func Jobs(ctx context.Context) (jobs []Job) {
	for _, p := range lifetime.All[*place](ctx) {
		if p.isIn(ctx) {
			for _, j := range p.live() {
				jobs = append(jobs, Job{ID: j.id, Command: j.command.Line, Began: j.began, running: j})
			}
		}
	}
	return jobs
}

// Stop ends the job, and returns when it has ended. The model is told as its next run begins.
func (j Job) Stop() { j.running.stop() }

// Log returns the last 256 kB that a job has printed, also after it has ended. The ID 0 stands for the newest command,
// whether it became a job or not. Ctx is as for [Jobs].
func Log(ctx context.Context, id int) (output string, found bool) {
	for _, p := range lifetime.All[*place](ctx) {
		j := p.newest.Load()
		if id != 0 {
			j = p.find(id)
		}
		if p.isIn(ctx) && j != nil {
			return j.output.end(), true
		}
	}
	return "", false
}
