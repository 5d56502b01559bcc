package terminal

import "context"

// Ask reads one line of answer.
func (e *Editor) Ask(ctx context.Context, prompt string) (string, error) { return e.ask(ctx, prompt) }
