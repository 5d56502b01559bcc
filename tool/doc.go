// Package tool defines the tools that a model can call. [Func] makes one from a Go function:
//
//	type query struct {
//		ID int `json:"id" jsonschema:"The ticket's number."`
//	}
//	ticket := tool.Func("ticket", "Look up a ticket.", func(ctx context.Context, q query) (string, error) {
//		return fmt.Sprint("Ticket ", q.ID, " is open."), nil
//	}, tool.ReadOnly())
//
// The model's arguments are checked against the struct before your function runs. If the function returns an error, the
// model reads it and the run goes on.
//
// The agent assumes that a tool may change anything, unless you say otherwise. Mark it with [ReadOnly], or use
// [WithPreview] to describe the [Effect] of each call, so that guardrails can judge it first.
//
// One tool serves many sessions at the same time, so do not keep state in it. Use a [Key] for data, which is saved with
// the session, and [Keep] for things that must be closed, such as a process.
//
// Models often get types slightly wrong, so two mistakes are accepted. A null for an optional field means that it is
// absent. A number, boolean, list or object that is sent inside a string is read as that value.
package tool
