package workspace

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"slices"
)

// writeDisk takes all of the steps or none. Whatever needs space is first written beside its target, the way back
// included, so that a full disk fails before anything has changed and the rest is only renames.
func (w *Workspace) writeDisk(ctx context.Context, steps []step) (err error) {
	var litter, folders []string
	defer func() {
		if err != nil {
			litter = append(folders, litter...)
		}
		for _, name := range slices.Backward(litter) {
			_ = w.root.Remove(name) // most have been renamed away
		}
	}()
	stage := func(name string, n node) (string, error) {
		if !n.Exists {
			return "", nil
		}
		temp := path.Join(path.Dir(name), ".architect-"+rand.Text()[:12]+".tmp")
		litter = append(litter, temp)
		return temp, w.create(temp, name, n)
	}

	next, previous := make([]string, len(steps)), make([]string, len(steps))
	for i, s := range steps {
		needed, err := w.missingFolders(ctx, s.path)
		for _, dir := range needed {
			if err == nil {
				err = w.root.Mkdir(dir, 0o777)
				folders = append(folders, dir)
			}
		}
		if err == nil {
			next[i], err = stage(s.path, s.to)
		}
		if err == nil && i < len(steps)-1 {
			previous[i], err = stage(s.path, s.from)
		}
		if err != nil {
			return fmt.Errorf("nothing was changed: %w", explain(s.path, err))
		}
	}

	for i, s := range steps {
		if err := w.replace(s.path, next[i]); err != nil {
			var stuck error
			for j := i - 1; j >= 0; j-- {
				stuck = errors.Join(stuck, w.replace(steps[j].path, previous[j]))
			}
			if stuck != nil {
				litter = nil // it holds the only copy of what was there
				return fmt.Errorf("%w; files changed before it could not be put back: %w", explain(s.path, err), stuck)
			}
			return fmt.Errorf("nothing was changed: %w", explain(s.path, err))
		}
	}
	return nil
}

// replace moves staged to name, or removes name if nothing was staged.
func (w *Workspace) replace(name, staged string) error {
	if staged == "" {
		return w.root.Remove(name)
	}
	return w.root.Rename(staged, name)
}

// create makes n at temp, with the owner of the file that it will replace.
func (w *Workspace) create(temp, replaces string, n node) error {
	switch {
	case n.Mode&fs.ModeSymlink != 0:
		return w.root.Symlink(string(n.Data), temp)
	case n.Mode.IsDir():
		if err := w.root.Mkdir(temp, 0o700); err != nil {
			return err
		}
		return w.root.Chmod(temp, n.Mode)
	}
	perm := n.Mode.Perm()
	if n.usualMode {
		perm = 0o666
	}
	file, err := w.root.OpenFile(temp, os.O_WRONLY|os.O_CREATE|os.O_EXCL, perm)
	if err != nil {
		return err
	}
	_, err = file.Write(n.Data)
	if old, err := w.root.Lstat(replaces); err == nil {
		copyOwner(file, old)
	}
	// The umask, a write and a change of owner can each take bits away.
	if info, statErr := file.Stat(); err == nil && !n.usualMode && (statErr != nil || info.Mode() != n.Mode) {
		err = file.Chmod(n.Mode)
	}
	if err == nil {
		err = file.Sync()
	}
	return errors.Join(err, file.Close())
}
