package journal

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"slices"
)

// restore carries out a plan. Each file is replaced whole, so after a fault or a kill the same revert can be made again.
func (j *Journal) restore(p *plan, rules Rules) (err error) {
	j.removeTemps(p.files)
	fail := func(file File, fault error) {
		if pathError, ok := errors.AsType[*fs.PathError](fault); ok {
			fault = pathError.Err
		}
		if fault != nil && err == nil {
			err = fmt.Errorf("%s: %w", file.Path, fault)
		}
	}
	sources := map[string]bool{}
	for _, source := range p.moves {
		sources[source] = true
	}
	for _, file := range p.files {
		if file.Before.Mode.IsDir() && file.Before.Mode&0o700 != 0o700 { // or nothing in it could change
			fail(file, j.root.Chmod(string(file.Path), file.Before.Mode|0o700))
		}
	}
	for _, file := range slices.Backward(p.files) { // what is in the way goes first, deepest first
		name := string(file.Path)
		if file.Before.Exists() && !sources[name] && (!file.After.Exists() && file.Before.IsFile() || file.After.Exists() && file.Before.IsFile() != file.After.IsFile()) {
			fail(file, j.root.Remove(name))
		} else if file.Before.Mode.IsDir() && !file.After.Exists() {
			_ = j.root.Remove(name) // one that holds other files by now stays
		}
	}
	for _, file := range p.files {
		if err == nil && file.After.Mode.IsDir() && !file.Before.Mode.IsDir() {
			fail(file, j.root.Mkdir(string(file.Path), 0o700))
		}
	}
	for _, file := range p.files {
		if source := p.moves[file.Path]; err == nil && source != "" {
			fail(file, j.root.Rename(source, string(file.Path)))
		}
	}
	for _, file := range p.files {
		if err == nil && file.After.IsFile() && p.moves[file.Path] == "" && !file.Before.Same(file.After) {
			fail(file, j.write(file, rules))
		}
	}
	for _, file := range slices.Backward(p.files) {
		switch name := string(file.Path); {
		case err != nil || isLink(file.After.Mode):
		case file.After.Mode.IsDir(), file.After.Exists() && file.Before.Same(file.After):
			fail(file, j.root.Chmod(name, file.After.Mode))
		case file.Before.Mode.IsDir() && !file.After.Exists():
			_ = j.root.Remove(name) // again, now that the moved files are out of it
		}
	}
	return err
}

func (j *Journal) write(file File, rules Rules) error {
	name := string(file.Path)
	var content io.Reader
	if whole := wholeItem(file.After); whole != "" {
		stored, err := j.store.open(whole)
		if err != nil {
			return err
		}
		defer stored.Close()
		content = stored
	} else {
		data, err := j.content(file.After, file.Path, rules)
		if err != nil {
			return err
		}
		content = bytes.NewReader(data)
	}
	if file.InPlace && file.After.Mode.IsRegular() && !file.Before.Unstored() && OtherLinks(j.root, name) {
		return j.overwrite(name, content, file.After.Mode)
	}
	temp, err := Stage(j.root, name, Draft{Mode: file.After.Mode, Content: content})
	if err == nil {
		err = j.root.Rename(temp, name)
	}
	if err != nil {
		_ = j.root.Remove(temp)
	}
	return err
}

// overwrite writes in place, which keeps a file's other names.
func (j *Journal) overwrite(name string, content io.Reader, mode fs.FileMode) error {
	if err := j.root.Chmod(name, mode|0o200); err != nil {
		return err
	}
	file, err := j.root.OpenFile(name, os.O_WRONLY|os.O_TRUNC, 0)
	if err != nil {
		return err
	}
	_, err = io.Copy(file, content)
	return errors.Join(err, file.Chmod(mode), file.Close())
}
