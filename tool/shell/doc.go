// Package shell lets an agent run commands. The run_command tool runs one, and the job tool reads or stops one that
// runs in the background.
//
//	sh, err := shell.New(shell.Config{})
//	if err != nil {
//		return err
//	}
//	a, err := architect.New(model, architect.WithWorkspace("."), architect.WithAutonomy(sh))
//
// Each command is analysed before it runs, so that guardrails can tell a harmless one from a dangerous one. It then
// runs in a sandbox, without your secrets, and with limits on its time and output. The files that it changes are
// recorded, and can be undone.
//
// To confine commands in a way of your own, implement [Runner].
//
// Before a run's first command, a Runner is asked to read and delete a new file in the workspace. If it cannot see that
// file, the run stops with [ErrRunnerElsewhere]. To serve the autonomous mode, it must be a [Describer] that says
// Confines.
//
// Jobs end with their run. To keep them across several runs, use tool.WithLifetime.
package shell
