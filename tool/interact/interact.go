package interact

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/architect-sdk/architect/agent"
	"github.com/architect-sdk/architect/tool"
)

// A Question is what the model asks. Its text is the model's: filter it before it reaches a terminal.
type Question struct {
	Text    string   `json:"question"`
	Options []string `json:"options,omitempty" jsonschema:"Up to 10 answers to choose from"`
}

// AskUser returns ask_user, which puts one question at a time to ask. The answer need not be one of the options.
// If ask gives an empty answer, the model is told to use its judgement. If ask is nil, the tool is not offered.
func AskUser(ask func(context.Context, Question) (string, error)) tool.Tool {
	type turn struct{ floor chan struct{} }
	key := tool.Key[turn]{Name: "interact.turn", Scope: tool.PerRun}
	return tool.Func("ask_user", "Ask the user, only when you cannot decide well alone.", func(ctx context.Context, q Question) (tool.Result, error) {
		const goOn = " Use your judgement, and say what you assumed."
		if ask == nil {
			return tool.Text("Nobody is there to answer." + goOn), nil
		}
		if strings.TrimSpace(q.Text) == "" || len(q.Options) > 10 {
			return tool.Result{}, fmt.Errorf("give a question, and at most 10 options (there are %d)", len(q.Options))
		}
		// Read-only calls of one step run together, but a person answers one by one. Other sessions do not wait.
		var floor chan struct{}
		if err := tool.Update(ctx, key, func(t *turn) {
			if t.floor == nil {
				t.floor = make(chan struct{}, 1)
			}
			floor = t.floor
		}); err != nil {
			return tool.Result{}, err
		}
		select {
		case floor <- struct{}{}:
			defer func() { <-floor }()
		case <-ctx.Done():
			return tool.Result{}, ctx.Err()
		}
		answer, err := ask(ctx, q)
		if strings.TrimSpace(answer) == "" {
			return tool.Text("The user gave no answer." + goOn), err
		}
		return tool.Result{Parts: []tool.Part{{Text: "The user answered: " + answer, Lasting: true}}}, err
	}, tool.ReadOnly(), func(spec *tool.Spec) { spec.Offered = func(context.Context) bool { return ask != nil } })
}

// ByPause is a function for [AskUser] that pauses the run, so that the answer can come later and from another process.
// The pause's request is the [Question], and its value is the answer as a JSON string.
func ByPause(ctx context.Context, q Question) (string, error) {
	return agent.Await[string](ctx, q.Text, q)
}

// A Todo is one line of the model's checklist. Its title is the model's: filter it before it reaches a terminal.
type Todo struct {
	Title  string `json:"title" validate:"required,max=300"`
	Status Status `json:"status" validate:"oneof=pending in_progress done"`
}

// Status is how far a [Todo] has come.
type Status string

// The statuses.
const (
	Pending    Status = "pending"
	InProgress Status = "in_progress"
	Done       Status = "done"
)

type checklist struct {
	Todos []Todo `json:"todos" validate:"max=100,dive"`
}

func (c checklist) String() string {
	if len(c.Todos) == 0 {
		return ""
	}
	lines := []string{"Your checklist:"}
	for _, todo := range c.Todos {
		lines = append(lines, fmt.Sprintf("- [%s] %s", todo.Status, todo.Title))
	}
	return strings.Join(lines, "\n")
}

// WriteTodos returns write_todos, which gives show the whole checklist each time that the model writes it.
// Show may be nil, and must be safe for concurrent use.
func WriteTodos(show func(context.Context, []Todo)) tool.Tool {
	return tool.Func("write_todos", "Show the user your checklist for a long task. Send the whole list each time.",
		func(ctx context.Context, in checklist) (string, error) {
			open := slices.DeleteFunc(slices.Clone(in.Todos), func(t Todo) bool { return t.Status == Done })
			if show != nil {
				show(ctx, in.Todos)
			}
			tool.Remind(ctx, "interact.todos", in.String())
			return fmt.Sprintf("%d of %d done.", len(in.Todos)-len(open), len(in.Todos)), nil
		}, tool.ReadOnly())
}
