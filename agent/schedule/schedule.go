package schedule

import (
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/architect-sdk/architect/agent/internal/jsonlist"
)

// ErrNotFound means that no task has the id.
var ErrNotFound = errors.New("no such task")

// A File holds tasks, readable by the current user only. Where a method takes an id, the start of exactly one will do.
type File struct{ list jsonlist.List[Task] }

// NewFile returns the tasks in the file at path, which is made with the first of them.
func NewFile(path string) *File { return &File{jsonlist.List[Task]{Path: path, Version: 1}} }

// Add stores a task, and returns it with its id and its first time. One with an interval is first due when that has passed.
func (f *File) Add(task Task) (Task, error) {
	if err := task.Validate(); err != nil {
		return Task{}, err
	}
	task.ID, task.Next, task.Last = strings.ToLower(rand.Text()[:8]), time.Time{}, nil
	err := f.list.Update(func(tasks []Task) (_ []Task, err error) {
		task.Next, err = task.after(time.Now())
		return append(tasks, task), err
	})
	return task, err
}

// List returns the tasks, oldest first.
func (f *File) List() ([]Task, error) {
	tasks, err := f.list.Read()
	if err != nil || !slices.ContainsFunc(tasks, Task.running) {
		return tasks, err
	}
	// Under the file's lock no run begins or ends, so a free task that says it is running has lost its runner.
	err = f.list.Update(func(held []Task) ([]Task, error) {
		for _, task := range held {
			if !task.running() {
				continue
			}
			if release, err := f.hold(task.ID); err == nil {
				task.Last.Status = Interrupted
				release()
			}
		}
		tasks = held
		return held, nil
	})
	return tasks, err
}

func (t Task) running() bool { return t.Last != nil && t.Last.Status == Running }

// Get returns one task.
func (f *File) Get(id string) (Task, error) {
	tasks, err := f.List()
	if err != nil {
		return Task{}, err
	}
	i, err := find(tasks, id)
	if err != nil {
		return Task{}, err
	}
	return tasks[i], nil
}

// Pause keeps a task from becoming due. A run under way goes on.
func (f *File) Pause(id string) error {
	return f.change(id, func(task *Task) error {
		task.Paused = true
		return nil
	})
}

// Resume undoes [File.Pause]. The times that passed meanwhile are not made up.
func (f *File) Resume(id string) error {
	return f.change(id, func(task *Task) (err error) {
		if task.Paused {
			task.Paused = false
			task.Next, err = task.after(time.Now())
		}
		return err
	})
}

// Remove deletes a task. A run under way goes on.
func (f *File) Remove(id string) error {
	return f.list.Update(func(tasks []Task) ([]Task, error) {
		i, err := find(tasks, id)
		if err != nil {
			return nil, err
		}
		_ = os.Remove(f.lockPath(tasks[i].ID)) // empty, so harmless if it stays
		return slices.Delete(tasks, i, i+1), nil
	})
}

func (f *File) change(id string, edit func(*Task) error) error {
	return f.list.Update(func(tasks []Task) ([]Task, error) {
		i, err := find(tasks, id)
		if err != nil {
			return nil, err
		}
		return tasks, edit(&tasks[i])
	})
}

func find(tasks []Task, id string) (int, error) {
	matches := func(task Task) bool {
		return id != "" && strings.HasPrefix(strings.ToLower(task.ID), strings.ToLower(id))
	}
	i := slices.IndexFunc(tasks, matches)
	switch {
	case i < 0:
		return 0, fmt.Errorf("%w: %q", ErrNotFound, id)
	case slices.ContainsFunc(tasks[i+1:], matches):
		return 0, fmt.Errorf("several tasks start with %q: give more of the id", id)
	}
	return i, nil
}
