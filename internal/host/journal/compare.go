package journal

import (
	"path"
	"slices"
	"strings"

	"github.com/architect-sdk/architect/internal/host"
	"github.com/architect-sdk/architect/internal/host/scan"
)

// compare appends the paths below dir that differ between two scans, parents first.
func compare(changes []host.Change, dir string, before, after *host.Folder) []host.Change {
	pairs(before, after, func(a, b *host.Node) {
		if *a == *b || a.Is(host.Private|host.Own) || b.Is(host.Private|host.Own) {
			return
		}
		name := host.Join(dir, max(a.Name, b.Name))
		if wholeFolder, ok := compareUnrecorded(a, b); ok {
			if wholeFolder != host.Listed {
				changes = append(changes, host.Change{Path: host.Path(name), Before: a.Version, After: b.Version, Class: wholeFolder})
			}
			return
		}
		touched := a.Version.Kind == host.Unread && a.Stamp.Changed != b.Stamp.Changed
		if a.Version != b.Version || touched {
			change := host.Change{Path: host.Path(name), Before: a.Version, After: b.Version, Class: classOf(name, a, b)}
			change.InPlace = a.Version.IsFile() && a.Stamp.Inode == b.Stamp.Inode
			change.Built = change.Class == host.Unlisted && (a.Is(host.Built) || b.Is(host.Built))
			changes = append(changes, change)
		}
		changes = compare(changes, name, recorded(a), recorded(b))
	})
	return changes
}

// pairs visits the entries of two folders by name. An entry that one of them lacks is the zero Node there.
func pairs(before, after *host.Folder, visit func(a, b *host.Node)) {
	if before == after {
		return
	}
	var old, now []host.Node
	if before != nil {
		old = before.Entries
	}
	if after != nil {
		now = after.Entries
	}
	none := &host.Node{}
	for len(old) > 0 || len(now) > 0 {
		switch {
		case len(now) == 0 || len(old) > 0 && old[0].Name < now[0].Name:
			visit(&old[0], none)
			old = old[1:]
		case len(old) == 0 || now[0].Name < old[0].Name:
			visit(none, &now[0])
			now = now[1:]
		default:
			visit(&old[0], &now[0])
			old, now = old[1:], now[1:]
		}
	}
}

// compareUnrecorded handles a folder whose files are not recorded, and which no file has replaced or made way for.
// It returns the class of the folder's change, or Listed if it has none.
func compareUnrecorded(a, b *host.Node) (class host.Class, handled bool) {
	folder := a
	if !a.Version.Exists() {
		folder = b
	}
	if !folder.Is(host.Generated|host.Bulky) || b.Version.IsFile() {
		return "", false
	}
	switch {
	case a.Version == b.Version && !stampsDiffer(a.Folder, b.Folder):
		return host.Listed, true
	case folder.Is(host.Generated | host.Built):
		return host.Rebuildable, true
	}
	return host.Unrecorded, true
}

func stampsDiffer(before, after *host.Folder) (differ bool) {
	pairs(before, after, func(a, b *host.Node) {
		differ = differ || a.Name != b.Name || a.Stamp.Modified != b.Stamp.Modified || a.Stamp.Size != b.Stamp.Size || stampsDiffer(a.Folder, b.Folder)
	})
	return differ
}

// recorded returns what a node holds, as far as that has versions.
func recorded(n *host.Node) *host.Folder {
	if n.Is(host.Generated) {
		return nil
	}
	return n.Folder
}

// classOf calls a path listed if git showed it before or shows it now, so work cannot hide a change by ignoring it.
func classOf(name string, sides ...*host.Node) host.Class {
	if host.GitFolderOf(name) != "" {
		return host.GitData
	}
	if slices.ContainsFunc(sides, func(n *host.Node) bool { return n.Version.Exists() && !n.Is(host.Ignored) }) {
		return host.Listed
	}
	return host.Unlisted
}

// withoutGitsOwnWork leaves out the files of a repository, whose state is recorded by its meaning.
// It keeps them if the repository was made or destroyed, and it keeps the objects that one lost.
func withoutGitsOwnWork(changes []host.Change) []host.Change {
	madeOrGone := map[string]bool{}
	modules := goneModules(changes)
	for _, change := range changes {
		name := string(change.Path)
		repository := host.GitFolderOf(name)
		switch rest := name[len(repository):]; {
		case repository == "":
		case rest == "" && !change.Before.Same(change.After):
			madeOrGone[repository] = true
		case !change.After.Exists() && slices.Contains([]string{"/HEAD", "/refs", "/objects", "/config"}, rest):
			madeOrGone[repository] = true
		}
	}
	return slices.DeleteFunc(changes, func(change host.Change) bool {
		name := string(change.Path)
		lostObject := scan.GitObjectOf(name) != "" && !change.After.Exists()
		return change.Class == host.GitData && !madeOrGone[host.GitFolderOf(name)] && !lostObject && !host.WithinAny(name, modules)
	})
}

// goneModules returns the repositories of submodules that were destroyed. They lie inside their parent's.
func goneModules(changes []host.Change) (folders []string) {
	lostHead := map[string]bool{}
	for _, change := range changes { // they are sorted, so a HEAD comes before the objects beside it
		if change.Class != host.GitData || change.After.Exists() {
			continue
		}
		folder, name := path.Split(string(change.Path))
		if name == "HEAD" {
			lostHead[folder] = true
		}
		if name == "objects" && lostHead[folder] {
			folders = append(folders, path.Clean(folder))
		}
	}
	return folders
}

// since changes what the paths are compared with. Known holds versions that some of them had later than the first scan,
// and ignored says which of those git ignored. No scan can tell that of a path which has come and gone.
func since(changes []host.Change, known map[host.Path]host.Version, ignored map[host.Path]bool, tree *host.Folder) []host.Change {
	if len(known) == 0 {
		return changes
	}
	changed := map[host.Path]bool{}
	for i, change := range changes {
		if version, ok := known[change.Path]; ok {
			changes[i].Before, changed[change.Path] = version, true
		}
	}
	for name, version := range known {
		if changed[name] {
			continue
		}
		now := tree.At(string(name))
		if now == nil {
			now = &host.Node{Flags: host.Ignored}
		}
		if isRecorded(tree, string(name)) {
			then := &host.Node{Version: version, Flags: flagsAround(tree, string(name))}
			if ignored[name] {
				then.Flags |= host.Ignored
			}
			changes = append(changes, host.Change{Path: name, Before: version, After: now.Version, Class: classOf(string(name), then, now)})
		}
	}
	slices.SortFunc(changes, func(a, b host.Change) int { return strings.Compare(string(a.Path), string(b.Path)) })
	return slices.DeleteFunc(changes, func(change host.Change) bool {
		_, told := known[change.Path]
		return told && change.Before == change.After
	})
}

// isRecorded reports whether a scan looks at a path. A file tool can write where none does, as in node_modules.
func isRecorded(tree *host.Folder, name string) bool {
	return flagsAround(tree, name)&(host.Generated|host.Bulky|host.Private|host.Own) == 0
}

// flagsAround returns the flags of a path and of the folders above it, as far as they exist. Ignored is the innermost's.
func flagsAround(tree *host.Folder, name string) (flags host.Flags) {
	for element := range strings.SplitSeq(name, "/") {
		n := tree.Find(element)
		if n == nil {
			break
		}
		flags, tree = flags&^host.Ignored|n.Flags, n.Folder
	}
	return flags
}
