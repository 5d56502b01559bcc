// Package workspace keeps an agent's file access inside one folder, and records every change so that it can be shown
// and undone.
//
//	ws, err := workspace.Open(".", workspace.WithCheckpoints(dir))
//	if err != nil {
//		return err
//	}
//	defer ws.Close()
//	session, err := architect.Ask(workspace.With(ctx, ws), a, "rename Ledger to Journal")
//	// ... and if you do not like the result:
//	reverted, err := ws.UndoTurn(ctx, workspace.RevertOptions{})
//
// # Writing a tool that changes files
//
// Get the workspace with [From], and read through [Workspace.FS]. Describe a change with [Workspace.Prepare], and make
// it with [Workspace.Apply]. Guardrails can then judge the change before it is written, and the tool works in a
// [Workspace.DryRun].
//
// A tool may also change files in any other way, as a command does. The agent finds those changes afterwards, has
// the guardrails judge them, and records them in the same journal. For work outside any tool call, use agent.Observe.
//
// # Trying things out
//
// [Workspace.Fork] makes a private copy to work in, and [Workspace.Merge] brings its changes back.
package workspace
