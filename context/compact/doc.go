// Package compact keeps a long run inside the model's context window, and stops a run that goes in circles.
//
// It has three pieces of step middleware. [Truncate] shortens tool results that are too long. [Summarize] replaces
// older steps with a summary when the conversation nears the limit. [DetectLoops] warns a model that keeps repeating a
// call, and then stops the run.
//
// architect.New includes all three. To change when it summarises:
//
//	a, err := architect.New(model, architect.WithCompaction(compact.WithLimit(100_000), compact.WithKeep(6)))
//
// A summary changes only what the model is sent. The session keeps the whole transcript.
package compact
