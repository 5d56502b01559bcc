package workspace

import (
	"fmt"
	"strings"

	"github.com/architect-sdk/architect/internal/diff"
	"github.com/architect-sdk/architect/internal/ledger"
	"github.com/architect-sdk/architect/tool"
)

// An IncompleteDiffError comes with a patch that lacks some changed files.
type IncompleteDiffError struct {
	// Files are secret, or too large for their content to have been kept.
	Files []string
}

func (e *IncompleteDiffError) Error() string {
	return "the diff leaves out files that are secret or too large: " + strings.Join(e.Files, ", ")
}

// Patch returns changes as a patch for `git apply`. If some are unread, it comes with an [*IncompleteDiffError].
func Patch(changes []tool.Change) (string, error) {
	var files []diff.File
	var lacking []string
	for _, change := range changes {
		if change.Unread {
			lacking = append(lacking, change.Path)
		} else {
			files = append(files, ledger.Sides(change))
		}
	}
	if len(lacking) > 0 {
		return diff.Patch(files), &IncompleteDiffError{Files: lacking}
	}
	return diff.Patch(files), nil
}

// FormatChanges shows changes to a person as a unified diff. It does not filter terminal escapes.
func FormatChanges(changes []tool.Change) string {
	var text strings.Builder
	for _, change := range changes {
		switch file := ledger.Sides(change); {
		case change.Mode.IsDir():
			fmt.Fprintf(&text, "%s the empty folder %s\n", change.Op, change.Path)
		case change.Unread:
			fmt.Fprintf(&text, "%s %s, which is secret or too large to show\n", change.Op, change.Path)
		default:
			text.WriteString(diff.Readable(file.Name, file.Before, file.After))
		}
	}
	return text.String()
}
