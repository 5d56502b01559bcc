// Package nshelper does, inside a sandbox's namespaces, what the program outside them cannot: it opens sockets and
// makes mounts.
//
// A Go program has many threads, so it cannot enter another user namespace. Instead it starts its own executable
// there, with [Variable] set. This package's init function then does the work and exits. It imports only syscall and
// unsafe, so that Go runs it before the init functions of the rest of the program.
//
// The helper reads its tasks from standard input. Each is a word and its arguments, and each of those ends in a NUL
// character. For each task it sends one message on the Unix socket that is its file 3. The first byte of the message is
// an errno, and the files that the task opened come with it.
package nshelper

// Variable makes the program the helper when it is set to 1.
const Variable = "ARCHITECT_SOCKET_HELPER"

// The tasks.
const (
	// Sockets and Sockets6 open [Count] TCP sockets that are not bound yet.
	Sockets  = "sockets"
	Sockets6 = "sockets6"
	// Share passes each later mount on to the sandboxes that already run.
	Share = "share"
	// Overlay takes a lower folder, an upper one, a work folder, and the folder to mount the overlay on.
	Overlay = "overlay"
	// Pick takes the folder of a mount, and opens a handle with which it can be refreshed.
	Pick = "pick"
	// Cover takes a link and a file, and mounts the link itself on the file.
	Cover = "cover"
)

// Count is how many sockets one task opens.
const Count = 32
