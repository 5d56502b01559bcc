package repomap

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/architect-sdk/architect/internal/globs"
	"github.com/architect-sdk/architect/internal/host"
	"github.com/architect-sdk/architect/internal/work"
	"github.com/architect-sdk/architect/tool"
)

type settings struct {
	maxFileSize    int64
	dirs, patterns []string
	cache          string
}

// An Option configures [Prompt].
type Option func(*settings)

// WithMaxFileSize leaves files larger than size bytes out of the listing. The default is 1,000,000, and 0 is no limit.
func WithMaxFileSize(size int64) Option {
	return func(s *settings) { s.maxFileSize = size }
}

// WithExcludeDirs leaves out more folders: a name at any depth, or a path from the workspace. Globs work.
func WithExcludeDirs(dirs ...string) Option {
	return func(s *settings) {
		for _, dir := range dirs {
			s.dirs = append(s.dirs, strings.TrimSuffix(dir, "/"))
		}
	}
}

// WithExcludePatterns leaves out the files that match globs such as "*.pb.go".
func WithExcludePatterns(patterns ...string) Option {
	return func(s *settings) { s.patterns = append(s.patterns, patterns...) }
}

// WithCache keeps line counts under dir. Folders are still listed afresh, and a count is used only while the file's
// identity, size and change time stay the same, so the tree is never stale.
func WithCache(dir string) Option {
	return func(s *settings) { s.cache = dir }
}

// Prompt returns a function that gives the tree of the workspace in its context, or "" if there is none.
// A session keeps the first text that it gets, so that its prompt stays the same and providers can cache it.
// A malformed glob makes the function fail.
func Prompt(options ...Option) func(context.Context) (string, error) {
	s := settings{maxFileSize: 1_000_000}
	for _, option := range options {
		option(&s)
	}
	dirs, dirsErr := globs.Compile(s.dirs...)
	patterns, patternsErr := globs.Compile(s.patterns...)
	return func(ctx context.Context) (string, error) {
		if err := cmp.Or(dirsErr, patternsErr); err != nil {
			return "", fmt.Errorf("project tree: %w", err)
		}
		ws := work.From(ctx)
		if ws == nil {
			return "", nil
		}
		key := tool.Key[string]{Name: "repomap.tree"}
		if text, err := tool.Get(ctx, key); text != "" || err != nil {
			return text, err
		}
		p, err := survey(ctx, ws, dirs, patterns)
		if err != nil {
			return "", err
		}
		counts := newCounter(ws, s)
		rows := layOut(p.root, counts)
		for len(counts.wanted) > 0 {
			if err := counts.fetch(ctx); err != nil {
				return "", err
			}
			rows = layOut(p.root, counts)
		}
		text := p.heading() + rows
		counts.save()
		return text, tool.Update(ctx, key, func(kept *string) { *kept = text })
	}
}

type project struct {
	root      *folder
	languages map[string]int
	partial   bool
}

type folder struct {
	path    string
	files   []string
	folders []*folder
	total   int  // files in it and below it
	source  int  // those of them that are code
	bulk    bool // it is, or lies in, a folder of data such as translations
}

// survey lists every folder, but opens no file.
func survey(ctx context.Context, ws *work.Space, dirs, patterns globs.Set) (*project, error) {
	p := &project{root: &folder{path: "."}, languages: map[string]int{}}
	byPath := map[string]*folder{".": p.root}
	cut, err := ws.Walk(ctx, host.TreeQuery{}, func(name string, n *host.Node) bool {
		parent := byPath[path.Dir(name)]
		switch {
		case n.IsDir() && !dirs.Match(name):
			byPath[name] = &folder{path: name, bulk: parent.bulk || holdsBulk(n.Name)}
			parent.folders = append(parent.folders, byPath[name])
			return true
		case n.Stamp.Mode.IsRegular() && !generated(n.Name) && (patterns.Empty() || !patterns.Match(name)):
			parent.files = append(parent.files, n.Name)
			if language := languageOf(n.Name); language != "" {
				p.languages[language]++
			}
		}
		return false
	})
	if err != nil {
		return nil, err
	}
	p.partial = cut
	p.root.sum()
	return p, nil
}

// sum sets the totals, drops the folders that hold no file, and puts source files first.
func (f *folder) sum() {
	f.total = len(f.files)
	if !f.bulk {
		others := slices.DeleteFunc(slices.Clone(f.files), isSource)
		f.source = f.total - len(others)
		if f.path != "." { // what a project is shows in the other files at its top
			f.files = append(slices.DeleteFunc(f.files, func(name string) bool { return !isSource(name) }), others...)
		}
	}
	for _, child := range f.folders {
		child.sum()
		f.total += child.total
		f.source += child.source
	}
	f.folders = slices.DeleteFunc(f.folders, func(child *folder) bool { return child.total == 0 })
}

func (p *project) heading() string {
	const title, mostLanguages = "## Project tree\n", 8
	if p.root.total == 0 {
		return title + "The workspace had no files to list when this session began."
	}
	names := slices.SortedFunc(maps.Keys(p.languages), func(a, b string) int {
		return cmp.Or(p.languages[b]-p.languages[a], strings.Compare(a, b))
	})
	size := plural(p.root.total, "file")
	if p.partial {
		size = "over " + size
	}
	for _, name := range names[:min(len(names), mostLanguages)] {
		size += fmt.Sprintf(", %s %d", name, p.languages[name])
	}
	return title + "The workspace when this session began: " + size + ". Each row is a folder, and listed files have their line counts."
}

func plural(count int, noun string) string {
	if count == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", count, noun)
}
