// Package gitdb reads a git repository's files directly: where it is, what its index tracks, and its blobs.
// It never writes, and needs no git program.
package gitdb

import (
	"os"
	"path/filepath"
	"strings"

	"github.com/architect-sdk/architect/internal/textfile"
)

// A Repository is where git keeps the data of one working tree.
type Repository struct {
	// Top is the working tree's top folder.
	Top string
	// Dir holds the index and HEAD, and Common the objects and settings. They differ in a linked worktree.
	Dir, Common string
}

// Find returns the repository whose working tree holds dir, which must be absolute.
func Find(dir string) (Repository, bool) {
	for ; ; dir = filepath.Dir(dir) {
		if r, ok := At(dir); ok || filepath.Dir(dir) == dir {
			return r, ok
		}
	}
}

// At returns the repository whose top folder is dir.
func At(dir string) (Repository, bool) {
	r := Repository{Top: dir, Dir: filepath.Join(dir, ".git")}
	if target, ok := strings.CutPrefix(textfile.FirstLine(r.Dir), "gitdir: "); ok { // a worktree or a submodule
		r.Dir = from(dir, target)
	}
	if _, err := os.Lstat(filepath.Join(r.Dir, "HEAD")); err != nil {
		return Repository{}, false
	}
	r.Common = from(r.Dir, textfile.FirstLine(filepath.Join(r.Dir, "commondir")))
	return r, true
}

// Prefix returns the path from the top to dir with a final slash, or "" for the top itself.
func (r Repository) Prefix(dir string) string {
	rel, err := filepath.Rel(r.Top, dir)
	if err != nil || rel == "." {
		return ""
	}
	return filepath.ToSlash(rel) + "/"
}

// Borrowed returns the objects folder of another repository that this one reads, or "".
func (r Repository) Borrowed() string {
	objects := filepath.Join(r.Common, "objects")
	if other := textfile.FirstLine(filepath.Join(objects, "info", "alternates")); other != "" {
		return from(objects, other)
	}
	return ""
}

func from(dir, name string) string {
	if filepath.IsAbs(name) {
		return name
	}
	return filepath.Join(dir, name)
}
