// Package architect puts a coding agent inside a Go program. The agent asks a model, runs its tool calls in a guarded
// workspace, and repeats until the task is done.
//
//	a, err := architect.New(anthropic.New("claude-sonnet-4-6"), architect.WithWorkspace("."))
//	if err != nil { ... }
//	session, err := architect.Ask(ctx, a, "fix the failing test")
//	fmt.Println(session.Answer())
//
// Five small interfaces hold it together: [Agent], [Provider], [Tool], [Guardrail] and [Hook]. [New] assembles an agent
// from the public parts of the other packages, and [Ask], [AskFor] and [Stream] run any agent, whoever built it.
//
// An agent holds no run state, so one serves any number of sessions at once. A nil error always means that the model
// gave a complete answer and every check passed: each other ending is an error that [errors.Is] tells apart,
// listed under [agent.Stop] and [provider.Fault].
package architect
