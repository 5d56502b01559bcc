// Package scan has the one walk of a workspace. It serves the journal, the sandbox's view, search, the project tree
// and forks, so they all agree on what a path is: ignored, secret, private or generated.
//
// A scan starts from an earlier one, and shares with it every folder that is unchanged. It lists a folder again only
// if the folder's stamp has changed. It follows no link, and reads no file but the ignore rules.
package scan

import (
	"context"
	"runtime"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/architect-sdk/architect/internal/disk"
	"github.com/architect-sdk/architect/internal/host"
	"github.com/architect-sdk/architect/internal/host/files"
	"github.com/architect-sdk/architect/internal/host/git"
	"github.com/architect-sdk/architect/internal/secretfile"
)

// The most entries that a recorded folder may have, if git ignores it and if a build writes it.
const (
	maxIgnored = 50_000
	maxBuilt   = 5_000
)

// A Scanner scans one folder.
type Scanner struct {
	Root    files.Root
	Indexes *git.Indexes
}

// A Purpose says which folders a scan enters, and whether it takes the stamps of files.
type Purpose int

// The purposes.
const (
	// ForSearch enters the folders that [host.Node.Searched] is true for.
	ForSearch Purpose = iota
	// ForCommands enters all but .git folders and closed ones.
	ForCommands
	// Plain enters all, and gives no flags.
	Plain
	// ForJournal enters .git folders too, and takes the stamps of the files that are recorded.
	ForJournal
	// ForGit takes all stamps of a folder that is git's own.
	ForGit
)

// Options are the settings of one scan.
type Options struct {
	Purpose Purpose
	// Previous is an earlier scan of the same folder, or nil.
	Previous *host.Folder
	Private  []string
	// Enter, if set, can keep the scan out of more folders.
	Enter func(name string, n *host.Node) bool
	// Wanted is a folder to enter whatever it is. The rules that ignore it, or a folder above it, are dropped.
	Wanted string
	// Ending says that the scan ends a transaction. It takes each folder for what it was at the start, so that work
	// cannot hide its changes by making a folder look generated.
	Ending bool
	// Reread takes the files that are [host.Unstored] for new.
	Reread bool
	// Limit is the most entries to list outside ignored and generated folders. 0 is no limit.
	Limit int
	// Watch, if set, lets a scan for the journal pass over what has not changed, unless Thorough or Reread is set.
	Watch    *Watch
	Thorough bool
	// Expected is about how many entries there are, or 0. By that a Watch decides whether it is worth its cost.
	Expected int
}

// A Result is a scan.
type Result struct {
	Root *host.Folder
	// Fresh holds the recorded files that have no version yet. Fill those in before anyone else sees the tree.
	Fresh []Fresh
	// Cut says that the scan stopped at the limit.
	Cut bool

	relock []func()
}

// Fresh is a file that is new or has changed.
type Fresh struct {
	Path string
	Node *host.Node
}

// Relock takes back the permissions that a scan for the journal gave to folders, so that their files could be read.
func (r *Result) Relock() {
	for _, relock := range slices.Backward(r.relock) {
		relock()
	}
}

type scan struct {
	Scanner
	Options
	ctx     context.Context
	began   time.Time
	private map[string][]string
	watch   *watching
	seen    atomic.Int64
	workers chan struct{} // one for each further goroutine that may run

	mu     sync.Mutex
	result Result
}

// Scan returns the tree as it is now.
func (sc Scanner) Scan(ctx context.Context, options Options) (*Result, error) {
	s := &scan{Scanner: sc, Options: options, ctx: ctx, began: time.Now(), private: privateNames(options.Private)}
	s.workers = make(chan struct{}, min(runtime.GOMAXPROCS(0), 8)-1)
	dir, err := files.OpenHandle(sc.Root.Dir)
	if disk.IsMissing(err) {
		return &Result{Root: &host.Folder{}}, nil
	}
	if err != nil {
		return nil, host.Explain(sc.Root.Dir, err)
	}
	defer dir.Close()
	s.watch = options.Watch.begin(options)
	if s.watch.lacks(true) {
		s.watch.add(sc.Root.Dir, ".", true)
	}
	stamp, _ := dir.Stamp(".") // without one, the folder is listed again
	root := host.Node{Folder: options.Previous}
	if err := s.folder(dir, s.top(), &root, stamp); err != nil {
		return nil, host.Explain(sc.Root.Dir, err)
	}
	if ctx.Err() != nil {
		s.result.Relock()
		return nil, ctx.Err()
	}
	s.result.Root, s.result.Cut = root.Folder, s.cut()
	if !s.result.Cut {
		s.watch.end(root.Folder)
	}
	return &s.result, nil
}

// Names lists all that lies below the folder at an absolute path. What cannot be listed holds nothing.
func Names(ctx context.Context, dir string) *host.Folder {
	result, err := Scanner{Root: files.Root{Dir: dir}}.Scan(ctx, Options{Purpose: Plain})
	if err != nil {
		return nil
	}
	return result.Root
}

func (s *scan) cut() bool { return s.Limit > 0 && s.seen.Load() > int64(s.Limit) }

// count adds a folder's entries to those that the limit is for.
func (s *scan) count(at *place, entries []host.Node) {
	if !at.unrecorded && at.inherited&host.Matched == 0 {
		s.seen.Add(int64(len(entries)))
	}
}

func (s *scan) takesStamps() bool { return s.Purpose >= ForJournal }

// A listing is a folder's entries on their way from the last scan to this one. It copies them at the first change.
type listing struct {
	entries []host.Node
	shared  bool
}

func (l *listing) set(i int, n host.Node) {
	if l.entries[i] == n {
		return
	}
	if l.shared {
		l.entries, l.shared = slices.Clone(l.entries), false
	}
	l.entries[i] = n
}

// folder brings self.Folder up to date. Stamp is the folder's own, as it is now.
func (s *scan) folder(dir files.Handle, at place, self *host.Node, stamp host.Stamp) error {
	old := self.Folder
	l, err := s.list(dir, at, old, stamp)
	if err != nil {
		return err
	}
	s.readMarkers(&at, self, l.entries)
	s.readRules(&at, dir, l.entries)
	s.count(&at, l.entries)
	sameRules := old != nil && old.Rules == at.rules()
	rematch := !l.shared || !sameRules
	at.unwatched = s.watch.lacks(rematch) && at.inherited&host.Matched == 0
	private := s.private[at.path]
	var subfolders []subfolder
	for i, n := range l.entries {
		now := s.stamp(dir, &at, &n)
		s.classify(&at, &n, rematch, private)
		if n.IsDir() {
			s.classifyFolder(&at, &n, l.entries)
		}
		isAsItWas := sameRules && n == l.entries[i]
		if n.IsDir() && s.enters(&at, &n) && (!isAsItWas || !s.isQuiet(&at, &n, now)) {
			subfolders = append(subfolders, subfolder{index: i, node: n, stamp: now})
		} else {
			l.set(i, n)
		}
	}
	s.descendAll(dir, &at, subfolders)
	for _, sub := range subfolders {
		l.set(sub.index, sub.node)
	}
	listed := stamp
	if !stamp.Settled(s.began) {
		listed = host.Stamp{}
	}
	if l.shared && sameRules {
		return nil
	}
	if l.shared {
		l.entries = slices.Clone(l.entries) // its fresh nodes are about to be filled in
	}
	self.Folder = s.build(at, l.entries, listed)
	return nil
}

// isListed reports whether a folder with this stamp still has the entries that an earlier scan found.
func isListed(old *host.Folder, stamp host.Stamp) bool {
	return old != nil && old.Listed == stamp && stamp != (host.Stamp{})
}

// list returns the folder's entries, each as the last scan knew it.
func (s *scan) list(dir files.Handle, at place, old *host.Folder, stamp host.Stamp) (listing, error) {
	if isListed(old, stamp) {
		return listing{entries: old.Entries, shared: true}, nil
	}
	entries, err := dir.List()
	if err != nil && !disk.IsMissing(err) {
		return listing{}, err
	}
	if at.inGit && s.Purpose != Plain {
		entries = slices.DeleteFunc(entries, func(n host.Node) bool {
			return strings.HasSuffix(n.Name, ".lock") || strings.HasPrefix(n.Name, "tmp_")
		})
	}
	for i, n := range entries {
		if known := old.Find(n.Name); known != nil && known.Stamp.Mode.Type() == n.Stamp.Mode.Type() {
			entries[i] = *known
		}
	}
	return listing{entries: entries}, nil
}

// readMarkers lets a file such as pyvenv.cfg say what its folder is. That counts only in a folder that was never
// recorded, or putting such a file in a folder would take it out of undo's reach.
func (s *scan) readMarkers(at *place, self *host.Node, entries []host.Node) {
	if self.Folder != nil || at.path == "." || at.inGit || s.onTheWay(at.path) {
		return
	}
	kind := kindByMarker(entries)
	if kind == 0 || at.index().Tracks(strings.TrimSuffix(at.prefix, "/")) {
		return
	}
	self.Flags |= kind
	at.unrecorded, at.last = true, self.Is(host.Closed)
}

// stamp returns the stamp of a folder, and renews the node's own if the scan takes stamps.
func (s *scan) stamp(dir files.Handle, at *place, n *host.Node) host.Stamp {
	recorded := s.takesStamps() && !at.unrecorded
	if !n.IsDir() && !recorded && (!at.last || !s.takesStamps()) {
		return host.Stamp{}
	}
	if at.inGit && n.Stamp.Mode.IsRegular() && (n.Version.Kind == host.GitObject || GitObjectOf(host.Join(at.path, n.Name)) != "") {
		return host.Stamp{} // it never changes
	}
	if at.unwatched {
		s.watchEntry(at, n)
	}
	now, err := dir.Stamp(n.Name)
	switch {
	case !s.takesStamps():
	case disk.IsMissing(err), err == nil && now.Special():
		*n = host.Node{Name: n.Name, Stamp: host.Stamp{Mode: irregular}}
	case err != nil: // it is taken to be as it was
	case now.Mode.IsDir():
		n.Stamp, n.Version = now, host.VersionOf(now.Mode, nil)
	case n.Stamp != now, !n.Is(host.Settled), s.Reread && n.Is(host.Unstored):
		*n = host.Node{Name: n.Name, Stamp: now, Flags: n.Flags & nameFlags}
		if now.Settled(s.began) {
			n.Flags |= host.Settled
		}
	}
	return now
}

// nameFlags follow from an entry's name and place, so they hold for as long as the rules do.
const nameFlags = host.Matched | host.Secret | host.Vendored

func (s *scan) classify(at *place, n *host.Node, rematch bool, private []string) {
	if at.inGit {
		return
	}
	if rematch {
		n.Flags = n.Flags&^nameFlags | at.inherited&nameFlags
		if secretfile.Match(n.Name) {
			n.Flags |= host.Secret
		}
		if n.IsDir() && isVendored(n.Name) {
			n.Flags |= host.Vendored
		}
		if !n.Is(host.Matched) && at.ignores.Match(at.prefix+n.Name, n.IsDir()) {
			n.Flags |= host.Matched
		}
	}
	n.Flags &^= host.Ignored | host.Private
	if n.Is(host.Matched) && !s.tracks(at, n.Name) {
		n.Flags |= host.Ignored | at.inherited&host.Built
	}
	if slices.ContainsFunc(private, func(name string) bool { return strings.EqualFold(name, n.Name) }) {
		*n = host.Node{Name: n.Name, Stamp: host.Stamp{Mode: n.Stamp.Mode.Type()}, Flags: n.Flags&nameFlags | host.Private}
	}
}

func (s *scan) classifyFolder(at *place, n *host.Node, beside []host.Node) {
	if at.inGit || s.Ending && n.Folder != nil {
		return
	}
	kind := kindByName(n.Name, n.Is(host.Ignored), beside) | n.Flags&at.inherited&host.Built
	if n.Folder != nil && n.Is(host.Generated) {
		kind |= kindByMarker(n.Folder.Entries)
	}
	if kind != 0 && s.tracks(at, n.Name) {
		kind = 0
	}
	if n.Is(host.Ignored) {
		kind |= n.Flags & host.Bulky
	}
	n.Flags = n.Flags&^kindFlags | kind
}

// tracks reports whether git tracks an entry. That can change with no event in the entry's folder.
func (s *scan) tracks(at *place, name string) bool {
	s.watch.neverPass(at.path)
	return at.index().Tracks(at.prefix + name)
}

func (s *scan) watchEntry(at *place, n *host.Node) {
	name, stirs := host.Join(at.path, n.Name), at.path
	if n.IsDir() {
		stirs = name
	}
	s.watch.add(s.Root.Abs(name), stirs, n.IsDir())
}

// isQuiet reports a folder that the scan can pass over.
func (s *scan) isQuiet(at *place, n *host.Node, now host.Stamp) bool {
	return s.watch != nil && n.Folder != nil && n.Folder.Listed == now && s.watch.isQuiet(host.Join(at.path, n.Name))
}

func (s *scan) onTheWay(name string) bool {
	return s.Wanted != "" && strings.HasPrefix(s.Wanted+"/", name+"/")
}

func (s *scan) enters(at *place, n *host.Node) bool {
	if s.Enter != nil || s.Wanted != "" {
		name := host.Join(at.path, n.Name)
		if s.onTheWay(name) {
			return true
		}
		if s.Enter != nil && !s.Enter(name, n) {
			return false
		}
	}
	switch {
	case at.last, n.Is(host.Private), s.cut(), s.ctx.Err() != nil:
		return false
	case s.Purpose == ForSearch:
		return n.Searched() && !at.unrecorded
	case s.Purpose == ForCommands:
		return n.Name != ".git" && !n.Is(host.Closed)
	}
	return true
}

// build makes the folder that holds the entries, and notes those that need a version.
func (s *scan) build(at place, entries []host.Node, listed host.Stamp) *host.Folder {
	f := &host.Folder{Entries: entries, Listed: listed, Rules: at.rules()}
	f.Sum()
	var fresh []Fresh
	for i := range entries {
		n := &entries[i]
		if s.takesStamps() && !at.unrecorded && !n.Version.Exists() && !n.Is(host.Private|host.Own) && !n.IsDir() && !n.Stamp.Special() {
			fresh = append(fresh, Fresh{host.Join(at.path, n.Name), n})
		}
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.result.Fresh = append(s.result.Fresh, fresh...)
	return f
}
