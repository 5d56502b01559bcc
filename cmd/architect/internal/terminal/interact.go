package terminal

import (
	"context"
	"errors"
	"io"
	"strconv"

	"github.com/architect-sdk/architect/tool/interact"
)

// selector returns the function behind ask_user, or nil if nobody is there.
func (u *UI) selector(person *Editor) func(context.Context, interact.Question) (string, error) {
	if person == nil {
		return nil
	}
	return func(ctx context.Context, q interact.Question) (string, error) {
		u.Stderr.Line(Bold, "? %s", q.Text)
		u.Stderr.Ring()
		prompt := "Your answer: "
		for i, option := range q.Options {
			u.Stderr.Line(Plain, "  %d. %s", i+1, OneLine(option))
			prompt = "A number, or your own words: "
		}
		answer, err := person.ask(ctx, prompt, q.Options...)
		switch n, _ := strconv.Atoi(answer); {
		case errors.Is(err, ErrInterrupt):
			u.Quit()
		case errors.Is(err, io.EOF):
			return "", nil
		case n >= 1 && n <= len(q.Options):
			return q.Options[n-1], nil
		}
		return answer, err
	}
}

func (u *UI) checklist(_ context.Context, todos []interact.Todo) {
	if u.showsSteps() && !u.display.holdChecklist(todos) {
		u.Stderr.rows(u.Stderr.checklistRows(todos)...)
	}
}

func (s *Stream) checklistRows(todos []interact.Todo) (rows []string) {
	for _, todo := range todos {
		mark, look := " ", Plain
		switch todo.Status {
		case interact.InProgress:
			mark, look = "›", Bold
		case interact.Done:
			mark, look = "x", Dim
		case interact.Pending:
		}
		rows = append(rows, s.row(look, "  ["+mark+"] "+OneLine(todo.Title)))
	}
	return rows
}
