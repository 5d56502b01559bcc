// Package runs keeps an agent at work after the HTTP request that started it has gone. Any process can start a run, send it
// a message, decide its pause, cancel it, and read its events from any number on. A run survives its client, a
// shutdown and a crash.
//
//	r, err := runs.Open(ctx, "data", a)
//	if err != nil {
//		return err
//	}
//	defer r.Close(ctx)
//	handler, err := r.Handler(whoIsCalling)
//
// [Open] works on one machine, in a folder. For several, give [New] a store and a [Log] from package postgres, and a
// [Scheduler] from package temporal. [Runs.Handler] serves front ends that speak AG-UI or the AI SDK's message stream.
//
// # How it works
//
// Each session has a log of numbered events. What a client sends is added to that log, and to an inbox that is stored
// with it. A worker locks the session, takes from the inbox, runs the agent and adds its events. Clients only read the
// log, so none can hold up a run.
//
// Three rules make a crash harmless. The log and its inbox change together, and only if nobody else has changed them.
// The session stores which input it took last, so each is taken once. Events are logged before the save that follows
// them, so the log never lacks what the session has.
//
// A message or a decision is logged when it is accepted, which may be before the model sees it. While the log is
// behind, pieces of one text are joined into one event. Under flow.Isolated a session's files and diff are those of the
// proposal, and there is nothing to undo.
package runs
