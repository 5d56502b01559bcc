// Package remote opens a workspace on another machine. The agent, its keys and its rules stay in this process. The
// files, the journal and the commands are over there, with the program architect-host.
//
// For a machine that exists, use [Open] with [At] or [Command]:
//
//	dial, err := remote.At("ssh://build@box/srv/shop", "")
//	ws, err := remote.Open(ctx, dial)
//	a, err := architect.New(model, architect.WithOpenWorkspace(ws))
//
// For a machine that is made for each session and thrown away afterwards, use a [Project]. [Docker] and [Podman] make
// such machines. For any other kind, implement [Machines] and check it with package remotetest.
//
// Checkpoints are on the host. So after an undo from another process, a stored session learns of it at its next run, or
// from [workspace.Workspace.Changes] under the session's context. The host masks its own secret files, and sends a
// secret's value only along with output that holds it, so that this side can mask that too.
//
// Inside a machine, Landlock keeps commands from the host's process and journal. Where the kernel has none, the host
// cannot be inspected and its journal has no name, and after a cut the machine is filled afresh. Gates run there
// without the changes that commands made to ignored files, as those are not pushed.
package remote
