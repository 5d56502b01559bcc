package workspace

import (
	"cmp"
	"context"
	"fmt"
	"io/fs"
	"strings"

	"github.com/bluekeyes/go-gitdiff/gitdiff"

	"github.com/architect-sdk/architect/internal/diff"
	"github.com/architect-sdk/architect/internal/ledger"
	"github.com/architect-sdk/architect/tool"
)

// An IncompleteDiffError comes with a patch that lacks some changed files.
type IncompleteDiffError struct {
	// Files are secret, too large for their content to have been kept, or stored through a filter such as Git LFS.
	Files []string
}

func (e *IncompleteDiffError) Error() string {
	return "the diff leaves out files that are secret, too large or behind a git filter: " + strings.Join(e.Files, ", ")
}

// Diff returns what the session in ctx has changed, by any tool or command and in its sub-agents too, as a patch for
// `git apply`. It leaves out the user's own changes, and what has been undone. If it must leave out a file's change,
// the patch comes with an [*IncompleteDiffError].
func (w *Workspace) Diff(ctx context.Context) (string, error) {
	changes, err := w.Changes(ctx)
	if err != nil {
		return "", err
	}
	return Patch(changes)
}

// Changes returns the same as [Workspace.Diff], as one change for each file. [Workspace.Replay] makes them elsewhere.
func (w *Workspace) Changes(ctx context.Context) ([]tool.Change, error) {
	changes, err := w.space().Changes(ctx)
	return ledger.AllToTool(changes), err
}

// Patch returns changes as a patch for `git apply`. If some are unread or filtered, it comes with an [*IncompleteDiffError].
func Patch(changes []tool.Change) (string, error) {
	var complete []tool.Change
	var lacking []string
	for _, change := range changes {
		if change.Unread || change.Filtered {
			lacking = append(lacking, change.Path)
			continue
		}
		if change.Normalized {
			change.Before, change.After = diff.Normalize(change.Before), diff.Normalize(change.After)
		}
		complete = append(complete, change)
	}
	if len(lacking) > 0 {
		return format(complete), &IncompleteDiffError{Files: lacking}
	}
	return format(complete), nil
}

// FormatChanges shows changes to a person as a unified diff. It does not filter terminal escapes.
func FormatChanges(changes []tool.Change) string {
	var text strings.Builder
	for _, change := range changes {
		switch before, after := sides(change); {
		case change.Mode.IsDir():
			fmt.Fprintf(&text, "%s the empty folder %s\n", change.Op, change.Path)
		case change.Ignored:
			fmt.Fprintf(&text, "%s %s, which git ignores\n", change.Op, change.Path)
		case change.Unread:
			fmt.Fprintf(&text, "%s %s, which is secret or too large to show\n", change.Op, change.Path)
		default:
			text.WriteString(diff.Readable(change.Path, before, after))
		}
	}
	return text.String()
}

// sides returns a file before and after a change. A side that is nil has no file.
func sides(change tool.Change) (before, after *diff.Side) {
	if change.Op != tool.Create {
		before = &diff.Side{Mode: change.Mode, Data: change.Before}
	}
	if change.Op != tool.Delete {
		after = &diff.Side{Mode: cmp.Or(change.NewMode, change.Mode), Data: change.After}
	}
	return before, after
}

// format returns the changes to several files as one patch. A file that only moved is a rename.
func format(changes []tool.Change) string {
	sources, moved := findRenames(changes)
	var patch strings.Builder
	for _, change := range changes {
		switch source := sources[change.Path]; {
		case moved[change.Path]:
		case source != "":
			patch.WriteString((&gitdiff.File{OldName: source, NewName: change.Path, IsRename: true, Score: 100}).String())
		default:
			before, after := sides(change)
			patch.WriteString(diff.Git(change.Path, before, after))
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
	of := func(s *diff.Side) content { return content{string(s.Data), diff.GitMode(s.Mode)} }
	deleted := map[content][]string{}
	for _, change := range changes {
		if before, _ := sides(change); change.Op == tool.Delete && len(before.Data) > 0 && before.Mode.IsRegular() {
			deleted[of(before)] = append(deleted[of(before)], change.Path)
		}
	}
	sources, moved = map[string]string{}, map[string]bool{}
	for _, change := range changes {
		if change.Op != tool.Create || len(deleted) == 0 {
			continue
		}
		_, after := sides(change)
		if candidates := deleted[of(after)]; len(candidates) > 0 {
			sources[change.Path], moved[candidates[0]] = candidates[0], true
			deleted[of(after)] = candidates[1:]
		}
	}
	return sources, moved
}
