package journal

import (
	"path"
	"slices"
	"strings"

	"github.com/architect-sdk/architect/internal/gitignore"
)

// compare appends the paths below dir that differ between two scans, parents first.
func compare(files []File, dir string, before, after *folder) []File {
	if before == after {
		return files
	}
	var old, now []node
	if before != nil {
		old = before.entries
	}
	if after != nil {
		now = after.entries
	}
	for len(old) > 0 || len(now) > 0 {
		var a, b node
		switch {
		case len(now) == 0 || len(old) > 0 && old[0].name < now[0].name:
			a, old = old[0], old[1:]
		case len(old) == 0 || now[0].name < old[0].name:
			b, now = now[0], now[1:]
		default:
			a, b, old, now = old[0], now[0], old[1:], now[1:]
		}
		if a.skipped != notSkipped && b.folder != nil || b.skipped != notSkipped && a.folder != nil {
			continue // only one of the scans looked inside
		}
		from, to := a.visible(), b.visible()
		if from == to && a.folder == b.folder || from.ID == ownID || to.ID == ownID {
			continue
		}
		name := join(dir, max(a.name, b.name))
		if from != to {
			files = append(files, File{Path: Path(name), Before: from, After: to, InPlace: from.IsFile() && a.stamp.inode == b.stamp.inode})
		}
		files = compare(files, name, a.folder, b.folder)
	}
	return files
}

func (n node) visible() Version {
	if n.skipped != notSkipped {
		return Version{}
	}
	return n.version
}

// classify gives each file its class. One that git showed before the call stays listed, whatever the call ignored since.
func (j *Journal) classify(files []File, before, after *classifier, rules Rules) {
	if before != after {
		present, changed := before.ignoreFile, map[string]Version{}
		for _, file := range files {
			if path.Base(string(file.Path)) == gitignore.FileName {
				changed[path.Dir(string(file.Path))] = file.Before
			}
		}
		before.ignoreFile = func(dir string) []byte {
			old, ok := changed[dir]
			if !ok {
				return present(dir)
			}
			data, _ := j.content(old, "", rules) // a file that was not there ignored nothing
			return data
		}
	}
	for i, file := range files {
		name := string(file.Path)
		if file.After.Exists() {
			files[i].Class = after.class(name, file.After.Mode.IsDir())
		}
		if file.Before.Exists() && (!file.After.Exists() || files[i].Class == Ignored) {
			files[i].Class = before.class(name, file.Before.Mode.IsDir())
		}
		if files[i].Class == Ignored && rules.Guarded != nil && rules.Guarded(name) {
			files[i].Class = Listed
		}
	}
}

// withoutGitsOwnWork leaves out what changed in a repository, as commits and branches are git's to take back.
// It keeps the changes of one that was made or destroyed.
func withoutGitsOwnWork(files []File) []File {
	type fate struct{ madeOrGone, lostObjects, packed bool }
	fates := map[string]fate{}
	for _, file := range files {
		name := string(file.Path)
		repository := repositoryOf(name)
		if repository == "" {
			continue
		}
		f, gone := fates[repository], !file.After.Exists()
		switch rest := name[len(repository):]; {
		case rest == "":
			f.madeOrGone = f.madeOrGone || !file.Before.Same(file.After)
		case rest == "/HEAD", rest == "/refs", rest == "/objects", rest == "/config":
			f.madeOrGone = f.madeOrGone || gone
		case objectOf(name) != "":
			f.lostObjects = f.lostObjects || gone
			f.packed = f.packed || !gone && strings.HasSuffix(name, ".pack")
		}
		fates[repository] = f
	}
	return slices.DeleteFunc(files, func(file File) bool {
		f, inRepository := fates[repositoryOf(string(file.Path))]
		return inRepository && !f.madeOrGone && (!f.lostObjects || f.packed)
	})
}

// overlay changes what files are compared with. Known holds versions that some paths had later than the first scan,
// and now gives the present version of a path that did not change between the scans.
func overlay(files []File, known map[Path]Version, now func(Path) Version) []File {
	if len(known) == 0 {
		return files
	}
	changed := map[Path]bool{}
	for i, file := range files {
		if version, ok := known[file.Path]; ok {
			files[i].Before, changed[file.Path] = version, true
		}
	}
	for name, version := range known {
		if !changed[name] {
			files = append(files, File{Path: name, Before: version, After: now(name)})
		}
	}
	slices.SortFunc(files, func(a, b File) int { return strings.Compare(string(a.Path), string(b.Path)) })
	return slices.DeleteFunc(files, func(file File) bool { return file.Before.Same(file.After) && file.Before.Mode == file.After.Mode })
}

// at returns the node of a path, or nil.
func (f *folder) at(name Path) (n *node) {
	for element := range strings.SplitSeq(string(name), "/") {
		if n = f.find(element); n == nil {
			return nil
		}
		f = n.folder
	}
	return n
}
