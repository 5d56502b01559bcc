package config

import (
	"cmp"

	"github.com/architect-sdk/architect/guard"
)

// Autonomous reports whether the chosen agent works in the autonomous mode.
func (c *Config) Autonomous() bool {
	return cmp.Or(c.Run.Mode, c.Agents[c.Run.Agent].ConfirmMode) == guard.Autonomous
}

// CommandsOn reports whether the agent may run commands. The autonomous mode and [Config.Attend] turn them on, unless a setting says no.
func (c *Config) CommandsOn() bool {
	return c.Commands.Enabled || (c.Autonomous() || c.audience != Nobody) && c.origins["commands.enabled"] == ""
}

// deletionOn is like [Config.CommandsOn], for deleting files.
func (c *Config) deletionOn() bool {
	return c.Workspace.AllowDelete || (c.Autonomous() || c.audience != Nobody) && c.origins["workspace.allow_delete"] == ""
}
