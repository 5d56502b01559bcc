package otel

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"go.opentelemetry.io/otel/attribute"
	semconv "go.opentelemetry.io/otel/semconv/v1.41.0"
	"go.opentelemetry.io/otel/trace"

	"github.com/architect-sdk/architect/hook"
	"github.com/architect-sdk/architect/provider"
	"github.com/architect-sdk/architect/tool"
)

func (r *reporter) startRun(ctx context.Context, t *tree, event *hook.Event) {
	n := t.run(event.Run)
	if n.starts++; n.starts == 1 {
		ctx = t.runs[event.Parent].within(ctx, false)
		n.operation = r.begin(ctx, "invoke_agent", trace.SpanKindInternal, event.Time, event, semconv.GenAIOperationNameInvokeAgent)
		n.seconds = r.meters.runSeconds
	}
}

func (r *reporter) endRun(ctx context.Context, t *tree, event *hook.Event) {
	n := t.run(event.Run)
	if n.starts--; n.starts > 0 {
		return
	}
	delete(t.runs, event.Run)
	how := outcomeOf(event.Err)
	for _, c := range slices.Backward(n.calls) { // a pause or a cancel left these without a result
		r.end(ctx, c.operation, event.Time, how)
	}
	if n.span != nil {
		r.end(ctx, n.operation, event.Time, how)
	}
}

func (r *reporter) beginTool(ctx context.Context, n *run, event *hook.Event) *call {
	spec := cmp.Or(event.Tool, &tool.Spec{Name: "unknown"}) // a name that the model made up is content
	op := r.begin(n.within(ctx, spec.ReadOnly), "execute_tool "+spec.Name, trace.SpanKindInternal, event.Time, event,
		semconv.GenAIOperationNameExecuteTool, semconv.GenAIToolName(spec.Name))
	op.seconds = r.meters.toolSeconds
	op.span.SetAttributes(semconv.GenAIToolType("function"), semconv.GenAIToolCallID(valid(event.Call.ID)), stepKey.Int(event.Step))
	if r.content {
		op.span.SetAttributes(semconv.GenAIToolCallArgumentsKey.String(valid(string(event.Call.Args))))
	}
	return &call{operation: op, of: event.Call, readOnly: spec.ReadOnly}
}

func (r *reporter) startTool(ctx context.Context, t *tree, event *hook.Event) {
	n := t.run(event.Run)
	c := r.beginTool(ctx, n, event)
	n.calls = append(n.calls, c)
	if n.span == nil { // no run will end and close it
		c.unwatch = context.AfterFunc(ctx, func() {
			r.end(ctx, c.operation, time.Now(), outcomeOf(ctx.Err()))
		})
	}
}

func (r *reporter) endTool(ctx context.Context, t *tree, event *hook.Event) {
	n, failure := t.run(event.Run), "tool_error"
	var c *call
	if i := slices.IndexFunc(n.calls, func(c *call) bool { return c.of == event.Call }); i >= 0 {
		c = n.calls[i]
		n.calls = slices.Delete(n.calls, i, i+1)
	} else {
		c, failure = r.beginTool(ctx, n, event), "refused"
	}
	if c.unwatch != nil && !c.unwatch() {
		return
	}
	var how outcome
	if event.Result.Failed {
		how = outcome{errorType: failure, text: event.Result.Text()}
	} else if r.content {
		c.span.SetAttributes(semconv.GenAIToolCallResultKey.String(valid(event.Result.Text())))
	}
	ended := event.Time
	if c.readOnly { // its result waited for those of the calls beside it
		ended = c.began.Add(event.Duration)
	}
	r.end(ctx, c.operation, ended, how)
}

// modelCall makes the whole span once the call is over, so that no veto can leave one open.
func (r *reporter) modelCall(ctx context.Context, t *tree, event *hook.Event) {
	n, request := t.runs[event.Run], event.Request
	op := r.begin(n.within(ctx, false), strings.TrimSpace("chat "+event.Model.Name), trace.SpanKindClient,
		event.Time.Add(-event.Duration), event, chatLabels(event)...)
	op.seconds = r.meters.chatSeconds
	if n != nil && n.span != nil && (event.Source == provider.SourceAgent || event.Source == provider.SourceSubagent) {
		n.span.SetAttributes(providerName(event.Model))
	}
	op.span.SetAttributes(stepKey.Int(event.Step))
	if request.MaxTokens > 0 {
		op.span.SetAttributes(semconv.GenAIRequestMaxTokens(request.MaxTokens))
	}
	if request.Temperature != nil {
		op.span.SetAttributes(semconv.GenAIRequestTemperature(*request.Temperature))
	}
	if event.Response != nil {
		op.span.SetAttributes(responseAttributes(event.Response)...)
	}
	if r.content && op.span.IsRecording() {
		op.span.SetAttributes(contentAttributes(request, event.Response)...)
	}
	r.end(ctx, op, event.Time, outcomeOf(event.Err))
}

func responseAttributes(response *provider.Response) []attribute.KeyValue {
	reason, usage := semconv.GenAIResponseFinishReasons(finishReason(response.Message)), response.Usage
	if response.Replayed {
		return []attribute.KeyValue{reason, replayedKey.Bool(true)}
	}
	return []attribute.KeyValue{
		reason, semconv.GenAIUsageInputTokens(usage.Input), semconv.GenAIUsageOutputTokens(usage.Output),
		semconv.GenAIUsageCacheReadInputTokens(usage.CacheRead), cacheWriteKey.Int(usage.CacheWrite),
		semconv.GenAIUsageReasoningOutputTokens(usage.Reasoning),
	}
}

func finishReason(reply provider.Message) string {
	switch {
	case reply.Partial:
		return "length"
	case len(reply.Calls()) > 0:
		return "tool_call"
	}
	return "stop"
}

// spend counts each attempt, as one that failed may have been billed.
func (r *reporter) spend(ctx context.Context, _ *tree, event *hook.Event) {
	r.meters.count(ctx, event.Usage, chatLabels(event))
}

// note marks on the run's span what has no span of its own.
func (r *reporter) note(_ context.Context, t *tree, event *hook.Event) {
	if n := t.runs[event.Run]; n != nil && n.span != nil {
		options := []trace.EventOption{trace.WithTimestamp(event.Time)}
		if errorType := outcomeOf(event.Err).errorType; errorType != "" {
			options = append(options, trace.WithAttributes(semconv.ErrorTypeKey.String(errorType)))
		}
		n.span.AddEvent("architect."+string(event.Kind), options...)
	}
}

func chatLabels(event *hook.Event) []attribute.KeyValue {
	labels := []attribute.KeyValue{semconv.GenAIOperationNameChat, providerName(event.Model), sourceKey.String(string(event.Source))}
	if event.Model.Name != "" {
		labels = append(labels, semconv.GenAIRequestModel(event.Model.Name))
	}
	return labels
}

func providerName(model provider.Model) attribute.KeyValue {
	switch model.Provider {
	case "gemini":
		return semconv.GenAIProviderNameGCPGemini
	case "azure":
		return semconv.GenAIProviderNameAzureAIOpenAI
	case "bedrock":
		return semconv.GenAIProviderNameAWSBedrock
	case "vertex":
		return semconv.GenAIProviderNameGCPVertexAI
	case "mistral":
		return semconv.GenAIProviderNameMistralAI
	case "xai":
		return semconv.GenAIProviderNameXAI
	}
	return semconv.GenAIProviderNameKey.String(cmp.Or(model.Provider, "unknown"))
}
