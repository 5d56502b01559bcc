package shell

import (
	"context"
	"fmt"
	"os"
	"sync"
	"sync/atomic"
	"time"

	"github.com/architect-sdk/architect/internal/mask"
	"github.com/architect-sdk/architect/internal/text"
	"github.com/architect-sdk/architect/tool"
)

// liveInterval is how often new output becomes a progress event.
const liveInterval = 100 * time.Millisecond

// A job is a command that has been started. It gets an id if it outlives its call.
type job struct {
	id      int
	session string // the id of the one that started it
	command tool.Command
	began   time.Time
	output  *output
	input   *os.File // nil unless it was started in the background
	cancel  context.CancelFunc
	stopped atomic.Bool
	explain func(output string) string // may be nil

	portsMu sync.Mutex
	ports   []uint16 // those that it listens on
	news    []string // of its ports, for the model

	shellOnce  sync.Once
	shellEnded chan struct{}
	shellCode  int // set when shellEnded is closed

	done chan struct{} // closed when nothing of it is left
	code int           // set by then, as is err
	err  error
}

func newJob(command tool.Command, masker *mask.Masker, maxLines int) *job {
	return &job{command: command, began: time.Now(), output: newOutput(masker, maxLines), shellEnded: make(chan struct{}), done: make(chan struct{})}
}

func (j *job) run(ctx context.Context, runner Runner, command Command) {
	defer func() {
		if p := recover(); p != nil {
			j.err = fmt.Errorf("the runner panicked: %v", p)
		}
		j.cancel()
		j.output.finish()
		if command.Listening != nil {
			command.Listening(nil)
		}
		if j.input != nil {
			j.input.Close()
			command.Input.Close()
		}
		close(j.done)
		j.linger(j.code)
	}()
	j.code, j.err = runner.Run(ctx, command)
}

// linger notes that the shell has ended.
func (j *job) linger(code int) {
	j.shellOnce.Do(func() {
		j.shellCode = code
		close(j.shellEnded)
	})
}

func (j *job) ended() bool { return isClosed(j.done) }

// state says in a few words how the job stands.
func (j *job) state() string {
	switch {
	case !j.ended():
		return "running"
	case j.stopped.Load():
		return "stopped"
	case j.err != nil:
		return fmt.Sprintf("could not be run: %v", j.err)
	}
	return fmt.Sprintf("exit code %d", j.code)
}

func (j *job) listed() listedJob { return listedJob{j.id, text.Head(text.Line(j.command.Line), 80)} }

func (j *job) stop() {
	if !j.ended() {
		j.stopped.Store(true)
	}
	j.cancel()
	<-j.done
}

// watch reports the job's output as progress until a channel is closed. It returns false if the time or ctx ended first.
func (j *job) watch(ctx context.Context, limit time.Duration, until <-chan struct{}) bool {
	deadline, tick := time.NewTimer(limit), time.NewTicker(liveInterval)
	defer deadline.Stop()
	defer tick.Stop()
	defer func() { tool.Report(ctx, j.output.takeLive()) }()
	for {
		select {
		case <-until:
			return true
		case <-deadline.C:
			return isClosed(until)
		case <-ctx.Done():
			return false
		case <-tick.C:
			tool.Report(ctx, j.output.takeLive())
		}
	}
}

func isClosed(c <-chan struct{}) bool {
	select {
	case <-c:
		return true
	default:
		return false
	}
}
