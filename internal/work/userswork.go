package work

import (
	"bytes"
	"cmp"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/architect-sdk/architect/internal/diff"
	"github.com/architect-sdk/architect/internal/host"
	"github.com/architect-sdk/architect/internal/ledger"
)

// usersWork is what the user had not committed when a session's fork was made. The session had it in its files, so it
// may have committed it, moved it or copied it. A branch gets pushed, and must not take that work along.
//
// All its paths start at the top of the repository.
type usersWork struct {
	*objects
	// names are files and folders.
	names []string
	// base holds the files of the commit that the session began on, and index those that the user has staged.
	base, index map[string]gitFile
	// earlier has the committed versions of the user's files in the commits that the session has replaced, as a rebase does.
	earlier map[string][]gitFile
	// touched has the session's results for each file that it has changed on the disk.
	touched map[string][]ledger.Result
	account ledger.Ledger
	// leftAside is as in [Commits.LeftAside].
	leftAside bool
	// ignored has the ignored files of the user's that the session has committed, and onDisk some of the user's present files.
	ignored map[string]bool
	onDisk  map[string][]byte
	sources sources
	// takenOut names the files from which the user's work has been taken, and mixed those that still have it.
	takenOut, mixed map[string]bool
}

// usersWork loads what is needed to take the user's work out of these commits and of the session's last files.
func (o *objects) usersWork(account ledger.Ledger, made Commits, commits []commit) (u *usersWork, err error) {
	u = &usersWork{
		objects: o, account: account, leftAside: made.LeftAside(),
		touched: map[string][]ledger.Result{}, takenOut: map[string]bool{}, mixed: map[string]bool{},
	}
	for _, name := range account.Uncommitted() {
		u.names = append(u.names, string(name))
	}
	results, err := account.Results()
	if err != nil {
		return nil, err
	}
	if u.base, err = o.filesOf(made.Base); err != nil {
		return nil, err
	}
	for _, result := range results {
		name := o.fromTop(result[0].Path)
		u.touched[name] = result
		if result[0].Before.IsFile() && !u.base[name].exists() && !u.covers(name) { // git ignored it until the session added it
			u.names = append(u.names, name)
		}
	}
	if u.ignored, err = u.ignoredIn(commits); err != nil || len(u.names) == 0 {
		return u, err
	}
	if u.index, err = o.staged(); err != nil {
		return nil, err
	}
	if u.onDisk, err = u.readDisk(); err != nil {
		return nil, err
	}
	if len(commits) > 0 && made.Base != "" {
		err = u.findEarlier(made)
	}
	if err := cmp.Or(err, u.loadFor(commits)); err != nil {
		return nil, err
	}
	u.findSources()
	return u, nil
}

func (u *usersWork) findEarlier(made Commits) error {
	replaced, err := u.GitLine(u.ctx, "", "rev-list", "--no-merges", made.Base, "^"+made.Tip, "--")
	if err != nil || replaced == "" {
		return err
	}
	u.earlier = map[string][]gitFile{}
	return u.compare(replaced+"\n", []string{"--stdin", "--root", "--no-commit-id"}, func(name string, e edit) {
		if u.covers(name) {
			u.earlier[name] = append(u.earlier[name], e.before, e.after)
		}
	})
}

func (u *usersWork) loadFor(commits []commit) error {
	var files []gitFile
	for _, name := range slices.Concat(slices.Collect(maps.Keys(u.touched)), slices.Collect(maps.Keys(u.onDisk))) {
		files = append(files, u.base[name])
	}
	var committed []gitFile
	for _, c := range commits {
		for name, f := range c.own() {
			if u.touched[name] != nil || !u.covers(name) {
				committed = append(committed, f, u.base[name])
			}
		}
	}
	committed, err := u.fetched(committed) // the others cannot hold work that was done here
	if err != nil {
		return err
	}
	return u.load(slices.Concat(files, committed)...)
}

func (u *usersWork) covers(name string) bool { return host.WithinAny(name, u.names) }

// inWorkspace is the reverse of [Space.fromTop]. It fails for a path outside the workspace.
func (u *usersWork) inWorkspace(name string) (string, bool) {
	if prefix := path.Clean(u.Info().Prefix); prefix != "." {
		return strings.CutPrefix(name, prefix+"/")
	}
	return name, true
}

// ignoredIn returns the files of the commits that lie in the workspace, and that git ignores there.
func (u *usersWork) ignoredIn(commits []commit) (map[string]bool, error) {
	var added []string
	for _, c := range commits {
		for name, f := range c.own() {
			inside, ok := u.inWorkspace(name)
			if ok && f.exists() && !u.base[name].exists() && u.touched[name] == nil && !u.covers(name) {
				added = append(added, "./"+inside) // so that git reads no colon as a pattern's
			}
		}
	}
	if len(added) == 0 {
		return nil, nil
	}
	output, _ := u.Git(u.ctx, host.Git{Args: []string{"check-ignore", "-z", "--stdin"}, Input: []byte(strings.Join(added, "\x00"))}) // it fails if there are none
	names := splitNames(output.Data)
	entries, err := u.Look(u.ctx, host.Look{Names: names, KeepLink: true})
	ignored := map[string]bool{}
	for i, entry := range entries {
		ignored[u.fromTop(host.Path(names[i]))] = entry.Exists
	}
	return ignored, err
}

func splitNames(listing []byte) []string {
	return strings.FieldsFunc(string(listing), func(r rune) bool { return r == 0 })
}

// readDisk returns the user's files as they are now, as far as there is room. The session's account has only those
// that it changed, and not those that it copied from.
func (u *usersWork) readDisk() (map[string][]byte, error) {
	const mostFiles, largest, mostBytes, mostCopiedBytes = 2000, 1 << 20, 16 << 20, 128 << 20
	untracked, err := u.Git(u.ctx, host.Git{Args: []string{"ls-files", "--others", "--exclude-standard", "-z", "--full-name"}})
	if err != nil {
		return nil, err
	}
	var names, chosen []string
	for _, name := range slices.Concat(u.names, splitNames(untracked.Data)) {
		if inside, ok := u.inWorkspace(name); ok && len(names) < mostFiles && u.covers(name) {
			names = append(names, inside)
		}
	}
	entries, err := u.Look(u.ctx, host.Look{Names: names, KeepLink: true})
	if err != nil {
		return nil, err
	}
	written := map[int64]bool{} // sizes
	for _, results := range u.touched {
		for _, result := range results {
			written[result.After.Size] = true
		}
	}
	room, roomForCopied := int64(mostBytes), int64(mostCopiedBytes)
	for i, entry := range entries {
		switch size := entry.Stamp.Size; {
		case !entry.Exists || !entry.Stamp.Mode.IsRegular():
		case size <= min(largest, room):
			chosen, room = append(chosen, names[i]), room-size
		case written[size] && size <= min(host.MaxStored, roomForCopied): // it may have been copied whole
			chosen, roomForCopied = append(chosen, names[i]), roomForCopied-size
		}
	}
	files, err := u.present(u.ctx, chosen)
	contents := map[string][]byte{}
	for i, f := range files {
		contents[u.fromTop(host.Path(chosen[i]))] = f.data
	}
	return contents, err
}

// sides returns a result's two files as git would store them, if it has no filter for them.
func (u *usersWork) sides(result ledger.Result) (found, left gitFile) {
	form, _ := u.account.Form(result.Path)
	side := func(version host.Version, content []byte) gitFile {
		if !version.IsFile() {
			return gitFile{}
		}
		if form == host.Normalized && !version.IsLink() {
			content = diff.Normalize(content)
		}
		return u.add(diff.GitMode(version.Mode), content)
	}
	return side(result.Before, result.Content.Before), side(result.After, result.Content.After)
}

// without returns a file of the session's without the user's work. If that cannot be done exactly, it returns the file
// as it is. It notes the name in both cases.
func (u *usersWork) without(name string, f gitFile) gitFile {
	if f.exists() && slices.Contains(u.earlier[name], f) {
		return f
	}
	own, exact := u.withoutWorkAt(name, f)
	if exact && own != u.base[name] && own.isRegular() {
		own, exact = u.withoutWorkFromElsewhere(name, own)
	}
	if !exact {
		u.mixed[name] = true
		return f
	}
	if own != f {
		u.takenOut[name] = true
	}
	return own
}

// withoutWorkAt takes out what the user had done at the file's own path.
func (u *usersWork) withoutWorkAt(name string, f gitFile) (own gitFile, exact bool) {
	base, results := u.base[name], u.touched[name]
	switch {
	case f == base:
		return f, true
	case u.ignored[name]:
		inside, _ := u.inWorkspace(name)
		return base, !host.WithinAny(inside, u.account.Ignored())
	case !u.covers(name):
		return f, true
	case results == nil && u.earlier[name] != nil: // commits in another order give versions that are new, and not the user's
		if !f.exists() && slices.Contains(u.earlier[name], f) {
			return f, true
		}
		return base, u.isUsersOwn(name, f)
	case results == nil:
		// One command may have changed the file, committed it and left that branch.
		return base, !u.leftAside || u.isUsersOwn(name, f)
	case f.exists() && f == u.index[name] && !u.isResult(results, f):
		return base, true
	}
	last := results[len(results)-1]
	if form, _ := u.account.Form(last.Path); form == host.Filtered || last.Content == nil {
		return f, !f.exists() || !last.Before.IsFile()
	}
	// Between two requests the user goes on working. The next fork has that work too, and a result does not.
	for _, result := range results {
		if result.Content != nil && !result.OnDisk.Same(result.After) && result.OnDisk.Hash == f.hash && f.exists() {
			_, f = u.sides(result)
		}
	}
	found, _ := u.sides(last)
	own, exact = u.onto(base, found, f)
	return own, exact && !u.hasLaterWork(name, own) && !u.hasMovedLines(name, found, f, own)
}

// isUsersOwn reports whether the user has just this at a path, on the disk or staged.
func (u *usersWork) isUsersOwn(name string, f gitFile) bool {
	content, isOnDisk := u.onDisk[name]
	if !f.exists() {
		return !isOnDisk
	}
	return f == u.index[name] || f.hash == host.BlobHash(content) || f.hash == host.BlobHash(diff.Normalize(content))
}

// isResult reports whether a request of the session's ended with this file. The user may have applied and staged that.
func (u *usersWork) isResult(results []ledger.Result, f gitFile) bool {
	return slices.ContainsFunc(results, func(result ledger.Result) bool {
		if result.Content == nil {
			return false
		}
		_, left := u.sides(result)
		return left.hash == f.hash
	})
}

// onto does to a committed file what the session did to the one that it found, and reports whether that fits.
func (o *objects) onto(committed, found, f gitFile) (gitFile, bool) {
	switch {
	case f == found:
		return committed, true
	case !f.isRegular() || !found.isRegular():
		return f, true
	case !committed.isRegular(): // git does not track the file, so all that it held was the user's
		return f, len(o.contents[found.hash]) == 0
	}
	mode := f.mode
	if mode == found.mode {
		mode = committed.mode
	}
	merged, clean := diff.Merge(o.contents[found.hash], o.contents[f.hash], o.contents[committed.hash])
	for _, known := range []gitFile{f, committed} {
		if bytes.Equal(merged, o.contents[known.hash]) {
			return gitFile{mode, known.hash}, clean
		}
	}
	return o.add(mode, merged), clean
}

// hasLaterWork reports whether a file has a line that the user wrote in it after the session had first changed it.
func (u *usersWork) hasLaterWork(name string, f gitFile) bool {
	later := linesOf(u.onDisk[name]).without(u.contents[u.base[name].hash])
	for _, result := range u.touched[name] {
		if result.Content != nil {
			later = later.without(result.Content.Before).without(result.Content.After)
		}
	}
	return len(later) > 0 && len(later.without(u.contents[f.hash])) < len(later)
}
