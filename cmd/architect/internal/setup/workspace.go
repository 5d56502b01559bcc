package setup

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"

	"github.com/architect-sdk/architect/cmd/architect/internal/config"
	"github.com/architect-sdk/architect/tool/workspace"
)

// Workspace opens the configured folder for the rest of the command.
func (e *Env) Workspace() (*workspace.Workspace, error) {
	cfg := e.Config
	options := []workspace.Option{workspace.WithPrivatePaths(e.privatePaths()...), workspace.WithReadOnlyPaths(e.readOnlyPaths()...)}
	options = append(options, workspace.WithOwnFiles(e.OwnFiles...))
	if cfg.DeletionOn() {
		options = append(options, workspace.WithDelete())
	}
	if cfg.Checkpoints.Enabled {
		options = append(options, workspace.WithCheckpoints(e.checkpointsDir()))
	}
	ws, err := workspace.Open(cfg.Workspace.Root, options...)
	if err != nil {
		return nil, usageError{cfg.Fault("workspace.root", "%v", err)}
	}
	e.OnClose(func() { _ = ws.Close() })
	if cfg.Run.DryRun {
		return ws.DryRun(), nil
	}
	return ws, nil
}

// privatePaths are what architect stores, which no tool or command may read.
func (e *Env) privatePaths() []string {
	cfg := e.Config
	return []string{cfg.Home, cfg.Sessions.Dir, cfg.Cache.Dir, cfg.Run.KeysFile, cfg.Run.ScheduleFile}
}

// readOnlyPaths are the files that configure or record a run, which that run may not change.
func (e *Env) readOnlyPaths() []string {
	cfg := e.Config
	paths := slices.Concat(cfg.Files, cfg.Plugins.Paths, []string{config.ProjectFile, config.MCPFile, cfg.Costs.PricesFile, cfg.Logging.File})
	return slices.DeleteFunc(paths, func(path string) bool { return path == "" })
}

func (e *Env) checkpointsDir() string { return filepath.Join(e.Config.Home, "checkpoints") }

// CheckFolders finds, before a call is paid for, what would fail the first save or have every change refused.
func (r *Rig) CheckFolders(ctx context.Context) error {
	cfg := r.Config
	if r.WS.Hidden(ctx, ".") {
		return Usagef("the workspace %s is where architect keeps its own files, which no tool may touch: work in another folder", r.WS.Dir())
	}
	if cfg.Sessions.Save {
		if err := writable(cfg.Sessions.Dir); err != nil {
			return Usagef("no session can be saved: %w. Set ARCHITECT_HOME to a folder that you can write, or pass --no-save", err)
		}
	}
	if cfg.Checkpoints.Enabled && !cfg.Run.DryRun && !r.Profile().ReadOnly {
		if err := writable(r.checkpointsDir()); err != nil {
			return Usagef("no checkpoint can be made: %w. Set ARCHITECT_HOME to a folder that you can write, or ARCHITECT_CHECKPOINTS to 0", err)
		}
	}
	return nil
}

func writable(dir string) error {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return err
	}
	probe, err := os.CreateTemp(dir, ".probe")
	if err != nil {
		return err
	}
	return errors.Join(probe.Close(), os.Remove(probe.Name()))
}
