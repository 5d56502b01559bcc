package history

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/architect-sdk/architect/internal/host"
	"github.com/architect-sdk/architect/internal/host/files"
	"github.com/architect-sdk/architect/internal/host/git"
	"github.com/architect-sdk/architect/internal/textfile"
)

// Stranded lists the files that git meant to change and could not, because they are among unwritable or lie outside
// the workspace. git updates its index all the same, and often exits with 0. The next commit would then quietly take
// those files back.
func (w Work) Stranded(ctx context.Context, unwritable []string) (names []string, err error) {
	cannotWrite := func(name string) bool {
		name = w.inWorkspace(name)
		return strings.HasPrefix(name, "../") || host.WithinAny(name, unwritable)
	}
	headMoved := w.Before.Head() != w.After.Head()
	for _, e := range w.stagedEdits() {
		entries := w.After.Index.At(e.name)
		if !cannotWrite(e.name) || len(entries) == 1 && !entries[0].OnDisk() || e.before.hash == e.after.hash || w.matchesDisk(e.name, e.after) {
			continue
		}
		// git rm --cached, and a reset of a file that the user has changed since, leave the two apart on purpose.
		if headMoved || e.after.hash != "" && w.matchesDisk(e.name, e.before) {
			names = append(names, w.inWorkspace(e.name))
		}
	}
	var newStashes []string
	for _, hash := range w.After.stashes() {
		if !slices.Contains(w.Before.stashes(), hash) && w.Before.Head() != "" {
			newStashes = append(newStashes, hash+" "+w.Before.Head())
		}
	}
	stashed, err := w.After.editsIn(ctx, newStashes)
	for _, e := range stashed {
		if cannotWrite(e.name) && w.matchesDisk(e.name, e.after) {
			names = append(names, w.inWorkspace(e.name))
		}
	}
	slices.Sort(names)
	return slices.Compact(names), err
}

// Beside lists the files outside the workspace that git has rewritten, as it can with no sandbox. No undo reaches those.
func (w Work) Beside() (names []string) {
	const clockStep = 10 * time.Millisecond
	for _, e := range w.stagedEdits() {
		name := w.inWorkspace(e.name)
		if !strings.HasPrefix(name, "../") || e.before.hash == e.after.hash || !w.matchesDisk(e.name, e.after) {
			continue
		}
		// A file that is gone has left its trace in the nearest folder.
		at := filepath.Join(w.Workspace, name)
		stamp, err := files.StampAt(at)
		for err != nil && at != filepath.Dir(at) {
			at = filepath.Dir(at)
			stamp, err = files.StampAt(at)
		}
		if stamp.Changed >= w.Began.Add(-clockStep).UnixNano() {
			names = append(names, name)
		}
	}
	return names
}

// matchesDisk reports whether the checkout has a file as git has it.
func (w Work) matchesDisk(name string, f file) bool {
	version, content := w.OnDisk(w.inWorkspace(name))
	if !version.IsFile() {
		return f.hash == ""
	}
	return git.IsBlob(f.hash, content)
}

// OnDisk returns the file or link that the checkout has at a path, which may lie beside the workspace.
func (w Work) OnDisk(name string) (host.Version, []byte) {
	const largest = 256 << 20
	name = filepath.Join(w.Workspace, name)
	info, err := os.Lstat(name)
	if err != nil || info.IsDir() {
		return host.Version{}, nil
	}
	content := textfile.ReadStart(name, largest)
	if target, err := os.Readlink(name); err == nil {
		content = []byte(target)
	}
	return host.VersionOf(info.Mode(), content), content
}
