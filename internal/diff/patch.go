package diff

import (
	"cmp"
	"io/fs"
	"strings"

	"github.com/bluekeyes/go-gitdiff/gitdiff"

	"github.com/architect-sdk/architect/tool"
)

// Sides returns a file before and after a change. A side that is nil has no file.
func Sides(change tool.Change) (before, after *Side) {
	if change.Op != tool.Create {
		before = &Side{Mode: change.Mode, Data: change.Before}
	}
	if change.Op != tool.Delete {
		after = &Side{Mode: cmp.Or(change.NewMode, change.Mode), Data: change.After}
	}
	return before, after
}

// Patch returns the changes to several files as one patch for `git apply`. A file that only moved is a rename.
func Patch(changes []tool.Change) string {
	sources, moved := findRenames(changes)
	var patch strings.Builder
	for _, change := range changes {
		switch source := sources[change.Path]; {
		case moved[change.Path]:
		case source != "":
			patch.WriteString((&gitdiff.File{OldName: source, NewName: change.Path, IsRename: true, Score: 100}).String())
		default:
			before, after := Sides(change)
			patch.WriteString(Git(change.Path, before, after))
		}
	}
	return patch.String()
}

// findRenames pairs each new file with a deleted one that had the same content.
func findRenames(changes []tool.Change) (sources map[string]string, moved map[string]bool) {
	type content struct {
		data string
		mode fs.FileMode
	}
	of := func(s *Side) content { return content{string(s.Data), s.gitMode()} }
	deleted := map[content][]string{}
	for _, change := range changes {
		if before, _ := Sides(change); change.Op == tool.Delete && len(before.Data) > 0 && before.Mode.IsRegular() {
			deleted[of(before)] = append(deleted[of(before)], change.Path)
		}
	}
	sources, moved = map[string]string{}, map[string]bool{}
	for _, change := range changes {
		if change.Op != tool.Create || len(deleted) == 0 {
			continue
		}
		_, after := Sides(change)
		if candidates := deleted[of(after)]; len(candidates) > 0 {
			sources[change.Path], moved[candidates[0]] = candidates[0], true
			deleted[of(after)] = candidates[1:]
		}
	}
	return sources, moved
}
