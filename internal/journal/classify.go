package journal

import (
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/architect-sdk/architect/internal/gitdb"
	"github.com/architect-sdk/architect/internal/gitignore"
	"github.com/architect-sdk/architect/internal/textfile"
)

var (
	// Folders with these names hold installed or generated files, whether or not git ignores them.
	dependencyFolders = []string{
		"node_modules", "bower_components", ".venv", "site-packages", "__pycache__", ".tox", ".nox",
		".mypy_cache", ".pytest_cache", ".ruff_cache", ".hypothesis", ".gradle", ".terraform", ".pnpm-store",
	}
	// Some projects keep sources under these names, so they count only if git ignores them.
	buildFolders = []string{
		"build", "dist", "out", "target", "bin", "obj", "vendor", "venv", "coverage", "htmlcov", "_build", "deps", "Pods", "DerivedData",
		".build", ".cache", ".next", ".nuxt", ".svelte-kit", ".turbo", ".parcel-cache", ".angular", ".dart_tool", ".eggs", ".yarn",
	}
	// A folder that holds one of these files is a Python environment or a cache, whatever its name.
	generatedMarkers = []string{"pyvenv.cfg", "CACHEDIR.TAG"}
)

// A classifier says what git would make of paths. It reads ignore files and indexes only as far as it is asked.
type classifier struct {
	journal *Journal
	// ignoreFile returns the content of a folder's .gitignore.
	ignoreFile func(dir string) []byte

	mu      sync.Mutex
	folders map[string]*folderRules
}

type folderRules struct {
	rules   gitignore.Rules
	ignored bool
	tracked func() gitdb.Index
	prefix  string // the folder's path in its repository, with a final slash
}

type cachedIndex struct {
	stamp stamp
	index gitdb.Index
}

func (j *Journal) classifier() *classifier {
	return &classifier{journal: j, folders: map[string]*folderRules{}, ignoreFile: func(dir string) []byte {
		return textfile.ReadStart(j.abs(join(dir, gitignore.FileName)), gitignore.MaxFileSize)
	}}
}

func (j *Journal) abs(name string) string { return filepath.Join(j.dir, filepath.FromSlash(name)) }

// folder needs c.mu to be held.
func (c *classifier) folder(dir string) *folderRules {
	if f := c.folders[dir]; f != nil {
		return f
	}
	f := &folderRules{tracked: func() gitdb.Index { return nil }}
	if dir == "." {
		f.rules = gitignore.Outer(c.journal.dir)
		if repository, ok := gitdb.Find(c.journal.dir); ok {
			f.tracked, f.prefix = c.journal.index(repository), repository.Prefix(c.journal.dir)
		}
	} else {
		parent := c.folder(path.Dir(dir))
		f.rules, f.tracked, f.prefix = parent.rules, parent.tracked, parent.prefix+path.Base(dir)+"/"
		f.ignored = parent.ignored || parent.rules.Ignores(dir, true)
		if nested, ok := gitdb.At(c.journal.abs(dir)); ok && !f.ignored {
			f.rules, f.tracked, f.prefix = gitignore.Base(nested, dir), c.journal.index(nested), ""
		}
	}
	f.rules = f.rules.With(dir, c.ignoreFile(dir))
	c.folders[dir] = f
	return f
}

// index returns a function that reads a repository's index once, and not again while it is unchanged.
func (j *Journal) index(repository gitdb.Repository) func() gitdb.Index {
	return sync.OnceValue(func() gitdb.Index {
		file := filepath.Join(repository.Dir, "index")
		now, _ := stampAt(file) // a new repository has none
		if cached, ok := j.indexes[file]; ok && cached.stamp == now {
			return cached.index
		}
		if j.indexes == nil {
			j.indexes = map[string]cachedIndex{}
		}
		j.indexes[file] = cachedIndex{now, gitdb.ParseIndex(textfile.ReadStart(file, 1<<30))}
		return j.indexes[file].index
	})
}

// pin reads the workspace's own rules and index now, for a classifier that must answer for this moment later.
func (c *classifier) pin() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.folder(".").tracked()
}

func (c *classifier) class(name string, isDir bool) Class {
	if repositoryOf(name) != "" {
		return Repository
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	parent := c.folder(path.Dir(name))
	if (parent.ignored || parent.rules.Ignores(name, isDir)) && !parent.tracked().HasBelow(parent.prefix+path.Base(name)) {
		return Ignored
	}
	return Listed
}

func (c *classifier) tracksBelow(dir string) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	parent := c.folder(path.Dir(dir))
	return parent.tracked().HasBelow(parent.prefix + path.Base(dir))
}

// generated reports whether a folder is, by its name, a dependency or build folder.
func (c *classifier) generated(dir string) bool {
	name := path.Base(dir)
	if slices.Contains(dependencyFolders, name) {
		return !c.tracksBelow(dir)
	}
	isBuild := slices.Contains(buildFolders, name) || strings.HasSuffix(name, ".egg-info") || strings.HasPrefix(name, "cmake-build-")
	return isBuild && c.class(dir, true) == Ignored
}

// repositoryOf returns the .git folder that a path is or lies in, or "".
func repositoryOf(name string) string {
	if i := strings.Index("/"+name+"/", "/.git/"); i >= 0 {
		return name[:i+len(".git")]
	}
	return ""
}

// objectOf returns the path below git's objects folder if name is one of the files there that never change, or "".
func objectOf(name string) string {
	repository := repositoryOf(name)
	i := strings.LastIndex(name, "/objects/")
	if repository == "" || i < len(repository) {
		return ""
	}
	rest := name[i+len("/objects/"):]
	dir, base := split(rest)
	byHash := dir != "" && len(base) >= 38 && strings.Trim(rest, "0123456789abcdef/") == ""
	if byHash || dir == "pack" && strings.HasPrefix(base, "pack-") && path.Ext(base) != ".keep" {
		return rest
	}
	return ""
}
