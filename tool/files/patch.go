package files

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/architect-sdk/architect/internal/habit"
	"github.com/architect-sdk/architect/internal/patch"
	"github.com/architect-sdk/architect/internal/textfile"
	"github.com/architect-sdk/architect/tool"
	"github.com/architect-sdk/architect/tool/workspace"
)

type patchInput struct {
	Patch string `json:"patch"`
	Path  string `json:"path,omitempty" jsonschema:"for a patch with no file header"`
}

// Patch returns apply_patch, which applies a unified diff or a "*** Begin Patch" block, whole or not at all.
func Patch() tool.Tool {
	return changing("apply_patch",
		"Apply a unified diff or a *** Begin Patch block, whole or not at all: best for several changes or files. "+
			"It can add, delete and rename files. Hunks are found by their context lines.",
		planPatch, habit.Accepted(nil), func(s *tool.Spec) { s.Freeform = &freeformPatch })
}

// freeformPatch is the shape of the tool that GPT models are trained on.
var freeformPatch = tool.Freeform{
	Argument:    "patch",
	Description: "Add, change, rename or delete files, all or none. Write the patch as plain text, not as JSON. Hunks are found by their context lines.",
	Grammar: `start: "*** Begin Patch" NL section+ "*** End Patch" NL?
section: added | deleted | updated
added: "*** Add File: " TEXT NL ("+" TEXT? NL)+
deleted: "*** Delete File: " TEXT NL
updated: "*** Update File: " TEXT NL ("*** Move to: " TEXT NL)? (anchor | row)* ("*** End of File" NL)?
anchor: "@@" TEXT? NL
row: (" " | "+" | "-") TEXT? NL
TEXT: /[^\n]+/
NL: "\n"
`,
}

func planPatch(ctx context.Context, ws *workspace.Workspace, in patchInput) ([]tool.Change, error) {
	if len(in.Patch) > workspace.MaxFileSize {
		return nil, fmt.Errorf("the patch is larger than %d MB: split it", workspace.MaxFileSize>>20)
	}
	files, err := patch.Parse(in.Patch)
	if err != nil {
		return nil, err
	}
	p := &plan{ws: ws}
	for _, file := range files {
		switch given := path.Clean(in.Path); {
		case file.Path == "" && in.Path == "":
			return nil, errors.New("the patch names no file: give path, or start it with --- a/FILE and +++ b/FILE")
		case file.Path == "":
			file.Path = in.Path
		case in.Path == "" || len(files) > 1 || given == "." || given == file.MoveTo:
		case endsWith(given, path.Clean(file.Path)) || endsWith(path.Clean(file.Path), given):
			file.Path = in.Path
		default:
			return nil, fmt.Errorf("path is %s, but the patch is for %s: leave path out, or make them agree", in.Path, file.Path)
		}
		if err := p.add(ctx, file); err != nil {
			return nil, fmt.Errorf("nothing was changed: %w", err)
		}
	}
	changes := make([]tool.Change, len(p.changes))
	for i, change := range p.changes {
		changes[i] = *change
	}
	return changes, nil
}

func endsWith(name, tail string) bool { return strings.HasSuffix("/"+name, "/"+tail) }

// A plan holds one change for each path, though a patch may come back to a file.
type plan struct {
	ws      *workspace.Workspace
	changes []*tool.Change
}

func (p *plan) find(path string) int {
	return slices.IndexFunc(p.changes, func(c *tool.Change) bool { return c.Path == path })
}

// open returns the change to a file, with the content so far in After, and whether the file exists so far.
func (p *plan) open(ctx context.Context, name string) (change *tool.Change, exists bool, err error) {
	prepared, err := p.ws.Prepare(ctx, name)
	if err != nil {
		return nil, false, err
	}
	if i := p.find(prepared.Path); i >= 0 {
		change = p.changes[i]
		if exists = change.Op != tool.Delete; !exists {
			change.Op = tool.Modify
		}
		return change, exists, nil
	}
	prepared.After = prepared.Before
	p.changes = append(p.changes, &prepared)
	return &prepared, prepared.Op == tool.Modify, nil
}

func (p *plan) add(ctx context.Context, file *patch.File) error {
	if file.Delete || file.MoveTo != "" && path.Clean(file.MoveTo) != path.Clean(file.Path) {
		return p.remove(ctx, file)
	}
	change, exists, err := p.open(ctx, file.Path)
	switch {
	case err != nil:
		return err
	case file.Create && len(change.After) > 0:
		return fmt.Errorf("%s exists already: patch its present content", file.Path)
	case !exists && !file.Create && !file.FromNothing():
		return errMissing(ctx, p.ws, file.Path, "to create it, start with --- /dev/null")
	case change.Op == tool.Create && !exists:
		change.Mode = file.Mode
	}
	return rewrite(ctx, change, change.After, file.Added(), file.Apply)
}

// remove plans a deletion, or a rename and the hunks that come with it.
func (p *plan) remove(ctx context.Context, file *patch.File) error {
	removal, err := p.ws.PrepareDelete(ctx, file.Path)
	switch {
	case err != nil:
		return orLookAlike(ctx, p.ws, file.Path, err)
	case p.find(removal.Path) >= 0:
		return fmt.Errorf("the patch changes %s and then deletes or renames it: do both in one section", file.Path)
	case !file.Delete && strings.EqualFold(path.Clean(file.Path), path.Clean(file.MoveTo)):
		return fmt.Errorf("%s and %s differ only in letter case: rename it to a third name first, in a call of its own", file.Path, file.MoveTo)
	case !file.Delete && removal.Mode&fs.ModeType != 0:
		return fmt.Errorf("%s is a link or a folder, and only files can be renamed", file.Path)
	}
	p.changes = append(p.changes, &removal)
	rest := tool.Change{Path: removal.Path, After: removal.Before}
	if len(file.Hunks) > 0 {
		if err := rewrite(ctx, &rest, removal.Before, file.Added(), file.Apply); err != nil {
			return err
		}
	}
	if file.Delete {
		if len(file.Hunks) > 0 && strings.TrimPrefix(string(textfile.ToUTF8(rest.After)), "\uFEFF") != "" {
			return fmt.Errorf("%s has lines that the patch does not remove: read it again before you delete it", file.Path)
		}
		return nil
	}
	moved, exists, err := p.open(ctx, file.MoveTo)
	if err != nil {
		return err
	}
	if exists {
		return fmt.Errorf("cannot rename %s: %s exists already", file.Path, file.MoveTo)
	}
	if moved.After = rest.After; moved.Op == tool.Create {
		moved.Mode = removal.Mode
	}
	return nil
}
