package interact_test

import (
	"context"
	"fmt"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/matryer/is"

	"github.com/architect-sdk/architect/agent"
	"github.com/architect-sdk/architect/tool"
	"github.com/architect-sdk/architect/tool/interact"
)

func Example() {
	ask := interact.AskUser(func(_ context.Context, q interact.Question) (string, error) { return q.Options[1], nil })
	result, _ := agent.Call(context.Background(), ask, tool.Call{Args: []byte(`{"question":"Which?","options":["npm","pnpm"]}`)})
	fmt.Println(result.Text())
	// Output: The user answered: pnpm
}

func TestNobodyThere(t *testing.T) {
	result, err := agent.Call(t.Context(), interact.AskUser(nil), tool.Call{Args: []byte(`{"question":"Which?"}`)})
	is.New(t).True(err == nil && !result.Failed && strings.Contains(result.Text(), "judgement"))
}

func TestOneQuestionAtATime(t *testing.T) {
	var open atomic.Int32
	ask := interact.AskUser(func(context.Context, interact.Question) (string, error) {
		defer open.Add(-1)
		n := open.Add(1)
		time.Sleep(time.Millisecond)
		return fmt.Sprint(n), nil
	})
	ctx := agent.NewSession().Context(t.Context())
	var group sync.WaitGroup
	for range 4 {
		group.Go(func() {
			result, _ := ask.Call(ctx, tool.Call{Args: []byte(`{"question":"?"}`)})
			is.New(t).Equal(result.Text(), "The user answered: 1")
		})
	}
	group.Wait()
}

func TestTodos(t *testing.T) {
	is := is.New(t)
	var shown []interact.Todo
	todos := interact.WriteTodos(func(_ context.Context, list []interact.Todo) { shown = list })
	result, _ := agent.Call(t.Context(), todos, tool.Call{Args: []byte(`{"todos":[{"title":"a","status":"done"},{"title":"b","status":"pending"}]}`)})
	is.Equal(result.Text(), "1 of 2 done.")
	result, _ = agent.Call(t.Context(), todos, tool.Call{Args: []byte(`{"todos":[{"title":"a","status":"soon"}]}`)})
	is.True(result.Failed)
	is.Equal(shown, []interact.Todo{{Title: "a", Status: interact.Done}, {Title: "b", Status: interact.Pending}})
}
