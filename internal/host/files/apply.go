package files

import (
	"crypto/rand"
	"errors"
	"io"
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"

	"github.com/architect-sdk/architect/internal/host"
)

// A Source gives what a change needs in order to be made.
type Source struct {
	// Open returns the content of a change's After.
	Open func(host.Change) (io.ReadCloser, error)
	// Moves says, for a path whose content was never read, where that file is now.
	Moves map[host.Path]string
	// UsualMode lists the new files whose permissions the umask decides.
	UsualMode []host.Path
	// Durable waits until the disk has each file.
	Durable bool
}

// Apply takes each path from its Before, which must be what is there now, to its After. Parents come before children.
//
// All that needs space is first written under temporary names, so a full disk fails before anything has changed.
// Each file is then replaced whole. Begun says whether that second part had begun when the error came.
func (r Root) Apply(changes []host.Change, source Source) (begun bool, err error) {
	w := &writer{Root: r, Source: source, changes: changes, staged: map[host.Path]string{}}
	defer w.cleanUp()
	for _, change := range changes {
		if change.Before.Kind == host.Dir {
			w.relock = append(w.relock, r.Unlock(string(change.Path), change.Before.Mode))
		}
	}
	if err := w.stageAll(); err != nil {
		return false, err
	}
	w.relock = nil // from here on, each folder gets the mode of its After
	for _, step := range []func(host.Change) error{w.moveAside, w.remove} {
		if err := w.each(slices.Backward(changes), step); err != nil {
			return true, err
		}
	}
	if err := w.each(slices.All(changes), w.put); err != nil {
		return true, err
	}
	return true, w.each(slices.Backward(changes), w.setMode)
}

type writer struct {
	Root
	Source
	changes []host.Change
	staged  map[host.Path]string // the temporary name of each path's new content
	relock  []func()
}

func (w *writer) each(changes func(func(int, host.Change) bool), step func(host.Change) error) error {
	for _, change := range changes {
		if err := step(change); err != nil {
			return host.Explain(string(change.Path), err)
		}
	}
	return nil
}

func (w *writer) cleanUp() {
	for name, temp := range w.staged {
		if source := w.Moves[name]; source != "" {
			_ = w.Rename(temp, source)
		} else {
			_ = w.Remove(temp)
		}
	}
	for _, relock := range slices.Backward(w.relock) {
		relock()
	}
}

func (w *writer) stageAll() error {
	// A file waits in the nearest folder that is there both before and after.
	passing := map[string]bool{}
	for _, change := range w.changes {
		passing[string(change.Path)] = change.Before.Kind != host.Dir || change.After.Kind != host.Dir
	}
	return w.each(slices.All(w.changes), func(change host.Change) error {
		if !change.After.IsFile() || change.Before.Same(change.After) || w.overwrites(change) {
			return nil
		}
		dir := path.Dir(string(change.Path))
		for passing[dir] {
			dir = path.Dir(dir)
		}
		temp := host.Join(dir, tempPrefix+rand.Text()[:12])
		if w.Moves[change.Path] != "" {
			w.staged[change.Path] = temp + ".moving" // it is the only copy, so no clean-up may take it for litter
			return nil
		}
		w.staged[change.Path] = temp + tempSuffix
		return w.stage(temp+tempSuffix, change)
	})
}

// overwrites reports a file to write in place, so that its other hard links change back with it.
func (w *writer) overwrites(change host.Change) bool {
	return change.InPlace && change.Before.Kind == host.Blob && change.After.Mode.IsRegular() && w.OtherLinks(string(change.Path))
}

func (w *writer) stage(temp string, change host.Change) error {
	content, err := w.Open(change)
	if err != nil {
		return err
	}
	defer content.Close()
	if change.After.IsLink() {
		target, err := io.ReadAll(content)
		if err != nil {
			return err
		}
		return w.Symlink(string(target), temp)
	}
	usual := slices.Contains(w.UsualMode, change.Path)
	perm := change.After.Mode.Perm() | 0o200 // attributes can be set only on a file that may be written
	if usual {
		perm = 0o666
	}
	file, err := w.OpenFile(temp, os.O_WRONLY|os.O_CREATE|os.O_EXCL, perm)
	if err != nil {
		return err
	}
	return errors.Join(w.fill(file, content, change, usual), file.Close())
}

func (w *writer) fill(file *os.File, content io.Reader, change host.Change, usualMode bool) error {
	if _, err := io.Copy(file, content); err != nil {
		return err
	}
	if change.Before.IsFile() && !change.Before.IsLink() {
		if err := w.inherit(file, string(change.Path)); err != nil {
			return err
		}
	}
	// The umask, a write and a change of owner can each take bits away.
	if info, err := file.Stat(); !usualMode && (err != nil || info.Mode() != change.After.Mode) {
		if err := file.Chmod(change.After.Mode); err != nil {
			return err
		}
	}
	if w.Durable {
		return file.Sync()
	}
	return nil
}

// inherit gives a new file the owner and extended attributes of the one that it replaces.
func (w *writer) inherit(file *os.File, name string) error {
	if info, err := w.Lstat(name); err == nil {
		copyOwner(file, info)
	}
	old, _, err := OpenRegular(w.Root.Root, name)
	if err != nil {
		return nil // then its attributes cannot be read either
	}
	defer old.Close()
	return copyAttributes(file, old)
}

// moveAside takes a file that only moves out of the way of the removals.
func (w *writer) moveAside(change host.Change) error {
	source := w.Moves[change.Path]
	if source == "" {
		return nil
	}
	return w.Rename(source, w.staged[change.Path])
}

// remove takes away what no new file replaces. It runs before anything is put, because on a disk that ignores letter
// case the old name and the new may be one.
func (w *writer) remove(change host.Change) error {
	name := string(change.Path)
	switch {
	case change.Before.Kind == host.Dir && !change.After.Exists():
		if w.Remove(name) != nil { // it holds other files by now, so it stays
			_ = w.Chmod(name, change.Before.Mode)
		}
	case change.Before.Kind == host.Dir && change.After.IsFile():
		return w.Remove(name)
	case change.Before.IsFile() && !change.After.IsFile():
		if err := w.Remove(name); !errors.Is(err, fs.ErrNotExist) { // it may have been moved aside
			return err
		}
	}
	return nil
}

func (w *writer) put(change host.Change) error {
	name := string(change.Path)
	temp, staged := w.staged[change.Path]
	switch {
	case staged:
		if err := w.Rename(temp, name); err != nil {
			return err
		}
		delete(w.staged, change.Path)
	case change.After.Kind == host.Dir && change.Before.Kind != host.Dir:
		if slices.Contains(w.UsualMode, change.Path) {
			return w.Mkdir(name, 0o777)
		}
		return w.MkdirAll(name, 0o700)
	case change.After.IsFile() && !change.Before.Same(change.After):
		return w.overwrite(change)
	}
	return nil
}

func (w *writer) overwrite(change host.Change) error {
	name := string(change.Path)
	content, err := w.Open(change)
	if err != nil {
		return err
	}
	defer content.Close()
	if err := w.Chmod(name, change.After.Mode|0o200); err != nil {
		return err
	}
	file, err := w.OpenFile(name, os.O_WRONLY|os.O_TRUNC, 0)
	if err != nil {
		return err
	}
	_, err = io.Copy(file, content)
	return errors.Join(err, file.Chmod(change.After.Mode), file.Close())
}

// setMode comes last and deepest first, as a folder's new mode may forbid all the rest.
func (w *writer) setMode(change host.Change) error {
	onlyMode := change.After.IsFile() && !change.After.IsLink() && change.Before.Same(change.After)
	if !onlyMode && (change.After.Kind != host.Dir || slices.Contains(w.UsualMode, change.Path)) {
		return nil
	}
	return w.Chmod(string(change.Path), change.After.Mode)
}

const tempPrefix, tempSuffix = ".architect-", ".tmp"

// IsTemp reports the name of a file that [Root.Apply] has not put in its place yet.
func IsTemp(name string) bool {
	return strings.HasPrefix(name, tempPrefix) && strings.HasSuffix(name, tempSuffix)
}

// RemoveTemps clears away what a process that was killed in [Root.Apply] left in the folders of the changes.
func (r Root) RemoveTemps(changes []host.Change) {
	done := map[string]bool{}
	for _, change := range changes {
		dir := path.Dir(string(change.Path))
		if done[dir] {
			continue
		}
		done[dir] = true
		entries, _ := os.ReadDir(r.Abs(dir)) // it may be gone
		for _, entry := range entries {
			if IsTemp(entry.Name()) {
				_ = r.Remove(host.Join(dir, entry.Name()))
			}
		}
	}
}
