package scan

import (
	"io/fs"
	"slices"
	"strings"
	"sync"

	"github.com/architect-sdk/architect/internal/disk"
	"github.com/architect-sdk/architect/internal/host"
	"github.com/architect-sdk/architect/internal/host/files"
	"github.com/architect-sdk/architect/internal/host/git"
)

// irregular is the mode of an entry that has just gone, or that holds nothing to record.
const irregular = fs.ModeIrregular

// A subfolder is one that a scan is about to enter.
type subfolder struct {
	index int // among its parent's entries
	node  host.Node
	stamp host.Stamp
}

// descendAll scans folders, each on another goroutine if one is free.
func (s *scan) descendAll(dir files.Handle, at *place, subfolders []subfolder) {
	var running sync.WaitGroup
	for i := range subfolders {
		sub := &subfolders[i]
		select {
		case s.workers <- struct{}{}:
			running.Go(func() {
				s.descend(dir, at, sub)
				<-s.workers
			})
		default:
			s.descend(dir, at, sub)
		}
	}
	running.Wait()
}

func (s *scan) descend(parent files.Handle, above *place, sub *subfolder) {
	n := &sub.node
	at := above.below(n)
	if s.onTheWay(at.path) {
		if !n.Searched() {
			at.ignores = at.ignores.None()
		}
		at.inherited, at.unrecorded, at.last = 0, false, false
	}
	if s.hasNothingNew(&at, sub) {
		s.count(&at, n.Folder.Entries)
		return
	}
	n.Flags &^= host.Unreadable
	const readAndEnter = 0o500
	if sub.stamp.Mode.IsDir() && sub.stamp.Mode&readAndEnter != readAndEnter {
		n.Flags |= host.Unreadable
		s.unlock(at.path, sub.stamp.Mode)
	}
	dir, err := parent.Child(n.Name)
	if err == nil {
		err = s.folder(dir, at, n, sub.stamp)
		dir.Close()
	}
	if err != nil && !disk.IsMissing(err) {
		n.Flags |= host.Unreadable // it is taken to hold what it held before
	}
	outermost := n.Is(host.Ignored) && above.inherited&host.Matched == 0
	if s.Purpose == ForJournal && outermost && !above.unrecorded && n.Folder != nil && !n.Is(host.Generated) {
		s.weigh(parent, above, sub)
	}
}

// hasNothingNew reports a folder that need not even be opened: it has the same files as in the last scan, and their
// names alone decide their flags. Most folders are like that.
func (s *scan) hasNothingNew(at *place, sub *subfolder) bool {
	old := sub.node.Folder
	if s.takesStamps() || old == nil || sub.node.Is(host.Unreadable) || s.private[at.path] != nil {
		return false
	}
	dependsOnMore := func(n host.Node) bool {
		return n.IsDir() || n.Is(host.Matched|host.Private) || n.Name == git.IgnoreFile || n.Name == ".git"
	}
	return isListed(old, sub.stamp) && old.Rules == at.rules() && !slices.ContainsFunc(old.Entries, dependsOnMore)
}

// unlock lets the journal look into a folder that a command has closed, or a change there would stay hidden.
func (s *scan) unlock(dir string, mode fs.FileMode) {
	if s.Purpose != ForJournal {
		return
	}
	relock := s.Root.Unlock(dir, mode)
	s.mu.Lock()
	defer s.mu.Unlock()
	s.result.relock = append(s.result.relock, relock)
}

// weigh decides whether an ignored folder has too many entries to be recorded.
func (s *scan) weigh(parent files.Handle, above *place, sub *subfolder) {
	n := &sub.node
	limit := maxIgnored
	if n.Is(host.Built) {
		limit = maxBuilt
	}
	switch tooMany := n.Folder.Count > limit; {
	case tooMany && !n.Is(host.Bulky):
		n.Flags |= host.Bulky
		s.leaveUnread(host.Join(above.path, n.Name) + "/")
	case !tooMany && n.Is(host.Bulky) && !s.Ending:
		n.Flags &^= host.Bulky
		n.Folder = nil
		s.descend(parent, above, sub)
	}
}

// leaveUnread takes the fresh files below a folder off the list.
func (s *scan) leaveUnread(prefix string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.result.Fresh = slices.DeleteFunc(s.result.Fresh, func(fresh Fresh) bool {
		below := strings.HasPrefix(fresh.Path, prefix)
		if below {
			fresh.Node.Version = fresh.Node.Stamp.Unread()
		}
		return below
	})
}
