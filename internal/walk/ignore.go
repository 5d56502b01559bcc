package walk

import (
	"io"
	"io/fs"
	"path"

	"github.com/architect-sdk/architect/internal/gitignore"
)

// dependency reports whether a folder holds other people's code or a tool's cache, by its name.
// Names such as build and dist are left to .gitignore, since some projects keep sources there.
func dependency(name string) bool {
	switch name {
	case "node_modules", "bower_components", "vendor", ".venv", "venv", "site-packages", "__pycache__",
		".tox", ".mypy_cache", ".pytest_cache", ".ruff_cache", ".gradle", ".terraform", ".hg", ".svn":
		return true
	}
	return false
}

func skips(rules gitignore.Rules, name string, isDir bool) bool {
	return isDir && dependency(path.Base(name)) || rules.Ignores(name, isDir)
}

// withFile returns the rules with those in a folder's .gitignore added, and closes the file.
func withFile(rules gitignore.Rules, dir string, file io.ReadCloser) gitignore.Rules {
	defer file.Close()
	data, _ := io.ReadAll(io.LimitReader(file, gitignore.MaxFileSize)) // as for git, what cannot be read ignores nothing
	return rules.With(dir, data)
}

// inherited returns the rules that dir's parents give it. Whoever names an ignored folder wants what is in it,
// so the rules that would skip it are dropped.
func inherited(fsys fs.FS, dir string) gitignore.Rules {
	if dir == "." {
		if source, ok := fsys.(DiskFS); ok {
			return gitignore.Outer(source.Root())
		}
		return nil
	}
	parent := path.Dir(dir)
	rules := inherited(fsys, parent)
	if file, err := fsys.Open(path.Join(parent, gitignore.FileName)); err == nil {
		rules = withFile(rules, parent, file)
	}
	if skips(rules, dir, true) {
		return nil
	}
	return rules
}
