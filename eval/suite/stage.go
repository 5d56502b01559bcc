package suite

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/architect-sdk/architect/internal/disk"
	"github.com/architect-sdk/architect/internal/host/local"
	"github.com/architect-sdk/architect/tool/workspace"
)

// A stage is a task's files, ready to be forked. It is a repository of one commit, far from the suite:
// a fork of the task's own folder would bring the repository around it, checks included.
type stage struct {
	*workspace.Workspace
	scratch string
}

// stages returns a stage for the agents, and one for the checks if there are any. Forks of one workspace share their
// build caches, where an agent could otherwise read an earlier check's tests, or change what the next one builds.
func (r *runner) stages(ctx context.Context, task Task) (forAgents, forChecks *stage, err error) {
	if forAgents, err = r.stage(ctx, task); err != nil || task.Check == "" {
		return forAgents, nil, err
	}
	if forChecks, err = r.stage(ctx, task); err != nil {
		forAgents.remove()
	}
	return forAgents, forChecks, err
}

func (r *runner) stage(ctx context.Context, task Task) (s *stage, err error) {
	if !task.hasFiles() {
		return nil, nil
	}
	scratch, err := os.MkdirTemp("", "architect-suite")
	if err != nil {
		return nil, err
	}
	defer func() {
		if err != nil {
			err = errors.Join(err, os.RemoveAll(scratch))
		}
	}()
	dir, private := filepath.Join(scratch, "project"), r.hidden
	if err := os.Mkdir(dir, 0o700); err != nil {
		return nil, err
	}
	if task.Folder != "" {
		err = layOver(dir, disk.RealPath(task.Folder), func(path string) bool {
			within, _ := filepath.Rel(disk.RealPath(task.Folder), path) // both are absolute
			return filepath.Base(path) == ".git" || slices.Contains(r.hidden, path) || workspace.IsSecret(filepath.ToSlash(within))
		})
	} else {
		err = checkOut(ctx, dir, task, r.hidden)
		private = append(slices.Clip(private), filepath.Join(disk.RealPath(task.Repo), ".git"))
	}
	if err != nil {
		return nil, err
	}
	add := []string{"add", "--all"}
	if task.Repo != "" {
		add = append(add, "--force") // every file was tracked, whatever the ignore rules say
	}
	if err := git(ctx, dir, []string{"init", "--template="}, add, []string{"commit", "--allow-empty", "--no-verify", "--message", "Start"}); err != nil {
		return nil, err
	}
	ws, err := workspace.Open(dir, append(slices.Clip(r.workspace), workspace.WithPrivatePaths(private...))...)
	if err != nil {
		return nil, err
	}
	if task.Setup != "" {
		if err := r.command(ctx, ws, task, task.Setup); err != nil {
			return nil, errors.Join(fmt.Errorf("setup: %w", err), ws.Close())
		}
	}
	return &stage{ws, scratch}, nil
}

// enter returns a context with a new fork of the stage. A nil stage is that of a task with no files.
func (s *stage) enter(ctx context.Context) (_ context.Context, leave func() error, err error) {
	if s == nil {
		return ctx, func() error { return nil }, nil
	}
	fork, err := s.Fork(ctx)
	if err != nil {
		return nil, nil, err
	}
	return workspace.With(ctx, fork), fork.Close, nil
}

func (s *stage) remove() {
	if s == nil {
		return
	}
	_ = s.Close()
	_ = os.RemoveAll(s.scratch) // what is left is in the system's temporary folder
}

// checkOut puts the files of a task's ref in dir, but for the hidden ones.
func checkOut(ctx context.Context, dir string, task Task, hidden []string) error {
	repo, ref := task.Repo, task.Ref
	if isFolder(repo) {
		repo = disk.RealPath(repo)
		// A fetch takes no short id, and no name such as main~2.
		id, err := local.GitAsUser(ctx, repo, "", "rev-parse", "--verify", "--end-of-options", ref+"^{commit}")
		if err != nil {
			return fmt.Errorf("%s has no commit %q: %w", repo, ref, err)
		}
		ref = strings.TrimSpace(string(id))
	}
	err := git(ctx, dir, []string{"init", "--template="}, []string{"fetch", "--depth=1", "--no-tags", "--", repo, ref}, []string{"checkout", "FETCH_HEAD"})
	if err != nil {
		return err
	}
	root, err := os.OpenRoot(dir)
	if err != nil {
		return err
	}
	defer root.Close()
	err = root.RemoveAll(".git")
	for _, path := range hidden {
		if within, _ := filepath.Rel(repo, path); filepath.IsLocal(within) { // a URL gives "", which is not local
			err = errors.Join(err, root.RemoveAll(within))
		}
	}
	return err
}

func git(ctx context.Context, dir string, commands ...[]string) error {
	var settings []string
	for _, setting := range []string{
		"user.name=architect", "user.email=architect@localhost", "commit.gpgSign=false", "init.defaultBranch=main",
		"core.autocrlf=false", "gc.auto=0", "maintenance.auto=false",
	} {
		settings = append(settings, "-c", setting)
	}
	for _, args := range commands {
		if _, err := local.GitAsUser(ctx, dir, "", slices.Concat(settings, args)...); err != nil {
			return err
		}
	}
	return nil
}

// layOver copies the files of from into dir. It replaces whatever is in their way, and so follows no link in dir.
func layOver(dir, from string, skip func(path string) bool) error {
	root, err := os.OpenRoot(dir)
	if err != nil {
		return err
	}
	defer root.Close()
	return filepath.Walk(from, func(path string, info fs.FileInfo, err error) error {
		if err != nil || path == from {
			return err
		}
		if skip != nil && skip(path) {
			if info.IsDir() {
				return filepath.SkipDir
			}
			return nil
		}
		name, err := filepath.Rel(from, path)
		if err != nil {
			return err
		}
		if there, err := root.Lstat(name); err == nil && there.IsDir() && info.IsDir() {
			return nil
		}
		if err := root.RemoveAll(name); err != nil {
			return err
		}
		return copyEntry(root, name, path, info)
	})
}

func copyEntry(root *os.Root, name, source string, info fs.FileInfo) error {
	switch {
	case info.IsDir():
		return root.Mkdir(name, 0o777)
	case info.Mode()&fs.ModeSymlink != 0:
		target, err := os.Readlink(source)
		if err != nil {
			return err
		}
		return root.Symlink(target, name)
	case info.Mode().IsRegular():
		content, err := os.ReadFile(source)
		if err != nil {
			return err
		}
		return root.WriteFile(name, content, info.Mode().Perm()|0o200)
	}
	return nil
}
