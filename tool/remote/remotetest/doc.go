// Package remotetest checks that your own kind of machine behaves as [remote.Machines] requires. Call [Conform] from a
// test, with an image that has no more than busybox:
//
//	remotetest.Conform(t, remote.Podman(), "busybox")
package remotetest
