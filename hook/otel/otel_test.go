package otel_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"

	"github.com/matryer/is"
	"go.opentelemetry.io/otel/attribute"
	sdkmetric "go.opentelemetry.io/otel/sdk/metric"
	"go.opentelemetry.io/otel/sdk/metric/metricdata"
	sdktrace "go.opentelemetry.io/otel/sdk/trace"
	"go.opentelemetry.io/otel/sdk/trace/tracetest"
	"go.opentelemetry.io/otel/trace"

	"github.com/architect-sdk/architect/agent"
	"github.com/architect-sdk/architect/guard"
	"github.com/architect-sdk/architect/hook"
	"github.com/architect-sdk/architect/hook/otel"
	"github.com/architect-sdk/architect/provider"
	pt "github.com/architect-sdk/architect/provider/providertest"
	"github.com/architect-sdk/architect/tool"
)

// A bench is a context with a caller's span and the hook, and what they recorded.
type bench struct {
	is      *is.I
	ctx     context.Context
	hook    hook.Hook
	spans   *tracetest.SpanRecorder
	metrics *sdkmetric.ManualReader
}

func newBench(t *testing.T, options ...otel.Option) *bench {
	b := &bench{is: is.New(t), spans: tracetest.NewSpanRecorder(), metrics: sdkmetric.NewManualReader()}
	traces := sdktrace.NewTracerProvider(sdktrace.WithSpanProcessor(b.spans))
	b.hook = otel.New(append(options, otel.WithTracerProvider(traces), otel.WithMeterProvider(sdkmetric.NewMeterProvider(sdkmetric.WithReader(b.metrics))))...)
	ctx, caller := traces.Tracer("test").Start(t.Context(), "caller")
	caller.End()
	b.ctx = hook.With(ctx, b.hook, hook.On(hook.Warning, func(_ context.Context, e *hook.Event) error { t.Error(e.Text); return nil }))
	return b
}

// outline gives the spans as name[error](children), once it has checked that none is open.
func (b *bench) outline() string {
	b.is.Equal(len(b.spans.Started()), len(b.spans.Ended()))
	var below func(trace.SpanID) string
	below = func(parent trace.SpanID) string {
		var all []string
		for _, span := range b.spans.Started() {
			if span.Parent().SpanID() == parent {
				errorType, children := value(span.Attributes(), "error.type"), below(span.SpanContext().SpanID())
				if value(span.Attributes(), "architect.paused") != "" {
					errorType = "paused"
				}
				all = append(all, strings.NewReplacer("[]", "", "()", "").Replace(fmt.Sprintf("%s[%s](%s)", span.Name(), errorType, children)))
			}
		}
		return strings.Join(all, ", ")
	}
	return strings.NewReplacer("invoke_agent", "run", "execute_tool ", "", " scripted", "").Replace(below(trace.SpanID{}))
}

func (b *bench) collect() (all metricdata.ResourceMetrics) {
	b.is.NoErr(b.metrics.Collect(context.Background(), &all))
	return all
}

func value(attributes []attribute.KeyValue, key attribute.Key) string {
	if i := slices.IndexFunc(attributes, func(a attribute.KeyValue) bool { return a.Key == key }); i >= 0 {
		return fmt.Sprint(attributes[i].Value.AsInterface())
	}
	return ""
}

func looped(p provider.Provider, tools ...tool.Tool) agent.Agent {
	return agent.Chain(agent.Step(p, agent.WithTools(tools...)), agent.Loop(10))
}

func ask(ctx context.Context, a agent.Agent) error {
	s := agent.NewSession()
	s.Say("secret request")
	return a.Run(ctx, s)
}

func acting(name string, run func(context.Context) error, options ...tool.Option) tool.Tool {
	return tool.Func(name, "Acts.", func(ctx context.Context, _ struct {
		On string `json:"on,omitempty"`
	}) (string, error) {
		return "secret result", run(ctx)
	}, options...)
}

var (
	act, callAct = acting("act", func(context.Context) error { return nil }), pt.Call("act", `{"on":"secret argument"}`)
	delegate     = pt.Call("sub", `{"task":"secret task"}`)
	done         = pt.Say("secret answer")
)

func TestASubagentIsTracedOnceUnderItsCall(t *testing.T) {
	for _, hasTheHookToo := range []bool{false, true} {
		b := newBench(t)
		sub := agent.Func(func(ctx context.Context, s *agent.Session) error {
			if hasTheHookToo {
				ctx = hook.With(ctx, b.hook)
			}
			return looped(pt.New(callAct, done), act).Run(ctx, s)
		})
		b.is.NoErr(ask(b.ctx, looped(pt.New(delegate, done), agent.AsTool("sub", "", sub))))
		b.is.Equal(b.outline(), "caller(run(chat, sub(run(chat, act, chat)), chat))")
	}
}

func TestParallelCallsAreSiblings(t *testing.T) {
	b := newBench(t)
	var both sync.WaitGroup
	both.Add(2)
	meet := acting("meet", func(context.Context) error { both.Done(); both.Wait(); return nil }, tool.ReadOnly())
	b.is.NoErr(ask(b.ctx, looped(pt.New(pt.Together(pt.Call("meet", ""), pt.Call("meet", "")), done), meet)))
	b.is.Equal(b.outline(), "caller(run(chat, meet, meet, chat))")
}

func TestEveryEndingClosesItsSpans(t *testing.T) {
	vetoing := func(kind hook.Kind) func(context.Context) context.Context {
		return func(ctx context.Context) context.Context {
			return hook.With(ctx, hook.On(kind, func(context.Context, *hook.Event) error { return errors.New("no") }))
		}
	}
	ruling := func(decision guard.Decision) func(context.Context) context.Context {
		return func(ctx context.Context) context.Context {
			return guard.With(ctx, guard.Func(func(_ context.Context, action guard.Action) guard.Verdict {
				if action.Call.Name == "act" {
					return guard.Verdict{Decision: decision}
				}
				return guard.Verdict{Decision: guard.Allow}
			}))
		}
	}
	cancelling := func(ctx context.Context) context.Context {
		ctx, cancel := context.WithCancel(ctx)
		return hook.With(ctx, hook.On(hook.PreToolUse, func(_ context.Context, e *hook.Event) error {
			if e.Call.Name == "act" {
				cancel()
			}
			return nil
		}))
	}
	for want, prepare := range map[string]func(context.Context) context.Context{
		"run(chat, sub(run(chat, act[refused], chat)), chat)":        ruling(guard.Deny),
		"run[paused](chat, sub[paused](run[paused](chat)))":          ruling(guard.Ask),
		"run(chat, sub[refused], chat)":                              vetoing(hook.PreToolUse),
		"run[blocked](chat[blocked])":                                vetoing(hook.PreLLMCall),
		"run[cancelled](chat, sub[cancelled](run[cancelled](chat)))": cancelling,
	} {
		b := newBench(t)
		_ = ask(prepare(b.ctx), looped(pt.New(delegate, done), agent.AsTool("sub", "", looped(pt.New(callAct, done), act))))
		b.is.Equal(b.outline(), "caller("+want+")")
	}
}

func TestCallsOutsideARun(t *testing.T) {
	b := newBench(t)
	_, err := agent.Generate(b.ctx, pt.New(done), &provider.Request{Messages: []provider.Message{provider.UserText("hi")}})
	b.is.NoErr(err)
	_, err = agent.Call(b.ctx, agent.AsTool("sub", "", looped(pt.New(done))), tool.Call{Args: json.RawMessage(`{"task":"go"}`)})
	b.is.NoErr(err)
	b.is.Equal(b.outline(), "caller(chat, sub(run(chat)))")
}

func TestACancelledCallOutsideARunIsClosed(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		b := newBench(t)
		ctx, cancel := context.WithCancel(b.ctx)
		_, err := agent.Call(ctx, acting("wait", func(context.Context) error { cancel(); return ctx.Err() }, tool.ReadOnly()), tool.Call{})
		b.is.True(errors.Is(err, context.Canceled))
		synctest.Wait()
		b.is.Equal(b.outline(), "caller(wait[cancelled])")
	})
}

func TestContentIsRecordedOnlyOnRequest(t *testing.T) {
	record := func(options ...otel.Option) string {
		b := newBench(t, options...)
		fail := acting("fail", func(context.Context) error { return errors.New("secret failure") })
		model := pt.New(callAct, pt.Call("fail", ""), pt.Call("secret_name", ""), pt.Fail(&provider.Error{Fault: provider.ErrAuth, Message: "secret refusal"}))
		b.is.True(ask(b.ctx, looped(model, act, fail)) != nil)
		b.is.Equal(b.outline(), "caller(run[auth](chat, act, chat, fail[tool_error], chat, unknown[refused], chat[auth]))")
		recorded, err := json.Marshal([]any{tracetest.SpanStubsFromReadOnlySpans(b.spans.Ended()), b.collect()})
		b.is.NoErr(err)
		return string(recorded)
	}
	is := is.New(t)
	is.True(!strings.Contains(record(), "secret"))
	full := record(otel.WithContent())
	for _, kind := range []string{"request", "argument", "result", "failure", "refusal"} {
		is.True(strings.Contains(full, "secret "+kind))
	}
}

func TestNamesAndNumbersFollowTheConventions(t *testing.T) {
	b := newBench(t)
	usage := pt.Spend(provider.Usage{Input: 100, CacheRead: 60, CacheWrite: 30, Output: 7})
	b.is.NoErr(ask(b.ctx, looped(pt.New(pt.Together(callAct, usage), pt.Together(done, usage)), act)))
	chat := b.spans.Ended()[1]
	b.is.Equal(chat.SpanKind(), trace.SpanKindClient)
	for key, want := range map[attribute.Key]string{
		"gen_ai.operation.name": "chat", "gen_ai.provider.name": "test", "gen_ai.request.model": "scripted",
		"gen_ai.usage.input_tokens": "100", "gen_ai.usage.cache_read.input_tokens": "60", "gen_ai.usage.output_tokens": "7",
		"gen_ai.response.finish_reasons": "[tool_call]", "gen_ai.usage.cache_write.input_tokens": "30",
	} {
		b.is.Equal(value(chat.Attributes(), key), want)
	}

	got := map[string]int64{}
	for _, m := range b.collect().ScopeMetrics[0].Metrics {
		switch data := m.Data.(type) {
		case metricdata.Histogram[int64]:
			for _, point := range data.DataPoints {
				got[m.Name] = point.Sum
			}
		case metricdata.Sum[int64]:
			for _, point := range data.DataPoints {
				got[m.Name] = point.Value
			}
		case metricdata.Histogram[float64]:
			for _, point := range data.DataPoints {
				got[m.Name+" "+value(point.Attributes.ToSlice(), "gen_ai.operation.name")] = int64(point.Count)
			}
		}
	}
	b.is.Equal(got, map[string]int64{
		"gen_ai.client.inference.operation.input_tokens": 200, "gen_ai.client.inference.operation.output_tokens": 14,
		"gen_ai.client.inference.usage.input_tokens": 200, "gen_ai.client.inference.usage.output_tokens": 14,
		"gen_ai.client.inference.usage.cache_read.input_tokens": 120, "gen_ai.client.inference.usage.cache_write.input_tokens": 60,
		"gen_ai.client.inference.usage.reasoning.output_tokens": 0, "gen_ai.client.inference.duration chat": 2,
		"gen_ai.execute_tool.duration execute_tool": 1, "gen_ai.invoke_agent.duration invoke_agent": 1,
	})
}

func TestATeamIsOneRunWhoseSpansNameTheirAgents(t *testing.T) {
	b := newBench(t)
	desk := agent.Named("desk", looped(pt.New(pt.Call("transfer_to_billing", "{}")), agent.HandOff("billing", "")))
	b.is.NoErr(ask(b.ctx, agent.Team(desk, agent.Named("billing", looped(pt.New(callAct, done), act)))))
	b.is.Equal(b.outline(), "caller(run(chat, transfer_to_billing, chat, act, chat))")
	var names []string
	for _, span := range b.spans.Started()[2:] {
		names = append(names, value(span.Attributes(), "gen_ai.agent.name"))
	}
	b.is.Equal(names, []string{"desk", "desk", "billing", "billing", "billing"})
}
