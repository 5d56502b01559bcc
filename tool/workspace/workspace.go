package workspace

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"

	"github.com/architect-sdk/architect/internal/host"
	"github.com/architect-sdk/architect/internal/host/local"
	"github.com/architect-sdk/architect/internal/work"
)

// A Workspace is a folder that tools work in. It holds no run state, so it serves many sessions at once.
type Workspace work.Space

func (w *Workspace) space() *work.Space { return (*work.Space)(w) }

// An Option configures a [Workspace].
type Option func(*work.Options)

// WithDelete allows files and empty folders to be deleted, and so renamed.
func WithDelete() Option {
	return func(s *work.Options) { s.AllowDelete = true }
}

// WithCheckpoints keeps the journal under dir, so that undo works in a later process and after a crash. Many workspaces
// can share one dir. Without it, the journal is a temporary file that lasts until the workspace is closed.
func WithCheckpoints(dir string) Option {
	return func(s *work.Options) { s.Checkpoints = dir }
}

// WithReadOnlyPaths names files or folders, absolute or relative to the workspace, that no tool or command may change.
func WithReadOnlyPaths(paths ...string) Option {
	return func(s *work.Options) { s.ReadOnly = append(s.ReadOnly, paths...) }
}

// WithPrivatePaths names files or folders, absolute or relative to the workspace, that no tool or command
// may read, search or change. The folders for checkpoints and for a file store's sessions are private without this.
func WithPrivatePaths(paths ...string) Option {
	return func(s *work.Options) { s.Private = append(s.Private, paths...) }
}

// WithOwnFiles names files that this program writes while it runs, such as its log. If one lies in the workspace,
// its changes are not taken for a command's.
func WithOwnFiles(files ...fs.FileInfo) Option {
	return func(s *work.Options) { s.Own = append(s.Own, files...) }
}

// Open opens an existing folder as a workspace. It writes nothing.
func Open(dir string, options ...Option) (*Workspace, error) {
	var s work.Options
	for _, option := range options {
		option(&s)
	}
	h, err := local.Open(dir, local.Options{Checkpoints: s.Checkpoints, Own: s.Own})
	if err != nil {
		return nil, fmt.Errorf("workspace: %w", err)
	}
	if store := h.Info().Store; store != "" {
		s.Private = append(s.Private, filepath.Dir(store))
	}
	space, err := work.New(context.Background(), h, s.Settings)
	if err != nil {
		return nil, errors.Join(fmt.Errorf("workspace: %w", err), h.Close())
	}
	return (*Workspace)(space), nil
}

// Close releases the folder, for the workspace and for its views. It deletes a fork.
func (w *Workspace) Close() error { return w.space().Host().Close() }

// Location is [Workspace.Dir] for a folder on this machine. For one on another it is remote://MACHINE/PATH.
// Sessions know their workspace by it.
func (w *Workspace) Location() string { return w.space().Location() }

// Dir returns the folder's absolute path on its machine, with links resolved.
func (w *Workspace) Dir() string { return w.space().Dir() }

// ID returns the workspace's identity, which is not its path. A renamed folder keeps its identity. A fresh clone at
// the same path has another, and so has the folder of the same name on another machine.
func (w *Workspace) ID() string { return w.space().Info().ID }

// Prefix returns the path from the top of the git repository down to the workspace, or "" unless it is a subfolder of one.
func (w *Workspace) Prefix() string { return w.space().Info().Prefix }

// DryRun returns a view that writes nothing. Changes go to an overlay in the session, which reads and searches see,
// and [Workspace.Diff] gives them as a patch.
func (w *Workspace) DryRun() *Workspace { return (*Workspace)(w.space().DryRun()) }

// IsDryRun reports whether w came from [Workspace.DryRun]. A nil workspace did not.
func (w *Workspace) IsDryRun() bool { return w.space().IsDryRun() }

// With binds w to the context, for the runs and calls that are given it.
func With(ctx context.Context, w *Workspace) context.Context { return work.With(ctx, w.space()) }

// From returns the workspace bound to ctx, or nil.
func From(ctx context.Context) *Workspace { return (*Workspace)(work.From(ctx)) }

var (
	// ErrJournal means that the journal could not be written, as on a full disk. A run stops on it.
	ErrJournal = host.ErrStorage
	// ErrTooLarge means that the workspace has too many files to observe. A run stops on it, before any command.
	ErrTooLarge = host.ErrTooLarge
)

type (
	// Access lists the paths that a command must not read or change. A shell.Runner gets one with each command.
	// Hidden holds what it must not read, ReadOnly what it must not change, and Absent what it must not create.
	// Readable and Writable are the paths outside the workspace that git needs. All are absolute.
	Access = host.Access
	// A HiddenPath is a secret, private or sensitive file or folder in an [Access]. Real is its absolute path with
	// links resolved, Path its path in the workspace, and Dir says that it is a folder.
	HiddenPath = host.HiddenPath
)
