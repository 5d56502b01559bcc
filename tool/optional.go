package tool

import "context"

// A Bundle is a [Tool] that needs others beside it. architect.New adds them wherever the tool itself is allowed.
type Bundle interface {
	Companions() []Tool
}

// A Briefer is a [Tool] that adds text to the prompt, such as the rules for using it. An agent from architect.New calls
// Brief at the start of each run. An error ends the run.
type Briefer interface {
	Brief(ctx context.Context) (Briefing, error)
}

// A Briefing is what a [Briefer] has to say. Either field may be empty.
type Briefing struct {
	// Standing goes in the system prompt. Keep it the same from run to run, so that providers' caches hit.
	Standing string
	// News goes in the conversation.
	News string
}

// A Set is a [Tool] that stands for a group of tools, which may change while an agent runs. The model is offered its
// members, and never the set itself. Its spec is ReadOnly if they all are.
type Set interface {
	// Tools is asked before each step. Providers' caches hit only while the answer stays the same.
	Tools(ctx context.Context) []Tool
	// Only returns a set with just those tools, now and later, that keep accepts.
	Only(keep func(Spec) bool) Tool
}

// A Dispatcher is a [Tool] whose calls each stand for a call of another tool. An agent makes the inner call in its place,
// so that is the one that guardrails, hooks and approvals see. An error refuses the call.
type Dispatcher interface {
	Dispatch(call Call) (Tool, Call, error)
}

// A Wrapper is a [Tool] that wraps another. The agent calls Unwrap to find out whether the inner tool is a [Bundle],
// a [Briefer], a [Set] or a [Dispatcher].
type Wrapper interface {
	Unwrap() Tool
}
