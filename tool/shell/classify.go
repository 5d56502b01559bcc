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
	if shellscan.RunsPatch(effect.Command.Parts) { // or what follows it would run as if the patch had been applied
		return tool.Effect{}, errPatchProgram
	}
	effect.Command.ReadOnly = can.ReadOnly && s.onlyReads(*effect.Command)
	open := unhidden(ctx, can)
	if effect.Command.Class != tool.Dangerous && !can.HidesFiles {
		if name := exposed(ctx, effect.Reads, open); name != "" {
			if effect, err = s.config.Policy.Escalate(effect, "it reads a whole folder, which holds the sensitive "+name); err != nil {
				return effect, err
			}
		}
	}
	if effect.Command.Class != tool.Safe {
		effect.Confirm = cmp.Or(shortfall(can, open), unprotected(ctx, can), endangered(ctx, effect.Command.Writes, open), effect.Confirm)
	}
	return effect, nil
}

// onlyReads reports a command that works with a read-only workspace. One that the user has listed as safe may well
// write something, such as a cache, so it is observed instead.
func (s *Shell) onlyReads(command tool.Command) bool {
	isListed := func(part string) bool { return shellscan.Listed(s.config.Policy.Safe, strings.Fields(part)) }
	return command.Class == tool.Safe && len(command.Paths) == 0 && !slices.ContainsFunc(command.Parts, isListed)
}

// exposure is the secret and sensitive paths in the workspace that a command can reach.
type exposure struct{ shouldBeHidden, fixtures []workspace.HiddenPath }

// unhidden returns a function that finds them when it is first called, as most commands need no survey.
func unhidden(ctx context.Context, can Abilities) func() exposure {
	return sync.OnceValue(func() (open exposure) {
		found, err := access(ctx)
		if err != nil { // then it fails again as the command starts, and nothing runs
			return open
		}
		open.fixtures = found.Fixtures
		for _, entry := range found.Hidden {
			if !can.HidesFiles && entry.Path != "" && !strings.HasPrefix(entry.Path, "../") {
				open.shouldBeHidden = append(open.shouldBeHidden, entry)
			}
		}
		return open
	})
}

// foldersAmong returns those of the paths that are folders.
func foldersAmong(ctx context.Context, paths []string) (folders []string) {
	if len(paths) == 0 {
		return nil
	}
	entries, _ := work.From(ctx).Look(ctx, host.Look{Names: paths}) // as in unhidden
	for _, entry := range entries {
		if entry.Stamp.Mode.IsDir() {
			folders = append(folders, entry.Path)
		}
	}
	return folders
}

// exposed returns a file below the folders that are read, which masking would not keep from the model.
func exposed(ctx context.Context, reads []string, open func() exposure) string {
	folders := foldersAmong(ctx, reads)
	if len(folders) == 0 {
		return ""
	}
	for _, entry := range open().shouldBeHidden {
		if (!entry.Secret || entry.Dir) && host.WithinAny(entry.Path, folders) {
			return entry.Path
		}
	}
	return ""
}

// endangered names a secret file below the folders that an autonomous command writes, as neither undo nor git has a copy.
func endangered(ctx context.Context, writes []string, open func() exposure) string {
	if !guard.IsAutonomous(ctx) {
		return ""
	}
	folders := foldersAmong(ctx, writes)
	if len(folders) == 0 {
		return ""
	}
	for _, entry := range slices.Concat(open().shouldBeHidden, open().fixtures) {
		if entry.Secret && !entry.Tracked && host.WithinAny(entry.Path, folders) {
			return "it may delete " + entry.Path + ", which is secret, so undo keeps no copy, and git has none"
		}
	}
	return ""
}

// shortfall returns why the runner cannot be trusted with the project's code in this workspace, or "".
func shortfall(can Abilities, open func() exposure) string {
	if can.HidesFiles || can.Shortfall == "" || len(open().shouldBeHidden) == 0 {
		return ""
	}
	return "the sandbox cannot hide " + open().shouldBeHidden[0].Path + " from the project's code: " + can.Shortfall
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
	why := shortfall(can, unhidden(ctx, can))
	if why == "" {
		return nil
	}
	action := guard.Action{Cause: "a check", Effect: tool.Effect{Command: &command, Confirm: why}}
	if approve := guard.ApproverFrom(ctx); approve == nil || approve(ctx, action, guard.Verdict{Decision: guard.Ask, Reason: why}) != nil {
		return fmt.Errorf("%s was not run: %s", command.Line, why)
	}
	return nil
}
