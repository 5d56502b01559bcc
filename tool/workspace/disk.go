package workspace

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/architect-sdk/architect/internal/journal"
)

var errPartlyWritten = errors.New("the files that had already been changed could not be restored")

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
		temp, err := journal.Stage(w.root, name, journal.Draft{Mode: n.Mode, UsualMode: n.usualMode, Content: bytes.NewReader(n.Data), Durable: true})
		litter = append(litter, temp)
		return temp, err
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
				return fmt.Errorf("%w; %w: %w", explain(s.path, err), errPartlyWritten, stuck)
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
