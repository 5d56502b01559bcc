package config

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"

	"github.com/architect-sdk/architect/internal/work"
	"github.com/architect-sdk/architect/tool/workspace"
)

// OpenWorkspace returns the configured workspace. It is opened once, and lasts until [Config.Close].
func (c *Config) OpenWorkspace(ctx context.Context) (*workspace.Workspace, error) {
	ws, err := c.openOnce()
	if err != nil {
		return nil, err
	}
	if c.Run.Container != "" && c.IsRemote() {
		return nil, invalidf("--container copies a workspace on this machine, and this one is on another")
	}
	if c.Run.Container != "" {
		ws = c.inContainers(ctx, ws)
	}
	return c.view(ctx, ws)
}

// view applies the settings to a workspace.
func (c *Config) view(ctx context.Context, ws *workspace.Workspace) (*workspace.Workspace, error) {
	view, err := (*work.Space)(ws).With(ctx, work.Settings{AllowDelete: c.deletionOn(), Private: c.privatePaths(), ReadOnly: c.readOnlyPaths()})
	if err == nil && c.Run.DryRun {
		view = view.DryRun()
	}
	return (*workspace.Workspace)(view), err
}

func (c *Config) openOnce() (*workspace.Workspace, error) {
	c.shared.mu.Lock()
	defer c.shared.mu.Unlock()
	if c.shared.workspace != nil || c.shared.unreachable != nil {
		return c.shared.workspace, c.shared.unreachable
	}
	if c.IsRemote() {
		return nil, c.Fault("workspace.root", "a workspace on another machine must be named when the configuration is loaded")
	}
	options := []workspace.Option{workspace.WithOwnFiles(c.sources.OwnFiles...)}
	if log, err := os.Stat(c.Logging.File); err == nil {
		options = append(options, workspace.WithOwnFiles(log))
	}
	if c.Checkpoints.Enabled {
		options = append(options, workspace.WithCheckpoints(c.checkpointsDir()))
	}
	ws, err := workspace.Open(c.Workspace.Root, options...)
	if err != nil {
		return nil, c.Fault("workspace.root", "%v", err)
	}
	c.shared.workspace = ws
	c.onClose(func() { _ = ws.Close() })
	return ws, nil
}

// privatePaths are what architect stores, which no tool or command may read.
func (c *Config) privatePaths() []string {
	_, denied := c.claudePaths()
	return append([]string{c.Home, c.Sessions.Dir, c.Cache.Dir, c.Run.KeysFile, c.Run.ScheduleFile}, denied...)
}

// readOnlyPaths are the files that configure or record a run, which that run may not change.
func (c *Config) readOnlyPaths() []string {
	settings, _ := c.claudePaths()
	paths := slices.Concat(c.Files, c.Plugins.Paths, settings, []string{ProjectFile, MCPFile, c.Costs.PricesFile, c.Logging.File})
	return slices.DeleteFunc(paths, func(path string) bool { return path == "" })
}

func (c *Config) checkpointsDir() string { return filepath.Join(c.Home, "checkpoints") }

// checkFolders finds, before a call is paid for, what would fail the first save or have every change refused.
func (c *Config) checkFolders(ctx context.Context, ws *workspace.Workspace) error {
	if ws.Hidden(ctx, ".") {
		return invalidf("the workspace %s is where architect keeps its own files, which no tool may touch: work in another folder", ws.Dir())
	}
	if c.Sessions.Save {
		if err := writable(c.Sessions.Dir); err != nil {
			return invalidf("no session can be saved: %w. Set ARCHITECT_HOME to a folder that you can write, or pass --no-save", err)
		}
	}
	if c.Checkpoints.Enabled && !c.IsRemote() && !c.Run.DryRun && !c.Profile().ReadOnly {
		if err := writable(c.checkpointsDir()); err != nil {
			return invalidf("no checkpoint can be made: %w. Set ARCHITECT_HOME to a folder that you can write, or ARCHITECT_CHECKPOINTS to 0", err)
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
