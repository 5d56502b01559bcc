// Package suite measures agents on tasks whose checks they can neither see nor change.
//
// Each trial works in a fork of a task's files. Its changes are then made in a second fork, the check's files are laid
// over them, and the check runs there. A task that is not about files has a Go function in place of the check.
package suite

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/goccy/go-yaml"

	"github.com/architect-sdk/architect/agent"
	"github.com/architect-sdk/architect/internal/disk"
	"github.com/architect-sdk/architect/internal/textfile"
)

// A Suite is a list of tasks.
type Suite struct {
	Tasks []Task `yaml:"tasks"`
	// Private lists more files and folders that no agent may see. [Load] adds the suite's own file.
	Private []string `yaml:"private"`
}

// A Task is one piece of work, and the way to tell whether it was done.
type Task struct {
	ID     string `yaml:"id"`
	Prompt string `yaml:"prompt"`
	// Folder holds the files to start from. Or set Repo, a git repository's path or URL, and Ref, a commit in it.
	// The agent gets the files without their history, which might hold the solution.
	Folder string `yaml:"folder"`
	Repo   string `yaml:"repo"`
	Ref    string `yaml:"ref"`
	// Setup is a command that prepares the files, as by installing dependencies. It runs once for the agents, and once
	// for the checks.
	Setup string `yaml:"setup"`
	// Check is a command that exits with 0 if the task is done. Without one, trials only give their patches.
	Check string `yaml:"check"`
	// CheckFiles is a folder whose files, such as tests, are laid over the result before the check.
	CheckFiles string `yaml:"check_files"`
	// Solution is a folder whose files solve the task when laid over it. [Suite.Verify] uses it.
	Solution string `yaml:"solution"`
	// Timeout limits Setup and Check, in seconds. It is 600 if zero.
	Timeout float64 `yaml:"timeout"`

	// Grade judges the session when the run has ended, and returns what is wrong. A task that has it needs no folder.
	// Beside a Check, both must pass. An error that wraps tool.ErrNotRun says that nothing could be judged.
	Grade func(ctx context.Context, session *agent.Session) error `yaml:"-"`
}

// Load reads a suite from a YAML file, or from the suite.yaml in a folder. Paths in it are relative to the file.
func Load(path string) (*Suite, error) {
	path, err := filepath.Abs(path)
	if err != nil {
		return nil, err
	}
	if isFolder(path) {
		path = filepath.Join(path, "suite.yaml")
	}
	source, err := textfile.ReadFile(path)
	if err != nil {
		return nil, err
	}
	s, err := decode(source)
	if err != nil {
		return nil, fmt.Errorf("%s: %s", path, yaml.FormatError(err, false, false))
	}
	resolve := func(names ...*string) {
		for _, name := range names {
			if *name != "" && !filepath.IsAbs(*name) {
				*name = filepath.Join(filepath.Dir(path), *name)
			}
		}
	}
	for i := range s.Tasks {
		task := &s.Tasks[i]
		if resolve(&task.Folder, &task.CheckFiles, &task.Solution); !strings.Contains(task.Repo, ":") { // a URL has one
			resolve(&task.Repo)
		}
	}
	for i := range s.Private {
		resolve(&s.Private[i])
	}
	s.Private = append(s.Private, path)
	if err := s.validate(); err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return s, nil
}

func (s *Suite) validate() error {
	if len(s.Tasks) == 0 {
		return errors.New("the suite has no tasks")
	}
	var faults []error
	seen := map[string]bool{}
	for i, task := range s.Tasks {
		if fault := task.fault(); fault != "" {
			faults = append(faults, fmt.Errorf("task %d (%s): %s", i+1, task.ID, fault))
		} else if seen[task.ID] {
			faults = append(faults, fmt.Errorf("two tasks have the id %s", task.ID))
		}
		seen[task.ID] = true
	}
	return errors.Join(faults...)
}

func (t Task) hasFiles() bool { return t.Folder != "" || t.Repo != "" }

func (t Task) fault() string {
	switch {
	case t.ID == "" || strings.TrimSpace(t.Prompt) == "":
		return "it needs an id and a prompt"
	case t.Folder != "" && t.Repo != "", (t.Repo == "") != (t.Ref == ""), !t.hasFiles() && t.Grade == nil:
		return "it needs either a folder, or a repo and a ref"
	case !t.hasFiles() && t.Setup+t.Check != "":
		return "its commands need a folder or a repo to run in"
	case strings.TrimSpace(t.Check) == "" && t.Check+t.CheckFiles+t.Solution != "":
		return "its check needs a command"
	case t.Timeout < 0:
		return "its timeout is negative"
	}
	for _, folder := range []string{t.Folder, t.CheckFiles, t.Solution} {
		if folder != "" && !isFolder(folder) {
			return folder + " is not a folder"
		}
	}
	return ""
}

// hidden returns the real paths of what no agent may see. One task's check may give away another's, so it covers all.
func (s *Suite) hidden() (paths []string) {
	names := append([]string{}, s.Private...)
	for _, task := range s.Tasks {
		names = append(names, task.CheckFiles, task.Solution)
	}
	for _, name := range names {
		if name != "" {
			paths = append(paths, disk.RealPath(name))
		}
	}
	return paths
}

func isFolder(name string) bool {
	info, err := os.Stat(name)
	return err == nil && info.IsDir()
}

// decode turns the YAML library's panic into an error. It panics when a tag stands where a list should be.
func decode(source string) (s *Suite, err error) {
	defer func() {
		if recover() != nil {
			err = errors.New("the YAML cannot be read: if a value starts with !, put it in quotes")
		}
	}()
	s = &Suite{}
	return s, yaml.UnmarshalWithOptions([]byte(source), s, yaml.Strict())
}
