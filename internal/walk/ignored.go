package walk

import (
	"os"
	"path"

	"github.com/architect-sdk/architect/internal/gitignore"
)

// Ignored returns a test for the paths that a walk of the folder root would skip, alone or with a folder above them.
// It is not safe for concurrent use.
func Ignored(root string) func(name string, isDir bool) bool {
	fsys, outer := os.DirFS(root), gitignore.Outer(root)
	type folder struct {
		rules   gitignore.Rules
		skipped bool
	}
	folders := map[string]folder{}
	var open func(dir string) folder
	open = func(dir string) folder {
		f, known := folders[dir]
		if known {
			return f
		}
		if f.rules = outer; dir != "." {
			f = open(path.Dir(dir))
			f.skipped = f.skipped || skips(f.rules, dir, true)
		}
		if file, err := fsys.Open(path.Join(dir, gitignore.FileName)); err == nil {
			f.rules = withFile(f.rules, dir, file)
		}
		folders[dir] = f
		return f
	}
	return func(name string, isDir bool) bool {
		parent := open(path.Dir(name))
		return name != "." && (parent.skipped || skips(parent.rules, name, isDir))
	}
}
