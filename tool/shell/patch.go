package shell

import (
	"errors"
	"path"

	"github.com/architect-sdk/architect/internal/habit"
	"github.com/architect-sdk/architect/internal/patch"
	"github.com/architect-sdk/architect/internal/shellscan"
)

var errPatchProgram = errors.New("nothing was run, as apply_patch is no program here. Change files with a file tool, in a call of its own")

// toPatch turns a command that only gives a patch to apply_patch, as GPT models write it, into a call of that tool.
func toPatch(args habit.Args) string {
	text, dir := shellscan.Patch(args.Text("command"))
	if !path.IsAbs(dir) {
		dir = path.Join(args.Text("cwd"), dir)
	}
	if text = patch.Below(dir, text); text == "" {
		return ""
	}
	clear(args)
	args.SetText("patch", text)
	return "apply_patch"
}
