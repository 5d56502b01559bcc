// Package survey finds the files of a workspace that commands must not read or change.
package survey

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

	"github.com/architect-sdk/architect/guard"
	"github.com/architect-sdk/architect/internal/scope"
	"github.com/architect-sdk/architect/tool"
	"github.com/architect-sdk/architect/tool/workspace"
)

// A Survey lists what exists now. A folder stands for all that it holds.
type Survey struct {
	Hidden   []Entry
	ReadOnly []string // real, absolute paths
	// Git is the .git folder of the repository that the workspace is in, if any.
	Git string
}

// An Entry is a secret, private or sensitive file or folder.
type Entry struct {
	Path    string // in the workspace
	Real    string // absolute, with links followed
	Dir     bool
	Secret  bool // by its name, rather than by a rule
	Tracked bool // by git
}

// A listing is what one folder added to the survey when it last changed.
type listing struct {
	info     fs.FileInfo
	settled  bool // it was old enough that any later change shows in its time
	folders  []string
	hidden   []Entry
	readOnly []string
}

// A cache spares later commands of a run from reading unchanged folders again.
type cache struct {
	sync.Mutex
	ws       *workspace.Workspace
	rules    int
	listings map[string]*listing
}

var cacheKey = tool.Key[*cache]{Name: "survey.cache", Scope: tool.PerRun}

type takenKey struct{}

// With makes [Take] return s, for the rest of one command.
func With(ctx context.Context, s *Survey) context.Context {
	return context.WithValue(ctx, takenKey{}, s)
}

// Take surveys the workspace of ctx under its guardrails. It does not look inside dependency folders.
func Take(ctx context.Context) (*Survey, error) {
	if s, ok := ctx.Value(takenKey{}).(*Survey); ok {
		return s, nil
	}
	ws := workspace.From(ctx)
	w := walker{ctx: ctx, ws: ws, protected: guard.Protected(ctx), cache: cacheFor(ctx, ws)}
	w.Git, w.prefix = findGit(ws.Dir())
	w.index = sync.OnceValue(func() []byte {
		if w.Git == "" {
			return nil
		}
		return Read(filepath.Join(w.Git, "index"), 1<<28)
	})
	w.cache.Lock()
	defer w.cache.Unlock()
	w.walk(".")
	return &w.Survey, ctx.Err()
}

func cacheFor(ctx context.Context, ws *workspace.Workspace) *cache {
	rules, _ := ctx.Value(scope.GuardrailsKey{}).([]guard.Guardrail)
	c := &cache{ws: ws, rules: len(rules), listings: map[string]*listing{}}
	if scope.RunFrom(ctx) == nil { // only within a run does the number of guardrails tell which they are
		return c
	}
	_ = tool.Update(ctx, cacheKey, func(kept **cache) { // a value that is never stored cannot fail to load
		if *kept != nil && (*kept).ws == ws && (*kept).rules == c.rules {
			c = *kept
		}
		*kept = c
	})
	return c
}

type walker struct {
	Survey
	ctx       context.Context
	ws        *workspace.Workspace
	protected func(string) bool
	cache     *cache
	index     func() []byte
	prefix    string // of the workspace's paths in the repository
}

func (w *walker) abs(name string) string { return filepath.Join(w.ws.Dir(), name) }

func (w *walker) walk(dir string) {
	info, err := os.Lstat(w.abs(dir))
	if err != nil || w.ctx.Err() != nil {
		return
	}
	l := w.cache.listings[dir]
	if l == nil || !l.settled || !unchanged(l.info, info) {
		l = w.list(dir, info)
		w.cache.listings[dir] = l
	}
	w.ReadOnly = append(w.ReadOnly, l.readOnly...)
	for _, entry := range l.hidden {
		// To git, an emptied folder is a deletion waiting to be committed. So its files are hidden one by one.
		if entry.Dir && w.tracks(entry.Path+"/") {
			w.ReadOnly = append(w.ReadOnly, entry.Real)
			w.walk(entry.Path)
			continue
		}
		entry.Tracked = !entry.Dir && w.tracks(entry.Path+"\x00")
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
func (w *walker) tracks(name string) bool {
	needle := []byte(w.prefix + name)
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

func (w *walker) list(dir string, info fs.FileInfo) *listing {
	l := &listing{info: info, settled: time.Since(info.ModTime()) > 2*time.Second}
	entries, err := os.ReadDir(w.abs(dir))
	if os.IsPermission(err) && dir != "." { // a command could give the permission back, and read what was not listed
		l.hidden = []Entry{{Path: dir + "/.", Real: w.abs(dir), Dir: true}}
	}
	inProtected := dir != "." && w.protected(dir)
	for _, entry := range entries {
		name := path.Join(dir, entry.Name())
		isLink := entry.Type()&fs.ModeSymlink != 0
		switch {
		case entry.Name() == ".git":
			l.readOnly = append(l.readOnly, gitControls(w.abs(name), entry)...)
			l.settled = false // what it holds changes without this folder changing
		case w.ws.Hidden(w.ctx, name) && !w.harmless(name):
			found := Entry{Path: name, Real: w.abs(name), Dir: entry.IsDir(), Secret: workspace.IsSecret(name)}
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
func (w *walker) harmless(name string) bool {
	if !workspace.IsSecret(name) || w.protected(name) || path.Dir(name) != "." && !workspace.IsSecret(path.Dir(name)) && w.ws.Hidden(w.ctx, path.Dir(name)) {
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

// Read returns the start of a regular file, or nothing. It never waits on a pipe.
func Read(name string, limit int64) []byte {
	info, err := os.Stat(name)
	if err != nil || !info.Mode().IsRegular() {
		return nil
	}
	file, err := os.Open(name)
	if err != nil {
		return nil
	}
	defer file.Close()
	data := make([]byte, min(info.Size(), limit))
	n, _ := file.ReadAt(data, 0)
	return data[:n]
}
