// Package link carries the host's operations over a byte stream. [Serve] is the far end, and [Open] the near one.
//
// # The protocol
//
// The host first writes one line, [Greeting]. The controller skips what comes before it, such as a login banner.
// The rest is HTTP/2, which gives many operations at once, cancelling, flow control and pings.
//
// An operation is a POST to its name. Both bodies are frames: a length, and then values as codec.go writes them.
//
//	request   one frame: a header and the input; raw bytes may follow
//	response  any number of frames with an output each, and then one with the error or none
//
// The header says which workspace is meant, the host's own or a fork, and has the rules. It also lists the transactions
// to keep first, because the controller does not wait for a keep. An output comes with those of the host's secrets that
// it holds, so that the controller can mask them. No other secret crosses, and no key crosses the other way.
//
// A command is one operation whose outputs are events. The controller closes the request's body to stop it. For the
// command's input, and for each connection to its proxy, an event names a pipe that the controller then attaches to.
//
// # When the stream is cut
//
// The host ends its commands, deletes its forks and exits. The controller connects again, and its first operation makes
// sure that the old process has gone. An open transaction is then one that a crash left, and End finds its changes.
// What only reads is repeated. Nothing else is: it fails with [host.ErrCut].
//
// If the workspace is another one afterwards, as a new fork or a new machine is, [host.WithRestore] brings the
// session's work back before the next operation.
//
// # Trust
//
// A host may be broken or taken over. So each frame has a limit, and check.go looks at every path and hash.
package link
