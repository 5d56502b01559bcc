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
