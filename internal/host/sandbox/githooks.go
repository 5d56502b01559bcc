package sandbox

import (
	"errors"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"strings"

	"github.com/architect-sdk/architect/internal/host"
)

// privateHooks is a session's copy of a folder of git's hooks. Husky and pre-commit write there when they are
// installed, and would fail if it were read-only.
type privateHooks struct {
	original, copy string
	// base is the real folder, and seen the copy, when they were last looked at.
	base, seen map[string]hookFile
}

type hookFile struct {
	mode    fs.FileMode
	content string // a link's is its target
}

var errTooManyHooks = errors.New("the folder is too large to copy")

func (g *privateGit) hooksOf(original string) *privateHooks {
	if g.hooks[original] == nil {
		g.hooks[original] = &privateHooks{original: original, copy: filepath.Join(g.dir, nameFor(original))}
	}
	return g.hooks[original]
}

// readHooks returns what a folder holds, without git's samples.
func readHooks(dir string) (map[string]hookFile, error) {
	const most, largest = 500, 8 << 20
	all, size := map[string]hookFile{}, int64(0)
	err := filepath.WalkDir(dir, func(name string, entry fs.DirEntry, err error) error {
		if err != nil || name == dir || strings.HasSuffix(name, ".sample") {
			return err
		}
		info, err := entry.Info()
		if err != nil {
			return err
		}
		size += info.Size()
		if len(all) == most || size > largest {
			return errTooManyHooks
		}
		all[name[len(dir)+1:]] = hookFile{info.Mode(), string(readContent(name, info))}
		return nil
	})
	return all, err
}

// update copies the real folder if it has changed. A missing one is made, empty, as only what exists can be covered.
func (h *privateHooks) update(p *policy) error {
	if !exists(h.original) {
		root, inside, err := p.rootOf(h.original)
		if err != nil {
			return err
		}
		defer root.Close()
		if err := root.MkdirAll(inside, 0o755); err != nil {
			return err
		}
	}
	now, err := readHooks(h.original)
	if err != nil || h.base != nil && maps.Equal(now, h.base) {
		return err
	}
	if err := h.write(now); err != nil {
		return err
	}
	h.base = now
	h.seen, _ = readHooks(h.copy) // it is no larger than the real one
	return nil
}

func (h *privateHooks) write(hooks map[string]hookFile) error {
	if err := os.MkdirAll(h.copy, 0o755); err != nil {
		return err
	}
	root, err := os.OpenRoot(h.copy)
	if err != nil {
		return err
	}
	defer root.Close()
	old, err := fs.ReadDir(root.FS(), ".")
	faults := []error{err}
	for _, entry := range old {
		faults = append(faults, root.RemoveAll(entry.Name()))
	}
	for name, file := range hooks {
		faults = append(faults, root.MkdirAll(filepath.Dir(name), 0o755))
		switch {
		case file.mode.IsRegular():
			faults = append(faults, root.WriteFile(name, []byte(file.content), file.mode.Perm()))
		case file.mode&fs.ModeSymlink != 0:
			faults = append(faults, root.Symlink(file.content, name))
		}
	}
	return errors.Join(faults...)
}

// collect names the hooks that commands have changed since the last call.
func (h *privateHooks) collect() (changed []string) {
	now, _ := readHooks(h.copy) // of a folder that has grown too large, the first are enough
	for _, side := range []map[string]hookFile{now, h.seen} {
		for name, file := range side {
			_, isNow := now[name]
			_, was := h.seen[name]
			if !file.mode.IsDir() && (isNow != was || now[name].content != h.seen[name].content) {
				changed = append(changed, "the hook "+name)
			}
		}
	}
	h.seen = now
	if len(changed) > 3 {
		return []string{"the hooks in " + host.Join(filepath.Base(filepath.Dir(h.original)), filepath.Base(h.original))}
	}
	return changed
}
