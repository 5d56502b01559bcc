package search

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/architect-sdk/architect/internal/walk"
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
	wanted, err := s.filter(pattern)
	if err != nil {
		return "", err
	}
	var names []string
	var failed unreadable
	total := 0
	add := func(name, suffix string) {
		if !wanted(name) {
			return
		}
		if total++; total <= maxEntries {
			names = append(names, oneLine(name+suffix))
		}
	}
	if s.isDir {
		err = walk.Walk(ctx, s.fsys, s.path, func(folder *walk.Folder) bool {
			if folder.Err != nil {
				failed.add(folder.Path, folder.Err)
			}
			for _, name := range folder.Folders {
				if withFolders {
					add(folder.Join(name), "/")
				}
			}
			for _, file := range folder.Files {
				add(folder.Join(file.Name()), "")
			}
			return recursive
		})
	} else {
		add(s.path, "")
	}
	slices.Sort(names)
	switch {
	case total == 0:
		names = append(names, "No files found."+skippedHint)
	case total > maxEntries:
		names = append(names, fmt.Sprintf("[Capped at %d of %d entries: narrow path or pattern.]", maxEntries, total))
	}
	return strings.Join(names, "\n") + failed.String(), err
}
