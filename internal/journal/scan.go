package journal

import (
	"context"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/architect-sdk/architect/internal/disk"
)

// A folder is what a scan found in one folder. It never changes afterwards, so later scans share it while it holds true.
type folder struct {
	entries []node // by name
	count   int64  // of all that lies below
}

type node struct {
	name    string
	stamp   stamp
	settled bool // an equal stamp means equal content
	skipped skip
	version Version
	folder  *folder
}

// skip is why a scan does not look into something.
type skip uint8

const (
	notSkipped skip = iota
	skippedByRule
	skippedAsGenerated // it holds one of the generatedMarkers
	skippedAsTooLarge
	skippedAsUnreadable
)

func (f *folder) find(name string) *node {
	if f == nil {
		return nil
	}
	if i, found := slices.BinarySearchFunc(f.entries, name, func(n node, name string) int { return strings.Compare(n.name, name) }); found {
		return &f.entries[i]
	}
	return nil
}

// A scanner takes the stamps of a whole tree. It reads no content.
type scanner struct {
	ctx     context.Context
	journal *Journal
	classes *classifier
	private map[string][]string // names, by folder
	began   time.Time
	// after says that this scan ends a call. It looks at the same folders as the one before the call did, whatever the
	// call made of the ignore rules, and has no limit.
	after   bool
	limit   int64
	seen    atomic.Int64
	workers chan struct{}

	mu    sync.Mutex
	fresh []freshNode // whose content must be read
}

type freshNode struct {
	path string
	node *node
}

// A place is where in the tree a scanner is.
type place struct {
	path  string
	inGit bool
	// ignored counts the entries of the outermost ignored folder around, if there is one and it is new.
	ignored *atomic.Int64
}

// scan returns the tree as it is now, with its content stored.
func (j *Journal) scan(ctx context.Context, old *folder, rules Rules, after bool) (*folder, *classifier, error) {
	s := &scanner{
		ctx: ctx, journal: j, classes: j.classifier(), private: map[string][]string{}, began: time.Now(), after: after,
		limit: maxEntries, workers: make(chan struct{}, min(runtime.GOMAXPROCS(0), 8)-1),
	}
	for _, name := range rules.Private {
		s.private[path.Dir(name)] = append(s.private[path.Dir(name)], path.Base(name))
	}
	if home, err := os.UserHomeDir(); err == nil && disk.SameFolder(home, j.dir) {
		s.limit = maxHomeEntries
	}
	if filepath.Dir(j.dir) == j.dir {
		return nil, nil, fmt.Errorf("%w: it is the whole disk. Work in the project's own folder", ErrTooLarge)
	}
	top := node{folder: &folder{}}
	if dir, err := openHandle(j.dir); err == nil {
		s.folder(dir, place{path: "."}, &top, &node{folder: old})
	} else if !disk.IsMissing(err) {
		return nil, nil, fmt.Errorf("%s: %w", j.dir, err)
	}
	if ctx.Err() != nil {
		return nil, nil, ctx.Err()
	}
	if s.tooMany() {
		return nil, nil, fmt.Errorf("%w: %s holds more than %d files. Work in the project's own folder, or have git ignore the largest folders",
			ErrTooLarge, j.dir, s.limit)
	}
	err := s.read(top.folder, rules)
	j.watching = j.watching || err == nil
	return top.folder, s.classes, err
}

func (s *scanner) tooMany() bool { return !s.after && s.seen.Load() > s.limit }

// folder fills in now.folder and closes dir. Old is the same folder in the last scan, or nil.
func (s *scanner) folder(dir handle, at place, now, old *node) {
	defer dir.close()
	var before *folder
	if old != nil {
		before = old.folder
	}
	entries, ok := s.list(at, now, old)
	if !ok {
		return
	}
	if at.ignored == nil {
		s.seen.Add(int64(len(entries)))
	} else if at.ignored.Add(int64(len(entries))) > maxIgnoredEntries {
		return
	}
	if s.tooMany() || s.ctx.Err() != nil {
		return
	}

	entries = slices.DeleteFunc(s.stamps(dir, at, entries, before), func(n node) bool { return n.name == "" })
	var fresh []freshNode
	var below sync.WaitGroup
	for i := range entries {
		switch n := &entries[i]; {
		case n.skipped != notSkipped:
		case n.stamp.mode.IsDir():
			s.descend(dir, at, n, before.find(n.name), &below)
		case !n.version.Exists():
			fresh = append(fresh, freshNode{join(at.path, n.name), n})
		}
	}
	below.Wait()
	if before != nil && slices.Equal(before.entries, entries) {
		now.folder = before
		return
	}
	now.folder = &folder{entries: entries, count: int64(len(entries))}
	for i := range entries {
		if entries[i].folder != nil {
			now.folder.count += entries[i].folder.count
		}
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.fresh = append(s.fresh, fresh...)
}

// list returns a node with a name for each entry, from the last scan if the folder's stamp shows that none came or went.
func (s *scanner) list(at place, now, old *node) (entries []node, ok bool) {
	known := old != nil && old.folder != nil
	if known && old.settled && old.stamp == now.stamp {
		return slices.Clone(old.folder.entries), true
	}
	listed, err := os.ReadDir(s.journal.abs(at.path))
	if err != nil && !disk.IsMissing(err) {
		s.unreadable(now, old)
		return nil, false
	}
	entries = make([]node, 0, len(listed))
	for _, entry := range listed {
		name := entry.Name()
		if isTemp(name) || at.inGit && (strings.HasSuffix(name, ".lock") || strings.HasPrefix(name, "tmp_")) {
			continue
		}
		if !known && at.path != "." && slices.Contains(generatedMarkers, name) && !s.classes.tracksBelow(at.path) {
			now.skipped = skippedAsGenerated
			return nil, false
		}
		n := node{name: name}
		if at.inGit && entry.Type().IsRegular() && objectOf(join(at.path, name)) != "" {
			n.stamp.mode, n.settled = 0o444, true
			if known && old.folder.find(name) != nil {
				n = *old.folder.find(name)
			}
			n.stamp.inode = immutable
		}
		entries = append(entries, n)
	}
	return entries, true
}

// immutable stands in for the inode of one of git's objects, which need no stamp because they never change.
const immutable = ^uint64(0)

// stamps looks at each entry. One that is unchanged keeps its version, and one that is gone loses its name.
func (s *scanner) stamps(dir handle, at place, entries []node, before *folder) []node {
	private := s.private[at.path]
	for i := range entries {
		n := &entries[i]
		if n.stamp.inode == immutable {
			continue
		}
		old := n
		if !n.version.Exists() {
			old = before.find(n.name)
		}
		now, err := dir.stamp(n.name)
		switch {
		case disk.IsMissing(err), err == nil && !now.recorded():
			n.name = ""
		case err != nil && old != nil:
			*n = *old
		case err != nil:
			n.skipped = skippedAsUnreadable
		case slices.ContainsFunc(private, func(name string) bool { return strings.EqualFold(name, n.name) }):
			*n = node{name: n.name, skipped: skippedByRule}
		case now.mode.IsDir():
			*n = node{name: n.name, stamp: now, settled: now.settled(s.began), version: VersionOf(now.mode, nil)}
		case old != nil && old.settled && old.stamp == now:
			*n = *old
		default:
			*n = node{name: n.name, stamp: now, settled: now.settled(s.began)}
		}
	}
	return entries
}

// descend scans a folder's child, on another goroutine if one is free.
func (s *scanner) descend(dir handle, parent place, now, old *node, below *sync.WaitGroup) {
	at := place{path: join(parent.path, now.name), inGit: parent.inGit || now.name == ".git", ignored: parent.ignored}
	if old != nil && !old.stamp.mode.IsDir() {
		old = nil
	}
	if now.skipped = s.skips(at, now, old); now.skipped != notSkipped {
		return
	}
	// A folder that is new to the journal may be too large for it. That is no fault if git ignores the folder.
	outermost := at.ignored == nil && !at.inGit && (old == nil || old.folder == nil) && s.classes.class(at.path, true) == Ignored
	if outermost {
		at.ignored = new(atomic.Int64)
	}
	child, err := dir.child(now.name)
	if err != nil {
		s.unreadable(now, old)
		return
	}
	work := func() {
		if s.folder(child, at, now, old); outermost && at.ignored.Load() > maxIgnoredEntries {
			now.skipped, now.folder = skippedAsTooLarge, nil
			s.mu.Lock()
			defer s.mu.Unlock()
			s.fresh = slices.DeleteFunc(s.fresh, func(f freshNode) bool { return strings.HasPrefix(f.path, at.path+"/") })
		}
	}
	select {
	case s.workers <- struct{}{}:
		below.Go(func() {
			defer func() { <-s.workers }()
			work()
		})
	default:
		work()
	}
}

func (s *scanner) skips(at place, now, old *node) skip {
	switch {
	case at.inGit:
		return notSkipped
	case old != nil && s.after && old.skipped != skippedAsUnreadable:
		return old.skipped
	case old != nil && old.folder != nil && s.journal.watching:
		return notSkipped // a new line in .gitignore must not take a folder out of undo's reach in the middle of the work
	case s.classes.generated(at.path):
		return skippedByRule
	case old != nil && old.stamp == now.stamp && (old.skipped == skippedAsGenerated || old.skipped == skippedAsTooLarge):
		return old.skipped
	}
	return notSkipped
}

// unreadable takes a folder that cannot be listed to hold what it held before.
func (*scanner) unreadable(now, old *node) {
	if now.settled = false; old != nil && old.folder != nil {
		now.folder = old.folder
	} else {
		now.skipped = skippedAsUnreadable
	}
}

// walk visits all that lies below f, parents first.
func (f *folder) walk(dir string, visit func(name string, n *node)) {
	if f == nil {
		return
	}
	for i := range f.entries {
		n := &f.entries[i]
		name := join(dir, n.name)
		visit(name, n)
		n.folder.walk(name, visit)
	}
}

func isLink(mode fs.FileMode) bool { return mode&fs.ModeSymlink != 0 }
