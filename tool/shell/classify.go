package shell

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/architect-sdk/architect/guard"
	"github.com/architect-sdk/architect/internal/host"
	"github.com/architect-sdk/architect/internal/shellscan"
	"github.com/architect-sdk/architect/internal/work"
	"github.com/architect-sdk/architect/tool"
	"github.com/architect-sdk/architect/tool/workspace"
)

// classify adds to the policy's view of a command what depends on the runner.
func (s *Shell) classify(ctx context.Context, command tool.Command) (tool.Effect, error) {
	can, err := s.abilities(ctx)
	if err != nil {
		return tool.Effect{}, err
	}
	if guard.IsAutonomous(ctx) && !can.Confines {
		return tool.Effect{}, errSandboxOff
	}
	effect, err := s.config.Policy.Preview(ctx, command)
	if err != nil {
		return effect, err
	}
	effect.Command.ReadOnly = can.ReadOnly && s.onlyReads(*effect.Command)
	if can.HidesFiles {
		return effect, nil
	}
	hidden := sync.OnceValue(func() []workspace.HiddenPath { return hiddenInside(ctx) })
	if effect.Command.Class != tool.Dangerous {
		if name := exposed(ctx, effect.Reads, hidden); name != "" {
			if effect, err = s.config.Policy.Escalate(effect, "it reads a whole folder, which holds the sensitive "+name); err != nil {
				return effect, err
			}
		}
	}
	if effect.Command.Class != tool.Safe {
		effect.Confirm = cmp.Or(shortfall(can, hidden), unprotected(ctx, can), endangered(ctx, effect.Command.Writes, hidden), effect.Confirm)
	}
	return effect, nil
}

// onlyReads reports a command that works with a read-only workspace. One that the user has listed as safe may well
// write something, such as a cache, so it is observed instead.
func (s *Shell) onlyReads(command tool.Command) bool {
	isListed := func(part string) bool { return shellscan.Listed(s.config.Policy.Safe, strings.Fields(part)) }
	return command.Class == tool.Safe && len(command.Paths) == 0 && !slices.ContainsFunc(command.Parts, isListed)
}

// hiddenInside returns the paths in the workspace that a better runner would hide.
func hiddenInside(ctx context.Context) []workspace.HiddenPath {
	found, err := access(ctx)
	if err != nil { // then it fails again as the command starts, and nothing runs
		return nil
	}
	return slices.DeleteFunc(found.Hidden, func(entry workspace.HiddenPath) bool {
		return entry.Path == "" || strings.HasPrefix(entry.Path, "../")
	})
}

// firstBelow returns a hidden path that match accepts and that lies in one of the paths, if that is a folder, or "".
func firstBelow(ctx context.Context, paths []string, hidden func() []workspace.HiddenPath, match func(workspace.HiddenPath) bool) string {
	if len(paths) == 0 {
		return ""
	}
	entries, _ := work.From(ctx).Look(ctx, host.Look{Names: paths}) // as in hiddenInside
	for _, folder := range entries {
		if !folder.Stamp.Mode.IsDir() {
			continue
		}
		for _, entry := range hidden() {
			if host.Within(entry.Path, folder.Path) && match(entry) {
				return entry.Path
			}
		}
	}
	return ""
}

// exposed returns a file below the folders that are read, which masking would not keep from the model.
func exposed(ctx context.Context, reads []string, hidden func() []workspace.HiddenPath) string {
	return firstBelow(ctx, reads, hidden, func(entry workspace.HiddenPath) bool { return !entry.Secret || entry.Dir })
}

// endangered names a secret file below the folders that an autonomous command writes, as neither undo nor git has a copy.
func endangered(ctx context.Context, writes []string, hidden func() []workspace.HiddenPath) string {
	if !guard.IsAutonomous(ctx) {
		return ""
	}
	name := firstBelow(ctx, writes, hidden, func(entry workspace.HiddenPath) bool { return entry.Secret && !entry.Tracked })
	if name == "" {
		return ""
	}
	return "it may delete " + name + ", which is secret, so undo keeps no copy, and git has none"
}

// shortfall returns why the runner cannot be trusted with the project's code in this workspace, or "".
func shortfall(can Abilities, hidden func() []workspace.HiddenPath) string {
	if can.HidesFiles || can.Shortfall == "" || len(hidden()) == 0 {
		return ""
	}
	return "the sandbox cannot hide " + hidden()[0].Path + " from the project's code: " + can.Shortfall
}

// unprotected names a file that neither undo nor the runner would keep safe from an autonomous command, or returns "".
func unprotected(ctx context.Context, can Abilities) string {
	ws := work.From(ctx)
	if ws == nil || can.HidesFiles || !guard.IsAutonomous(ctx) {
		return ""
	}
	if large, _ := ws.Unstorable(ctx); len(large) > 0 { // if the journal fails, no command runs
		return large[0] + " is too large for undo, and this sandbox cannot make it read-only"
	}
	return ""
}

// approveCheck asks about one of the program's own commands, if it would run the project's code with too little cover.
func (s *Shell) approveCheck(ctx context.Context, command tool.Command) error {
	if work.From(ctx) == nil {
		return errNoWorkspace
	}
	can, err := s.abilities(ctx)
	if err != nil {
		return err
	}
	why := shortfall(can, sync.OnceValue(func() []workspace.HiddenPath { return hiddenInside(ctx) }))
	if why == "" {
		return nil
	}
	action := guard.Action{Cause: "a check", Effect: tool.Effect{Command: &command, Confirm: why}}
	if approve := guard.ApproverFrom(ctx); approve == nil || approve(ctx, action, guard.Verdict{Decision: guard.Ask, Reason: why}) != nil {
		return fmt.Errorf("%s was not run: %s", command.Line, why)
	}
	return nil
}
