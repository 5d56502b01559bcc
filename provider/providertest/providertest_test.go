package providertest_test

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/matryer/is"

	"github.com/architect-sdk/architect/provider"
	"github.com/architect-sdk/architect/provider/providertest"
	"github.com/architect-sdk/architect/tool"
)

func Example() {
	p := providertest.New(providertest.Together(providertest.Say("Looking."), providertest.Call("read_file", `{"path":"go.mod"}`)))

	response, _ := p.Generate(context.Background(), &provider.Request{Messages: []provider.Message{provider.UserText("Which Go?")}})
	call := response.Message.Calls()[0]
	fmt.Println(response.Message.Text(), call.ID, call.Name, string(call.Args))
	// Output: Looking. call_1 read_file {"path":"go.mod"}
}

func called(id, args string) provider.Message {
	return provider.Message{Role: provider.Assistant, Parts: []tool.Part{{Call: &tool.Call{ID: id, Name: "f", Args: []byte(args)}}}}
}

func answered(id string) provider.Message {
	return provider.Message{Role: provider.Tool, Parts: []tool.Part{{Result: &tool.Result{CallID: id}}}}
}

func TestScript(t *testing.T) {
	is := is.New(t)
	p := providertest.New(providertest.Together(providertest.Say("a b"), providertest.Call("f", "{"), providertest.Spend(provider.Usage{Input: 3})))
	var streamed []string
	request := &provider.Request{
		Messages:   []provider.Message{provider.UserText("Hi."), called("call_1", "{}"), answered("call_1")},
		OnProgress: func(progress provider.Progress) { streamed = append(streamed, progress.Text) },
	}
	response, err := p.Generate(t.Context(), request)
	is.NoErr(err)
	is.Equal(streamed, []string{"a ", "b"})
	is.Equal(response.Message.Calls(), []tool.Call{{ID: "call_2", Name: "f", Args: []byte("{")}})
	is.True(response.Usage.Input == 3 && response.Model.String() == "test/scripted")

	request.Messages[0].Parts[0].Text = "Changed."
	is.Equal(p.Requests()[0].Messages[0].Text(), "Hi.")
	_, err = p.Generate(t.Context(), request)
	is.True(errors.Is(err, provider.ErrRequest) && strings.Contains(err.Error(), "ran out"))
}

func TestBrokenHistoriesAreRefused(t *testing.T) {
	hi := provider.UserText("Hi.")
	for want, messages := range map[string][]provider.Message{
		"no messages":       nil,
		"blank":             {provider.UserText(" \n")},
		`"a" has no result`: {hi, called("a", "{}")},
		`"b" has no result`: {hi, called("b", "{}"), hi, answered("b")},
		"no open call":      {hi, answered("a")},
		"repeated":          {hi, called("a", "{}"), answered("a"), called("a", "{}"), answered("a")},
		"not a JSON object": {hi, called("a", "[]"), answered("a")},
	} {
		_, err := providertest.New(providertest.Say("ok")).Generate(t.Context(), &provider.Request{Messages: messages})
		if !errors.Is(err, provider.ErrRequest) || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}
