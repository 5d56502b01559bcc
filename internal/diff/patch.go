package diff

import (
	"strings"

	"github.com/bluekeyes/go-gitdiff/gitdiff"
)

// A File is one path before and after a change.
type File struct {
	Name          string
	Before, After *Side
}

// Patch returns the changes to several files as one patch for `git apply`. A file that only moved is a rename.
func Patch(files []File) string {
	type content struct {
		data string
		mode uint32
	}
	of := func(s *Side) content { return content{string(s.Data), uint32(s.gitMode())} }
	deleted, movedTo := map[content][]string{}, map[string]bool{}
	for _, f := range files {
		if f.Before != nil && f.After == nil && len(f.Before.Data) > 0 && f.Before.Mode.IsRegular() {
			deleted[of(f.Before)] = append(deleted[of(f.Before)], f.Name)
		}
	}
	sources := map[string]string{}
	for _, f := range files {
		if f.Before == nil && f.After != nil && len(deleted) > 0 {
			if candidates := deleted[of(f.After)]; len(candidates) > 0 {
				sources[f.Name], movedTo[candidates[0]], deleted[of(f.After)] = candidates[0], true, candidates[1:]
			}
		}
	}
	var patch strings.Builder
	for _, f := range files {
		switch source := sources[f.Name]; {
		case movedTo[f.Name]:
		case source != "":
			patch.WriteString((&gitdiff.File{OldName: source, NewName: f.Name, IsRename: true, Score: 100}).String())
		default:
			patch.WriteString(Git(f.Name, f.Before, f.After))
		}
	}
	return patch.String()
}
