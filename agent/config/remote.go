package config

import (
	"context"
	"errors"
	"os/exec"
	"strings"

	"github.com/architect-sdk/architect/internal/process"
	"github.com/architect-sdk/architect/tool/remote"
	"github.com/architect-sdk/architect/tool/workspace"
)

// isAddress reports a workspace.root that names a folder on another machine.
func isAddress(root string) bool { return strings.Contains(root, "://") }

// IsRemote reports whether the configured workspace is on another machine.
func (c *Config) IsRemote() bool { return c.Run.HostCommand != "" || isAddress(c.Workspace.Root) }

// commandsRunElsewhere reports whether this machine needs no sandbox of its own.
func (c *Config) commandsRunElsewhere() bool { return c.IsRemote() || c.Run.Container != "" }

// openRemote connects to the workspace's machine.
func (c *Config) openRemote(ctx context.Context) (*workspace.Workspace, error) {
	key := "workspace.root"
	var dial remote.Dialer
	var err error
	switch {
	case c.Run.HostCommand == "":
		dial, err = remote.At(c.Workspace.Root, c.Run.HostBinary)
	case isAddress(c.Workspace.Root), c.origins["workspace.root"] == "--workspace":
		err = errors.New("the host command names the workspace already: give one of the two")
	default:
		var shell string
		shell, err = process.Shell()
		key, dial = "run.host_command", remote.Command(shell, "-c", c.Run.HostCommand)
	}
	if err != nil {
		return nil, c.Fault(key, "%v", err)
	}
	ws, err := remote.Open(ctx, dial, workspace.WithReadOnlyPaths(ProjectFile, MCPFile))
	if err != nil && ctx.Err() == nil {
		return nil, c.Fault(key, "%v", err)
	}
	return ws, err
}

// inContainers returns a view whose forks lie in containers.
func (c *Config) inContainers(ctx context.Context, ws *workspace.Workspace) *workspace.Workspace {
	machines := remote.Docker()
	_, podmanErr := exec.LookPath("podman")
	if engine := c.Run.ContainerEngine; engine == "podman" || engine == "" && podmanErr == nil && exec.CommandContext(ctx, "docker", "version").Run() != nil {
		machines = remote.Podman()
	}
	return remote.ForkIn(ws, machines, remote.Spec{Image: c.Run.Container}, c.Run.HostBinary)
}
