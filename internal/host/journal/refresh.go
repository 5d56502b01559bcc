package journal

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/architect-sdk/architect/internal/disk"
	"github.com/architect-sdk/architect/internal/host"
	"github.com/architect-sdk/architect/internal/host/scan"
)

const (
	// manyFiles is where looking for a repository to share content with is cheap beside reading the files.
	manyFiles = 50
	// manyIgnored is how many ignored files one call may change before their new content is no longer stored at once.
	// Each request still begins with all of them stored, so undo of a whole request loses nothing.
	manyIgnored = 200
)

// refresh scans the workspace as work is about to begin, and stores all that is new.
func (j *Journal) refresh(ctx context.Context, rules host.Rules, request string) (*host.Folder, error) {
	dir, limit := j.root.Dir, maxEntries
	if filepath.Dir(dir) == dir {
		return nil, fmt.Errorf("%w: it is the whole disk. Work in the project's own folder", host.ErrTooLarge)
	}
	if home, err := os.UserHomeDir(); err == nil && disk.SameFolder(home, dir) {
		limit = maxHomeEntries
	}
	options := j.scanFrom(j.baseline(), rules)
	options.Reread, options.Limit = request != j.request, limit
	result, err := j.scanner.Scan(ctx, options)
	if err != nil {
		return nil, err
	}
	defer result.Relock()
	if result.Cut {
		return nil, j.tooLarge(fmt.Sprintf("%d files", limit))
	}
	fresh, overListed := withinLimits(result.Root, result.Fresh)
	if overListed {
		return nil, j.tooLarge(fmt.Sprintf("%d GB", maxListedBytes>>30))
	}
	err = j.storeFresh(ctx, rules, result.Root, fresh, false)
	if errors.Is(err, host.ErrStorage) {
		j.collect() // what was stored of a scan that filled the disk must not keep it full
	}
	if err != nil {
		return nil, err
	}
	j.tree, j.request = result.Root, request
	return j.tree, nil
}

func (j *Journal) scanFrom(previous *host.Folder, rules host.Rules) scan.Options {
	options := scan.Options{Purpose: scan.ForJournal, Previous: previous, Private: rules.Private, Watch: &j.watch, Expected: j.entriesSeen()}
	for _, t := range j.open {
		// A job that still runs may write to a file through memory, which gives no event until it ends.
		options.Thorough = options.Thorough || t.Scope == host.Background
	}
	return options
}

func (j *Journal) tooLarge(limit string) error {
	return fmt.Errorf("%w: %s holds more than %s. Work in the project's own folder, or have git ignore the largest folders",
		host.ErrTooLarge, j.root.Dir, limit)
}

// rescan scans the workspace after work that began at the tree from. If the store fails, it returns the tree all the same.
func (j *Journal) rescan(ctx context.Context, rules host.Rules, from *host.Folder) (*host.Folder, error) {
	options := j.scanFrom(from, rules)
	options.Ending = true
	result, err := j.scanner.Scan(ctx, options)
	if err != nil {
		return nil, err
	}
	defer result.Relock()
	fresh, _ := withinLimits(result.Root, result.Fresh)
	ignored := 0
	for _, f := range fresh {
		if f.Node.Is(host.Ignored) {
			ignored++
		}
	}
	err = j.storeFresh(ctx, rules, result.Root, fresh, ignored > manyIgnored)
	if ctx.Err() != nil {
		return nil, ctx.Err()
	}
	j.tree = result.Root
	if err != nil {
		j.request = "" // so that the next transaction tries to store the rest before it begins
	}
	return j.tree, err
}

// withinLimits marks the largest files as unread where there is no room for all, and returns the others.
// It uses up the list that it is given.
func withinLimits(tree *host.Folder, fresh []scan.Fresh) (kept []scan.Fresh, overListed bool) {
	var total int64
	for _, f := range fresh {
		total += storedSize(f.Node)
	}
	if total < host.MaxStored/4 { // counting the whole tree is not worth it for a few files
		return fresh, false
	}
	used := map[int64]int64{} // by limit
	tree.Walk(".", func(_ string, n *host.Node) bool {
		if n.Version.Kind == host.Blob {
			used[limitFor(n)] += n.Version.Size
		}
		return n.Name != ".git"
	})
	if allFit(maps.Clone(used), fresh) {
		return fresh, false
	}
	slices.SortFunc(fresh, func(a, b scan.Fresh) int {
		return cmp.Or(cmp.Compare(a.Node.Stamp.Size, b.Node.Stamp.Size), cmp.Compare(a.Path, b.Path))
	})
	kept = fresh[:0]
	for _, f := range fresh {
		limit := limitFor(f.Node)
		used[limit] += storedSize(f.Node)
		if used[limit] > limit {
			f.Node.Version = f.Node.Stamp.Unread()
		} else {
			kept = append(kept, f)
		}
	}
	slices.SortFunc(kept, func(a, b scan.Fresh) int { return cmp.Compare(a.Path, b.Path) })
	return kept, used[maxListedBytes] > maxListedBytes
}

// allFit adds the files to what is used of each limit, and reports whether that passes none.
func allFit(used map[int64]int64, fresh []scan.Fresh) bool {
	for _, f := range fresh {
		limit := limitFor(f.Node)
		used[limit] += storedSize(f.Node)
		if used[limit] > limit {
			return false
		}
	}
	return used[maxListedBytes] <= maxListedBytes
}

func limitFor(n *host.Node) int64 {
	switch {
	case n.Is(host.Built):
		return maxBuiltBytes
	case n.Is(host.Ignored):
		return maxIgnoredBytes
	}
	return maxListedBytes
}

func storedSize(n *host.Node) int64 {
	if n.Stamp.Size > host.MaxStored {
		return 0
	}
	return n.Stamp.Size
}

// storeFresh gives each node its version, even if the store fails, so that a full disk hides no change.
// It uses up the list that it is given.
func (j *Journal) storeFresh(ctx context.Context, rules host.Rules, tree *host.Folder, fresh []scan.Fresh, onlyHashIgnored bool) error {
	j.findSecrets(rules, tree)
	k := j.newKeeper(rules, false)
	j.sealOlder(k.secrets)
	var objects []scan.Fresh
	others := slices.DeleteFunc(fresh, func(f scan.Fresh) bool {
		isObject := f.Node.Stamp.Mode.IsRegular() && scan.GitObjectOf(f.Path) != ""
		if isObject {
			objects = append(objects, f)
		}
		return isObject
	})
	others = k.packRefs(ctx, others)
	if len(others) > manyFiles {
		k.linkOuterPacks()
	}
	// git's objects come first, as the files that they hold then need no copy.
	objectsErr := j.each(ctx, objects, func(_ *reader, f scan.Fresh) (err error) {
		f.Node.Version, err = k.keepObject(f.Path)
		return err
	})
	j.store.closePacks()
	sharesWithGit := len(others) > manyFiles && len(objects)+len(k.objects) > 0
	othersErr := j.each(ctx, others, func(r *reader, f scan.Fresh) error {
		if j.isOwn(f.Path, f.Node.Stamp) {
			f.Node.Flags |= host.Own
			return nil
		}
		if onlyHashIgnored && f.Node.Is(host.Ignored) {
			f.Node.Version, _ = r.load(f.Path, f.Node.Stamp)
			f.Node.Flags |= host.Unstored
			return nil
		}
		err := k.keepFresh(r, f, sharesWithGit && !f.Node.Is(host.Ignored))
		if err != nil {
			f.Node.Flags |= host.Unstored
		}
		return err
	})
	return cmp.Or(ctx.Err(), objectsErr, othersErr)
}

// each shares the nodes among a few goroutines, in runs, so that each mostly stays in one folder.
// It goes on after an error, and returns one of them.
func (j *Journal) each(ctx context.Context, nodes []scan.Fresh, do func(*reader, scan.Fresh) error) error {
	const run = 32
	var next atomic.Int64
	var workers sync.WaitGroup
	faults := make([]error, min(runtime.GOMAXPROCS(0), 4, (len(nodes)+run-1)/run))
	for i := range faults {
		workers.Go(func() {
			r := &reader{top: j.root}
			defer r.close()
			for ctx.Err() == nil {
				from := int(next.Add(run)) - run
				if from >= len(nodes) {
					return
				}
				for _, f := range nodes[from:min(from+run, len(nodes))] {
					faults[i] = cmp.Or(do(r, f), faults[i])
				}
			}
		})
	}
	workers.Wait()
	return cmp.Or(faults...)
}
