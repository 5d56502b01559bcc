package tool

import "context"

// A Bundle is a [Tool] that needs others beside it. architect.New adds them wherever the tool itself is allowed.
type Bundle interface {
	Companions() []Tool
}

// A Briefer is a [Tool] with something to tell the model. architect.New has it asked as each run begins.
// An error ends the run.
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

// A Wrapper is a [Tool] that stands in front of another. Through Unwrap the other is found to be a [Bundle] or a [Briefer].
type Wrapper interface {
	Unwrap() Tool
}
