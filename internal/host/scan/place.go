package scan

import (
	"io"
	"path"
	"path/filepath"
	"strings"
	"sync"

	"github.com/architect-sdk/architect/internal/host"
	"github.com/architect-sdk/architect/internal/host/files"
	"github.com/architect-sdk/architect/internal/host/git"
	"github.com/architect-sdk/architect/internal/textfile"
)

// A place is what holds for the entries of one folder.
type place struct {
	path string // from the scanner's root
	// prefix is the folder's path in its repository, with a final slash, and index what that repository tracks.
	prefix  string
	index   func() *git.Index
	ignores git.Ignores
	// inherited are the folder's flags that pass to its entries.
	inherited host.Flags
	inGit     bool // the entries get no flags
	// unrecorded says that the journal does not record the files here, and last that their folders are not entered.
	unrecorded, last bool
	// unwatched says that each entry is to be watched before its stamp is taken.
	unwatched bool
}

// top returns the place of the scanner's root, which may lie anywhere in a repository.
func (s *scan) top() place {
	at := place{path: ".", index: func() *git.Index { return nil }, inGit: s.Purpose == ForGit || s.Purpose == Plain}
	if at.inGit {
		return at
	}
	repository, ok := git.Find(s.Root.Dir)
	if !ok {
		return at
	}
	s.useRepository(&at, repository)
	for name := range strings.SplitSeq(repository.Prefix(s.Root.Dir), "/") {
		if name == "" {
			break
		}
		file := textfile.ReadStart(filepath.Join(repository.Top, at.prefix, git.IgnoreFile), git.MaxIgnoreFile)
		at.ignores = at.ignores.With(at.prefix, file)
		if at.ignores.Match(at.prefix+name, true) { // whoever works in an ignored folder wants its files
			at.ignores = at.ignores.None()
		}
		at.prefix += name + "/"
	}
	return at
}

func (s *scan) useRepository(at *place, repository git.Repository) {
	at.prefix, at.ignores = "", repository.Ignores()
	at.index = sync.OnceValue(func() *git.Index { return s.Indexes.Of(repository) })
}

// readRules adds what the folder itself brings: a repository of its own, and a .gitignore.
func (s *scan) readRules(at *place, dir files.Handle, entries []host.Node) {
	if at.inGit || at.inherited&host.Matched != 0 {
		return
	}
	folder := host.Folder{Entries: entries}
	if at.path != "." && folder.Find(".git") != nil {
		s.watch.neverPass(at.path) // its rules may change in a git folder that lies elsewhere
		if nested, ok := git.At(s.Root.Abs(at.path)); ok {
			s.useRepository(at, nested)
		}
	}
	if n := folder.Find(git.IgnoreFile); n == nil || !n.Stamp.Mode.IsRegular() {
		return
	}
	file, err := dir.Open(git.IgnoreFile)
	if err != nil {
		return // as for git, a file that cannot be read ignores nothing
	}
	defer file.Close()
	content, _ := io.ReadAll(io.LimitReader(file, git.MaxIgnoreFile))
	at.ignores = at.ignores.With(at.prefix, content)
}

// rules returns a number that is the same for two places that give a name the same flags.
func (at *place) rules() uint64 {
	sum := at.ignores.Sum*31 + uint64(at.inherited)
	if at.unrecorded {
		return sum*2 + 1
	}
	return sum * 2
}

// below returns the place of one of the folder's folders.
func (at *place) below(n *host.Node) place {
	next := *at
	next.path, next.prefix = host.Join(at.path, n.Name), at.prefix+n.Name+"/"
	next.inGit = at.inGit || n.Name == ".git"
	next.inherited = n.Flags & (host.Matched | host.Secret | host.Built)
	next.unrecorded = at.unrecorded || n.Is(host.Generated|host.Bulky)
	next.last = n.Is(host.Closed)
	if next.inGit {
		next.inherited = 0
	}
	return next
}

// privateNames groups the private paths by their folders.
func privateNames(paths []string) map[string][]string {
	names := map[string][]string{}
	for _, name := range paths {
		names[path.Dir(name)] = append(names[path.Dir(name)], path.Base(name))
	}
	return names
}
