package local

import (
	"context"
	"os"
	"path/filepath"
	"slices"

	"github.com/architect-sdk/architect/internal/disk"
	"github.com/architect-sdk/architect/internal/host"
	"github.com/architect-sdk/architect/internal/host/files"
	"github.com/architect-sdk/architect/internal/secretfile"
)

// Revert implements [host.Journal].
func (h *Host) Revert(ctx context.Context, rules host.Rules, revert host.Revert) (host.Outcome, error) {
	if revert.Token != host.SinceFork || h.forked == nil {
		return h.Journal.Revert(ctx, rules, revert)
	}
	changes, err := h.Undelivered(ctx, rules)
	if err != nil {
		return host.Outcome{}, err
	}
	builds, err := h.unexplainedBuilds(ctx, rules)
	if err != nil {
		return host.Outcome{}, err
	}
	changes = append(changes, builds...)
	home, err := os.OpenRoot(h.forked.home)
	if err != nil {
		return host.Outcome{}, err
	}
	defer home.Close()
	r := &resetter{ctx: ctx, host: h, home: home, spare: slices.Concat(revert.Spare, rules.Private)}
	var done host.Record
	var handled []string
	for _, change := range changes {
		name := string(change.Path)
		if host.WithinAny(name, handled) {
			continue
		}
		handled, r.changed = append(handled, name), false
		r.installed, r.isNew = change.Class == host.Rebuildable, !change.Before.Exists()
		if err := r.reset(name); err != nil {
			return host.Outcome{}, err
		}
		if r.changed {
			done.Changes = append(done.Changes, change)
		}
	}
	return host.Outcome{Records: []host.Record{done}}, nil
}

// unexplainedBuilds returns the folders of build output that the fork has a part of, unless its code has changed.
// No scan looks deep into those, so any of them may hold something new.
func (h *Host) unexplainedBuilds(ctx context.Context, rules host.Rules) (builds []host.Change, err error) {
	for dir := range h.forked.copies[len(h.forked.copies)-1].partial {
		if name, inside := h.relative(dir); inside {
			builds = append(builds, host.Change{Path: host.Path(name), Before: host.Version{Kind: host.Dir}, Class: host.Rebuildable})
		}
	}
	if len(builds) == 0 {
		return nil, nil
	}
	observed, err := h.End(ctx, rules, host.SinceFork)
	if err != nil || slices.ContainsFunc(observed.Changes, func(c host.Change) bool { return c.Class == host.Listed && c.OfFile() }) {
		return nil, err
	}
	return builds, nil
}

// A resetter makes paths of a fork what they are in the workspace that it was copied from.
type resetter struct {
	ctx  context.Context
	host *Host
	// home is the fork's own folder. All writes go through it, as a job may put a link in the place of any folder.
	home  *os.Root
	spare []string
	// These are about the path at hand. IsNew says that the fork began without it.
	installed, isNew, changed bool
}

func (r *resetter) reset(name string) error {
	made := r.host.forked.copies[len(r.host.forked.copies)-1]
	target := r.host.root.Abs(name)
	fromTop, _ := filepath.Rel(made.to, target) // both are absolute
	source := filepath.Join(made.from, fromTop)
	own, ownErr := files.StampAt(target)
	original, originalErr := files.StampAt(source)
	hasOriginal := originalErr == nil && !r.isNew && (r.installed || !secretfile.InPath(name)) && !made.leavesOut(target)
	originalIsFolder := hasOriginal && original.Mode.IsDir()
	holdsSpared := slices.ContainsFunc(r.spare, func(spared string) bool { return host.Within(spared, name) })
	switch {
	case slices.Contains(r.spare, name), filepath.Base(name) == "__pycache__", ownErr != nil && !hasOriginal:
		return r.ctx.Err()
	case ownErr == nil && own.Mode.IsDir() && (holdsSpared || originalIsFolder):
		r.isNew = !originalIsFolder
		return r.resetEntries(name, target, source)
	case ownErr == nil && !r.isNew && own.Changed <= r.host.forked.copiedAt:
		return nil
	}
	r.changed = true
	inHome, _ := filepath.Rel(r.host.forked.home, target) // both are absolute
	if err := r.home.RemoveAll(inHome); err != nil || !hasOriginal {
		return err
	}
	if !originalIsFolder {
		return r.copyAgain(made, filepath.ToSlash(fromTop), inHome)
	}
	if err := r.home.MkdirAll(inHome, 0o777); err != nil {
		return err
	}
	return r.resetEntries(name, source)
}

func (r *resetter) resetEntries(name string, folders ...string) error {
	var names []string
	for _, folder := range folders {
		entries, _ := os.ReadDir(folder) // the original may be missing
		for _, entry := range entries {
			names = append(names, entry.Name())
		}
	}
	slices.Sort(names)
	isNew := r.isNew
	for _, entry := range slices.Compact(names) {
		r.isNew = isNew
		if err := r.reset(host.Join(name, entry)); err != nil {
			return err
		}
	}
	return nil
}

// copyAgain copies a file to where no command can reach it, and then moves it into place.
func (r *resetter) copyAgain(made checkout, name, inHome string) error {
	aside := filepath.Join(r.host.forked.home, "aside")
	defer disk.RemoveAll(aside)
	if err := os.Mkdir(aside, 0o700); err != nil {
		return err
	}
	c := &copier{checkout: made, indexes: r.host.scanner.Indexes}
	err := c.file(name, filepath.Join(aside, "file"), &host.Node{}, r.installed)
	if err == nil {
		err = r.home.MkdirAll(filepath.Dir(inHome), 0o777)
	}
	if err == nil {
		err = r.home.Rename(filepath.Join("aside", "file"), inHome)
	}
	if disk.IsMissing(err) { // it is of a kind that no copy has, such as a socket
		return nil
	}
	return err
}
