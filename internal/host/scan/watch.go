package scan

import (
	"math"
	"path"
	"slices"
	"sync"

	"github.com/architect-sdk/architect/internal/host"
)

// A Watch lets the journal's scans pass over folders in which the kernel has seen nothing happen. It serves one scan at
// a time. The zero value is ready to use.
//
// A lost event must never hide a change. So:
//
//   - Each file is watched by itself, from before its stamp is taken. A watch on its folder would miss a write through
//     another link.
//   - If the kernel has dropped events, the next scan looks at everything.
//   - A folder is always looked at if something in it cannot be watched, or is on a disk that other machines write to.
//     So is one with ignored files, as a database may write those through memory, which gives no event.
type Watch struct {
	mu     sync.Mutex
	kernel *notifier // nil until it is worth its cost, and after it has failed
	failed bool
	// tick counts the scans.
	tick int
	// stirred holds, for a folder, the first scan that knew of the latest event in it at any depth.
	stirred map[string]int
	// trees are the results of the latest scans, newest first.
	trees []watchedTree
}

// A watchedTree is a scan's result, all of whose files are watched.
type watchedTree struct {
	root    *host.Folder
	private []string
	// since is the scan whose events it takes in.
	since int
}

const (
	// Watching costs about as much as two scans, and takes a while to end. So it begins only with these many entries.
	worthWatching = 2000
	treesKept     = 4
	// always stands among the ticks for a folder that no scan may pass over.
	always = math.MaxInt
)

// Close frees what the kernel holds. No scan may be under way.
func (w *Watch) Close() {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.giveUp()
}

func (w *Watch) giveUp() {
	if w.kernel != nil {
		w.kernel.close()
	}
	w.kernel, w.failed, w.trees = nil, true, nil
}

// A watching is one scan's use of a Watch. All of its methods do nothing if it is nil.
type watching struct {
	*Watch
	kernel  *notifier
	options Options
	// since is that of the previous tree, or 0 if that is not watched.
	since int
}

// begin takes in the events since the last scan.
func (w *Watch) begin(options Options) *watching {
	if w == nil {
		return nil
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	w.tick++
	if w.kernel == nil && !w.failed && options.Expected >= worthWatching {
		w.kernel, w.stirred = newNotifier(options.Expected), map[string]int{}
		w.failed = w.kernel == nil
	}
	if w.kernel == nil {
		return nil
	}
	if complete := w.kernel.drain(func(dir string) { w.stir(dir, w.tick) }); !complete {
		w.trees = nil
	}
	now := &watching{Watch: w, kernel: w.kernel, options: options}
	isPrevious := func(t watchedTree) bool {
		return t.root == options.Previous && slices.Equal(t.private, options.Private)
	}
	if i := slices.IndexFunc(w.trees, isPrevious); i >= 0 {
		now.since = w.trees[i].since
	}
	return now
}

func (w *Watch) stir(dir string, tick int) {
	for w.stirred[dir] < tick {
		w.stirred[dir] = tick
		dir = path.Dir(dir)
	}
}

// end notes the tree that a whole scan has made.
func (w *watching) end(root *host.Folder) {
	if w == nil {
		return
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.kernel.isFull() {
		w.giveUp()
		return
	}
	since := w.tick
	if w.options.Ending { // it leaves some of its work to the next scan, which must come to the same folders
		since = w.since
	}
	w.trees = slices.Insert(w.trees[:min(len(w.trees), treesKept-1)], 0, watchedTree{root, w.options.Private, since})
}

// lacks reports whether a folder's entries are yet to be watched. Relisted says that they may be new.
func (w *watching) lacks(relisted bool) bool { return w != nil && (relisted || w.since == 0) }

// add watches the file or folder at an absolute path. Its events stir the folder dir.
func (w *watching) add(abs, dir string, isDir bool) {
	if !w.kernel.add(abs, dir, isDir) {
		w.neverPass(dir)
	}
}

// neverPass makes each later scan come to a folder.
func (w *watching) neverPass(dir string) {
	if w == nil {
		return
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	w.stir(dir, always)
}

// isQuiet reports whether nothing has happened in a folder, at any depth, since the previous tree was made.
func (w *watching) isQuiet(dir string) bool {
	if w == nil || w.since == 0 || w.options.Reread || w.options.Thorough {
		return false
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.stirred[dir] <= w.since
}
