package local

import (
	"context"
	"maps"
	"path"
	"slices"
	"sync"

	"github.com/architect-sdk/architect/internal/host"
	"github.com/architect-sdk/architect/internal/host/files"
	"github.com/architect-sdk/architect/internal/host/scan"
	"github.com/architect-sdk/architect/internal/mask"
	"github.com/architect-sdk/architect/internal/secretfile"
)

// A lookout finds the secret files and the repositories that appear between two scans, in any folder.
type lookout struct {
	mu      sync.Mutex
	folders *scan.EntryWatch
	// passed holds the folders that scans do not enter, such as node_modules.
	passed map[string]bool
	// copies holds the files that are still as they were copied from a template. They become secret when they are filled in.
	copies  map[string]host.Stamp
	private []string
	// checkouts holds the folders in which a .git has been seen.
	checkouts map[string]bool
	// complete says that folders has been given a scan that left none out.
	complete bool
}

func newLookout(root files.Root) *lookout {
	return &lookout{folders: scan.NewEntryWatch(root), passed: map[string]bool{}, copies: map[string]host.Stamp{}, checkouts: map[string]bool{}}
}

func (l *lookout) close() {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.folders.Close()
}

// begin takes the folders from a scan of the workspace, and what a survey of it found.
func (l *lookout) begin(s *surveyor, top *host.Folder, private []string, isWhole bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.addFound(s)
	l.private = private
	if !l.complete {
		l.add(top, func(string) bool { return isWhole })
		l.complete = isWhole
	}
}

func (l *lookout) isComplete() bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.complete
}

// add watches the folders of a scan. Offered reports whether the scan was free to enter one.
func (l *lookout) add(top *host.Folder, offered func(name string) bool) {
	l.folders.Add(".", top)
	top.Walk(".", func(name string, n *host.Node) bool {
		isEntered := n.Folder != nil && !n.Is(host.Secret|host.Closed)
		if isEntered {
			l.folders.Add(name, n.Folder)
		} else if n.IsDir() && offered(name) {
			l.passed[name] = true
		}
		return isEntered
	})
}

func (l *lookout) addFound(s *surveyor) {
	maps.Copy(l.copies, s.copies)
	for _, name := range s.checkouts {
		l.checkouts[name] = true
	}
}

func (l *lookout) checkoutsSeen() []string {
	l.mu.Lock()
	defer l.mu.Unlock()
	return slices.Collect(maps.Keys(l.checkouts))
}

// changed returns the folders in which a secret file may have appeared.
func (l *lookout) changed(root files.Root) []string {
	dirs := l.folders.Changed()
	for name, old := range l.copies {
		if stamp, _ := root.Stamp(name); stamp != old {
			delete(l.copies, name)
			dirs = append(dirs, path.Dir(name))
		}
	}
	return dirs
}

// noticeSecrets reads the secret files that a scan of the workspace has met. IsWhole says that it entered ignored folders too.
func (h *Host) noticeSecrets(rules host.Rules, top *host.Folder, isWhole bool) {
	s := &surveyor{host: h, onlySecrets: true}
	top.Walk(".", s.visit)
	h.secrets.learn(&s.Access, h.publicIn(top))
	h.lookout.begin(s, top, rules.Private, isWhole)
}

// refreshSecrets learns of the secret files that are new or have changed.
func (h *Host) refreshSecrets() {
	l := h.lookout
	l.mu.Lock()
	defer l.mu.Unlock()
	s := &surveyor{host: h, onlySecrets: true}
	unknown := map[string]bool{}
	for _, dir := range l.changed(h.root) {
		entries, _ := list(h.root, dir) // it may be gone
		for i := range entries {
			n := &entries[i]
			if secretfile.Match(n.Name) {
				n.Flags = host.Secret
				s.visit(host.Join(dir, n.Name), n)
			} else if n.IsDir() && !l.folders.Has(host.Join(dir, n.Name)) && !l.passed[host.Join(dir, n.Name)] {
				unknown[host.Join(dir, n.Name)] = true
			}
		}
	}
	if len(unknown) > 0 {
		h.surveyNew(s, unknown)
	}
	l.addFound(s)
	h.secrets.learn(&s.Access, nil)
}

// surveyNew looks through new folders, and watches them from now on.
func (h *Host) surveyNew(s *surveyor, dirs map[string]bool) {
	above := map[string]bool{}
	for dir := range dirs {
		for ; dir != "."; dir = path.Dir(dir) {
			above[dir] = true
		}
	}
	wanted := func(name string) bool {
		for dir := name; dir != "."; dir = path.Dir(dir) {
			if dirs[dir] {
				return true
			}
		}
		return above[name]
	}
	enter := func(name string, _ *host.Node) bool { return wanted(name) }
	result, err := h.scanner.Scan(context.Background(), scan.Options{Purpose: scan.ForCommands, Private: h.lookout.private, Enter: enter, Limit: maxNames})
	if err != nil { // a workspace that cannot be listed shows no file either
		return
	}
	result.Root.Walk(".", s.visit)
	h.lookout.add(result.Root, wanted)
}

// secretsForJournal is [journal.Options.Secrets].
func (h *Host) secretsForJournal(rules host.Rules, scanned *host.Folder) *mask.Masker {
	wasComplete := h.lookout.isComplete()
	if scanned == nil && !wasComplete {
		if tree, err := h.viewFor(context.Background(), rules); err == nil { // as in surveyNew
			scanned = tree.Root.Folder
		}
	}
	if scanned != nil {
		h.noticeSecrets(rules, scanned, true)
	}
	if !wasComplete {
		h.environment(rules, nil)
	}
	return h.secrets.Masker
}
