package frontmatter

import (
	"errors"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/architect-sdk/architect/internal/textfile"
)

const (
	maxEntries = 2000
	maxDepth   = 6 // links may form a circle
)

// A File is a Markdown file's text, or the reason why it has none.
type File struct {
	Path, Content string
	Err           error
}

// Stem returns the file's name without its extension.
func (f File) Stem() string { return strings.TrimSuffix(path.Base(f.Path), path.Ext(f.Path)) }

// ReadAll reads the files in and below dir that have one of the extensions, in the order of their paths.
// It follows the links that fsys follows, and leaves out READMEs and hidden files.
func ReadAll(fsys fs.FS, dir string, extensions ...string) (files []File) {
	left := maxEntries
	var walk func(folder string, depth int)
	walk = func(folder string, depth int) {
		entries, _ := fs.ReadDir(fsys, folder) // most projects have no such folder
		for _, entry := range entries {
			if left--; left < 0 {
				return
			}
			name, lower := path.Join(folder, entry.Name()), strings.ToLower(entry.Name())
			switch {
			case lower[0] == '.' || lower == "readme.md":
			case !entry.IsDir() && slices.Contains(extensions, path.Ext(lower)):
				content, cut, err := textfile.Read(fsys, name)
				if cut {
					err = errors.New("it is over 1 MB")
				}
				files = append(files, File{name, content, err})
			case entry.Type().IsRegular() || depth == maxDepth:
			default:
				if _, err := fs.Stat(fsys, name); err != nil {
					files = append(files, File{Path: name, Err: errors.New("it is hidden, or is a link that leads out of the project or nowhere")})
				}
				walk(name, depth+1)
			}
		}
	}
	walk(dir, 0)
	if left < 0 {
		files = append(files, File{Path: dir, Err: fmt.Errorf("only its first %d entries are read", maxEntries)})
	}
	return files
}
