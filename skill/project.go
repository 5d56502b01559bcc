package skill

import (
	"context"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"

	"github.com/architect-sdk/architect/internal/gitdb"
	"github.com/architect-sdk/architect/tool/workspace"
)

// A project is the repository that holds the workspace, or the workspace alone if there is none.
// As a file system it starts at the repository's top. It opens nothing outside that, and no secret or hidden file.
type project struct {
	visible
	top    string // on the disk
	prefix string // the workspace's path from the top, or "."
	// personal says that top is the user's own folder and no repository. Its links may lead anywhere.
	personal bool
}

func projectOf(ctx context.Context, ws *workspace.Workspace) project {
	p := project{visible: visible{ctx, ws}, top: ws.Dir(), prefix: "."}
	repository, found := gitdb.Find(ws.Dir())
	if !found || repository.Top == ws.Dir() || isOpenToAll(repository.Top) {
		return p
	}
	// A repository of dotfiles does not make all of a user's files part of each project.
	home, _ := os.UserHomeDir()
	if home, _ = filepath.EvalSymlinks(home); repository.Top != home {
		p.top, p.prefix = repository.Top, path.Clean(repository.Prefix(ws.Dir()))
	}
	return p
}

// isOpenToAll reports a folder such as /tmp, where another user could leave a repository with instructions in it.
func isOpenToAll(dir string) bool {
	info, err := os.Stat(dir)
	return err != nil || info.Mode()&fs.ModeSticky != 0
}

// above lists the folders above the workspace, from the top down.
func (p project) above() (dirs []string) {
	for dir := p.prefix; dir != "."; {
		dir = path.Dir(dir)
		dirs = append([]string{dir}, dirs...)
	}
	return dirs
}

// shown returns a path from the top as one from the workspace.
func (p project) shown(name string) string {
	if p.personal {
		return path.Join(filepath.ToSlash(p.top), name)
	}
	relative, _ := filepath.Rel(p.prefix, name) // both are relative to the top
	return filepath.ToSlash(relative)
}

func (p project) Open(name string) (fs.File, error) {
	refused := &fs.PathError{Op: "open", Path: name, Err: fs.ErrPermission}
	if p.personal {
		// The folder holds keys and sessions too, so only Markdown is read from it.
		if info, err := fs.Stat(os.DirFS(p.top), name); err == nil && !info.IsDir() && (!info.Mode().IsRegular() || !isMarkdown(name)) {
			return nil, refused
		}
		return os.DirFS(p.top).Open(name)
	}
	if !fs.ValidPath(name) || workspace.IsSecret(p.shown(name)) {
		return nil, refused
	}
	if p.prefix == "." {
		return p.visible.Open(name)
	}
	if target, err := filepath.EvalSymlinks(filepath.Join(p.top, name)); err == nil {
		if target, err = filepath.Rel(p.top, target); err != nil || !filepath.IsLocal(target) {
			return nil, refused
		}
		name = filepath.ToSlash(target)
	}
	if own := p.shown(name); own != ".." && !strings.HasPrefix(own, "../") {
		return p.visible.Open(own)
	}
	if name != "." && p.ws.Hidden(p.ctx, name) {
		return nil, refused
	}
	if info, err := os.Lstat(filepath.Join(p.top, name)); err == nil && !info.IsDir() && !info.Mode().IsRegular() {
		return nil, refused // opening a pipe would wait for ever
	}
	return os.OpenInRoot(p.top, filepath.FromSlash(name))
}
