package setup

import (
	"cmp"
	"errors"
	"time"

	"github.com/architect-sdk/architect/cmd/architect/internal/config"
	"github.com/architect-sdk/architect/eval"
	"github.com/architect-sdk/architect/guard"
	"github.com/architect-sdk/architect/guard/sandbox"
	"github.com/architect-sdk/architect/tool/shell"
)

// addCommands adds run_command and the quality gates, which share one sandbox.
func (k *Toolkit) addCommands() error {
	cfg := k.owner.Config
	g := cfg.Guardrails
	if !g.Enabled {
		g = config.Guardrails{}
	}
	if cfg.Autonomous() && !cfg.Checkpoints.Enabled {
		return usageError{cfg.Fault("checkpoints.enabled", "the autonomous mode relies on undo: turn checkpoints on, or use another mode")}
	}
	if cfg.Autonomous() && !cfg.CommandsOn() && cfg.Rank("commands.enabled") == config.FromFile {
		k.owner.Warn("%v", cfg.Fault("commands.enabled", "this keeps commands off in the autonomous mode too"))
	}
	if !cfg.CommandsOn() && len(g.QualityGates) == 0 {
		return nil
	}
	sh, err := k.owner.shell()
	if err != nil {
		return err
	}
	if cfg.CommandsOn() {
		k.tools = append(append(k.tools, sh), sh.Companions()...)
	}
	var gates []eval.Gate
	for _, gate := range g.QualityGates {
		gates = append(gates, eval.Gate{
			Name: cmp.Or(gate.Name, gate.Command), Check: sh.Check(gate.Command, orNone(gate.Timeout.Duration())),
			Optional: !gate.Required, SendBacks: orNone(gate.SendBacks),
		})
	}
	if g.RequireTestAfterEdit {
		gates = append(gates, eval.RequireTests())
	}
	if len(gates) > 0 {
		k.gates = append(k.gates, eval.Gates(gates...))
	}
	return nil
}

// Sandbox opens the configured sandbox.
func (e *Env) Sandbox() (*sandbox.Sandbox, error) {
	c := e.Config.Commands
	box, err := sandbox.New(sandbox.Config{
		Kind: sandbox.Kind(c.Sandbox), Network: c.Network.All, Hosts: c.Network.Hosts, Readable: c.Readable, Writable: c.Writable,
	})
	switch {
	case e.Config.Autonomous() && (err != nil || !box.Confines()):
		return nil, usageError{e.Config.Fault("commands.sandbox", "%v; the autonomous mode needs one, such as bubblewrap", cmp.Or(err, errors.New("the sandbox is off")))}
	case err != nil:
		return nil, usageError{e.Config.Fault("commands.sandbox", "%v; install bubblewrap, or pass --no-sandbox to run commands unconfined", err)}
	case !box.Confines() && len(c.Network.Hosts) > 0:
		e.Warn("commands.network has no effect without a sandbox: commands can reach every host")
	}
	return box, nil
}

func (e *Env) shell() (*shell.Shell, error) {
	box, err := e.Sandbox()
	if err != nil {
		return nil, err
	}
	c := e.Config.Commands
	if e.Config.Run.KeepJobs && (e.Flow.Isolated || e.Flow.Attempts > 1) {
		return nil, Usagef("--keep-jobs cannot go with --isolated or --attempts, whose copies are deleted at the end")
	}
	sh, err := shell.New(shell.Config{
		KeepJobs: e.Config.Run.KeepJobs,
		Runner:   box, Timeout: orNone(c.DefaultTimeout.Duration()), MaxOutputLines: orNone(c.MaxOutputLines), PassEnv: c.PassEnv,
		Policy: guard.CommandPolicy{Safe: c.SafeCommands, Blocked: c.BlockedPatterns, AllowedOnly: c.AllowedOnly, AllowDangerous: c.AllowDangerous},
	})
	if err != nil {
		return nil, usageError{err}
	}
	return sh, nil
}

// orNone turns the file's 0, which means no limit, into the shell's way to say that.
func orNone[T int | time.Duration](limit T) T { return cmp.Or(limit, -1) }
