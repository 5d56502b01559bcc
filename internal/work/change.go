package work

import (
	"bytes"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"

	"github.com/architect-sdk/architect/internal/host"
	"github.com/architect-sdk/architect/internal/ledger"
	"github.com/architect-sdk/architect/internal/state"
	"github.com/architect-sdk/architect/tool"
)

// Prepare starts a change to the named file. Op is [tool.Modify], which gives a [tool.Create] if there is no file, or [tool.Delete].
func (s *Space) Prepare(ctx context.Context, name string, op tool.Op) (tool.Change, error) {
	expectFolders(ctx, name)
	present, err := s.LookAt(ctx, name, host.Look{KeepLink: op == tool.Delete, Want: host.WantData | host.WantEntries})
	if err != nil {
		return tool.Change{}, err
	}
	// A preview runs before the guardrails, and one that fails may quote the file.
	if s.Hidden(ctx, present.Path) {
		return tool.Change{}, host.Refusal(name + " is off limits in this run: a guardrail such as sensitive_files hides it")
	}
	if present.DataErr != nil {
		return tool.Change{}, host.Explain(present.Path, present.DataErr)
	}
	change := tool.Change{Op: op, Path: present.Path, Before: present.Data, Mode: present.Stamp.Mode}
	if !present.Exists && op == tool.Modify {
		change.Op = tool.Create
	}
	if present.Spelled != present.Path {
		change.Alias = present.Spelled
	}
	return change, s.permit(change, present)
}

// permit reports why a change may not be made to what is present, whatever its content.
func (s *Space) permit(change tool.Change, present host.Entry) error {
	name, mode := change.Path, present.Stamp.Mode
	switch {
	case name == ".":
		return errors.New("the path names the workspace itself: give a file in it")
	case host.IsAbs(name) && present.Denied:
		return host.Refusal(name + " is read-only: outside the workspace, only the commands' temporary folder can be changed")
	case s.IsReadOnly(name):
		return host.Refusal(name + " is read-only: it configures this agent")
	case change.Op == tool.Delete:
		return s.permitDelete(name, present)
	case change.Op != tool.Create && change.Op != tool.Modify:
		return fmt.Errorf("%s: unknown kind of change %q", name, change.Op)
	case mode.IsDir():
		return fmt.Errorf("%s is a folder, not a file", name)
	case present.Exists && mode&0o222 == 0:
		return host.Refusal(fmt.Sprintf("%s is read-only (mode %o): the user must make it writable first", name, mode.Perm()))
	case present.Denied:
		return host.Refusal(name + " is read-only for this user: its owner must make it writable first")
	case present.Linked:
		return errors.New(name + " has other hard links, so a change would either affect them too or separate them: the user must replace it with a copy first")
	case len(change.After) > host.MaxLoaded:
		return fmt.Errorf("%s would be %w", name, host.ErrFileTooLarge)
	case present.Obstacle != "":
		return fmt.Errorf("cannot make %s: %s is not a folder", name, present.Obstacle)
	}
	return nil
}

func (s *Space) permitDelete(name string, present host.Entry) error {
	switch {
	case !s.allowDelete && !host.IsAbs(name):
		return host.Refusal("cannot delete or rename " + name + ": deleting is off, and only the user can turn it on (workspace.allow_delete)")
	case !present.Exists:
		return host.Explain(name, fs.ErrNotExist)
	case len(present.Entries) > 0:
		return fmt.Errorf("the folder %s is not empty: delete its files first", name)
	}
	return nil
}

// Apply makes all of the changes or none, as part of the transaction in ctx or else as one of their own.
func (s *Space) Apply(ctx context.Context, changes []tool.Change) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	write, err := s.verify(ctx, changes)
	switch t := s.transactionIn(ctx); {
	case err != nil && t != nil:
		t.noteWrite(err)
	case err != nil, len(write.Changes) == 0:
	case s.dryRun:
		err = s.writeOverlay(ctx, write.Changes)
	case t != nil:
		err = t.write(ctx, write)
	default:
		_, err = s.Commit(ctx, "change", write)
	}
	if conflict, ok := errors.AsType[*host.ConflictError](err); ok {
		return errStale(conflict.Names[0])
	}
	if err != nil {
		return err
	}
	for _, change := range write.Changes {
		before := change.Content.Before
		if change.After.Exists() && (len(before) == 0 || s.WasRead(ctx, string(change.Path), before)) {
			s.MarkRead(ctx, string(change.Path), change.Content.After)
		}
	}
	return nil
}

func errStale(name string) error {
	return fmt.Errorf("%s changed after this call was prepared, so nothing was written: read it and try again", name)
}

// verify checks changes against the rules and the files, and returns the write that makes them.
func (s *Space) verify(ctx context.Context, changes []tool.Change) (write host.Write, err error) {
	query := host.Look{KeepLink: true, Want: host.WantData | host.WantEntries}
	for _, change := range changes {
		query.Names = append(query.Names, change.Path)
	}
	entries, err := s.Look(ctx, query)
	if err != nil {
		return write, err
	}
	for i, change := range changes {
		present := entries[i]
		if err := s.verifyOne(change, present, changes[:i]); err != nil {
			return write, err
		}
		change.NewMode = 0 // a file keeps its mode
		if present.Exists {
			change.Mode = present.Stamp.Mode
		} else {
			change.Mode = change.Mode.Perm()
		}
		if change.Op == tool.Create && change.Mode == 0 {
			write.UsualMode = append(write.UsualMode, host.Path(change.Path))
		}
		if converted := ledger.FromTool(change); !converted.Before.Same(converted.After) {
			write.Changes = append(write.Changes, converted)
		}
	}
	return write, nil
}

func (s *Space) verifyOne(change tool.Change, present host.Entry, earlier []tool.Change) error {
	switch {
	case present.Err != nil:
		return present.Err
	case present.Path != change.Path: // a link has appeared on the way to it
		return fmt.Errorf("%s leads to %s: a change must name the resolved path", change.Path, present.Path)
	case present.DataErr != nil:
		return host.Explain(change.Path, present.DataErr)
	}
	if err := s.permit(change, present); err != nil {
		return err
	}
	var expectedType fs.FileMode
	if change.Op == tool.Delete {
		expectedType = change.Mode.Type()
	}
	if present.Exists == (change.Op == tool.Create) || present.Stamp.Mode.Type() != expectedType || !bytes.Equal(present.Data, change.Before) {
		return errStale(change.Path)
	}
	for _, other := range earlier {
		if host.Within(change.Path, other.Path) || host.Within(other.Path, change.Path) {
			return fmt.Errorf("%s and %s overlap: change them in separate calls", other.Path, change.Path)
		}
	}
	return nil
}

// knownTable holds, for each path, the digest of the content that the model has seen.
const knownTable = "known"

func digest(content []byte) string { return fmt.Sprintf("%x", sha256.Sum256(content)) }

// MarkRead records that the model in this session has seen content as that of the file at a resolved path.
func (s *Space) MarkRead(ctx context.Context, name string, content []byte) {
	// Should this fail, the file counts as unread, which is the safe side.
	_ = state.Set(state.From(ctx), s.Ledger(ctx).Key(knownTable, name), digest(content))
}

// WasRead reports whether content is what the model in this session last read or wrote at a resolved path.
func (s *Space) WasRead(ctx context.Context, name string, content []byte) bool {
	known, found, _ := state.Get[string](state.From(ctx), s.Ledger(ctx).Key(knownTable, name))
	return found && known == digest(content)
}
