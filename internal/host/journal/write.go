package journal

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path"
	"slices"

	"github.com/architect-sdk/architect/internal/host"
	"github.com/architect-sdk/architect/internal/host/files"
	"github.com/architect-sdk/architect/internal/secretfile"
)

// Write implements [host.Journal].
func (j *Journal) Write(ctx context.Context, rules host.Rules, write host.Write) error {
	return j.exclusive(ctx, rules, func() error {
		t := j.open[write.Token]
		if t == nil {
			return errors.New("a write needs an open transaction")
		}
		unlock, err := j.lockAcross(ctx, "write")
		if err != nil {
			return err
		}
		defer unlock()
		p := j.newPlanner(ctx, rules, false)
		defer p.close()
		source, err := p.addWrite(write)
		if err != nil {
			return err
		}
		if err := p.check(); err != nil {
			return err
		}
		changes, git := p.writes(), p.gitPlan.Changes()
		for _, change := range changes {
			if change.After.Kind == host.Dir && !change.Before.Exists() {
				source.UsualMode = append(source.UsualMode, change.Path)
			}
		}
		if err := j.extend(rules, t, changes, git); err != nil {
			return err
		}
		if err := j.history.Unpack(ctx, write.Packs, git, p.secrets.forSession()); err != nil {
			return err
		}
		p.close()
		begun, err := j.root.Apply(changes, source)
		if err == nil {
			err = j.history.Apply(ctx, git)
		}
		if err == nil {
			return nil
		}
		if begun {
			if stuck := j.rollBack(context.WithoutCancel(ctx), rules, changes, git); stuck != nil {
				return fmt.Errorf("%w; %w: %w", err, host.ErrPartlyWritten, stuck)
			}
		}
		t.Git = t.Git[:max(0, len(t.Git)-len(git))]
		return fmt.Errorf("nothing was changed: %w", err)
	})
}

// addWrite rehearses a write, and returns where its content comes from.
func (p *planner) addWrite(write host.Write) (files.Source, error) {
	contents := map[host.Path][]byte{}
	source := files.Source{UsualMode: slices.Clone(write.UsualMode), Durable: len(write.Changes) < manyFiles}
	source.Open = func(change host.Change) (io.ReadCloser, error) {
		return io.NopCloser(bytes.NewReader(contents[change.Path])), nil
	}
	for _, change := range write.Changes {
		name := string(change.Path)
		if err := p.checkWritable(change.Path); err != nil {
			return source, err
		}
		if change.After.IsFile() {
			if change.Content == nil || host.BlobHash(change.Content.After) != change.After.Hash {
				return source, fmt.Errorf("%s: its content is not what the change says", name)
			}
			contents[change.Path] = change.Content.After
		}
		change.Class, change.InPlace = host.Listed, false
		if stamp, _ := p.journal.root.Stamp(name); write.AsGit && stamp.Mode.IsDir() && !change.Before.Exists() {
			change.Before = host.VersionOf(stamp.Mode, nil) // any file that is left in it is a conflict
		}
		if err := p.add(change); err != nil {
			return source, err
		}
	}
	if write.AsGit {
		if err := p.removeEmptied(); err != nil {
			return source, err
		}
	}
	for _, name := range write.Remove {
		if err := p.addRemoval(name); err != nil {
			return source, err
		}
	}
	for _, change := range write.Git {
		if write.Foreign {
			var fits bool
			if change, fits = p.gitPlan.Fit(p.ctx, change); !fits {
				continue
			}
		}
		if err := p.addGit(change); err != nil {
			return source, err
		}
	}
	if len(p.gitPlan.Left) > 0 {
		return source, &host.ConflictError{Names: sortedNames(p.gitPlan.Left)}
	}
	return source, nil
}

// removeEmptied plans to delete the folders whose last file the plan deletes.
func (p *planner) removeEmptied() error {
	needed, emptied := map[string]bool{}, map[string]bool{}
	for name, change := range p.paths {
		for dir := path.Dir(string(name)); dir != "."; dir = path.Dir(dir) {
			needed[dir] = needed[dir] || change.After.Exists()
			emptied[dir] = emptied[dir] || change.Before.Exists()
		}
	}
	for _, dir := range slices.Backward(slices.Sorted(maps.Keys(emptied))) {
		stays := func(entry fs.DirEntry) bool {
			change := p.paths[host.Path(host.Join(dir, entry.Name()))]
			return change == nil || change.After.Exists()
		}
		if needed[dir] || !emptied[dir] || p.paths[host.Path(dir)] != nil {
			continue
		}
		if entries, err := os.ReadDir(p.journal.root.Abs(dir)); err != nil || slices.ContainsFunc(entries, stays) {
			continue
		}
		state, err := p.state(host.Path(dir), host.Listed)
		if err != nil {
			return err
		}
		if state.Before.Kind == host.Dir {
			state.After = host.Version{}
		}
	}
	return nil
}

func (p *planner) checkWritable(name host.Path) error {
	if !isPlainPath(name) || secretfile.InPath(string(name)) || host.WithinAny(string(name), p.rules.Private) {
		return host.Refusal(string(name) + " is secret, private or outside the workspace")
	}
	return nil
}

func (p *planner) addRemoval(name host.Path) error {
	if err := p.checkWritable(name); err != nil {
		return err
	}
	state, err := p.state(name, host.Listed)
	if err != nil {
		return err
	}
	state.After = host.Version{}
	if state.Before.Kind == host.Dir {
		_, err = p.removeAll(name, host.Listed)
	}
	return err
}

// extend makes a transaction that watches some files watch all that a write is about to change.
func (j *Journal) extend(rules host.Rules, t *transaction, changes []host.Change, git []host.RepoChange) error {
	if t.watchesAll() {
		return nil
	}
	watched := len(t.Changes)
	if err := j.watchFiles(rules, t, changes); err != nil {
		return err
	}
	if len(t.Changes) == watched && len(git) == 0 {
		return nil
	}
	if stored, err := j.readPending(t.Token); err == nil {
		t.Others = stored.Others
	}
	t.Git = append(t.Git, git...)
	return j.writePending(&t.pending)
}

// rollBack takes back whatever part of a write was made.
func (j *Journal) rollBack(ctx context.Context, rules host.Rules, changes []host.Change, git []host.RepoChange) error {
	p := j.newPlanner(ctx, rules, true)
	defer p.close()
	if err := p.takeBack(&record{Record: host.Record{Changes: changes, Git: git}}); err != nil {
		return err
	}
	if err := p.check(); err != nil {
		return err
	}
	writes, moves, err := p.possible()
	if err != nil {
		return err
	}
	_, err = p.carryOut(writes, moves)
	return err
}

// openVersion opens the stored content of a version.
func (j *Journal) openVersion(name host.Path, version host.Version, rules host.Rules) (io.ReadCloser, error) {
	if item := wholeItem(version); item != "" {
		return j.store.open(item)
	}
	content, err := j.content(name, version, rules)
	return io.NopCloser(bytes.NewReader(content)), err
}
