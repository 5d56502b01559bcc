// Package agent has the agent loop and the session that it works on. Most programs make their agent with architect.New,
// and use this package for [Session], [Pause] and the errors.
//
// An [Agent] takes a [Session], which is a conversation, and moves it forward. [Step] is the smallest agent: it calls
// the model once and runs the tools that the model asked for. Everything else is [Middleware] around a step, including
// the [Loop] that repeats it:
//
//	a := agent.Chain(agent.Step(model, agent.WithTools(myTool)), agent.Loop(20))
//	session := agent.NewSession()
//	session.Say("how many tickets are open?")
//	err := a.Run(ctx, session)
//
// A session can be saved as JSON, and run again later or in another process. That is how a run waits for approval: it
// returns a [*Pause], someone calls [Session.Approve] or [Session.Deny], and the next Run goes on from there.
//
// If you write an agent from scratch, call models with [Generate] and tools with [Call]. They apply the guardrails,
// hooks and budget in the context, and record what each call changes.
package agent
