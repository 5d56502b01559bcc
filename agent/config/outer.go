package config

import (
	"context"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/architect-sdk/architect/internal/globs"
	"github.com/architect-sdk/architect/internal/host"
	"github.com/architect-sdk/architect/internal/work"
)

// An outerFile is a project's config file in a folder above the workspace, in the same repository. Its restrictions
// hold. Its other settings never do, as their commands and paths were written for that folder.
type outerFile struct {
	Path string
	// hasMore says that it holds more than restrictions.
	hasMore bool
}

// readOuter returns the restrictions of the files above the workspace, the outermost first.
func (c *Config) readOuter(ctx context.Context, ws *work.Space, base *Config) (layers []*layer, err error) {
	for _, up := range foldersAbove(ws) {
		folder, dir := ws.Abs(up), ws.Dir()
		path := filepath.Join(folder, ProjectFile)
		file := readProjectFile(ctx, ws, up+ProjectFile, host.InProject)
		if file == nil || ws.Info().Local && sameFile(path, c.HomeFile()) {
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
		c.Project.outer = append(c.Project.outer, outerFile{Path: path, hasMore: len(file.NeedsTrust) > 0})
	}
	return layers, nil
}

// foldersAbove lists the ways, such as "../", to each folder from the top of the repository down to the workspace's parent.
func foldersAbove(ws *work.Space) (ways []string) {
	if prefix := ws.Info().Prefix; prefix != "" {
		for depth := strings.Count(prefix, "/") + 1; depth > 0; depth-- {
			ways = append(ways, strings.Repeat("../", depth))
		}
	}
	return ways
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
