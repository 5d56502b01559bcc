package workspace

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/gofrs/flock"

	"github.com/architect-sdk/architect/internal/disk"
	"github.com/architect-sdk/architect/internal/journal"
	"github.com/architect-sdk/architect/internal/ledger"
	"github.com/architect-sdk/architect/tool"
)

// forked is what a fork knows beyond an ordinary workspace.
type forked struct {
	home     string // the folder that holds the copy and its journal
	origin   string // the first workspace of those that it descends from
	lock     *flock.Flock
	borrowed []string // folders of git objects, its ancestors' too
	start    *journal.Mark
	copies   []journal.Checkout // those that led to it, the first one first
}

const (
	forkLock = "lock"
	// forkReady appears once the lock is held. Until then, a clean-up must not take the fork for an abandoned one.
	forkReady = "ready"
)

// Fork returns a temporary copy of the workspace, in which an agent can work without touching this one.
//
// The copy has the present files, uncommitted ones too, and installed dependencies such as node_modules. It has no
// build output, and no secret file that git does not track. Its git index and branches are its own.
//
// Close deletes it. If the process is killed first, the next run or fork of any workspace does.
func (w *Workspace) Fork(ctx context.Context) (fork *Workspace, err error) {
	if w.dryRun {
		return nil, errors.New("a dry run cannot be forked, as it may run no command and write no file")
	}
	removeAbandonedForks()
	f, err := newFork()
	if err != nil {
		return nil, fmt.Errorf("fork the workspace: %w", err)
	}
	defer func() {
		if err != nil {
			f.remove()
			err = fmt.Errorf("fork the workspace: %w", err)
		}
	}()
	files := filepath.Join(f.home, "files")
	if err := os.Mkdir(files, 0o700); err != nil {
		return nil, err
	}
	checkout, err := w.journal.Copy(ctx, files, w.rules(ctx), forksDir())
	if err != nil {
		return nil, err
	}
	if fork, err = Open(checkout.Dir, WithCheckpoints(filepath.Join(f.home, "journal"))); err != nil {
		return nil, err
	}
	if f.copies = []journal.Checkout{checkout}; w.forked != nil {
		f.copies = slices.Concat(w.forked.copies, f.copies)
	}
	for _, made := range f.copies {
		f.borrowed = append(f.borrowed, made.Borrowed...)
	}
	fork.allowDelete = w.allowDelete
	fork.readOnly, fork.private = slices.Clip(w.readOnly), slices.Concat(w.private, fork.private)
	fork.readOnlyOutside, fork.privateOutside = slices.Clip(w.readOnlyOutside), slices.Concat(w.privateOutside, fork.privateOutside)
	if f.start, err = fork.journal.Mark(ctx, fork.rules(ctx)); err != nil {
		return nil, errors.Join(err, fork.Close())
	}
	if f.origin = w.dir; w.forked != nil {
		f.origin = w.forked.origin
	}
	fork.forked = f
	return fork, nil
}

// Merge makes in this workspace all the changes that git would show in a fork since it was made, as one checkpoint.
// They count as changes of the session in ctx. It fails as [Workspace.Replay] does.
func (w *Workspace) Merge(ctx context.Context, fork *Workspace) error {
	if fork.forked == nil {
		return errors.New("only a workspace that came from Fork can be merged")
	}
	files, err := fork.forked.start.Since(ctx, fork.rules(ctx))
	if err != nil {
		return err
	}
	return w.replay(ctx, "merge", files, func(v journal.Version, name journal.Path) ([]byte, error) {
		now, content := fork.journal.Peek(string(name))
		if !now.Same(v) {
			return nil, errors.New("it is still changing")
		}
		return content, nil
	})
}

// Replay makes changes that were made somewhere else, such as those from a session's Changes, as one checkpoint.
// Unlike [Workspace.Apply] it takes links, modes and deletions as they are, and asks no guardrail.
//
// It makes all of the changes or none. If a file's content matches neither the change's Before nor its After, the error
// is a [*ConflictError].
func (w *Workspace) Replay(ctx context.Context, label string, changes []tool.Change) error {
	files, contents := make([]journal.File, len(changes)), map[journal.Path][]byte{}
	for i, change := range changes {
		if change.Unread {
			return fmt.Errorf("nothing was changed: %s is secret or too large to be merged", change.Path)
		}
		files[i] = ledger.Planned(change).File
		contents[files[i].Path] = change.After
	}
	return w.replay(ctx, label, files, func(_ journal.Version, name journal.Path) ([]byte, error) { return contents[name], nil })
}

func (w *Workspace) replay(ctx context.Context, label string, files []journal.File, content func(journal.Version, journal.Path) ([]byte, error)) error {
	if w.dryRun {
		return errDryRevert
	}
	for _, file := range files {
		name := string(file.Path)
		if !fs.ValidPath(strings.ToValidUTF8(name, "?")) || name == "." || IsSecret(name) || file.After.Unstored() || file.Before.Unstored() {
			return fmt.Errorf("nothing was changed: %s is secret, too large or outside the workspace", name)
		}
		if covers(w.private, name) || covers(w.readOnly, name) {
			return refusal("nothing was changed: " + name + " configures this agent, or is private to it")
		}
	}
	if len(files) == 0 {
		return nil
	}
	outcome, err := w.journal.Replay(ctx, journal.Record{Label: label, Turn: w.ledger(ctx).Turn(), Files: files}, content, w.rules(ctx))
	if err != nil {
		return revertError(err, "")
	}
	made, err := w.read(ctx, outcome.Files, nil)
	return errors.Join(err, w.add(ctx, made))
}

// forksDir is where the forks of all of this user's workspaces lie.
func forksDir() string {
	cache, err := os.UserCacheDir()
	if err != nil {
		return filepath.Join(os.TempDir(), fmt.Sprint("architect-forks-", os.Getuid()))
	}
	return realPath(filepath.Join(cache, "architect", "forks"))
}

func newFork() (*forked, error) {
	if err := os.MkdirAll(forksDir(), 0o700); err != nil {
		return nil, err
	}
	home, err := os.MkdirTemp(forksDir(), "")
	if err != nil {
		return nil, err
	}
	f := &forked{home: home, lock: flock.New(filepath.Join(home, forkLock))}
	if err := errors.Join(f.lock.Lock(), os.WriteFile(filepath.Join(home, forkReady), nil, 0o600)); err != nil {
		f.remove()
		return nil, err
	}
	return f, nil
}

func (f *forked) remove() {
	disk.RemoveAll(filepath.Join(f.home, "files"))
	_ = f.lock.Close()
	disk.RemoveAll(f.home)
}

// removeAbandonedForks deletes the forks whose process has ended.
func removeAbandonedForks() {
	entries, _ := os.ReadDir(forksDir()) // mostly there is no such folder
	for _, entry := range entries {
		f := &forked{home: filepath.Join(forksDir(), entry.Name())}
		if _, err := os.Stat(filepath.Join(f.home, forkReady)); err != nil {
			if info, err := entry.Info(); err != nil || time.Since(info.ModTime()) < time.Minute {
				continue
			}
		}
		f.lock = flock.New(filepath.Join(f.home, forkLock))
		if free, _ := f.lock.TryLock(); free { // what cannot be locked counts as in use
			f.remove()
		}
	}
}
