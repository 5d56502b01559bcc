package skill

import (
	"cmp"
	"context"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"

	"github.com/architect-sdk/architect/internal/work"
	"github.com/architect-sdk/architect/tool/workspace"
)

// A project is the repository that holds the workspace, or the workspace alone if there is none.
// As a file system it starts at the repository's top. It opens nothing outside that, and no secret or hidden file.
type project struct {
	visible
	top    string // on its disk
	prefix string // the workspace's path from the top, or "."
	// personal says that top is the user's own folder and no repository. Its links may lead anywhere.
	personal bool
}

func projectOf(ctx context.Context, ws *workspace.Workspace) project {
	prefix := (*work.Space)(ws).Info().Prefix
	top := strings.TrimSuffix(filepath.ToSlash(ws.Dir()), "/"+prefix)
	return project{visible: visible{ctx, ws}, top: filepath.FromSlash(top), prefix: cmp.Or(prefix, ".")}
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
	return (*work.Space)(p.ws).ProjectFS(p.ctx).Open(name)
}
