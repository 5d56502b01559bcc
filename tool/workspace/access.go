package workspace

import (
	"bytes"
	"context"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"github.com/architect-sdk/architect/tool"
)

// Access lists the paths that a command must not read or change. It names what exists now, and a folder stands for
// all that it holds. A shell.Runner gets one with each command.
type Access struct {
	Hidden []HiddenPath
	// ReadOnly holds absolute paths with links resolved.
	ReadOnly []string
	// Absent holds the absolute paths of git's control files that do not exist, and that a command must not create.
	Absent []string
	// Committed holds the files, such as .env.test, that are named like secrets but are not hidden, because they were
	// committed as they are before the session began. Their secret values should still be masked.
	Committed []HiddenPath

	// Git is the .git folder of the repository that the workspace is in, if any, and Top the top of its checkout.
	Git, Top string
	// Readable and Writable hold the absolute paths outside the workspace that git needs: the rest of the checkout,
	// and the repository itself.
	Readable, Writable []string
	// Links holds the absolute paths of the tracked links in the rest of the checkout. git must see each link, or it
	// would commit a deletion. What a link leads to is not to be shown for that.
	Links []string
	// Origin is the workspace that this one is a fork of, if it is one. The two share a build cache.
	Origin string
}

// A HiddenPath is a secret, private or sensitive file or folder.
type HiddenPath struct {
	// Path is relative to the workspace, and empty for something outside its repository.
	Path string
	// Real is absolute, with links resolved.
	Real string
	Dir  bool
	// Secret says that it is hidden for its name (see [IsSecret]) and not by a rule.
	Secret bool
	// Tracked says that git's index has the file.
	Tracked bool
}

// Access finds what is hidden or read-only under the rules in ctx. It does not look inside dependency folders.
func (w *Workspace) Access(ctx context.Context) (*Access, error) {
	s := surveyor{ctx: ctx, ws: w, protected: restrictionsIn(ctx).protected(ctx), cache: w.accessCache(ctx)}
	s.Git, s.prefix = findGit(w.dir)
	s.index = sync.OnceValue(s.readIndex)
	s.cache.Lock()
	defer s.cache.Unlock()
	s.walk(".")
	s.addRepository()
	s.unhideCommitted()
	if w.forked != nil {
		s.Readable, s.Origin = append(s.Readable, w.forked.borrowed...), w.forked.origin
	}
	for _, name := range w.privateOutside {
		if info, err := os.Stat(name); err == nil && (info.IsDir() || info.Mode().IsRegular()) {
			s.Hidden = append(s.Hidden, HiddenPath{Real: name, Dir: info.IsDir()})
		}
	}
	for _, name := range w.readOnlyOutside {
		if _, err := os.Stat(name); err == nil {
			s.ReadOnly = append(s.ReadOnly, name)
		}
	}
	return &s.Access, ctx.Err()
}

func (w *Workspace) accessCache(ctx context.Context) *accessCache {
	c := &accessCache{ws: w, rules: restrictionsIn(ctx), listings: map[string]*listing{}, committed: map[string]bool{}}
	_ = tool.Update(ctx, accessKey, func(kept **accessCache) { // a value that is never stored cannot fail to load
		if *kept != nil && (*kept).ws == w && (*kept).rules == c.rules {
			c = *kept
		}
		*kept = c
	})
	return c
}

// A listing is what one folder added to the survey when it last changed.
type listing struct {
	info     fs.FileInfo
	settled  bool // it was old enough that any later change shows in its time
	folders  []string
	hidden   []HiddenPath
	readOnly []string
	absent   []string
}

// An accessCache spares later commands of a run from reading unchanged folders again.
type accessCache struct {
	sync.Mutex
	ws        *Workspace
	rules     *restrictions
	listings  map[string]*listing
	committed map[string]bool // by path and content
}

var accessKey = tool.Key[*accessCache]{Name: "workspace.access", Scope: tool.PerRun}

type surveyor struct {
	Access
	ctx       context.Context
	ws        *Workspace
	protected func(string) bool
	cache     *accessCache
	index     func() []byte
	prefix    string // of the workspace's paths in the repository
}

func (w *surveyor) abs(name string) string { return filepath.Join(w.ws.Dir(), name) }

func (w *surveyor) walk(dir string) {
	info, err := os.Lstat(w.abs(dir))
	if err != nil || w.ctx.Err() != nil {
		return
	}
	l := w.cache.listings[dir]
	if l == nil || !l.settled || !unchanged(l.info, info) {
		l = w.list(dir, info)
		w.cache.listings[dir] = l
	}
	w.ReadOnly, w.Absent = append(w.ReadOnly, l.readOnly...), append(w.Absent, l.absent...)
	for _, entry := range l.hidden {
		// To git, an emptied folder is a deletion waiting to be committed. So its files are hidden one by one.
		if entry.Dir && w.tracks(entry.Path, "/") {
			w.ReadOnly = append(w.ReadOnly, entry.Real)
			w.walk(entry.Path)
			continue
		}
		entry.Tracked = !entry.Dir && w.tracks(entry.Path, "\x00")
		w.Hidden = append(w.Hidden, entry)
	}
	for _, folder := range l.folders {
		w.walk(folder)
	}
}

func unchanged(a, b fs.FileInfo) bool {
	return os.SameFile(a, b) && a.ModTime().Equal(b.ModTime()) && a.Mode() == b.Mode()
}

// tracks looks for a path in git's index, which spells each one out after a length byte.
// The end is a slash for a folder, and a NUL for a file.
func (w *surveyor) tracks(name, end string) bool {
	needle := []byte(path.Join(w.prefix, name) + end)
	for index := w.index(); ; {
		i := bytes.Index(index[min(1, len(index)):], needle) + 1
		if i < 1 {
			return false
		}
		if length := bytes.IndexByte(index[i:], 0); index[i-1] == byte(length) {
			return true
		}
		index = index[i:]
	}
}

func (w *surveyor) list(dir string, info fs.FileInfo) *listing {
	l := &listing{info: info, settled: time.Since(info.ModTime()) > 2*time.Second}
	entries, err := os.ReadDir(w.abs(dir))
	if os.IsPermission(err) && dir != "." { // a command could give the permission back, and read what was not listed
		l.hidden = []HiddenPath{{Path: dir + "/.", Real: w.abs(dir), Dir: true}}
	}
	inProtected := dir != "." && w.protected(dir)
	for _, entry := range entries {
		name := path.Join(dir, entry.Name())
		isLink := entry.Type()&fs.ModeSymlink != 0
		switch {
		case entry.Name() == ".git":
			controls, absent := gitControls(w.abs(name), "")
			l.readOnly, l.absent = append(l.readOnly, controls...), absent
			l.settled = false // what it holds changes without this folder changing
		case w.ws.Hidden(w.ctx, name) && !w.harmless(name):
			found := HiddenPath{Path: name, Real: w.abs(name), Dir: entry.IsDir(), Secret: IsSecret(name)}
			if isLink {
				found.Real, l.settled = linkedFile(found.Real), false // its target may come and go
			}
			if found.Real != "" {
				l.hidden = append(l.hidden, found)
			}
		default:
			if !inProtected && !isLink && (w.protected(name) || w.ws.IsReadOnly(name)) {
				l.readOnly = append(l.readOnly, w.abs(name))
			}
			if entry.IsDir() && !slices.Contains(dependencies, entry.Name()) {
				l.folders = append(l.folders, name)
			}
		}
	}
	return l
}

var dependencies = []string{"node_modules", "site-packages", "__pycache__", ".venv", ".tox"}

// harmless reports a name that only looks secret, and that tests need: a fixture, or a Python environment called .env.
func (w *surveyor) harmless(name string) bool {
	if !IsSecret(name) || w.protected(name) || path.Dir(name) != "." && !IsSecret(path.Dir(name)) && w.ws.Hidden(w.ctx, path.Dir(name)) {
		return false
	}
	for dir := name; dir != "."; dir = path.Dir(dir) {
		switch path.Base(dir) {
		case "testdata", "fixtures", "__fixtures__":
			return true
		case ".env":
			if _, err := os.Stat(w.abs(dir + "/pyvenv.cfg")); err == nil {
				return true
			}
		}
	}
	return false
}

func linkedFile(link string) string {
	target, err := filepath.EvalSymlinks(link)
	if info, _ := os.Stat(target); err != nil || info == nil || !info.Mode().IsRegular() {
		return ""
	}
	return target
}
