package config

import (
	"cmp"

	"github.com/architect-sdk/architect/guard"
)

// isAutonomous reports whether the chosen agent works in the autonomous mode.
func (c *Config) isAutonomous() bool {
	return cmp.Or(c.Run.Mode, c.Agents[c.Run.Agent].ConfirmMode) == guard.Autonomous
}

// CommandsOn reports whether the agent may run commands. The autonomous mode and [Config.Attend] turn them on, unless a setting says no.
func (c *Config) CommandsOn() bool {
	return c.Commands.Enabled || (c.isAutonomous() || c.audience != Nobody) && c.origins["commands.enabled"] == ""
}

// deletionOn is like [Config.CommandsOn], for deleting files.
func (c *Config) deletionOn() bool {
	return c.Workspace.AllowDelete || (c.isAutonomous() || c.audience != Nobody) && c.origins["workspace.allow_delete"] == ""
}
