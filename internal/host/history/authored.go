package history

import (
	"bytes"
	"context"
	"maps"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/architect-sdk/architect/internal/host"
	"github.com/architect-sdk/architect/internal/host/git"
	"github.com/architect-sdk/architect/internal/secretfile"
)

// Work is what one transaction did in one repository.
type Work struct {
	// Workspace is the absolute path that names are relative to.
	Workspace     string
	Before, After *State
	Began         time.Time
	// Git holds the changes to this repository's state, and Files the listed files that changed in its checkout.
	Git   []host.RepoChange
	Files []*host.Change
	// Earlier returns what was on the disk at a path when the transaction began, and its content if that is known.
	Earlier func(name string) (host.Version, []byte)
	// Secrets are to be cut out of the new objects.
	Secrets []string
}

// A Review is what [Work] wrote itself.
//
// Git moves text about: a switch, a merge or a rebase rewrites files with lines that people wrote long ago, and a
// commit holds lines that were on the disk already. Only the rest is the work's own, wherever it ended up.
type Review struct {
	// Authored holds the files, committed files and staged files that have something of the work's own.
	// Each line that was somewhere before is on both sides of the change.
	Authored []host.Change
	// Pack holds the new objects. It is nil if there are none, or too many.
	Pack *host.Pack
}

type reviewer struct {
	Work
	ctx context.Context
	// sources are the old commits that the work drew on. Those in drawnIn may also explain a deletion.
	sources, drawnIn []string
	// below holds old commits whose history has all that the new commits build on.
	below    []string
	known    map[string]object // by source and name
	contents map[string][]byte // by hash
}

// Review finds what the work wrote itself, and marks the other files as inherited.
func (w Work) Review(ctx context.Context) (Review, error) {
	r := &reviewer{Work: w, ctx: ctx}
	old := w.Before.tips()
	tips := w.newTips(old)
	made, err := r.findSources(tips, old)
	if err != nil {
		return Review{}, err
	}
	edits, err := w.After.editsIn(ctx, made)
	if err != nil {
		return Review{}, err
	}
	staged := w.stagedEdits()
	edits = append(edits, staged...)
	if err := r.lookUpSources(edits); err != nil {
		return Review{}, err
	}
	files := slices.DeleteFunc(slices.Clone(w.Files), r.inherit)
	allEdits := slices.Clone(edits)
	edits = r.withoutKnown(edits)
	if err := r.loadContents(files, edits); err != nil {
		return Review{}, err
	}
	var review Review
	for _, change := range files {
		review.Authored = append(review.Authored, r.ownLines(*change))
	}
	for _, e := range edits {
		review.Authored = append(review.Authored, r.ownLines(r.changeOf(e)))
	}
	for _, e := range staged {
		if e.after.hash != "" && !slices.Contains(r.candidates(e.name), e.after.hash) {
			tips = append(tips, e.after.hash)
		}
	}
	if len(tips) > 0 {
		review.Pack, _ = w.After.pack(ctx, tips, r.below, w.Secrets, allEdits) // only a rebuild needs it, and that says what is missing
	}
	return review, nil
}

// newTips returns the commits that the changed parts name now, and that nothing named before.
func (w Work) newTips(old map[string]bool) (tips []string) {
	hashes := slices.Concat(w.After.stashes(), w.After.merging())
	for _, change := range w.Git {
		if change.Part == host.Ref && git.IsHash(string(change.After)) {
			hashes = append(hashes, string(change.After))
		}
	}
	for _, hash := range hashes {
		if !old[hash] && !slices.Contains(tips, hash) {
			tips = append(tips, hash)
		}
	}
	return tips
}

// findSources returns the commits that the work made, and notes the old ones that it drew on.
func (r *reviewer) findSources(tips []string, oldTips map[string]bool) (made []string, err error) {
	began := r.Began.Truncate(time.Second)
	old := slices.Collect(maps.Keys(oldTips))
	if len(tips) > 0 {
		fetched, err := r.After.list(r.ctx, r.After.fetched(), nil, "--no-walk")
		if err != nil {
			return nil, err
		}
		for _, c := range fetched {
			if !c.committed.After(began) && !oldTips[c.hash] {
				old = append(old, c.hash)
			}
		}
	}
	commits, err := r.After.list(r.ctx, tips, old, "--boundary")
	if err != nil {
		return nil, err
	}
	drawnIn := append(r.After.merging(), r.After.Head())
	drawnIn = append(drawnIn, r.Before.merging()...)
	var copied []time.Time
	var parents []string
	for _, c := range commits {
		if c.boundary {
			parents = append(parents, c.hash)
			continue
		}
		made = append(made, c.hash)
		if !c.authored.After(began) {
			copied = append(copied, c.authored)
		}
	}
	// git is slow to exclude thousands of tips. The parents do as well, unless a tip is a tag or an old commit, or
	// something was only fetched, which another checkout may lack.
	r.below = old[:len(oldTips)]
	if len(old) == len(oldTips) && !slices.ContainsFunc(tips, func(tip string) bool { return !slices.Contains(made, tip) }) {
		r.below = parents
	}
	originals, err := r.originals(copied, old)
	r.drawnIn = slices.DeleteFunc(slices.Concat(drawnIn, parents, originals), func(hash string) bool { return hash == "" || slices.Contains(made, hash) })
	r.sources = append(slices.Clone(r.drawnIn), r.Before.Head())
	const newestStashes = 3
	stashes := r.Before.stashes()
	for i, hash := range stashes {
		if i >= len(stashes)-newestStashes || !slices.Contains(r.After.stashes(), hash) {
			r.sources = append(r.sources, hash, hash+"^2", hash+"^3") // its files, its index and its untracked files
		}
	}
	slices.Sort(r.sources)
	r.sources = slices.DeleteFunc(slices.Compact(r.sources), func(hash string) bool { return hash == "" })
	return made, err
}

// originals returns the old commits that new ones may be copies of. A rebase, a cherry-pick and an amend all keep the
// time at which a commit was first written.
func (r *reviewer) originals(authored []time.Time, old []string) (hashes []string, err error) {
	const most = 200
	if len(authored) == 0 {
		return nil, nil
	}
	since := slices.MinFunc(authored, time.Time.Compare).Unix() - 1
	commits, err := r.After.list(r.ctx, old, nil, "--max-age="+strconv.FormatInt(since, 10))
	for _, c := range commits {
		if len(hashes) < most && slices.ContainsFunc(authored, c.authored.Equal) {
			hashes = append(hashes, c.hash)
		}
	}
	return hashes, err
}

func (w Work) stagedEdits() (edits []edit) {
	for _, change := range w.Git {
		name := string(change.Name)
		if change.Part == host.Staged && len(w.After.Index.At(name)) <= 1 {
			edits = append(edits, edit{name: name, before: stagedFile(w.Before.Index, name), after: stagedFile(w.After.Index, name)})
		}
	}
	return edits
}

func stagedFile(index *git.Index, name string) file {
	entries := index.At(name)
	if len(entries) != 1 {
		return file{}
	}
	return fileOf(entries[0].Hash(), uint64(entries[0].Mode))
}

// inWorkspace turns a path from the top of the repository into one from the workspace.
func (w Work) inWorkspace(name string) string {
	rel, _ := filepath.Rel(w.Workspace, filepath.Join(w.After.repository.Top, name)) // both are absolute
	return filepath.ToSlash(rel)
}

// fromTop is the reverse of inWorkspace.
func (w Work) fromTop(name host.Path) string {
	rel, _ := filepath.Rel(w.After.repository.Top, filepath.Join(w.Workspace, string(name)))
	return filepath.ToSlash(rel)
}

func (r *reviewer) lookUpSources(edits []edit) (err error) {
	names := map[string]bool{}
	for _, e := range edits {
		names[e.name] = true
	}
	for _, change := range r.Files {
		names[r.fromTop(change.Path)] = true
	}
	if r.After.isPartial() {
		r.known, err = r.After.lookUpInTrees(r.ctx, r.sources, names)
		return err
	}
	var questions []string
	for name := range names {
		for _, source := range r.sources {
			questions = append(questions, source+":"+name)
		}
	}
	r.known, err = r.After.lookUp(r.ctx, questions)
	return err
}

// candidates returns the hashes that a path had in the sources.
func (r *reviewer) candidates(name string) (hashes []string) {
	for _, source := range r.sources {
		if hash := r.known[source+":"+name].hash; hash != "" && !slices.Contains(hashes, hash) {
			hashes = append(hashes, hash)
		}
	}
	return hashes
}

// deletedBySource reports whether a tracked path is gone because a commit that the work drew in lacks it.
func (r *reviewer) deletedBySource(name string) bool {
	lacks := func(source string) bool { return r.known[source+":"+name].hash == "" }
	return len(r.Before.Index.At(name)) > 0 && slices.ContainsFunc(r.drawnIn, lacks)
}

// inherit marks a file that is now just as some old commit has it, and reports whether it is.
func (r *reviewer) inherit(change *host.Change) bool {
	name := r.fromTop(change.Path)
	if !change.After.IsFile() {
		change.Inherited = r.deletedBySource(name)
		return change.Inherited
	}
	change.Inherited = !change.Before.Same(change.After) && slices.ContainsFunc(r.candidates(name), func(hash string) bool {
		return hash == change.After.Hash || change.Content != nil && git.IsBlob(hash, change.Content.After)
	})
	return change.Inherited
}

// withoutKnown drops the edits that only bring into git what was on the disk, or in git, already.
func (r *reviewer) withoutKnown(edits []edit) []edit {
	onDisk := map[string]*host.Change{}
	for _, change := range r.Files {
		onDisk[r.fromTop(change.Path)] = change
	}
	seen := map[edit]bool{}
	return slices.DeleteFunc(edits, func(e edit) bool {
		result := edit{name: e.name, after: e.after}
		if seen[result] || e.after.hash == e.before.hash {
			return true
		}
		seen[result] = true
		change := onDisk[e.name]
		earlier, content := r.Earlier(r.inWorkspace(e.name))
		if e.after.hash == "" {
			return !earlier.IsFile() || change != nil && !change.After.IsFile() || r.deletedBySource(e.name)
		}
		isBlob := func(content []byte) bool { return git.IsBlob(e.after.hash, content) }
		switch {
		case slices.Contains(r.candidates(e.name), e.after.hash), e.after.hash == stagedFile(r.Before.Index, e.name).hash:
			return true
		case change != nil && change.Content != nil && change.After.IsFile() && isBlob(change.Content.After):
			return true // the file itself is judged
		}
		return earlier.IsFile() && (earlier.Hash == e.after.hash || isBlob(content))
	})
}

func (r *reviewer) loadContents(files []*host.Change, edits []edit) error {
	var hashes []string
	for _, change := range files {
		for _, hash := range r.candidates(r.fromTop(change.Path)) {
			if hash != change.Before.Hash {
				hashes = append(hashes, hash)
			}
		}
	}
	for _, e := range edits {
		if !secretfile.InPath(e.name) {
			hashes = append(append(hashes, e.before.hash, e.after.hash), r.candidates(e.name)...)
		}
	}
	hashes = slices.DeleteFunc(hashes, func(hash string) bool { return hash == "" })
	unfetched, err := r.After.unfetched(r.ctx, hashes)
	if err != nil {
		return err
	}
	r.contents, err = r.After.load(r.ctx, slices.DeleteFunc(hashes, func(hash string) bool { return unfetched[hash] }))
	if err != nil {
		return err
	}
	for _, e := range edits {
		if unfetched[e.before.hash] { // it counts as empty, so that all the lines in its place are judged
			r.contents[e.before.hash] = nil
		}
	}
	return nil
}

func (r *reviewer) changeOf(e edit) host.Change {
	side := func(f file) (version host.Version, content []byte, loaded bool) {
		if f.hash == "" {
			return host.Version{}, nil, true
		}
		content, loaded = r.contents[f.hash]
		return host.Version{Kind: host.Blob, Hash: f.hash, Mode: f.mode, Size: int64(len(content))}, content, loaded
	}
	before, old, hasOld := side(e.before)
	after, now, hasNew := side(e.after)
	change := host.Change{Path: host.Path(r.inWorkspace(e.name)), Before: before, After: after}
	if hasOld && hasNew {
		change.Content = &host.Content{Before: old, After: now}
	}
	return change
}

// ownLines gives a change a Before that holds every line of its After which was somewhere before.
func (r *reviewer) ownLines(change host.Change) host.Change {
	if change.Content == nil || !change.After.IsFile() {
		return change
	}
	linesOf := func(content []byte, into map[string]bool) map[string]bool {
		for line := range bytes.Lines(content) {
			into[strings.TrimRight(string(line), "\r\n")] = true
		}
		return into
	}
	_, earlier := r.Earlier(string(change.Path))
	own, elsewhere := linesOf(change.Content.Before, map[string]bool{}), linesOf(earlier, map[string]bool{})
	for _, hash := range r.candidates(r.fromTop(change.Path)) {
		linesOf(r.contents[hash], elsewhere)
	}
	var before []byte
	drewIn := false
	for line := range bytes.Lines(change.Content.After) {
		text := strings.TrimRight(string(line), "\r\n")
		if own[text] || elsewhere[text] {
			before = append(before, line...)
		}
		drewIn = drewIn || elsewhere[text] && !own[text]
	}
	if drewIn {
		change.Before = host.VersionOf(change.After.Mode, before)
		change.Content = &host.Content{Before: before, After: change.Content.After}
	}
	return change
}
