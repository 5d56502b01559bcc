package process

import "golang.org/x/sys/unix"

// KeepPrivate keeps the other processes of this user from this one's memory and open files.
func KeepPrivate() error { return unix.Prctl(unix.PR_SET_DUMPABLE, 0, 0, 0, 0) }
