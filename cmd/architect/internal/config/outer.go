package config

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/architect-sdk/architect/internal/globs"
)

// An OuterFile is a project's config file in a folder above the workspace, in the same repository. Its restrictions
// hold. Its other settings never do, as their commands and paths were written for that folder.
type OuterFile struct {
	Path string
	// HasMore says that it holds more than restrictions.
	HasMore bool
}

// readOuter returns the restrictions of the files above the workspace, the outermost first.
func (c *Config) readOuter(dir string, base *Config) (layers []*layer, err error) {
	dir, _ = filepath.Abs(dir) // the commands that need the workspace report a bad one
	if resolved, err := filepath.EvalSymlinks(dir); err == nil {
		dir = resolved
	}
	for _, folder := range foldersAbove(dir) {
		path := filepath.Join(folder, ProjectFile)
		root, err := os.OpenRoot(folder)
		if err != nil {
			continue
		}
		file := c.readGated(root, ProjectFile)
		root.Close()
		if file == nil || sameFile(path, c.HomeFile()) {
			continue
		}
		if file.Err != nil { // going on would drop its restrictions
			return nil, fmt.Errorf("%s: %w", path, file.Err)
		}
		outer := Project{Config: file}
		if outer.layer, err = parseLayer(path, file.Content); err != nil {
			return nil, err
		}
		outer.layer.tree = outer.sift(nil, outer.layer.tree, base)
		outer.layer.rebase(folder, dir)
		if err := base.merge(&layer{tree: base.tree, alone: base}, outer.layer); err != nil { // so that a file below cannot loosen it
			return nil, err
		}
		layers = append(layers, outer.layer)
		c.Project.Outer = append(c.Project.Outer, OuterFile{Path: path, HasMore: len(file.NeedsTrust) > 0})
	}
	return layers, nil
}

// foldersAbove lists the folders from the top of dir's repository down to dir's parent.
func foldersAbove(dir string) (folders []string) {
	for {
		if _, err := os.Lstat(filepath.Join(dir, ".git")); err == nil {
			slices.Reverse(folders)
			return folders
		}
		if dir == filepath.Dir(dir) {
			return nil
		}
		dir = filepath.Dir(dir)
		folders = append(folders, dir)
	}
}

// rebase makes the patterns that were written for the folder from name the same files in its subfolder to.
func (l *layer) rebase(from, to string) {
	below, _ := filepath.Rel(from, to) // both are absolute
	for _, key := range []string{"guardrails.protected_files", "guardrails.sensitive_files", "indexer.exclude_patterns"} {
		name, setting, _ := strings.Cut(key, ".")
		section, _ := l.tree[name].(mapping)
		written, _ := section[setting].([]any)
		var patterns []any
		for _, pattern := range written {
			anchored := fmt.Sprint(pattern)
			if rest, isAbsolute := strings.CutPrefix(anchored, filepath.ToSlash(from)+"/"); isAbsolute {
				anchored = "/" + rest
			}
			for _, each := range globs.Below(anchored, filepath.ToSlash(below)) {
				patterns = append(patterns, each)
			}
		}
		if patterns != nil {
			section[setting] = patterns
		}
	}
}
