package journal

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/architect-sdk/architect/internal/host"
	"github.com/architect-sdk/architect/internal/host/files"
	"github.com/architect-sdk/architect/internal/host/history"
	"github.com/architect-sdk/architect/internal/host/scan"
)

// A planner rehearses changes in memory, so that a conflict in any of them is found before the first write.
// It stores what it finds on the disk, and changes no file.
type planner struct {
	*keeper
	ctx   context.Context
	force bool
	// despiteLocks lets the plan begin although one of git's locks will stop it after the files.
	despiteLocks bool
	// paths go from what is on the disk to the result so far.
	paths     map[host.Path]*host.Change
	conflicts map[host.Path]bool
	git       []host.RepoChange // to make, in order
	gitPlan   *history.Plan
	// spared are left as they are because they may be someone else's work, and lost because there is no way to change them.
	spared, lost map[host.Path]bool
	// built holds the paths that a build writes. The next build mends those, so leaving one is no loss.
	built  map[host.Path]bool
	relock []func()
}

func (j *Journal) newPlanner(ctx context.Context, rules host.Rules, force bool) *planner {
	return &planner{
		keeper: j.newKeeper(rules, true), ctx: ctx, force: force, gitPlan: j.history.NewPlan(),
		paths: map[host.Path]*host.Change{}, conflicts: map[host.Path]bool{}, spared: map[host.Path]bool{}, lost: map[host.Path]bool{},
		built: map[host.Path]bool{},
	}
}

// close takes back the permissions that the planner gave itself.
func (p *planner) close() {
	for _, relock := range slices.Backward(p.relock) {
		relock()
	}
	p.relock = nil
}

func reversed(change host.Change) host.Change {
	change.Before, change.After = change.After, change.Before
	return change
}

// isPlainPath reports a path in the workspace, spelled in the one way that the journal spells it.
func isPlainPath(name host.Path) bool {
	return name != "." && fs.ValidPath(strings.ToValidUTF8(string(name), "?"))
}

// state returns a path's entry, which starts as what is on the disk.
func (p *planner) state(name host.Path, class host.Class) (*host.Change, error) {
	if known := p.paths[name]; known != nil {
		return known, nil
	}
	p.durable = len(p.paths) < manyFiles
	now, err := p.look(name)
	if err != nil {
		return nil, err
	}
	if now.Kind == host.Dir { // the work may have closed it, and its files come next
		p.relock = append(p.relock, p.journal.root.Unlock(string(name), now.Mode))
	}
	p.paths[name] = &host.Change{Path: name, Before: now, After: now, Class: class, InPlace: true}
	return p.paths[name], nil
}

// add rehearses one change. It is a conflict if the path is neither at its Before nor at its After.
func (p *planner) add(change host.Change) error {
	if p.spared[change.Path] {
		return nil
	}
	state, err := p.state(change.Path, change.Class)
	if err != nil {
		return err
	}
	now, want := state.After, change.After
	if !p.matches(change.Path, now, change.Before) && !now.Same(want) {
		if change.Class == host.Unlisted && !p.force { // such as a log that a server goes on writing
			p.spared[change.Path] = true
			return nil
		}
		p.conflicts[change.Path] = true
	}
	if want.Exists() && change.Before.Exists() && now.Mode.Type() == want.Mode.Type() && now.Exists() && now.Mode != change.Before.Mode {
		want.Mode = now.Mode // the user's own chmod stays
	}
	state.After, state.InPlace = want, state.InPlace && change.InPlace
	return nil
}

// matches reports whether now is the version that a record expects.
func (p *planner) matches(name host.Path, now, expected host.Version) bool {
	if expected.Kind != host.Legacy {
		return now.Same(expected)
	}
	sums := strings.Fields(expected.Hash)
	if !now.IsFile() {
		return !now.Exists() && slices.Contains(sums, "absent")
	}
	content, err := p.journal.content(name, now, p.rules)
	kind := "file"
	if now.IsLink() {
		kind = "link"
	}
	return err == nil && slices.Contains(sums, fmt.Sprintf("%s:%x", kind, sha256.Sum256(content)))
}

func (p *planner) addGit(change host.RepoChange) error {
	change = p.gitPlan.ThroughOwner(change)
	p.git = append(p.git, change)
	return p.gitPlan.Add(p.ctx, change)
}

// removeAll plans to delete a folder with all that it holds now.
func (p *planner) removeAll(dir host.Path, class host.Class) (found []host.Path, err error) {
	scan.Names(p.ctx, p.journal.root.Abs(string(dir))).Walk(string(dir), func(name string, _ *host.Node) bool {
		state, fault := p.state(host.Path(name), class)
		if err = errors.Join(err, fault); fault == nil && state.After.Exists() {
			found, state.After = append(found, state.Path), host.Version{}
		}
		return true
	})
	return found, err
}

// makeRoom adds what stands in the way: a parent that is no folder, and the content of a folder that must become a file.
func (p *planner) makeRoom() error {
	for _, change := range slices.Collect(maps.Values(p.paths)) {
		if !change.After.Exists() || change.Before == change.After {
			continue
		}
		for dir := path.Dir(string(change.Path)); dir != "."; dir = path.Dir(dir) {
			if stamp, ok := p.journal.root.Stamp(dir); ok && stamp.Mode.IsDir() && p.paths[host.Path(dir)] == nil {
				break
			}
			parent, err := p.state(host.Path(dir), change.Class)
			if err != nil {
				return err
			}
			if parent.After.IsFile() {
				p.conflicts[parent.Path] = true
			}
			if parent.After.Kind != host.Dir {
				parent.After, parent.InPlace = host.NewFolder, false
			}
		}
		if change.Before.Kind != host.Dir || change.After.Kind == host.Dir {
			continue
		}
		inTheWay, err := p.removeAll(change.Path, change.Class)
		if err != nil {
			return err
		}
		for _, name := range inTheWay {
			p.conflicts[name] = p.conflicts[name] || p.paths[name].Before.IsFile()
		}
	}
	return nil
}

// shown returns the name under which to report a path. All of a repository's files go by the name of its folder.
func shown(name host.Path) string {
	if repository := host.GitFolderOf(string(name)); repository != "" {
		return repository
	}
	return string(name)
}

func sortedNames(names []string) []string {
	slices.Sort(names)
	return slices.Compact(names)
}

// check fails if the plan would replace someone else's work, unless it is forced.
func (p *planner) check() error {
	// A path that is already as it should be needs nothing, however it got there. So a revert that was killed can be repeated.
	maps.DeleteFunc(p.conflicts, func(name host.Path, _ bool) bool { return p.paths[name].Before.Same(p.paths[name].After) })
	if err := p.makeRoom(); err != nil || p.force {
		return err
	}
	if names := p.conflictNames(); len(names) > 0 {
		return &host.ConflictError{Names: names}
	}
	return nil
}

func (p *planner) conflictNames() []string {
	names := p.gitPlan.Conflicts()
	for name, conflict := range p.conflicts {
		if conflict {
			names = append(names, shown(name))
		}
	}
	return sortedNames(names)
}

// writes returns the changes that the disk needs, parents first.
func (p *planner) writes() (changes []host.Change) {
	for _, name := range slices.Sorted(maps.Keys(p.paths)) {
		if change := *p.paths[name]; !change.Before.Same(change.After) || change.Before.Mode != change.After.Mode {
			changes = append(changes, change)
		}
	}
	return changes
}

// possible returns the writes for which both sides are stored, and for each file that only moves, where it is now.
// A damaged copy of a listed file stops the whole plan, unless it is forced.
func (p *planner) possible() (changes []host.Change, moves map[host.Path]string, err error) {
	writes := p.writes()
	moves, moved := findMoves(writes)
	for _, change := range writes {
		if !change.Before.Same(change.After) && moves[change.Path] == "" {
			err = p.available(change)
		}
		switch {
		case err != nil && change.Class == host.Listed && change.After.Kind == host.Blob && !p.force:
			return nil, nil, fmt.Errorf("%s cannot be brought back, so nothing was changed: %w", change.Path, err)
		case err != nil, change.Before.Kind == host.Unread && !change.Before.Same(change.After) && !moved[change.Path] && !p.park(change):
			p.lost[change.Path], err = true, nil
		default:
			changes = append(changes, change)
		}
	}
	return changes, moves, nil
}

// findMoves pairs the unread files that must go with those that must come.
func findMoves(writes []host.Change) (moves map[host.Path]string, moved map[host.Path]bool) {
	moves, moved = map[host.Path]string{}, map[host.Path]bool{}
	leaving := map[string]host.Path{}
	for _, change := range writes {
		if change.Before.Kind == host.Unread && !change.Before.Same(change.After) {
			leaving[change.Before.Hash] = change.Path
		}
	}
	for _, change := range writes {
		if source := leaving[change.After.Hash]; source != "" && change.After.Kind == host.Unread && !moved[source] {
			moves[change.Path], moved[source] = string(source), true
		}
	}
	return moves, moved
}

func (p *planner) available(change host.Change) error {
	if !change.After.IsFile() {
		return nil
	}
	content, err := p.journal.openVersion(change.Path, change.After, p.rules)
	if err == nil {
		content.Close()
	}
	return err
}

// park keeps a large file that is about to be replaced. That costs nothing on the same disk, as it is the file itself.
func (p *planner) park(change host.Change) bool {
	j, name, item := p.journal, string(change.Path), wholeItem(change.Before)
	if isSecret(name) || j.root.OtherLinks(name) && !j.store.has(item) {
		return false
	}
	if j.store.link(item, j.root.Abs(name)) == nil {
		return true
	}
	source, _, err := files.OpenRegular(j.root.Root, name)
	if err != nil {
		return false
	}
	defer source.Close()
	return change.Before.Size <= maxRecordBytes && j.store.copy(item, source) == nil
}
