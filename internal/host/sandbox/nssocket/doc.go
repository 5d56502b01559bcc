// Package nssocket is the helper that opens sockets inside a sandbox's network namespace, for the proxy outside it.
//
// A Go program has many threads, so it cannot enter another user namespace. Instead it starts its own executable
// there, with [Variable] set. This package's init function then sends sockets back and exits. It imports only
// syscall, so that Go runs it before the init functions of the rest of the program.
package nssocket

const (
	// Variable makes the program the helper when it is set to 1.
	Variable = "ARCHITECT_SOCKET_HELPER"
	// Count is how many unbound TCP sockets the helper sends, on the Unix socket that is its file 3.
	Count = 32
)
