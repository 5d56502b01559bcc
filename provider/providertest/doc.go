// Package providertest lets you test an agent without a real model. [New] makes a provider that gives the replies that
// you list, in order:
//
//	model := providertest.New(
//		providertest.Call("read_file", `{"path": "go.mod"}`),
//		providertest.Say("The project uses Go 1.26."),
//	)
//
// Like a real API, it refuses a conversation that is malformed, such as one with a tool call that has no result.
// [PerSession] plays the same script for each of many sessions.
//
// If you write a provider, [Conform] checks it against scripted HTTP replies, and [Live] checks it against a real
// server.
package providertest
