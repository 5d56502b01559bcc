package journal

import (
	"crypto/rand"
	"errors"
	"io"
	"io/fs"
	"os"
	"path"
	"strings"
)

const tempPrefix, tempSuffix = ".architect-", ".tmp"

// A Draft is a file, link or folder that is to take a path's place.
type Draft struct {
	Mode fs.FileMode
	// UsualMode has the umask decide a new file's permissions.
	UsualMode bool
	// Content is a file's content or a link's target.
	Content io.Reader
	// Durable waits until the disk has it.
	Durable bool
}

// Stage makes a draft beside name, with the owner and extended attributes of the file that is there now.
// It returns the temporary name, also with an error, for the caller to rename or remove.
func Stage(root *os.Root, name string, draft Draft) (temp string, err error) {
	temp = path.Join(path.Dir(name), tempPrefix+rand.Text()[:12]+tempSuffix)
	switch {
	case draft.Mode&fs.ModeSymlink != 0:
		target, err := io.ReadAll(draft.Content)
		if err != nil {
			return temp, err
		}
		return temp, root.Symlink(string(target), temp)
	case draft.Mode.IsDir():
		if err := root.Mkdir(temp, 0o700); err != nil {
			return temp, err
		}
		return temp, root.Chmod(temp, draft.Mode)
	}
	perm := draft.Mode.Perm() | 0o200 // attributes can be set only on a file that may be written
	if draft.UsualMode {
		perm = 0o666
	}
	file, err := root.OpenFile(temp, os.O_WRONLY|os.O_CREATE|os.O_EXCL, perm)
	if err != nil {
		return temp, err
	}
	if _, err = io.Copy(file, draft.Content); err == nil {
		err = inherit(root, name, file)
	}
	// The umask, a write and a change of owner can each take bits away.
	if info, statErr := file.Stat(); err == nil && !draft.UsualMode && (statErr != nil || info.Mode() != draft.Mode) {
		err = file.Chmod(draft.Mode)
	}
	if err == nil && draft.Durable {
		err = file.Sync()
	}
	return temp, errors.Join(err, file.Close())
}

func inherit(root *os.Root, name string, file *os.File) error {
	info, err := root.Lstat(name)
	if err != nil || !info.Mode().IsRegular() {
		return nil
	}
	copyOwner(file, info)
	old, err := root.OpenFile(name, readFlags, 0)
	if err != nil {
		return nil // nor can its attributes be read
	}
	defer old.Close()
	return copyAttributes(file, old)
}

func isTemp(name string) bool {
	return strings.HasPrefix(name, tempPrefix) && strings.HasSuffix(name, tempSuffix)
}

// removeTemps clears away the drafts that a killed process left beside the files.
func (j *Journal) removeTemps(files []File) {
	done := map[string]bool{}
	for _, file := range files {
		if dir := path.Dir(string(file.Path)); !done[dir] {
			done[dir] = true
			entries, _ := os.ReadDir(j.abs(dir)) // it may be gone
			for _, entry := range entries {
				if isTemp(entry.Name()) {
					_ = j.root.Remove(join(dir, entry.Name()))
				}
			}
		}
	}
}
