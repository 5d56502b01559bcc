// Package sandbox runs shell commands with limits that the operating system enforces. Package shell uses a sandbox by
// default, so you need this package only to change its settings:
//
//	box, err := sandbox.New(sandbox.Config{Hosts: []string{"proxy.golang.org"}})
//	if err != nil {
//		return err
//	}
//	sh, err := shell.New(shell.Config{Runner: box})
//
// A command can read the workspace, its git repository, the system's files and the installed toolchains. It can write
// only to the workspace, a private temporary folder and a private home. It can reach only the hosts
// that you list. Your own process is not restricted.
//
// There is one [Kind] of sandbox for each mechanism, and they differ in what else they prevent. docs/security.md
// compares them.
//
// To open the proxy's port and to mount the private home, your program briefly starts its own executable again. That
// process exits before main begins.
package sandbox
