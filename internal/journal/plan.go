package journal

import (
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
)

// A plan is the writes that a revert needs. Making it changes no file.
type plan struct {
	files []File          // from what is there now to what should be, parents first
	moves map[Path]string // files whose content was never stored, and where it is now
	left  []string
}

// A planner rehearses records in memory, so that a conflict in any of them is found before the first write.
type planner struct {
	keeper
	paths     map[Path]*File
	conflicts map[Path]bool
}

func (j *Journal) plan(records []*Record, force bool, rules Rules) (*plan, error) {
	p := &planner{keeper: keeper{journal: j, rules: rules, durable: len(records[0].Files) < manyFiles}, paths: map[Path]*File{}, conflicts: map[Path]bool{}}
	for _, r := range records {
		files, err := p.withoutUsedRepositories(r.Files)
		if err != nil {
			return nil, err
		}
		for _, file := range files {
			if err := p.rehearse(file); err != nil {
				return nil, err
			}
		}
	}
	// A path that is already as it should be needs nothing, however it got there. So a revert that was killed can be repeated.
	maps.DeleteFunc(p.conflicts, func(name Path, _ bool) bool { return p.paths[name].Before.Same(p.paths[name].After) })
	if err := p.makeRoom(); err != nil {
		return nil, err
	}
	if len(p.conflicts) > 0 && !force {
		conflict := &ConflictError{}
		for name := range p.conflicts {
			conflict.Paths = append(conflict.Paths, Shown(name))
		}
		slices.Sort(conflict.Paths)
		conflict.Paths = slices.Compact(conflict.Paths)
		return nil, conflict
	}
	return p.finish(force)
}

// Shown returns the name under which to report a path. All of a repository's files go by the name of its folder.
func Shown(name Path) string {
	if repository := repositoryOf(string(name)); repository != "" {
		return repository
	}
	return string(name)
}

// state returns a path's entry: what is on disk as Before, and the rehearsal's result so far as After.
func (p *planner) state(name Path, class Class) (*File, error) {
	if p.paths[name] == nil {
		now, err := p.look(string(name))
		if err != nil {
			return nil, err
		}
		p.paths[name] = &File{Path: name, Before: now, After: now, Class: class, InPlace: true}
	}
	return p.paths[name], nil
}

func (p *planner) rehearse(file File) error {
	state, err := p.state(file.Path, file.Class)
	if err != nil {
		return err
	}
	now, want := state.After, file.Before
	if !p.journal.isResult(file, now, p.rules) && !now.Same(want) {
		p.conflicts[file.Path] = true
	}
	if want.Exists() && now.Exists() && file.After.Exists() && now.Mode.Type() == want.Mode.Type() && now.Mode != file.After.Mode {
		want.Mode = now.Mode // the user's own chmod stays
	}
	state.After, state.InPlace = want, state.InPlace && file.InPlace
	return nil
}

// withoutUsedRepositories leaves alone a repository that the record made, if anything has happened in it since.
func (p *planner) withoutUsedRepositories(files []File) ([]File, error) {
	made := map[string]map[Path]Version{}
	for _, file := range files {
		repository := repositoryOf(string(file.Path))
		if string(file.Path) == repository && !file.Before.Exists() {
			made[repository] = map[Path]Version{}
		}
		if made[repository] != nil {
			made[repository][file.Path] = file.After
		}
	}
	for repository, expected := range made {
		for _, name := range p.below(repository) {
			now, err := p.look(string(name))
			if err != nil {
				return nil, err
			}
			if rest := string(name[len(repository):]); !now.Same(expected[name]) && rest != "/index" { // git status rewrites the index
				files = slices.DeleteFunc(slices.Clone(files), func(f File) bool { return repositoryOf(string(f.Path)) == repository })
				break
			} else if rest == "/index" {
				files = append(slices.DeleteFunc(slices.Clone(files), func(f File) bool { return f.Path == name }), File{Path: name, After: now, Class: Repository})
			}
		}
	}
	return files, nil
}

// below lists all that is on disk below a folder.
func (p *planner) below(dir string) (names []Path) {
	top := p.journal.abs(dir)
	_ = filepath.WalkDir(top, func(name string, entry fs.DirEntry, err error) error { // what cannot be listed fails the write
		if err == nil && name != top && !isTemp(entry.Name()) {
			names = append(names, Path(dir+filepath.ToSlash(name[len(top):])))
		}
		return nil
	})
	return names
}

// makeRoom adds what stands in the way: a parent that is no folder, and the content of a folder that must become a file.
func (p *planner) makeRoom() error {
	for _, file := range slices.Collect(maps.Values(p.paths)) {
		if !file.After.Exists() || file.Before == file.After {
			continue
		}
		for dir := path.Dir(string(file.Path)); dir != "."; dir = path.Dir(dir) {
			parent, err := p.state(Path(dir), file.Class)
			if err != nil {
				return err
			}
			if !parent.After.Mode.IsDir() {
				p.conflicts[parent.Path] = p.conflicts[parent.Path] || parent.After.Exists()
				parent.InPlace, parent.After = false, VersionOf(fs.ModeDir|0o755, nil)
			}
		}
		if !file.Before.Mode.IsDir() || file.After.Mode.IsDir() {
			continue
		}
		for _, name := range p.below(string(file.Path)) {
			child, err := p.state(name, file.Class)
			if err != nil {
				return err
			}
			p.conflicts[name] = p.conflicts[name] || child.After.Exists()
			child.After = Version{}
		}
	}
	maps.DeleteFunc(p.conflicts, func(_ Path, conflict bool) bool { return !conflict })
	return nil
}

// finish checks that both sides of each write are stored. A damaged copy stops the revert, unless it is forced.
func (p *planner) finish(force bool) (*plan, error) {
	result, unstored := &plan{moves: map[Path]string{}}, map[string]string{}
	var files []File
	for _, name := range slices.Sorted(maps.Keys(p.paths)) {
		if file := *p.paths[name]; !file.Before.Same(file.After) || file.Before.Mode != file.After.Mode {
			if files = append(files, file); file.Before.Unstored() && !file.Before.Same(file.After) {
				unstored[file.Before.identity()] = string(name)
			}
		}
	}
	moved := map[string]bool{}
	for _, file := range files {
		if source := unstored[file.After.identity()]; source != "" && !moved[source] {
			result.moves[file.Path], moved[source] = source, true
		}
	}
	for _, file := range files {
		name, sameContent := string(file.Path), file.Before.Same(file.After)
		if !sameContent && file.After.IsFile() && result.moves[file.Path] == "" {
			if err := p.available(file); err != nil && !file.After.Unstored() && !force {
				return nil, fmt.Errorf("%s cannot be brought back, so nothing was changed: %w", name, err)
			} else if err != nil {
				result.left = append(result.left, Shown(file.Path))
				continue
			}
		}
		if !sameContent && file.Before.Unstored() && !moved[name] && !p.park(file) {
			result.left = append(result.left, Shown(file.Path))
			continue
		}
		result.files = append(result.files, file)
	}
	result.left = slices.Compact(result.left)
	return result, nil
}

func (p *planner) available(file File) error {
	if name := wholeItem(file.After); name != "" {
		if !p.journal.store.has(name) {
			return errMissing
		}
		return nil
	}
	_, err := p.journal.content(file.After, file.Path, p.rules)
	return err
}

// wholeItem returns the name on the shelf of a version that is kept as the file itself, or "".
func wholeItem(v Version) string {
	switch {
	case v.Unstored():
		return blobName(v.identity())
	case strings.HasPrefix(v.ID, objectPrefix):
		return v.ID
	}
	return ""
}

// park keeps a large file that is about to be replaced. That costs nothing on the same disk, as it is the file itself.
func (p *planner) park(file File) bool {
	name, store := string(file.Path), p.journal.store
	if isSecret(name) || OtherLinks(p.journal.root, name) && !store.has(wholeItem(file.Before)) {
		return false
	}
	if store.link(wholeItem(file.Before), p.journal.abs(name)) == nil {
		return true
	}
	source, err := p.journal.root.OpenFile(name, os.O_RDONLY, 0)
	if err != nil {
		return false
	}
	defer source.Close()
	return file.Before.Size <= maxRecordBytes && store.copy(wholeItem(file.Before), source) == nil
}
