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
package remote
