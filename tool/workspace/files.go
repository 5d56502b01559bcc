package workspace

import (
	"context"
	"io/fs"
	"path/filepath"

	"github.com/architect-sdk/architect/internal/host"
	"github.com/architect-sdk/architect/internal/secretfile"
	"github.com/architect-sdk/architect/tool"
)

// MaxFileSize is the size in bytes of the largest file that can be changed, deleted or read whole.
const MaxFileSize = host.MaxLoaded

// Resolve returns the path that name leads to: relative to the workspace, cleaned, with forward slashes and with links
// followed. It need not exist. A path that is outside, secret or private gives an error that is [fs.ErrPermission].
func (w *Workspace) Resolve(ctx context.Context, name string) (string, error) {
	return w.space().Resolve(ctx, name)
}

// Hidden reports whether listings and searches leave out a resolved path: it is secret or private, or a guardrail hides it.
func (w *Workspace) Hidden(ctx context.Context, path string) bool { return w.space().Hidden(ctx, path) }

// IsSecret reports whether a path names, or lies below, something that no tool may read or change: .git, .env and
// its kin (but for templates such as .env.example), a private key, or a file of logins such as .netrc, in any letter case.
func IsSecret(path string) bool { return secretfile.InPath(filepath.ToSlash(path)) }

// FS returns the workspace as the session in ctx sees it, a dry run's changes included. It opens what
// [Workspace.Resolve] allows, never waits on a pipe, and lists nothing that is [Workspace.Hidden].
func (w *Workspace) FS(ctx context.Context) fs.FS { return w.space().FS(ctx) }

// ReadFile returns the content of a file of at most [MaxFileSize] bytes, as the session in ctx sees it.
func (w *Workspace) ReadFile(ctx context.Context, name string) ([]byte, error) {
	return w.space().ReadFile(ctx, name)
}

// Prepare starts a change to the named file: a [tool.Modify] that holds its present content, or a [tool.Create] if
// there is none. Set After, leave Before as it is, and return the change from a preview or [Workspace.Apply] it.
func (w *Workspace) Prepare(ctx context.Context, name string) (tool.Change, error) {
	return w.space().Prepare(ctx, name, tool.Modify)
}

// PrepareDelete returns the change that deletes a file, an empty folder, or a link and not what it leads to.
func (w *Workspace) PrepareDelete(ctx context.Context, name string) (tool.Change, error) {
	return w.space().Prepare(ctx, name, tool.Delete)
}

// Apply makes all of the changes or none. Each file is replaced atomically, keeps its mode and extended attributes,
// and must still hold the change's Before. In a dry run only the session's overlay changes.
func (w *Workspace) Apply(ctx context.Context, changes []tool.Change) error {
	return w.space().Apply(ctx, changes)
}

// MarkRead records that the model in this session has seen content as that of the file at a resolved path.
func (w *Workspace) MarkRead(ctx context.Context, path string, content []byte) {
	w.space().MarkShown(ctx, path, content)
}

// WasRead reports whether content is what the model in this session last read or wrote at a resolved path.
// A tool that replaces a whole file asks first, so that it erases nothing unseen.
func (w *Workspace) WasRead(ctx context.Context, path string, content []byte) bool {
	return w.space().WasRead(ctx, path, content)
}
