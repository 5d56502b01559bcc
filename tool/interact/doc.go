// Package interact has the tools that let a model talk to a person during a run. With ask_user it asks a question, and
// with write_todos it shows its checklist. You supply the functions that show them:
//
//	ask := interact.AskUser(func(ctx context.Context, q interact.Question) (string, error) {
//		return showForm(q.Text, q.Options)
//	})
//	a, err := architect.New(model, architect.WithTools(ask))
package interact
