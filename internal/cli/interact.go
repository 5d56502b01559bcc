package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strconv"
	"strings"

	"github.com/architect-sdk/architect/tool/interact"
)

// selector returns the function behind ask_user, or nil if nobody is there.
func (a *app) selector(person console) func(context.Context, interact.Question) (string, error) {
	if person == nil {
		return nil
	}
	return func(ctx context.Context, q interact.Question) (string, error) {
		a.stderr.line(bold, "? %s", q.Text)
		prompt := "Your answer: "
		for i, option := range q.Options {
			a.stderr.line(plain, "  %d. %s", i+1, oneLine(option))
			prompt = "A number, the up arrow, or your own words: "
		}
		answer, err := person.ask(ctx, prompt, q.Options...)
		switch n, _ := strconv.Atoi(answer); {
		case errors.Is(err, errInterrupt):
			a.quit()
		case errors.Is(err, io.EOF):
			return "", nil
		case n >= 1 && n <= len(q.Options):
			return q.Options[n-1], nil
		}
		return answer, err
	}
}

func (a *app) checklist(_ context.Context, todos []interact.Todo) {
	if !a.showsSteps() {
		return
	}
	var list strings.Builder
	for _, todo := range todos {
		mark := map[interact.Status]string{interact.Pending: " ", interact.InProgress: "›", interact.Done: "x"}[todo.Status]
		fmt.Fprintf(&list, "  [%s] %s\n", mark, clip(todo.Title, 72))
	}
	a.stderr.line(plain, "%s", list.String())
}
