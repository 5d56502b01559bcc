package workspace

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/architect-sdk/architect/internal/journal"
	"github.com/architect-sdk/architect/internal/ledger"
)

// A Workspace is a folder that tools work in. It holds no run state, so it serves many sessions at once.
type Workspace struct {
	root      *os.Root
	dir       string
	spelled   string // dir before links were resolved
	id        string // tells this folder's checkpoints and session state from another's
	journal   *journal.Journal
	observing *observations
	forked    *forked // nil unless it came from Fork

	allowDelete       bool
	checkpoints       string
	own               []fs.FileInfo
	readOnly, private []string
	// Paths outside the workspace matter to commands only.
	readOnlyOutside, privateOutside []string
	dryRun                          bool
}

// An Option configures a [Workspace].
type Option func(*Workspace)

// WithDelete allows files and empty folders to be deleted, and so renamed.
func WithDelete() Option {
	return func(w *Workspace) { w.allowDelete = true }
}

// WithCheckpoints keeps the journal under dir, so that undo works in a later process and after a crash. Many workspaces
// can share one dir. Without it, the journal is a temporary file that lasts until the workspace is closed.
func WithCheckpoints(dir string) Option {
	return func(w *Workspace) { w.checkpoints = dir }
}

// WithReadOnlyPaths names files or folders, absolute or relative to the workspace, that no tool or command may change.
func WithReadOnlyPaths(paths ...string) Option {
	return func(w *Workspace) {
		w.readOnly = append(w.readOnly, w.within(paths...)...)
		w.readOnlyOutside = append(w.readOnlyOutside, w.outside(paths...)...)
	}
}

// WithPrivatePaths names files or folders, absolute or relative to the workspace, that no tool or command
// may read, search or change. The folders for checkpoints and for a file store's sessions are private without this.
func WithPrivatePaths(paths ...string) Option {
	return func(w *Workspace) {
		w.private = append(w.private, w.within(paths...)...)
		w.privateOutside = append(w.privateOutside, w.outside(paths...)...)
	}
}

// WithOwnFiles names files that this program writes while it runs, such as its log. If one lies in the workspace,
// its changes are not taken for a command's.
func WithOwnFiles(files ...fs.FileInfo) Option {
	return func(w *Workspace) { w.own = append(w.own, files...) }
}

// Open opens an existing folder as a workspace. It writes nothing.
func Open(dir string, options ...Option) (*Workspace, error) {
	if dir == "" {
		return nil, errors.New(`workspace: the folder's name is empty; "." is the current one`)
	}
	spelled, err := filepath.Abs(dir)
	if err != nil {
		return nil, fmt.Errorf("workspace: %w", err)
	}
	w := &Workspace{dir: realPath(spelled), spelled: spelled, observing: &observations{}}
	if info, err := os.Stat(w.dir); err == nil && !info.IsDir() {
		return nil, fmt.Errorf("workspace: %s is not a folder", dir)
	}
	if w.root, err = os.OpenRoot(w.dir); err != nil {
		return nil, fmt.Errorf("workspace: %w", err)
	}
	w.id = ledger.FolderID(w.dir)
	w.private = w.linkedEnvFiles()
	for _, option := range options {
		option(w)
	}
	if w.checkpoints != "" {
		WithPrivatePaths(realPath(w.checkpoints))(w)
		w.checkpoints = filepath.Join(realPath(w.checkpoints), w.id)
	}
	w.journal = journal.New(w.root, w.dir, w.checkpoints)
	return w, nil
}

// Close releases the folder, for the workspace and for its views. It deletes a fork.
func (w *Workspace) Close() error {
	w.journal.Close()
	if w.forked != nil {
		defer w.forked.remove()
	}
	return w.root.Close()
}

// Dir returns the folder's absolute path, with links resolved.
func (w *Workspace) Dir() string { return w.dir }

// DryRun returns a view that writes nothing. Changes go to an overlay in the session, which reads and searches see,
// and [Workspace.Diff] gives them as a patch.
func (w *Workspace) DryRun() *Workspace {
	view := *w
	view.dryRun = true
	return &view
}

// IsDryRun reports whether w came from [Workspace.DryRun]. A nil workspace did not.
func (w *Workspace) IsDryRun() bool { return w != nil && w.dryRun }

type workspaceKey struct{}

// With binds w to the context, for the runs and calls that are given it.
func With(ctx context.Context, w *Workspace) context.Context {
	return context.WithValue(ctx, workspaceKey{}, w)
}

// From returns the workspace bound to ctx, or nil.
func From(ctx context.Context) *Workspace {
	w, _ := ctx.Value(workspaceKey{}).(*Workspace)
	return w
}

func digest(data []byte) string {
	sum := sha256.Sum256(data)
	return hex.EncodeToString(sum[:])
}
