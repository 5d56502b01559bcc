package schedule

import (
	"context"
	"encoding/hex"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/architect-sdk/architect/internal/lockfile"
)

// A Runner does a task's work and says how it went.
type Runner func(ctx context.Context, task Task) Outcome

var (
	errRunning = errors.New("it is running already")
	errNotDue  = errors.New("it is not due")
)

// RunDue runs each task that is due, one after another. To keep watch, call it on a ticker: it only reads the file
// while nothing is due. A run that fails is an [Outcome], not an error.
func (f *File) RunDue(ctx context.Context, run Runner) error {
	tasks, err := f.list.Read()
	faults := []error{err}
	for _, task := range tasks {
		if ctx.Err() != nil {
			return errors.Join(append(faults, ctx.Err())...)
		}
		if !task.Due() {
			continue
		}
		// Another process may have taken, paused or removed it since.
		if err := f.run(ctx, task.ID, run, true); !errors.Is(err, errRunning) && !errors.Is(err, errNotDue) && !errors.Is(err, ErrNotFound) {
			faults = append(faults, err)
		}
	}
	return errors.Join(faults...)
}

// Run runs one task now, due or not, paused or not. It fails if the task is running already.
func (f *File) Run(ctx context.Context, id string, run Runner) error {
	return f.run(ctx, id, run, false)
}

// Due reports whether the task's time has come, and it is not paused.
func (t Task) Due() bool { return !t.Paused && !t.Next.After(time.Now()) }

func (f *File) run(ctx context.Context, id string, run Runner, onlyIfDue bool) error {
	var claimed Task
	release, started := func() {}, time.Now()
	defer func() { release() }()
	// The next time is stored before the work begins, so a crash cannot have it done twice.
	err := f.change(id, func(task *Task) error {
		if onlyIfDue && !task.Due() {
			return errNotDue
		}
		held, err := f.hold(task.ID)
		if err != nil {
			return err
		}
		release, started = held, time.Now()
		task.Next, err = task.after(started)
		claimed = *task
		task.Last = &Outcome{Status: Running, Started: started}
		return err
	})
	if err != nil {
		return fmt.Errorf("run task %s: %w", id, err)
	}

	outcome := run(ctx, claimed)
	outcome.Started, outcome.Ended = started, time.Now()
	err = f.change(claimed.ID, func(task *Task) error {
		task.Last = &outcome
		return nil
	})
	if errors.Is(err, ErrNotFound) {
		return nil // removed meanwhile
	}
	return err
}

// hold takes the lock that a task's run keeps, and that the death of its process frees.
func (f *File) hold(id string) (release func(), err error) {
	path := f.lockPath(id)
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return nil, err
	}
	lock, err := lockfile.Try(path)
	if errors.Is(err, lockfile.ErrHeld) {
		return nil, errRunning
	}
	return lock.Release, err
}

// lockPath encodes the id, which in a file edited by hand could be anything.
func (f *File) lockPath(id string) string {
	return filepath.Join(f.list.Target()+".running", "task-"+hex.EncodeToString([]byte(id)))
}
