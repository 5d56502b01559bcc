// Package architect puts a coding agent inside a Go program. The agent asks a model what to do, runs the model's tool
// calls in a guarded workspace, and repeats until the task is done.
//
//	a, err := architect.New(anthropic.New("claude-sonnet-5-5"), architect.WithWorkspace("."))
//	if err != nil {
//		return err
//	}
//	session, err := architect.Ask(ctx, a, "fix the failing test")
//	fmt.Println(session.Answer(), session.FilesChanged())
//
// # Making an agent
//
// [New] takes a model and options. With no options the agent has no tools, so it can only talk. [WithWorkspace] lets it
// read and edit the files in one folder, and [WithAutonomy] lets it run commands there too, in a sandbox. [WithTools]
// adds your own tools, [WithGuardrails] adds rules, and [WithBudget] limits what a session may cost.
//
// An agent keeps nothing about a run: the conversation is in a [Session]. So you can make one agent, and use it for any
// number of sessions at the same time.
//
// # Running it
//
// [Ask] runs one request and returns the session. [AskFor] returns the answer as a Go value. [Stream] gives the events
// of a run as they happen. All three work with any [Agent], including one that you wrote.
//
// A nil error means that the model gave a complete answer and every check passed. Every other ending is an error that
// you can test with [errors.Is]. [agent.Stop] lists the limits and failed checks, and [provider.Fault] lists the ways
// in which a model call can fail.
//
// # Going further
//
// The SDK is built on five small interfaces: [Agent], [Provider], [Tool], [Guardrail] and [Hook]. [New] uses only the
// public API of the other packages, so you can replace any part with your own.
package architect
