package search

import (
	"context"
	"fmt"
	"io/fs"
	"slices"
	"strings"

	"github.com/architect-sdk/architect/internal/globs"
	"github.com/architect-sdk/architect/internal/host"
	"github.com/architect-sdk/architect/tool"
)

const maxEntries = 500

type listInput struct {
	Path      string `json:"path,omitempty"`
	Pattern   string `json:"pattern,omitempty" jsonschema:"glob"`
	Recursive bool   `json:"recursive,omitempty"`
}

// List returns list_files, which lists a folder, or everything below it.
func List() tool.Tool {
	return reading("list_files", "List a folder, by default the workspace. Names of folders end in /.",
		func(in listInput) string { return in.Path },
		func(ctx context.Context, s scope, in listInput) (string, error) {
			return s.list(ctx, in.Pattern, in.Recursive || strings.Contains(in.Pattern, "**"), true)
		})
}

type findInput struct {
	Pattern string `json:"pattern"`
	Path    string `json:"path,omitempty"`
}

// Find returns find_files, which finds files at any depth by a glob.
func Find() tool.Tool {
	return reading("find_files", "Find files by name at any depth, with a glob such as *.go or src/**/*.{ts,tsx}.",
		func(in findInput) string { return in.Path },
		func(ctx context.Context, s scope, in findInput) (string, error) {
			return s.list(ctx, in.Pattern, true, false)
		})
}

func (s scope) list(ctx context.Context, pattern string, recursive, withFolders bool) (string, error) {
	take, leave := s.globs(pattern)
	wanted, err := globs.Filter(s.path, take, leave)
	if err != nil {
		return "", err
	}
	var names []string
	var failed unreadable
	total, cut := 0, false
	add := func(name, suffix string) {
		if !wanted(name) {
			return
		}
		total++
		if total <= maxEntries {
			names = append(names, oneLine(name+suffix))
		}
	}
	if s.isDir {
		cut, err = s.ws.Walk(ctx, host.TreeQuery{Dir: s.path, Shallow: !recursive}, func(name string, n *host.Node) bool {
			if n.Is(host.Unreadable) {
				failed.add(name, fs.ErrPermission)
			}
			if !n.IsDir() {
				add(name, "")
			} else if withFolders {
				add(name, "/")
			}
			return true
		})
	} else {
		add(s.path, "")
	}
	slices.Sort(names)
	switch {
	case total == 0:
		names = append(names, "No files found."+skippedHint)
	case total > maxEntries, cut:
		names = append(names, fmt.Sprintf("[Capped at %d of %d entries: narrow path or pattern.]", len(names), total))
	}
	return strings.Join(names, "\n") + failed.String(), err
}
