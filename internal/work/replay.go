package work

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"strings"

	"github.com/architect-sdk/architect/internal/diff"
	"github.com/architect-sdk/architect/internal/host"
	"github.com/architect-sdk/architect/internal/secretfile"
)

// Replay makes changes that were made somewhere else, as one transaction, and returns its token. It asks no guardrail.
func (s *Space) Replay(ctx context.Context, label string, write host.Write) (host.Token, error) {
	if s.dryRun {
		return "", ErrDryRun
	}
	if err := s.mayReplay(write.Changes); err != nil || len(write.Changes)+len(write.Git) == 0 {
		return "", err
	}
	write.AsGit = true
	if t := s.transactionIn(ctx); t != nil && t.Scope != host.Files {
		return t.Token, t.write(ctx, write)
	}
	t, err := s.Commit(ctx, label, write)
	if err != nil {
		return "", err
	}
	return t.Token, nil
}

func (s *Space) mayReplay(changes []host.Change) error {
	for _, change := range changes {
		name := string(change.Path)
		if !fs.ValidPath(strings.ToValidUTF8(name, "?")) || name == "." || secretfile.InPath(name) || change.Content == nil {
			return fmt.Errorf("nothing was changed: %s is secret, too large or outside the workspace", name)
		}
		if host.WithinAny(name, s.private) || s.IsReadOnly(name) {
			return host.Refusal("nothing was changed: " + name + " configures this agent, or is private to it")
		}
	}
	return nil
}

// Rebase returns the changes as they are to be made on the files as those are now. Edits to different lines of a file
// are merged. If any others clash, the error is a [*host.ConflictError].
func (s *Space) Rebase(ctx context.Context, changes []host.Change) (rebased []host.Change, err error) {
	if err := s.mayReplay(changes); err != nil {
		return nil, err
	}
	present, err := s.present(ctx, namesOf(changes))
	if err != nil {
		return nil, err
	}
	var clashes []string
	for i, change := range changes {
		merged, clean := present[i].merge(change)
		if !clean {
			clashes = append(clashes, string(change.Path))
		}
		rebased = append(rebased, merged)
	}
	if len(clashes) > 0 {
		return nil, &host.ConflictError{Names: clashes}
	}
	return rebased, nil
}

// A file is what is at a path. A folder counts as nothing, as it does for git.
type file struct {
	host.Version
	data []byte
}

// present returns the files as they are now. What cannot be read has a version that matches nothing.
func (s *Space) present(ctx context.Context, names []string) ([]file, error) {
	entries, err := s.Look(ctx, host.Look{Names: names, KeepLink: true, Want: host.WantData})
	files := make([]file, len(entries))
	for i, entry := range entries {
		if errors.Is(entry.DataErr, host.ErrFileTooLarge) && entry.Stamp.Size <= host.MaxStored {
			entry.Data, entry.DataErr = s.readAll(ctx, host.Path(entry.Path), host.Version{})
		}
		switch {
		case entry.Err != nil, entry.DataErr != nil:
			files[i].Version = entry.Stamp.Unread()
		case entry.Exists && entry.Path == names[i] && !entry.Stamp.Mode.IsDir():
			files[i] = file{host.VersionOf(entry.Stamp.Mode, entry.Data), entry.Data}
		}
	}
	return files, err
}

// peek is [Space.present] for one file.
func (s *Space) peek(ctx context.Context, name host.Path) (host.Version, []byte) {
	files, err := s.present(ctx, []string{string(name)})
	if err != nil {
		return host.Stamp{}.Unread(), nil
	}
	return files[0].Version, files[0].data
}

// readAll returns a version of a file from the host.
func (s *Space) readAll(ctx context.Context, name host.Path, version host.Version) ([]byte, error) {
	content, err := s.host.Content(ctx, s.Rules(ctx), name, version)
	if err != nil {
		return nil, err
	}
	defer content.Close()
	return io.ReadAll(io.LimitReader(content, host.MaxStored+1))
}

// merge returns the change that does to f what one with content did to another version, and whether that fits.
func (f file) merge(change host.Change) (host.Change, bool) {
	if f.Same(change.Before) || f.Same(change.After) {
		return change, true
	}
	for _, version := range []host.Version{f.Version, change.Before, change.After} {
		if version.Kind != host.Blob || version.IsLink() {
			return change, false
		}
	}
	merged, clean := diff.Merge(change.Content.Before, change.Content.After, f.data)
	mode := f.Mode
	if change.Before.Mode != change.After.Mode {
		mode = change.After.Mode
	}
	return host.Change{Path: change.Path, Before: f.Version, After: host.VersionOf(mode, merged), Content: &host.Content{Before: f.data, After: merged}}, clean
}
