package scan

import (
	"runtime"
	"slices"
	"sync"
	"time"

	"github.com/architect-sdk/architect/internal/host"
	"github.com/architect-sdk/architect/internal/host/files"
)

// An EntryWatch tells which of some folders have gained or lost an entry. It compares their stamps. If they are many, it
// asks the kernel which ones to compare. It is not safe for concurrent use.
type EntryWatch struct {
	root    files.Root
	folders map[string]listed
	// due holds the folders of which the kernel cannot say that they are unchanged.
	due    map[string]bool
	kernel *notifier
	looks  int
}

// A listed is a folder's stamp when its entries were last asked for.
type listed struct {
	stamp   host.Stamp
	settled bool
}

// The kernel's help costs about as much as several looks, so it begins only with these many folders, and at this look.
const foldersWorthWatching, looksBefore = 200, 16

// NewEntryWatch returns one that has no folders yet.
func NewEntryWatch(root files.Root) *EntryWatch {
	return &EntryWatch{root: root, folders: map[string]listed{}, due: map[string]bool{}}
}

// Add watches a folder that a scan has entered, unless it is watched already.
func (w *EntryWatch) Add(dir string, folder *host.Folder) {
	if !w.Has(dir) {
		w.folders[dir], w.due[dir] = listed{folder.Listed, true}, true
	}
}

// Has reports whether a folder is watched.
func (w *EntryWatch) Has(dir string) bool {
	_, ok := w.folders[dir]
	return ok
}

// Changed returns the folders that may have changed since the last call. It forgets those that are gone.
func (w *EntryWatch) Changed() []string {
	if len(w.folders) >= foldersWorthWatching {
		w.looks++
		if w.looks == looksBefore {
			w.kernel = newNotifier(len(w.folders))
		}
	}
	if w.kernel != nil && !w.kernel.drain(w.makeDue) {
		w.makeAllDue()
	}
	changed, moved := w.compareDue()
	if moved && w.kernel != nil { // the folders below one that has moved get no event
		w.makeAllDue()
		more, _ := w.compareDue()
		changed = append(changed, more...)
	}
	if w.kernel != nil && w.kernel.isFull() {
		w.Close()
	}
	slices.Sort(changed)
	return slices.Compact(changed)
}

func (w *EntryWatch) makeDue(dir string) {
	if w.Has(dir) {
		w.due[dir] = true
	}
}

func (w *EntryWatch) makeAllDue() {
	for dir := range w.folders {
		w.due[dir] = true
	}
}

// compareDue also reports whether a folder is gone, or is another one now.
func (w *EntryWatch) compareDue() (changed []string, moved bool) {
	now := time.Now()
	for _, look := range w.lookAtDue() {
		dir, stamp, old := look.dir, look.stamp, w.folders[look.dir]
		if look.isWatched {
			delete(w.due, dir)
		}
		switch {
		case !stamp.Mode.IsDir():
			delete(w.folders, dir)
			delete(w.due, dir)
			moved = true
		case stamp != old.stamp || !old.settled:
			w.folders[dir] = listed{stamp, stamp.Settled(now)}
			changed = append(changed, dir)
			moved = moved || stamp.Inode != old.stamp.Inode
		}
	}
	return changed, moved
}

// A look is what a folder is now. Its stamp is empty if it is gone.
type look struct {
	dir       string
	stamp     host.Stamp
	isWatched bool
}

// lookAtDue shares the work among the cores, as each call waits for it.
func (w *EntryWatch) lookAtDue() []look {
	looks := make([]look, 0, len(w.due))
	for dir := range w.due {
		looks = append(looks, look{dir: dir})
	}
	var all sync.WaitGroup
	for some := range slices.Chunk(looks, max(foldersWorthWatching, len(looks)/runtime.GOMAXPROCS(0)+1)) {
		all.Go(func() {
			for i := range some {
				l := &some[i]
				abs := w.root.Abs(l.dir)
				l.isWatched = w.kernel != nil && w.kernel.add(abs, l.dir, true)
				l.stamp, _ = files.StampAt(abs)
			}
		})
	}
	all.Wait()
	return looks
}

// Close frees what the kernel holds. The watch then goes by stamps alone.
func (w *EntryWatch) Close() {
	if w.kernel != nil {
		w.kernel.close()
	}
	w.kernel, w.looks = nil, looksBefore
	w.makeAllDue()
}
