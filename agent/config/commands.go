package config

import (
	"cmp"
	"errors"
	"slices"
	"time"

	"github.com/architect-sdk/architect/agent"
	"github.com/architect-sdk/architect/eval"
	"github.com/architect-sdk/architect/guard"
	"github.com/architect-sdk/architect/guard/sandbox"
	"github.com/architect-sdk/architect/tool"
	"github.com/architect-sdk/architect/tool/shell"
)

// commands returns run_command and the quality gates, which share one sandbox.
func (c *Config) commands(front FrontEnd) (tools []tool.Tool, checks []agent.Middleware, err error) {
	g := c.Guardrails
	if !g.Enabled {
		g = Guardrails{}
	}
	if g.Prove && !slices.ContainsFunc(g.QualityGates, func(gate Gate) bool { return gate.Required }) {
		return nil, nil, invalidf("a proof needs a check that runs the tests: add --check COMMAND, or a required gate in guardrails.quality_gates")
	}
	if c.isAutonomous() && !c.Checkpoints.Enabled {
		return nil, nil, c.Fault("checkpoints.enabled", "the autonomous mode relies on undo: turn checkpoints on, or use another mode")
	}
	if c.isAutonomous() && !c.CommandsOn() && c.Rank("commands.enabled") == FromFile {
		c.warn("%v", c.Fault("commands.enabled", "this keeps commands off in the autonomous mode too"))
	}
	if !c.CommandsOn() && len(g.QualityGates) == 0 {
		return nil, nil, nil
	}
	sh, err := c.shell(front)
	if err != nil {
		return nil, nil, err
	}
	if c.CommandsOn() {
		tools = append([]tool.Tool{sh}, sh.Companions()...)
	}
	var gates []eval.Gate
	for _, gate := range g.QualityGates {
		gates = append(gates, eval.Gate{
			Name: cmp.Or(gate.Name, gate.Command), Command: gate.Command, Check: sh.Check(gate.Command, orNone(gate.Timeout.Duration())),
			Optional: !gate.Required, SendBacks: orNone(gate.SendBacks),
		})
	}
	if g.RequireTestAfterEdit {
		gates = append(gates, eval.RequireTests())
	}
	if g.Prove {
		gates = append(gates, eval.Prove(g.TestFiles...))
	}
	if len(gates) > 0 {
		checks = append(checks, eval.Gates(gates...))
	}
	return tools, checks, nil
}

func (c *Config) sandboxConfig() sandbox.Config {
	limit := func(setting *int) int {
		if setting == nil {
			return 0
		}
		return orNone(*setting)
	}
	commands := c.Commands
	return sandbox.Config{
		Kind: sandbox.Kind(commands.Sandbox), Network: commands.Network.All, Hosts: commands.Network.Hosts, Readable: commands.Readable, Writable: commands.Writable,
		MaxMemoryMB: limit(commands.MaxMemoryMB), MaxProcesses: limit(commands.MaxProcesses),
	}
}

// sandbox opens the configured sandbox.
func (c *Config) sandbox() (*sandbox.Sandbox, error) {
	commands := c.Commands
	open := sandbox.New
	if c.commandsRunElsewhere() {
		open = sandbox.ForRemote
	}
	box, err := open(c.sandboxConfig())
	switch {
	case c.isAutonomous() && (err != nil || box.Kind() == sandbox.Off):
		return nil, c.Fault("commands.sandbox", "%v; the autonomous mode needs one, such as bubblewrap", cmp.Or(err, errors.New("the sandbox is off")))
	case err != nil:
		return nil, c.Fault("commands.sandbox", "%v; install bubblewrap, or pass --no-sandbox to run commands unconfined", err)
	case box.Kind() == sandbox.Off && len(commands.Network.Hosts) > 0:
		c.warn("commands.network has no effect without a sandbox: commands can reach every host")
	}
	return box, nil
}

// shell is made once, so that jobs stay within reach after a change of mode.
func (c *Config) shell(front FrontEnd) (*shell.Shell, error) {
	box, err := c.sandbox()
	if err != nil {
		return nil, err
	}
	commands := c.Commands
	if c.Run.KeepJobs && (c.Run.Isolated || c.Run.Attempts > 1) {
		return nil, invalidf("--keep-jobs cannot go with --isolated or --attempts, whose copies are deleted at the end")
	}
	c.shared.mu.Lock()
	defer c.shared.mu.Unlock()
	if c.shared.shell != nil {
		return c.shared.shell, nil
	}
	sh, err := shell.New(shell.Config{
		KeepJobs: c.Run.KeepJobs, Forward: c.forwarding(front),
		Runner: box, Timeout: orNone(commands.DefaultTimeout.Duration()), MaxOutputLines: commands.MaxOutputLines, PassEnv: commands.PassEnv,
		Policy: guard.CommandPolicy{Safe: commands.SafeCommands, Blocked: commands.BlockedPatterns, AllowedOnly: commands.AllowedOnly, AllowDangerous: commands.AllowDangerous},
	})
	if err != nil {
		return nil, invalid{err}
	}
	c.shared.shell = sh
	return sh, nil
}

// orNone turns the file's 0, which means no limit, into the shell's way to say that.
func orNone[T int | time.Duration](limit T) T { return cmp.Or(limit, -1) }
