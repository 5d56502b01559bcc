package files

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/architect-sdk/architect/internal/habit"
	"github.com/architect-sdk/architect/internal/notebook"
	"github.com/architect-sdk/architect/internal/patch"
	"github.com/architect-sdk/architect/internal/stub"
	"github.com/architect-sdk/architect/internal/work"
	"github.com/architect-sdk/architect/tool"
	"github.com/architect-sdk/architect/tool/workspace"
)

type writeInput struct {
	Path    string `json:"path"`
	Content string `json:"content"`
	Mode    string `json:"mode,omitempty" validate:"omitempty,oneof=overwrite append"`
}

// Write returns write_file. It overwrites a file only if the model has read or written its present content, and still sees that.
func Write() tool.Tool {
	return changing("write_file",
		"Create a file and its folders, append to one, or overwrite one that you have read. To change part of a file use edit_file.",
		func(ctx context.Context, ws *workspace.Workspace, in writeInput) ([]tool.Change, error) {
			if strings.HasSuffix(in.Path, "/") {
				return nil, fmt.Errorf("%s names a folder: write a file in it, and the folder is made too", in.Path)
			}
			change, err := ws.Prepare(ctx, in.Path)
			if err != nil {
				return nil, err
			}
			err = rewrite(ctx, &change, change.Before, in.Content, func(content string) (string, error) {
				switch {
				case in.Mode == "append":
					return patch.Append(content, in.Content)
				case content != "" && !ws.WasRead(ctx, change.Path, change.Before):
					return "", errUnseen(ctx, change.Path, change.Before)
				case stub.IsBulk(content) && work.OutOfView(ctx, change.Path):
					return "", errors.New("you saw this file so long ago that its text is no longer before you: read it again, or use edit_file")
				}
				return patch.Overwrite(content, in.Content)
			})
			return []tool.Change{change}, err
		}, habit.Accepted(nil))
}

type editInput struct {
	Path       string `json:"path"`
	Old        string `json:"old_str"`
	New        string `json:"new_str"`
	ReplaceAll bool   `json:"replace_all,omitempty"`
}

// Edit returns edit_file, which replaces one piece of text in a file, or every occurrence of it.
func Edit() tool.Tool {
	return changing("edit_file",
		"Replace old_str with new_str in a file: the best way to make one change. old_str must match once, unless replace_all is set.",
		func(ctx context.Context, ws *workspace.Workspace, in editInput) ([]tool.Change, error) {
			change, err := ws.Prepare(ctx, in.Path)
			switch {
			case err != nil:
				return nil, err
			case change.Op == tool.Create:
				return nil, errMissing(ctx, ws, in.Path, "look for it with find_files, or create it with write_file")
			case in.Old == in.New:
				return nil, errors.New("old_str and new_str are the same, so nothing would change")
			}
			err = rewrite(ctx, &change, change.Before, in.New, func(content string) (string, error) {
				if notebook.IsNamed(change.Path) {
					if after, found, err := notebook.Replace(content, in.Old, in.New, in.ReplaceAll); found {
						return after, err
					}
				}
				after, err := patch.Replace(content, in.Old, in.New, in.ReplaceAll)
				if err != nil && numbered(in.Old) {
					err = errors.New("old_str has read_file's line numbers in it: leave out the number and tab that start each line")
				}
				return after, err
			})
			return []tool.Change{change}, err
		}, habit.Accepted(nil))
}

type deleteInput struct {
	Path string `json:"path"`
}

// Delete returns delete_file, which works only in a workspace opened [workspace.WithDelete].
func Delete() tool.Tool {
	return changing("delete_file", "Delete a file or an empty folder, if the user allows deleting.",
		func(ctx context.Context, ws *workspace.Workspace, in deleteInput) ([]tool.Change, error) {
			change, err := ws.PrepareDelete(ctx, in.Path)
			if err != nil {
				err = orLookAlike(ctx, ws, in.Path, err)
			}
			return []tool.Change{change}, err
		}, habit.Accepted(nil))
}
