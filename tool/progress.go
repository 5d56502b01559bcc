package tool

import "context"

type progressKey struct{}

// Report tells whoever watches the run how a call is going: a line of status, or the next piece of a command's output.
// Pieces are shown as they are, so end a line with "\n". The model never sees them.
//
// Pass the context that the tool was called with. Report is safe for concurrent use. It does nothing if nobody
// listens, or once the call has returned.
func Report(ctx context.Context, text string) {
	if listen, _ := ctx.Value(progressKey{}).(func(string)); listen != nil && text != "" {
		listen(text)
	}
}

// WithProgress returns a context in which [Report] calls listen. The agent does this for each call.
// Use it to test a tool, or to wrap one.
func WithProgress(ctx context.Context, listen func(text string)) context.Context {
	return context.WithValue(ctx, progressKey{}, listen)
}
