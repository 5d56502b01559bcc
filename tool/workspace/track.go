package workspace

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/architect-sdk/architect/internal/diff"
	"github.com/architect-sdk/architect/tool"
)

// Track prepares for changes that are about to be made, by [Workspace.Apply] or by a tool itself: it writes their
// checkpoint and remembers the originals for [Workspace.Diff]. If it fails, do not make them.
//
// Call finish afterwards, whether or not they were made. What the files hold by then, a formatter's work included,
// counts as the result of the changes. The agent does all this around each call that previews changes.
func (w *Workspace) Track(ctx context.Context, label string, changes []tool.Change) (finish func() error, err error) {
	defer w.lock()()
	saved := &record{Version: formatVersion, Workspace: w.dir, Time: time.Now().UTC(), Label: label}
	for _, change := range changes {
		name, err := w.resolve(ctx, change.Path, change.Op != tool.Delete)
		if err != nil {
			return nil, err
		}
		before, err := w.load(ctx, name)
		if err != nil {
			return nil, err
		}
		folders, err := w.missingFolders(ctx, name)
		if err != nil {
			return nil, err
		}
		saved.Folders = append(saved.Folders, folders...)
		saved.Files = append(saved.Files, savedFile{Path: name, Before: before, After: []string{outcome(change, before).fingerprint()}, Mode: before.Mode})
	}
	if w.checkpoints != "" && !w.dryRun && len(changes) > 0 {
		if err := w.addRecord(saved); err != nil {
			return nil, err
		}
	}
	first := make([]bool, len(changes))
	for i, file := range saved.Files {
		if first[i], err = w.keepOriginal(ctx, file.Path, file.Before); err != nil {
			return nil, err
		}
	}
	return func() error { return w.settle(ctx, saved, changes, first) }, nil
}

// settle brings the session and the checkpoint into line with what the tracked changes really did.
func (w *Workspace) settle(ctx context.Context, saved *record, changes []tool.Change, first []bool) (err error) {
	defer w.lock()()
	var changed []savedFile
	asPlanned := true
	for i, file := range saved.Files {
		now, loadErr := w.loadExact(ctx, file.Path)
		switch {
		case loadErr != nil: // the planned result stands
		case now.same(file.Before) && now.Mode == file.Before.Mode:
			if first[i] {
				err = errors.Join(err, w.store(ctx, originalTable, file.Path, nil))
			}
			asPlanned = false
			continue
		case now.fingerprint() != file.After[0] || file.Before.Exists && now.Exists && now.Mode != file.Mode:
			file.After, file.Mode, asPlanned = append(file.After, now.fingerprint()), now.Mode, false
			if w.WasRead(ctx, file.Path, changes[i].After) {
				w.MarkRead(ctx, file.Path, now.Data)
			}
		}
		changed = append(changed, file)
	}
	if saved.id == 0 || asPlanned {
		return err
	}
	if saved.Files = changed; len(changed) == 0 {
		return errors.Join(err, w.removeRecord(saved.id))
	}
	return errors.Join(err, w.writeRecord(saved))
}

// Amend prepares for a program, such as a formatting hook, that may rewrite files which the session in ctx has changed.
// Call finish afterwards. What it did to them then counts as part of their newest change, so it is no conflict for
// [Workspace.Undo].
func (w *Workspace) Amend(ctx context.Context) (finish func() error) {
	if w.checkpoints == "" || w.dryRun {
		return func() error { return nil }
	}
	fingerprints := func() map[string]string {
		all := map[string]string{}
		for _, name := range w.storedPaths(ctx, originalTable) {
			if now, err := w.loadExact(ctx, name); err == nil {
				all[name] = now.fingerprint()
			}
		}
		return all
	}
	before := fingerprints()
	return func() error {
		defer w.lock()()
		rewritten := fingerprints()
		maps.DeleteFunc(rewritten, func(name, now string) bool { return now == before[name] })
		ids, err := w.recordIDs()
		for ; err == nil && len(ids) > 0 && len(rewritten) > 0; ids = ids[1:] {
			err = w.amend(ids[0], before, rewritten)
		}
		return err
	}
}

// amend takes a checkpoint's files out of rewritten. One that the user had changed first stays a conflict.
func (w *Workspace) amend(id int, before, rewritten map[string]string) error {
	r, err := w.readRecord(id)
	if err != nil {
		return err
	}
	amended := false
	for i, file := range r.Files {
		if now, ok := rewritten[file.Path]; ok && slices.Contains(file.After, before[file.Path]) {
			r.Files[i].After, amended = append(file.After, now), true
		}
		delete(rewritten, file.Path)
	}
	if !amended {
		return nil
	}
	return w.writeRecord(r)
}

// keepOriginal remembers what a path held before the session's first change to it, and reports whether this is it.
func (w *Workspace) keepOriginal(ctx context.Context, name string, before node) (first bool, err error) {
	if held, err := w.stored(ctx, originalTable, name); held != nil || err != nil {
		return false, err
	}
	return true, w.store(ctx, originalTable, name, &before)
}

// Diff returns a patch for `git apply` that takes each file that the session in ctx changed, its sub-agents included,
// from its first content to its present one. Files that only a command changed are not in it.
func (w *Workspace) Diff(ctx context.Context) (string, error) {
	var patch strings.Builder
	for _, name := range w.storedPaths(ctx, originalTable) {
		before, err := w.stored(ctx, originalTable, name)
		if err != nil {
			return "", err
		}
		if before == nil {
			continue
		}
		var now node
		// A path that now goes through a link holds nothing of its own.
		if resolved, err := w.resolve(ctx, name, false); err == nil && resolved == name {
			if now, err = w.load(ctx, name); err != nil {
				return "", err
			}
		}
		patch.WriteString(diff.Git(name, before.side(), now.side()))
	}
	return patch.String(), nil
}

// side returns n as one side of a diff, where a folder is nothing.
func (n node) side() *diff.Side {
	if !n.Exists || n.Mode.IsDir() {
		return nil
	}
	return &diff.Side{Mode: n.Mode, Data: n.Data}
}

// FormatChanges shows changes to a person as a unified diff. It does not filter terminal escapes.
func FormatChanges(changes []tool.Change) string {
	var text strings.Builder
	for _, change := range changes {
		before := node{Exists: change.Op != tool.Create, Mode: change.Mode, Data: change.Before}
		if change.Mode&fs.ModeDir != 0 {
			fmt.Fprintf(&text, "%s the empty folder %s\n", change.Op, change.Path)
			continue
		}
		text.WriteString(diff.Readable(change.Path, before.side(), outcome(change, before).side()))
	}
	return text.String()
}
