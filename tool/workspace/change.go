package workspace

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"path/filepath"
	"slices"

	"github.com/architect-sdk/architect/internal/disk"
	"github.com/architect-sdk/architect/internal/journal"
	"github.com/architect-sdk/architect/internal/ledger"
	"github.com/architect-sdk/architect/internal/state"
	"github.com/architect-sdk/architect/tool"
)

// Prepare starts a change to the named file: a [tool.Modify] that holds its present content, or a [tool.Create] if
// there is none. Set After, leave Before as it is, and return the change from a preview or [Workspace.Apply] it.
func (w *Workspace) Prepare(ctx context.Context, name string) (tool.Change, error) {
	return w.prepare(ctx, name, tool.Modify)
}

// PrepareDelete returns the change that deletes a file, an empty folder, or a link and not what it leads to.
func (w *Workspace) PrepareDelete(ctx context.Context, name string) (tool.Change, error) {
	return w.prepare(ctx, name, tool.Delete)
}

func (w *Workspace) prepare(ctx context.Context, name string, op tool.Op) (tool.Change, error) {
	resolved, err := w.resolve(ctx, name, op != tool.Delete)
	if err != nil {
		return tool.Change{}, err
	}
	// A preview runs before the guardrails, and one that fails may quote the file.
	if w.Hidden(ctx, resolved) {
		return tool.Change{}, refusal(name + " is off limits in this run: a guardrail such as sensitive_files hides it")
	}
	present, err := w.load(ctx, resolved)
	if err != nil {
		return tool.Change{}, err
	}
	change := tool.Change{Op: op, Path: resolved, Before: present.Data, Mode: present.Mode}
	if !present.Exists && op == tool.Modify {
		change.Op = tool.Create
	}
	if spelled, _ := w.relative(name); spelled != resolved {
		change.Alias = spelled
	}
	return change, w.permit(ctx, change, present)
}

// permit reports why a change may not be made to what is present, whatever its content.
func (w *Workspace) permit(ctx context.Context, change tool.Change, present node) error {
	name := change.Path
	switch {
	case name == ".":
		return errors.New("the path names the workspace itself: give a file in it")
	case covers(w.readOnly, name):
		return refusal(name + " is read-only: it configures this agent")
	case change.Op == tool.Delete && !w.allowDelete:
		return refusal("cannot delete or rename " + name + ": deleting is off, and only the user can turn it on (workspace.allow_delete)")
	case change.Op == tool.Delete && !present.Exists:
		return explain(name, fs.ErrNotExist)
	case change.Op == tool.Delete && present.Mode.IsDir():
		entries, err := w.list(ctx, name)
		if err == nil && len(entries) > 0 {
			err = fmt.Errorf("the folder %s is not empty: delete its files first", name)
		}
		return err
	case change.Op == tool.Delete:
		return nil
	case change.Op != tool.Create && change.Op != tool.Modify:
		return fmt.Errorf("%s: unknown kind of change %q", name, change.Op)
	case present.Mode.IsDir():
		return fmt.Errorf("%s is a folder, not a file", name)
	case present.Exists && present.Mode&0o222 == 0:
		return refusal(fmt.Sprintf("%s is read-only (mode %o): the user must make it writable first", name, present.Mode.Perm()))
	case present.Exists && w.othersFile(ctx, name):
		return refusal(name + " is read-only for this user: its owner must make it writable first")
	case present.Exists && w.hasOtherLinks(ctx, name):
		return errors.New(name + " has other hard links, so a change would either affect them too or separate them: the user must replace it with a copy first")
	case len(change.After) > MaxFileSize:
		return fmt.Errorf("%s would be %w", name, errTooLarge)
	}
	_, err := w.missingFolders(ctx, name)
	return err
}

// othersFile reports a file that this user may not write, which a rename would replace all the same.
func (w *Workspace) othersFile(ctx context.Context, name string) bool {
	n, _ := w.overlaid(ctx, name) // loading the file has reported any error
	return n == nil && writeDenied(filepath.Join(w.dir, name))
}

func (w *Workspace) hasOtherLinks(ctx context.Context, name string) bool {
	n, _ := w.overlaid(ctx, name) // as in othersFile
	return n == nil && journal.OtherLinks(w.root, name)
}

// missingFolders lists the folders that must be made to hold name, outermost first.
func (w *Workspace) missingFolders(ctx context.Context, name string) ([]string, error) {
	var folders []string
	for dir := path.Dir(name); dir != "."; dir = path.Dir(dir) {
		info, err := w.lstat(ctx, dir)
		switch {
		case disk.IsMissing(err):
			folders = slices.Insert(folders, 0, dir)
		case err != nil:
			return nil, explain(dir, err)
		case !info.IsDir():
			return nil, fmt.Errorf("cannot make %s: %s is not a folder", name, dir)
		default:
			return folders, nil
		}
	}
	return folders, nil
}

// A step takes one path from what is there to what should be.
type step struct {
	path     string
	from, to node
}

// outcome is what a change leaves in place of from.
func outcome(change tool.Change, from node) node {
	switch {
	case change.Op == tool.Delete:
		return node{}
	case from.Exists:
		return node{Exists: true, Mode: from.Mode, Data: change.After}
	}
	return node{Exists: true, Mode: change.Mode.Perm(), Data: change.After, usualMode: change.Mode == 0}
}

// Apply makes all of the changes or none. Each file is replaced atomically, keeps its mode and extended attributes,
// and must still hold the change's Before. In a dry run only the session's overlay changes.
func (w *Workspace) Apply(ctx context.Context, changes []tool.Change) error {
	if w.dryRun && state.From(ctx) == nil {
		return errors.New("a dry run keeps its changes in a session, and this context has none: use Session.Context")
	}
	if err := ctx.Err(); err != nil {
		return err
	}
	if w.dryRun {
		return w.write(ctx, changes, w.writeOverlay)
	}
	session := state.From(ctx).ForWorkspace()
	observation := w.observing.find(func(o *Observation) bool { return o.session == session && o.covers(changes) })
	if observation == nil { // outside a tool call, or past what the call previewed
		if _, err := w.verify(ctx, changes); err != nil {
			return err
		}
		finish, err := w.Track(ctx, "change", changes)
		if err != nil {
			return err
		}
		return errors.Join(w.Apply(ctx, changes), finish())
	}
	err := w.journal.Exclusive(ctx, func() error {
		if w.checkpoints == "" { // then the journal's lock is this process's only
			defer lockFolder(w.root)()
		}
		return w.write(ctx, changes, w.writeDisk)
	})
	if observation.planned != nil {
		if err == nil || errors.Is(err, errPartlyWritten) {
			observation.applied.Store(true)
		} else {
			observation.refused.Store(true)
		}
	}
	return err
}

func (o *Observation) covers(changes []tool.Change) bool {
	return o.planned == nil || !slices.ContainsFunc(changes, func(change tool.Change) bool {
		return !slices.ContainsFunc(o.planned, func(planned tool.Change) bool { return planned.Path == change.Path })
	})
}

func (w *Workspace) write(ctx context.Context, changes []tool.Change, write func(context.Context, []step) error) error {
	steps, err := w.verify(ctx, changes)
	if err != nil {
		return err
	}
	if err := write(ctx, steps); err != nil {
		return err
	}
	for _, s := range steps {
		if s.to.Exists && (len(s.from.Data) == 0 || w.WasRead(ctx, s.path, s.from.Data)) {
			w.MarkRead(ctx, s.path, s.to.Data)
		}
	}
	return nil
}

func (w *Workspace) verify(ctx context.Context, changes []tool.Change) ([]step, error) {
	var steps []step
	for i, change := range changes {
		present, err := w.loadExact(ctx, change.Path)
		if err != nil {
			return nil, err
		}
		if err := w.permit(ctx, change, present); err != nil {
			return nil, err
		}
		expected := node{Exists: change.Op != tool.Create, Data: change.Before}
		if change.Op == tool.Delete {
			expected.Mode = change.Mode
		}
		if !present.same(expected) {
			return nil, fmt.Errorf("%s changed after this call was prepared, so nothing was written: read it and try again", change.Path)
		}
		for _, earlier := range changes[:i] {
			if covers([]string{earlier.Path}, change.Path) || covers([]string{change.Path}, earlier.Path) {
				return nil, fmt.Errorf("%s and %s overlap: change them in separate calls", earlier.Path, change.Path)
			}
		}
		if to := outcome(change, present); !to.same(present) {
			steps = append(steps, step{change.Path, present, to})
		}
	}
	return steps, nil
}

// loadExact loads a path that was resolved earlier, unless a link has since appeared on the way to it.
func (w *Workspace) loadExact(ctx context.Context, name string) (node, error) {
	resolved, err := w.resolve(ctx, name, false)
	if err != nil {
		return node{}, err
	}
	if resolved != name {
		return node{}, fmt.Errorf("%s leads to %s: a change must name the resolved path", name, resolved)
	}
	return w.load(ctx, name)
}

func (w *Workspace) writeOverlay(ctx context.Context, steps []step) error {
	var made []ledger.Change
	for _, s := range steps {
		folders, err := w.missingFolders(ctx, s.path)
		for _, dir := range folders {
			err = errors.Join(err, w.store(ctx, overlayTable, dir, &node{Exists: true, Mode: fs.ModeDir | 0o755}))
		}
		if s.to.Exists && s.to.Mode == 0 {
			s.to.Mode = 0o644
		}
		if err := errors.Join(err, w.store(ctx, overlayTable, s.path, &s.to)); err != nil {
			return err
		}
		file := journal.File{Path: journal.Path(s.path), Before: s.from.version(), After: s.to.version()}
		made = append(made, ledger.Change{File: file, Before: s.from.Data, After: s.to.Data, Read: true})
	}
	return w.add(ctx, made)
}

// MarkRead records that the model in this session has seen content as that of the file at a resolved path.
func (w *Workspace) MarkRead(ctx context.Context, path string, content []byte) {
	sum := digest(content)
	// Should this fail, the file counts as unread, which is the safe side.
	_ = state.Update(state.From(ctx), w.key(knownTable, path), func(known *string) { *known = sum })
}

// WasRead reports whether content is what the model in this session last read or wrote at a resolved path.
// A tool that replaces a whole file asks first, so that it erases nothing unseen.
func (w *Workspace) WasRead(ctx context.Context, path string, content []byte) bool {
	known, found, _ := state.Get[string](state.From(ctx), w.key(knownTable, path))
	return found && known == digest(content)
}
