package files

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/architect-sdk/architect/guard/redact"
	"github.com/architect-sdk/architect/internal/diff"
	"github.com/architect-sdk/architect/internal/host"
	"github.com/architect-sdk/architect/internal/mask"
	"github.com/architect-sdk/architect/internal/notebook"
	"github.com/architect-sdk/architect/internal/patch"
	"github.com/architect-sdk/architect/internal/textfile"
	"github.com/architect-sdk/architect/internal/work"
	"github.com/architect-sdk/architect/tool"
	"github.com/architect-sdk/architect/tool/workspace"
)

// Tools returns all five tools.
func Tools() []tool.Tool {
	return []tool.Tool{Read(), Write(), Edit(), Patch(), Delete()}
}

var errNoWorkspace = errors.New("this run has no workspace, so it has no files")

// changing makes a tool of a function that works out changes. The same plan is previewed, approved and applied.
func changing[In any](name, description string, plan func(context.Context, *workspace.Workspace, In) ([]tool.Change, error), options ...tool.Option) tool.Tool {
	effectOf := func(ctx context.Context, in In) (tool.Effect, error) {
		ws := workspace.From(ctx)
		if ws == nil {
			return tool.Effect{}, errNoWorkspace
		}
		changes, err := plan(work.ReachOutside(ctx), ws, in)
		if missed, ok := errors.AsType[*miss](err); ok {
			return tool.Effect{Reads: []string{missed.path}}, err
		}
		if err == nil {
			err = refuseTwins(ctx, ws, changes)
		}
		return tool.Effect{Changes: changes}, err
	}
	preview := func(ctx context.Context, in In) (tool.Effect, error) {
		effect, err := effectOf(ctx, in)
		if err != nil || !slices.ContainsFunc(effect.Changes, isOutside) {
			return effect, err
		}
		// An Effect's changes are those to the workspace. The call is still one that changes something.
		return tool.Effect{Reads: effect.Writes(), Opaque: true}, checkUnmixed(effect.Changes)
	}
	return tool.Func(name, description, func(ctx context.Context, in In) (string, error) {
		effect, _ := tool.Approved(ctx)
		if len(effect.Changes) == 0 || workspace.From(ctx) == nil {
			var err error
			if effect, err = effectOf(ctx, in); err != nil {
				return "", err
			}
		}
		if err := apply(ctx, effect.Changes); err != nil {
			return "", err
		}
		if written, isWrite := any(in).(writeInput); isWrite && written.Mode != "append" {
			workspace.From(ctx).MarkRead(ctx, effect.Changes[0].Path, effect.Changes[0].After)
		}
		return summarize(effect.Changes), nil
	}, append(options, tool.WithPreview(preview))...)
}

func isOutside(change tool.Change) bool { return host.IsAbs(change.Path) }

func checkUnmixed(changes []tool.Change) error {
	if slices.ContainsFunc(changes, func(change tool.Change) bool { return isOutside(change) != isOutside(changes[0]) }) {
		return errors.New("one call cannot change files both in the workspace and outside it: make two calls")
	}
	return nil
}

func apply(ctx context.Context, changes []tool.Change) error {
	if err := checkUnmixed(changes); err != nil {
		return err
	}
	if slices.ContainsFunc(changes, isOutside) {
		return work.From(ctx).WriteOutside(work.ReachOutside(ctx), changes)
	}
	return workspace.From(ctx).Apply(ctx, changes)
}

func summarize(changes []tool.Change) string {
	lines := make([]string, len(changes))
	for i, change := range changes {
		switch {
		case change.Op == tool.Delete:
			lines[i] = "Deleted " + change.Path
		case change.Op == tool.Create:
			added, _ := diff.Lines(change.Before, change.After)
			lines[i] = fmt.Sprintf("Created %s (+%d lines)", change.Path, len(added))
		case bytes.Equal(change.Before, change.After):
			lines[i] = change.Path + " is unchanged: it has that text already, and keeps its own line ends"
		default:
			added, removed := diff.Lines(change.Before, change.After)
			lines[i] = fmt.Sprintf("Changed %s (+%d -%d lines)", change.Path, len(added), len(removed))
		}
	}
	return strings.Join(lines, "\n")
}

// A miss is an edit that did not fit. It may quote the file, so the guardrails judge it as a read.
type miss struct {
	path string
	err  error
}

func (m *miss) Error() string { return m.path + ": " + m.err.Error() }

// rewrite sets a change's After to what edit makes of the text in it so far. Added is the model's part in that.
func rewrite(ctx context.Context, change *tool.Change, content []byte, added string, edit func(string) (string, error)) error {
	text := textfile.ToUTF8(content)
	switch {
	case !bytes.Equal(textfile.EncodeLike(content, text), content):
		return fmt.Errorf("%s starts as UTF-16 but is not valid UTF-16, so a change would damage it", change.Path)
	case textfile.IsBinary(text):
		return fmt.Errorf("%s is a binary file, and only text can be changed", change.Path)
	case numbered(added) && !numbered(string(text)):
		return errors.New("the new text has read_file's line numbers in it: leave out the number and tab that start each line")
	}
	after, err := (*mask.Masker)(redact.From(ctx)).Edit(string(text), edit)
	if err != nil {
		return &miss{change.Path, err}
	}
	if line := patch.Placeholder(string(text), after, added); line != "" {
		return fmt.Errorf("%s was not changed: the comment %q would take the place of code, which would be lost. "+
			"Write all of that code, or change only the part that differs with edit_file. If you mean that comment, add it in an edit of its own", change.Path, line)
	}
	if mixesEncodings(string(text), after) {
		return fmt.Errorf("%s is not UTF-8, so text outside ASCII would be garbled in it: use ASCII or the language's escapes, or ask the user to convert the file", change.Path)
	}
	if notebook.IsNamed(change.Path) && json.Valid(text) && !json.Valid([]byte(after)) {
		return fmt.Errorf("%s would no longer be valid JSON: to change a cell, give edit_file its text as read_file shows it", change.Path)
	}
	saved := textfile.EncodeLike(content, []byte(after))
	if len(saved) > workspace.MaxFileSize {
		return fmt.Errorf("%s would be larger than %d MB, the limit for changing a file", change.Path, workspace.MaxFileSize>>20)
	}
	change.After = saved
	return nil
}

// numbered reports whether at least half of the lines start as read_file starts them.
// The padding tells those from a table whose first column is a number.
func numbered(text string) bool {
	var with, without int
	for line := range strings.Lines(text) {
		margin, _, found := strings.Cut(line, "\t")
		digits := strings.TrimLeft(margin, " ")
		if found && len(margin) == numberWidth && digits != margin && digits != "" && strings.Trim(digits, "0123456789") == "" {
			with++
		} else if strings.TrimSpace(line) != "" {
			without++
		}
	}
	return with > 0 && with >= without
}
