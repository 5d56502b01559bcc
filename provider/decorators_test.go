package provider_test

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/matryer/is"

	"github.com/architect-sdk/architect/internal/state"
	"github.com/architect-sdk/architect/provider"
	"github.com/architect-sdk/architect/provider/providertest"
	"github.com/architect-sdk/architect/tool"
)

// named answers with its name, or fails with its fault.
type named struct {
	model provider.Model
	fault provider.Fault
	calls int
}

func model(name string) *named { return &named{model: provider.Model{Name: name}} }

func (n *named) Describe(context.Context, *provider.Request) provider.Model { return n.model }

func (n *named) Generate(context.Context, *provider.Request) (*provider.Response, error) {
	if n.calls++; n.fault != "" {
		return nil, &provider.Error{Fault: n.fault, Model: n.model}
	}
	message := provider.Message{Role: provider.Assistant, Parts: []tool.Part{{Text: n.model.Name}}}
	return &provider.Response{Message: message, Model: n.model, Usage: provider.Usage{Input: 7, Cost: 9, Billed: true}}, nil
}

func prompt(text string) *provider.Request {
	return &provider.Request{Messages: []provider.Message{provider.UserText(text)}}
}

func listen(heard *[]provider.Progress) *provider.Request {
	request := prompt("Hi.")
	request.OnProgress = func(p provider.Progress) { *heard = append(*heard, p) }
	return request
}

func ExampleRetry() {
	flaky := providertest.New(providertest.Fail(&provider.Error{Fault: provider.ErrUnavailable}), providertest.Say("Hello."))
	p := provider.Retry(flaky, 2, provider.WithBackoff(time.Millisecond, time.Second))

	response, err := p.Generate(context.Background(), &provider.Request{Messages: []provider.Message{provider.UserText("Hi.")}})
	fmt.Println(response.Message.Text(), err)
	// Output: Hello. <nil>
}

func TestRetryBacksOff(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		is := is.New(t)
		down := &named{fault: provider.ErrTimeout}
		var heard []provider.Progress
		began, waited := time.Now(), time.Duration(0)
		_, err := provider.Retry(down, 5, provider.WithBackoff(time.Second, 6*time.Second)).Generate(t.Context(), listen(&heard))
		is.True(errors.Is(err, provider.ErrTimeout))
		is.Equal([]int{down.calls, len(heard)}, []int{6, 5})
		for i, seconds := range []time.Duration{1, 2, 4, 6, 6} {
			is.True(heard[i].Kind == provider.Retrying && heard[i].Err != nil)
			is.True(seconds*time.Second/2 <= heard[i].Wait && heard[i].Wait <= seconds*time.Second)
			waited += heard[i].Wait
		}
		is.Equal(time.Since(began), waited)
	})
}

func TestRetryAfterAndCancel(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		is := is.New(t)
		limited := func(wait time.Duration) provider.Provider {
			failure := &provider.Error{Fault: provider.ErrRateLimit, RetryAfter: wait, Usage: provider.Usage{Input: 5}}
			return provider.Retry(providertest.New(providertest.Fail(failure), providertest.Say("ok")), 1)
		}
		began := time.Now()
		_, err := limited(time.Hour).Generate(t.Context(), prompt("Hi."))
		is.True(errors.Is(err, provider.ErrRateLimit) && time.Since(began) == 0)

		response, err := limited(30*time.Second).Generate(t.Context(), prompt("Hi."))
		is.NoErr(err)
		is.True(time.Since(began) >= 30*time.Second)
		is.Equal(response.Usage, provider.Usage{}) // the failed attempt was reported, and is not counted twice

		ctx, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		_, err = limited(time.Minute).Generate(ctx, prompt("Hi."))
		is.Equal(err, context.DeadlineExceeded)
	})
}

func TestWhichFaultsRetryAndSwitch(t *testing.T) {
	for fault, want := range map[provider.Fault][2]int{ // calls to the primary and to the spare
		provider.ErrUnavailable: {2, 1}, provider.ErrTimeout: {2, 1}, provider.ErrRateLimit: {2, 1}, provider.ErrQuota: {1, 1},
		provider.ErrAuth: {1, 0}, provider.ErrRequest: {1, 0}, provider.ErrOverflow: {1, 0}, provider.ErrRefused: {1, 0},
	} {
		primary, spare := &named{fault: fault}, model("spare")
		_, err := provider.Failover(provider.Retry(primary, 1, provider.WithBackoff(0, 0)), spare).Generate(t.Context(), prompt("Hi."))
		if got := [2]int{primary.calls, spare.calls}; got != want || (err == nil) != (want[1] == 1) {
			t.Errorf("%v: got %v and %v, want %v", fault, got, err, want)
		}
	}
}

func TestASwitchLastsForOneRunOfOneSession(t *testing.T) {
	is := is.New(t)
	primary, spare, bag := model("primary"), model("spare"), &state.Bag{}
	primary.fault = provider.ErrUnavailable
	p, ctx := provider.Failover(provider.Retry(primary, 0), spare), state.With(t.Context(), bag)
	var heard []provider.Progress
	for range 2 {
		response, err := p.Generate(ctx, listen(&heard))
		is.NoErr(err)
		is.Equal(response.Model.Name, "spare")
	}
	is.Equal([]int{primary.calls, len(heard)}, []int{1, 1})
	is.True(heard[0].Kind == provider.Switching && heard[0].Model == spare.model && errors.Is(heard[0].Err, provider.ErrUnavailable))
	is.Equal(provider.Describe(ctx, p, nil).Name, "spare")
	is.Equal(provider.Describe(ctx, provider.Failover(primary, spare), nil).Name, "primary")
	is.Equal(provider.Describe(state.With(ctx, &state.Bag{}), p, nil).Name, "primary")
	bag.Forget(state.Run)
	is.Equal(provider.Describe(ctx, p, nil).Name, "primary")

	spare.fault = provider.ErrTimeout
	_, err := p.Generate(ctx, prompt("Hi."))
	is.True(errors.Is(err, provider.ErrTimeout))
}

func ExampleByDifficulty() {
	small, large := providertest.New(), providertest.New()
	policy := provider.ByDifficulty(small, large) // provider.Route(policy) is the provider to give an agent

	choice, _ := policy(context.Background(), &provider.Request{Messages: []provider.Message{provider.UserText("Debug the deadlock.")}})
	fmt.Println(choice.Provider == large, choice.Reason)
	// Output: true the request has words of difficulty (deadlock, debug)
}

func TestByDifficulty(t *testing.T) {
	is := is.New(t)
	p := provider.Route(provider.ByDifficulty(model("small"), model("large")))
	for text, want := range map[string]string{
		"hi": "small", "¿qué hora es?": "small", "print the trace of racecar.go": "small", "improve the title": "small",
		"REFACTOR it": "large", "Diseña la caché": "large", "un ana\u0301lisis": "large", "fix the race": "large",
		"why?\n```\nx\n```": "large", "if x {\r\n\ty()\r\n}\r\n": "large", strings.Repeat("word ", 200): "large",
	} {
		response, err := p.Generate(t.Context(), prompt(text))
		is.NoErr(err)
		is.Equal(text+response.Message.Text(), text+want)
	}
	request, gate := prompt("Refactor it."), provider.UserText("debug this")
	gate.Origin = "gate"
	request.Messages = append(request.Messages, provider.UserText("thanks"), gate)
	is.Equal(provider.Describe(t.Context(), p, request).Name, "small") // only the current request counts
}

func TestFree(t *testing.T) {
	is := is.New(t)
	price := func(m provider.Model) (provider.Money, bool) {
		amount, known := map[string]provider.Money{"paid": 1, "free": 0}[m.Name]
		return amount, known
	}
	paid, unknown := model("paid"), model("unknown")
	is.Equal(provider.Describe(t.Context(), provider.Route(provider.Free(price, paid, unknown, model("free"))), nil).Name, "free")
	_, err := provider.Route(provider.Free(price, paid, unknown)).Generate(t.Context(), prompt("Hi."))
	is.True(errors.Is(err, provider.ErrRequest) && paid.calls+unknown.calls == 0)
}
