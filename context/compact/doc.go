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
//
// # When it pays
//
// Old bulk costs a cache read in every model call. Leaving it out costs once, as all that follows is written to the
// cache again. So a batch waits until the reads have cost as much as the change would, and until it saves 4,000 tokens.
// It goes at once if the cache has expired. For a model with no price, a read counts as a tenth of the input price. The
// newest Claude models tie their thinking to all that came before it, so a batch also drops their thinking since the
// batch before.
//
// A summary loses detail for good. So an early one must also free 20,000 tokens besides the bulk, and 15,000 more for
// each earlier summary, and nothing is dropped if it fails. It is asked for at the end of the conversation itself, so
// that it reads from the cache.
//
// A request's size is an estimate: the provider's last count of tokens, plus one token for every four bytes added
// since.
package compact
